import json
import subprocess
import sys

import pytest
import zmq
from daemons import run_gazed, running_daemon

import gazed
from gazed.client.feed import to_local_clock
from gazed.messages import Sample
from gazed.samples import RawSample
from gazed.wire.keys import client_options, make_keys
from gazed.wire.sockets import open_socket

# A script on a PC whose clock is an hour ahead.
ELSEWHERE = """
import json, time
true_clock = time.perf_counter
time.perf_counter = lambda: true_clock() + 3600
import gazed
with gazed.connect({port}, 30, keys={keys!r}, stale_ms=2000) as gaze:
    messages = gaze.stream()
    before_s = time.perf_counter()
    gaze.mark("hello")
    marker = next(message for message in messages if message.kind == "marker")
    while not (events := gaze.events()) or not gaze.at(time.perf_counter()).valid:
        time.sleep(0.01)
    ages_s = [time.perf_counter() - at_s for at_s in (events[-1].acquired_s, next(messages).sent_s)]
    print(json.dumps([gaze.clock_offset_s, gaze._clock.doubt_s, marker.stamped_s - before_s, *ages_s]))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    assert run_gazed(folder, "keys", folder / "keys").returncode == 0
    return folder


@pytest.fixture(scope="module")
def daemon(folder):
    with running_daemon(folder, config="network.keys = 'keys'") as running:
        yield running


def test_a_client_with_another_clock_gets_the_offset(daemon, folder):
    script = ELSEWHERE.format(port=daemon.port, keys=str(folder / "keys"))
    offset_s, doubt_s, *small_s = json.loads(
        subprocess.check_output([sys.executable, "-c", script], timeout=60)
    )
    assert abs(offset_s + 3600) <= doubt_s < 0.1
    assert all(abs(each_s) < 30 for each_s in small_s)


def test_without_the_client_key_neither_socket_answers(daemon, folder, tmp_path):
    make_keys(tmp_path)
    (tmp_path / "server.key").write_bytes((folder / "keys" / "server.key").read_bytes())
    with daemon.connect(keys=folder / "keys") as insider:
        for keys in (None, tmp_path):
            with pytest.raises(gazed.GazedError, match="keys"):
                daemon.connect(keys=keys, timeout_s=0.3)
            with open_socket(zmq.Context.instance(), zmq.DEALER, client_options(keys)) as socket:
                socket.connect(f"tcp://127.0.0.1:{insider.status.control_port}")
                socket.send(b"\x81\xa4name\xa4stop")
                assert not socket.poll(200)
        assert insider.call("status")["state"] == "streaming"


def test_keys_are_private_and_never_overwritten(folder):
    with pytest.raises(gazed.GazedError, match="already holds keys"):
        make_keys(folder / "keys")
    if sys.platform != "win32":
        assert {path.stat().st_mode & 0o077 for path in (folder / "keys").iterdir()} == {0}


def test_another_pc_cannot_be_tried_without_keys():
    with pytest.raises(gazed.GazedError, match="needs keys"):
        gazed.connect(host="192.0.2.1")


def test_the_clock_offset_moves_times_and_not_speeds():
    sample = Sample(0, 0, 0, True, False, 0, 0, 7.0, 0, RawSample(0, 0, 0), captured_s=100.0)
    to_local_clock(sample, 30.0)
    assert (sample.captured_s, sample.pursuit_x_deg_s) == (70.0, 7.0)
