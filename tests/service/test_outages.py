"""The daemon, the tracker or the link fails under a running script. All on the fake, at its defaults."""

import re

import pytest
from daemons import Script, free_port, run_gazed, running_daemon, wait_for
from fake_tracker import CALIBRATE, Operator, write_config

import gazed
from gazed.formats.session import read_session
from gazed.messages import Hint
from gazed.samples import NO_ADAPTATION
from gazed.sources.eyelink import fake
from gazed.stimuli.trials import trial
from gazed.wire.protocol import Marker


def lab(folder, port=0, network=""):
    config = write_config(folder)
    config.write_text(f"{config.read_text()}[network]\n{network}\n")
    return running_daemon(folder, source="eyelink", config=config, port=port, module=fake.__name__)


def sessions(folder):
    return sorted(map(read_session, (folder / "data").glob("*.mcap")), key=lambda each: each.header.started)


@pytest.mark.parametrize("has_fixed_control_port", [False, True])
def test_a_script_is_told_of_a_restart_and_carries_on(tmp_path, has_fixed_control_port):
    port, network = free_port(), f"control_port = {free_port() * has_fixed_control_port}"
    with lab(tmp_path, port, network) as first, Script(port) as script:
        script.run(
            "gaze.new_participant('P01'); gaze.set_adaptation(False); gaze.expect([(5, 0)])\n"
            "tracker.openDataFile('p01'); tracker.sendCommand('sample_rate = 500')\n"
            "gaze.mark('TRIALID 1'); tracker.startRecording()"
        )
        script.see_gaze()
        first.kill()
        wait_for(lambda: script.get("any('daemon is gone' in each.text for each in gaze.notices)"))
        with lab(tmp_path, port, network) as second:
            wait_for(lambda: script.get("gaze.status.pid") == second.pid)
            wait_for(lambda: script.get("gaze.latest().valid"))  # though the script has made no call
            assert script.get("gaze.status.rate_hz") == 500
            assert "daemon was restarted" in " ".join(script.get("[each.text for each in gaze.notices]"))
            script.run("tracker.stopRecording(); gaze.mark('TRIAL_RESULT 0'); tracker.openDataFile('p01')")
    before, after = sessions(tmp_path)
    assert before.header.participant == after.header.participant == "P01"
    assert [(gap.duration_ms, gap.cause) for gap in before.gaps] == [(None, "the daemon ended unexpectedly")]
    (gap,) = after.gaps
    assert gap.began_ms + gap.duration_ms == pytest.approx(after.columns["t_ms"][0], abs=500)
    assert [marker.text for marker in after.messages(Marker)] == ["TRIALID 1", "TRIAL_RESULT 0"]
    assert (after.columns["flags"] & NO_ADAPTATION).all()
    assert after.messages(Hint)[0].points_deg == [(5, 0)]
    assert any("TRIALID 1" in edf.read_text() for edf in (tmp_path / "data").rglob("*.edf"))


def test_an_edf_survives_the_death_of_both_script_and_daemon(tmp_path):
    with lab(tmp_path) as first, Script(first.port) as script:
        script.run("tracker.openDataFile('p01'); gaze.mark('the first run'); tracker.startRecording()")
        first.kill()
        script.process.kill()
    with lab(tmp_path) as second, second.connect() as gaze:
        gaze.tracker.openDataFile("p01")
        assert "the first run" in (tmp_path / "data" / "unfetched" / "p01.edf").read_text()


def test_outages_of_the_link_and_a_restart_of_the_tracker(tmp_path):
    with lab(tmp_path) as daemon, daemon.connect() as gaze:
        gaze.new_participant("unplugged")
        gaze.tracker.sendCommand("fake_unplug 0.3")
        with trial(gaze, 1):  # it waits for the link
            wait_for(lambda: gaze.latest().valid)
            gaze.tracker.sendCommand("fake_unplug 1.5")
            wait_for(lambda: gaze.call("status", timeout_s=30)["problems"])
            wait_for(lambda: gaze.status.state == "streaming" and gaze.latest().valid)
        path = gaze.recording_path(30)

        gaze.new_participant("restarted")
        with trial(gaze, 1):
            wait_for(lambda: gaze.latest().valid)
            gaze.tracker.sendCommand("fake_restart")
            wait_for(lambda: any("calibrate again" in notice.text for notice in gaze.notices))
            wait_for(lambda: gaze.status.state == "idle")
            assert not gaze.latest().valid
        with pytest.raises(gazed.GazedError, match="calibrate again"):
            gaze.tracker.startRecording()
        status = run_gazed(tmp_path, "status", "--port", daemon.port)
        assert (status.returncode, "calibrate again" in status.stderr) == (1, True)
        gaze.tracker.openGraphicsEx(Operator(*CALIBRATE, "escape"))
        gaze.tracker.doTrackerSetup()
        with trial(gaze, 2):
            wait_for(lambda: gaze.latest().valid)

    session = read_session(path)
    (gap,) = session.gaps
    lost_percent = 100 * gap.duration_ms / (gap.duration_ms + len(session.columns["t_ms"]))
    assert gap.duration_ms > 1500
    assert run_gazed(tmp_path, "report", path, "--out", tmp_path / "page.html").returncode == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert gap.cause in page
    assert any(lost_percent - 2 <= float(figure) < 100 for figure in re.findall(r"([\d.]+)\s*% of the", page))
