"""Faults of the link, the tracker, the script and the daemon, all with the default settings."""

import re
import time

import pytest
from fake_tracker import CALIBRATE, Operator

from gazed.errors import GazedError
from gazed.samples import RESTART
from gazed.sources.eyelink import fake


def streaming(rig, **quirks):
    lab = rig(**quirks)
    lab.call("openDataFile", "p01")
    lab.call("sendCommand", "saccade_velocity_threshold = 22")
    lab.call("startRecording", 1, 1)
    lab.source.mark("before", time.perf_counter())
    lab.read_until(len)
    return lab


def kill(lab):
    """Drop the daemon's side without a word to the tracker, and give what its script would keep."""
    state, lab.source._link = lab.source.script_state(), None
    return state


def disk_is_full(*_):
    raise OSError(28, "No space left on device")


def threshold(lab):
    return lab.host_pc.memory.settings["saccade_velocity_threshold"]


def saved(lab):
    return {path.relative_to(lab.data).as_posix(): path.read_text() for path in lab.data.rglob("*.edf")}


def test_a_pulled_cable_is_noticed_and_recording_resumes_with_the_scripts_settings(rig):
    lab = streaming(rig)
    lab.call("sendCommand", "fake_unplug 1.2")
    before = [sample for sample, _ in lab.source.read(0)]
    lab.source.mark("unnoticed", time.perf_counter())
    lab.read_until(lambda _: lab.states[-1] == "reconnecting")
    assert "no sample for" in lab.notices[0] and "down" in lab.source.problem
    assert (lab.call("isConnected"), lab.call("isRecording")) == (0, -1)
    lab.source.mark("the trial goes on", time.perf_counter())
    with pytest.raises(GazedError, match="reconnecting"):
        lab.call("sendCommand", "clear_screen 0")

    first = lab.read_until(len)[0]
    assert first.flags & RESTART and lab.states[-2:] == ["reconnecting", "streaming"]
    assert "is back" in lab.notices[-1] and not lab.source.problem
    assert lab.notices.count("pylink says: Connection timed out") <= 1
    assert lab.host_pc.connections <= 5  # the first, and then one every 0.25 s
    assert threshold(lab) == "22"
    ((began_ms, duration_ms, cause),) = lab.gaps
    assert "link" in cause and duration_ms > 1100 and began_ms < first.t_ms - 1100
    assert not before or began_ms == before[-1].t_ms
    lab.call("stopRecording")
    lab.call("receiveDataFile", "p01", "p01.edf")
    assert re.findall("before|unnoticed|goes on", saved(lab)["p01.edf"]) == ["before", "unnoticed", "goes on"]


@pytest.mark.parametrize("is_noticed", [False, True])
def test_a_trial_that_ends_during_an_outage_has_a_gap_and_is_not_resumed(rig, is_noticed):
    lab = streaming(rig)
    lab.call("sendCommand", "fake_unplug 0.1")
    lab.source.read(0)
    lab.read_until(lambda _: lab.states[-1] == "reconnecting") if is_noticed else time.sleep(0.15)
    lab.call("stopRecording")
    lab.call("closeDataFile")
    assert not lab.host_pc.recording and len(lab.gaps) == 1 and lab.gaps[0][1] > 100


@pytest.mark.parametrize(
    "call",
    [("startRecording", 1, 1), ("sendCommand", "x"), ("openDataFile", "a"), ("doDriftCorrect", 5, 5, 1, 1)],
)
def test_a_short_outage_between_trials_is_waited_out(rig, call):
    lab = rig()
    lab.call("sendCommand", "fake_unplug 0.3")
    assert not lab.call(*call, caller=Operator("space"))
    assert lab.record(10) and not lab.gaps


@pytest.mark.parametrize("reads_between", [False, True])
def test_a_trials_first_message_outlasts_a_short_outage(rig, reads_between):
    lab = rig()
    lab.call("openDataFile", "p01")
    lab.source.mark("TRIAL_RESULT 0", time.perf_counter())
    lab.source.read(0)
    lab.call("sendCommand", "fake_unplug 0.3")
    lab.source.mark("TRIALID 2", time.perf_counter())
    if reads_between:
        lab.source.read(0)
    lab.record(1)
    lab.call("receiveDataFile", "p01", "p01.edf")
    assert re.findall("TRIAL_RESULT|TRIALID|START", saved(lab)["p01.edf"]) == [
        "TRIAL_RESULT",
        "TRIALID",
        "START",
    ]


def test_a_long_outage_between_trials_fails_the_call(rig):
    lab = rig()
    lab.call("sendCommand", "fake_unplug 1000")
    with pytest.raises(GazedError, match="link to the tracker is down"):
        lab.call("startRecording", 1, 1)


