"""One script at a time holds the tracker and the participant. All on the fake tracker, at its defaults."""

import os
import re
import sys
import time
from itertools import islice

import psutil
import pytest
import zmq
from daemons import Script, wait_for
from fake_tracker import fake_daemon

import gazed
from gazed.formats.session import read_session
from gazed.messages import Hint, Sample
from gazed.samples import NO_ADAPTATION
from gazed.service.ownership import Ownership
from gazed.service.publisher import Publisher
from gazed.stimuli.trials import trial
from gazed.wire.calls import ClientId
from gazed.wire.protocol import Marker
from gazed.wire.sockets import bind, open_socket, readable


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def daemon(folder):
    with fake_daemon(folder) as running:
        yield running


@pytest.fixture
def watcher(daemon):
    with daemon.connect() as client:
        wait_for(lambda: is_free(client))
        yield client


def is_free(client):
    return client.call("status", timeout_s=30)["script"] is None


def closed_session(path):
    wait_for(lambda: not read_session(path).faults)
    return read_session(path)


def texts(session):
    return [marker.text for marker in session.messages(Marker)]


def run_trial(script, name):
    script.run(f"gaze.mark('TRIALID {name}'); tracker.startRecording()")
    script.see_gaze()
    return script.get("gaze.recording_path(30)")


def test_the_next_script_gets_neither_the_name_nor_the_settings_of_the_last(daemon, watcher):
    with Script(daemon.port) as first:
        first.run("gaze.new_participant('P01'); gaze.set_adaptation(False); gaze.expect([(5, 0)])")
        first_path = run_trial(first, "first")
        first.run("tracker.stopRecording(); gaze.mark('TRIAL_RESULT 0')")
    paths = []
    for name in ("second", "third"):
        with Script(daemon.port) as nameless:
            paths.append(run_trial(nameless, name))
            nameless.run("tracker.stopRecording()")
    named, second, third = map(closed_session, [first_path, *paths])
    assert [each.header.participant for each in (named, second, third)] == ["P01", "", ""]
    assert [texts(each) for each in (named, second, third)] == [
        ["TRIALID first", "TRIAL_RESULT 0"],
        ["TRIALID second"],
        ["TRIALID third"],
    ]
    assert (named.columns["flags"] & NO_ADAPTATION).all()
    assert not (second.columns["flags"] & NO_ADAPTATION).any()
    assert named.messages(Hint)[0].points_deg == [(5, 0)]
    assert not any(hint.points_deg for hint in second.messages(Hint))


@pytest.mark.parametrize("forks", [False, True])
def test_a_killed_script_leaves_a_closed_file_and_its_edf(daemon, watcher, folder, forks):
    if forks and sys.platform == "win32":
        pytest.skip("Windows has no fork")
    name = f"killed-{forks}"
    with Script(daemon.port) as script:
        script.run(f"gaze.new_participant({name!r}, edf=True)")
        path = run_trial(script, 1)
        # A worker that it forked holds all of its connections open.
        worker = forks and psutil.Process(script.get("os.fork() or time.sleep(300)"))
        script.process.kill()
        try:
            session = closed_session(path)
            edf = wait_for(lambda: list((folder / "data").glob(f"{name}.edf")))[0]
            wait_for(lambda: watcher.status.state == "idle")
        finally:
            if worker:
                worker.kill()
    assert texts(session)[1:] == ["TRIALID 1", "TRIAL_RESULT -1"]
    assert f"END {len(session.columns['t_ms'])} samples" in edf.read_text()
    assert any(f"pid {script.pid}" in each.text and "mid-trial" in each.text for each in watcher.notices)
    watcher.tracker.openDataFile("next")  # which is refused while the tracker records


def test_a_second_script_is_refused_also_while_the_first_is_paused_and_watchers_never_are(daemon, watcher):
    with Script(daemon.port) as first:
        first.run("gaze.new_participant('held')")
        path = run_trial(first, 1)
        psutil.Process(first.pid).suspend()
        try:
            # Longer than any of the daemon's waits, by its own count of samples.
            assert (
                len(list(islice((each for each in watcher.stream() if type(each) is Sample), 4000))) == 4000
            )
            for call in (watcher.tracker.setOfflineMode, watcher.new_participant, watcher.begin_trial):
                with pytest.raises(gazed.GazedError, match=f"refused.*pid {first.pid}"):
                    call()
            watcher.mark("from a watcher")
            assert watcher.tracker.isRecording() == 0
            assert watcher.call("status")["participant"] == "held"
        finally:
            psutil.Process(first.pid).resume()
        assert first.get("tracker.isRecording()") == 0
    assert "from a watcher" in texts(closed_session(path))


