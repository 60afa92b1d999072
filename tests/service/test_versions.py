"""Clients and daemons of different releases."""

import io
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import get_args

import msgspec
import pytest
import zmq
from daemons import run_gazed, running_daemon, wait_for
from fake_tracker import write_config

import gazed
from gazed.client.feed import Feed
from gazed.messages import Prediction, Sample
from gazed.stimuli.trials import trial
from gazed.wire.protocol import MOST_FIELDS, AnyMessage, Status, topic
from gazed.wire.sockets import bind, open_socket

FIRST_RELEASE = "b545721"


@contextmanager
def relay(port, change):
    """A port that passes a daemon's messages on, each as the list of maps that `change` makes of it."""
    context, done = zmq.Context(), threading.Event()
    source, sink = open_socket(context, zmq.SUB, {zmq.SUBSCRIBE: b""}), open_socket(context, zmq.PUB)
    source.connect(f"tcp://127.0.0.1:{port}")
    own_port = bind(sink, "127.0.0.1", 0)

    def run():
        while not done.is_set():
            if source.poll(10):
                for message in change(msgspec.msgpack.decode(source.recv())):
                    sink.send(msgspec.msgpack.encode(message))

    (thread := threading.Thread(target=run)).start()
    try:
        yield own_port
    finally:
        done.set()
        thread.join()
        context.destroy()


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """A folder to put on PYTHONPATH."""
    folder = tmp_path_factory.mktemp("released")
    command = [
        "git",
        "-C",
        str(Path(__file__).parents[2]),
        "archive",
        FIRST_RELEASE,
        "gazed",
        "models",
        "configs",
    ]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("this checkout has no history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return folder


@pytest.mark.parametrize("added", [1, 12])
def test_a_client_works_with_fields_and_kinds_that_it_does_not_know(daemon, added):
    def later_release(message):
        yield message | {f"new_{number}": [number] for number in range(added)}
        yield {"kind": "unheard_of", "version": 1}

    with relay(daemon.port, later_release) as port, gazed.connect(port, 30, stale_ms=5000) as gaze:
        wait_for(lambda: gaze.latest().valid)
        wait_for(lambda: any(event.kind == "prediction" for event in gaze.events()))
        assert {"sample", "status"} <= {message.kind for message in islice(gaze.stream(), 500)}
        assert gaze.call("status")["pid"] == daemon.pid


@pytest.mark.parametrize("dropped", ["", "rate_hz"])
def test_another_version_of_the_protocol_is_named(daemon, dropped):
    def other_version(message):
        yield {key: value for key, value in message.items() if key != dropped} | {"version": 2}

    with relay(daemon.port, other_version) as port, pytest.raises(gazed.GazedError, match="protocol 2"):
        gazed.connect(port, 30)


def test_a_client_whose_very_first_read_fails_closes_its_sockets(daemon, monkeypatch):
    feeds = []

    def refuse(feed):
        feeds.append(feed)
        raise gazed.GazedError("the versions differ")

    with monkeypatch.context() as patch, pytest.raises(gazed.GazedError, match="versions differ"):
        patch.setattr(Feed, "refresh", refuse)
        daemon.connect()
    with pytest.raises(gazed.GazedError, match="closed"):
        feeds[0].refresh()


@pytest.mark.parametrize("kind", [Sample, Prediction, Status])
def test_a_raw_subscriber_gets_one_kind_by_its_topic(daemon, kind):
    options = {zmq.SUBSCRIBE: topic(kind), zmq.RCVTIMEO: 30_000}
    with open_socket(zmq.Context.instance(), zmq.SUB, options) as socket:
        socket.connect(f"tcp://127.0.0.1:{daemon.port}")
        messages = [msgspec.msgpack.decode(socket.recv()) for _ in range(3)]
    assert {(message["kind"], message["version"]) for message in messages} == {(kind.kind, 1)}


def test_no_message_has_more_fields_than_older_clients_listen_for():
    assert max(1 + len(kind.__struct_fields__) for kind in get_args(AnyMessage)) <= MOST_FIELDS


def test_the_first_releases_client_is_told_that_the_versions_differ(daemon, gaze, first_release):
    code = f"import gazed; print(gazed.__file__); gazed.connect({daemon.port}, 30)"
    old = subprocess.run([sys.executable, "-c", code], cwd=first_release, capture_output=True, text=True)
    assert str(first_release) in old.stdout
    assert "the versions differ: this client is gazed 0.1.0" in old.stderr.splitlines()[-1]
    wait_for(lambda: any("client of gazed 0.1.0" in notice.text for notice in gaze.notices))


def test_this_client_works_with_the_first_releases_daemon(tmp_path, first_release):
    daemon = running_daemon(
        tmp_path,
        source="eyelink",
        config=write_config(tmp_path),
        module="gazed.sources.eyelink.fake",
        env={"PYTHONPATH": str(first_release)},
    )
    with daemon, daemon.connect() as gaze:
        assert not gaze.status.release
        gaze.new_participant("P01")
        with trial(gaze, 1):
            wait_for(lambda: gaze.latest().valid)
            gaze.report_frame(0.0, 0.0, 0.0, 5.0, refresh_ms=16.7)
            wait_for(lambda: any(event.kind == "prediction" for event in gaze.events()))
        with pytest.raises(gazed.GazedError, match=r"versions differ: the daemon is gazed 0\.1\.0"):
            gaze.expect([(0, 0)])
        assert not [notice for notice in gaze.notices if notice.origin == "control"]
        for command in ("status", "stop"):
            assert run_gazed(tmp_path, command, "--port", daemon.port).returncode == 0