@pytest.mark.parametrize("in_trial", [True, False])
def test_a_restarted_tracker_gives_no_gaze_until_it_is_calibrated(rig, in_trial):
    lab = streaming(rig)
    if not in_trial:
        lab.call("stopRecording")
    lab.call("sendCommand", "fake_restart")
    lab.source.read(0)
    if in_trial:
        assert not lab.read_until(lambda _: lab.states[-1] == "idle")
        assert lab.call("isRecording") == -1
        lab.call("stopRecording")
        assert [cause for *_, cause in lab.gaps] == ["the tracker was restarted"]
    for step in (
        lambda: None,
        lambda: lab.call("doTrackerSetup", caller=Operator("c", "escape", "escape")),
        lambda: lab.call("doDriftCorrect", 5, 5, 1, 1, caller=Operator("space")),
        lambda: lab.source.release(""),
    ):
        step()
        with pytest.raises(GazedError, match="calibrate again"):
            lab.call("startRecording", 1, 1)
    assert "restarted" in lab.source.problem and not any("is back" in text for text in lab.notices)
    lab.call("doTrackerSetup", caller=Operator(*CALIBRATE, "escape"))
    assert lab.record(10) and not lab.source.problem
    assert "before" in saved(lab)["unfetched/p01.edf"]


def test_another_program_that_takes_the_tracker_is_reported(rig):
    lab = rig()
    fake.pylink.EyeLink("127.0.0.1")
    lab.read_until(lambda _: lab.notices)
    assert "another program" in lab.notices[0]


def test_an_abort_on_the_host_pc_is_no_lost_link(rig):
    lab = streaming(rig)
    lab.call("sendCommand", "fake_abort 2")
    lab.read_until(lambda _: lab.states[-1] == "idle")
    assert (lab.call("isRecording"), lab.host_pc.connections) == (2, 1)


def test_starting_twice_does_not_break_the_block(rig):
    lab = streaming(rig)
    lab.call("startRecording", 1, 1)
    assert not any(sample.flags for sample in lab.read_until(len))


def test_closing_stops_the_recording_and_closes_the_file(rig):
    lab = streaming(rig)
    lab.source.close()
    assert (lab.host_pc.recording, lab.host_pc.open_file) == (False, None)


@pytest.mark.parametrize("outage_s", [None, 0.1])
def test_when_a_script_ends_its_file_is_fetched_and_its_settings_end(rig, outage_s):
    lab = streaming(rig)
    lab.call("sendCommand", "sample_rate 500")
    if outage_s:
        lab.call("sendCommand", f"fake_unplug {outage_s}")
    lab.source.stop_recording()
    lab.source.release("p01")
    lab.read_until(lambda _: saved(lab))
    assert "before" in saved(lab)["unfetched/p01.edf"]
    assert (lab.host_pc.recording, lab.host_pc.open_file) == (False, None)
    assert (threshold(lab), lab.host_pc.rate_hz) == ("30", 1000)


def test_a_kept_file_is_fetched_under_its_participants_name(rig):
    lab = rig()
    for name in ("Müller/7", "Müller/7", "p02"):
        lab.source.keep_file(name)
        lab.source.mark(f"of {name[-1]}", time.perf_counter())
    lab.source.release("p02")
    assert {name: text[-2] for name, text in saved(lab).items()} == {
        "Müller_7.edf": "7",
        "Müller_7-2.edf": "7",
        "p02.edf": "2",
    }
    on_tracker = lab.published[-1].text.removeprefix("EDF ")
    assert "PARTICIPANT p02" in (lab.host_pc.folder / on_tracker).read_text()


def test_a_new_daemon_overwrites_no_file_of_the_one_that_was_killed(rig):
    kill(streaming(rig))
    lab = rig()
    lab.call("openDataFile", "p01")
    assert "before" in saved(lab)["unfetched/p01.edf"]


def test_a_file_that_cannot_be_saved_is_not_overwritten(rig, monkeypatch):
    kill(streaming(rig))
    lab = rig()
    monkeypatch.setattr(fake.pylink.shutil, "copyfile", disk_is_full)
    with pytest.raises(GazedError, match="stays on the tracker"):
        lab.call("openDataFile", "p01")
    assert "before" in (lab.host_pc.folder / "P01.EDF").read_text()


def test_a_file_that_cannot_be_fetched_is_reported_and_holds_nobody_up(rig, monkeypatch):
    lab = streaming(rig)
    with monkeypatch.context() as patch:
        patch.setattr(fake.pylink.shutil, "copyfile", disk_is_full)
        lab.source.stop_recording()
        lab.source.release("")
        assert "P01.EDF stays on the tracker" in lab.notices[-1] and threshold(lab) == "30"
        lab.source.keep_file("p02")
    lab.source.release("p02")
    assert saved(lab).keys() == {"unfetched/p01.edf", "p02.edf"}


@pytest.mark.parametrize("closes_file", [False, True])
def test_a_new_daemon_carries_on_for_the_script(rig, closes_file):
    (lab := rig()).call("doTrackerSetup", caller=Operator(*CALIBRATE, "escape"))
    state = kill(streaming(lambda: lab))
    lab = rig(closes_file=closes_file)
    assert lab.source.resume(state) and lab.source.resume(state)
    assert lab.read_until(len) and threshold(lab) == "22" and lab.call("last_result", None).outcome == "good"
    lab.source.mark("after", time.perf_counter())
    lab.source.stop_recording()
    lab.source.release("")
    files = saved(lab)
    assert len(files) == 1 + closes_file and all(
        word in "".join(files.values()) for word in ("before", "after")
    )
    assert threshold(lab) == "30"


def test_a_new_daemon_sees_that_the_tracker_was_restarted_meanwhile(rig):
    state = kill(lab := streaming(rig))
    lab.host_pc.recording = False
    lab.host_pc.obey("fake_restart")
    lab = rig()
    assert not lab.source.resume(state) and "restarted" in lab.source.problem