def test_a_second_script_is_refused_at_once_during_a_calibration_which_ends_with_its_script(daemon, watcher):
    with Script(daemon.port) as first:
        first.begin(
            "from gazed.wire.calibration_display import CalibrationDisplay\n"
            "tracker.openGraphicsEx(CalibrationDisplay()); tracker.doTrackerSetup()"
        )
        wait_for(lambda: watcher.status.state == "calibrating")
        with pytest.raises(gazed.GazedError, match=f"pid {first.pid}"):
            watcher.tracker.setOfflineMode()
        first.process.kill()
    wait_for(lambda: is_free(watcher) and watcher.status.state == "idle")


def test_a_helper_process_counts_as_the_script_that_it_names(daemon, watcher):
    watcher.new_participant("helped")
    with Script(daemon.port, script_pid=os.getpid()) as helper:
        path = run_trial(helper, 1)
    assert watcher.tracker.isRecording() == 0
    assert watcher.call("status")["participant"] == read_session(path).header.participant == "helped"


def test_a_closed_client_leaves_its_participant_to_the_scripts_others_but_not_to_a_new_one(daemon, watcher):
    with daemon.connect() as other:
        for client, expected in ((lambda: other, "kept"), (daemon.connect, "")):
            with daemon.connect() as short_lived:
                short_lived.new_participant("kept")
            with client() as driver:
                driver.set_adaptation(True)
                assert driver.call("status")["participant"] == expected


def test_a_client_opened_just_before_another_closes_keeps_the_hold():
    closing, opened = (ClientId("lab", 1, "study.py", token) for token in "ab")
    with (
        zmq.Context() as context,
        open_socket(context, zmq.XPUB) as socket,
        open_socket(context, zmq.SUB, {zmq.SUBSCRIBE: opened.encode()}) as presence,
    ):
        ownership = Ownership(Publisher(socket))
        ownership.add(closing)
        presence.connect(f"tcp://127.0.0.1:{bind(socket, '127.0.0.1', 0)}")
        wait_for(lambda: readable(socket))  # the daemon has yet to read this news
        ownership.remove(closing)
        assert ownership.keeps_hold(opened)


def test_a_trial_ends_with_its_result_or_an_error_code(watcher):
    watcher.new_participant("results")
    with trial(watcher, "plain"):
        time.sleep(0.01)
    with trial(watcher, "set") as running:
        running.result = 2
    with pytest.raises(ZeroDivisionError), trial(watcher, "raises"):
        running.result = 1 / 0
    path = watcher.recording_path(30)
    watcher.new_participant()
    assert texts(closed_session(path))[1::2] == ["TRIAL_RESULT 0", "TRIAL_RESULT 2", "TRIAL_RESULT -1"]


def test_a_client_that_is_only_dropped_keeps_the_hold(daemon, watcher):
    with Script(daemon.port) as script:
        script.run("gaze.close(); gazed.connect(gaze.port, 60).new_participant('dropped'); time.sleep(0.5)")
        with pytest.raises(gazed.GazedError, match=f"pid {script.pid}"):
            watcher.new_participant()
        assert watcher.call("status")["participant"] == "dropped"


def test_each_participant_gets_an_edf_also_if_the_daemon_is_stopped_first(tmp_path):
    with fake_daemon(tmp_path) as own, own.connect() as gaze:
        for name, edf in (("A", True), ("A", True), ("B", False)):
            gaze.new_participant(name, edf=edf)
            gaze.mark(f"for {name}")
        own.stop()
    edfs = {
        path.name: re.findall(r"for (\w)", path.read_text()) for path in (tmp_path / "data").glob("*.edf")
    }
    assert edfs == {"A.edf": ["A", "A"], "B.edf": ["B"]}
    for name in "AB":  # each session file names its own EDF, as the tracker knows it
        (path,) = (tmp_path / "data").glob(f"{name}__*.mcap")
        assert [text[:4] for text in texts(read_session(path))[:2]] == ["EDF ", "for "]
        assert texts(read_session(path))[-1] == f"for {name}"
