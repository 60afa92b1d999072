"""The MATLAB class, in Octave. Its Java pipe is the one that MATLAB takes."""

import json
import math
import os
import shutil
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from daemons import free_port, is_alive, run_gazed, running_daemon, wait_for
from fake_tracker import fake_daemon
from isolation import skip_for_lack_of

import gazed


class Octave:
    """A prompt at which a user types."""

    def __init__(self, folder, environment=None):
        java = shutil.which("java")
        java_home = {"JAVA_HOME": str(Path(java).resolve().parents[1])} if java else {}
        self.process = subprocess.Popen(
            ["octave-cli", "--quiet", "--no-history"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env={**java_home, **(environment or os.environ)},
            cwd=folder,
        )

    def start(self, code):
        self.process.stdin.write(
            f"result = []; try, {code}; catch failure, result = ['error: ', failure.message]; end; "
            "printf('\\nRESULT %s\\n', jsonencode(result)); fflush(stdout);\n"
        )
        self.process.stdin.flush()

    def finish(self):
        return json.loads(next(line for line in self.process.stdout if line.startswith("RESULT "))[7:])

    def __call__(self, code):
        """Runs it, and gives what it left in `result`."""
        self.start(code)
        return self.finish()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.__exit__(*exception)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("octave-cli"):
        skip_for_lack_of("Octave is not installed")
    folder = tmp_path_factory.mktemp("it's größer")
    assert run_gazed(folder, "matlab", folder).returncode == 0
    (folder / "random.py").write_text("raise SystemExit('imported from the working folder')")
    return folder


@pytest.fixture(scope="module")
def octave(folder):
    with Octave(folder) as octave:
        yield octave


@pytest.fixture
def psychtoolbox(folder, desk, loopback_only):
    with Octave(folder, desk.environment) as octave:
        if not octave("result = exist('Screen', 'file')"):
            skip_for_lack_of("Psychtoolbox is not installed")
        octave("Screen('Preference', 'SkipSyncTests', 2); Screen('Preference', 'VisualDebugLevel', 0)")
        yield octave


def connecting(daemon, more=""):
    return f"gaze = Gazed('port', {daemon.port}, 'stale_ms', 500, 'timeout_s', 30{more})"


@pytest.mark.parametrize("java", ["false", "true"])
def test_gaze_events_and_marks_are_those_of_the_python_client(octave, blinking_daemon, java):
    if java == "true" and not octave("result = usejava('jvm')"):
        skip_for_lack_of("this Octave has no Java")
    with blinking_daemon.connect() as gaze:
        stream, x_px, y_px = gaze.stream(), *gaze.screen.to_px(6, 3)
        assert octave(connecting(blinking_daemon, f", 'java', {java}")) == []
        for read in (
            "latest()",
            "at(gaze.now() + 0.01)",
            "at(gaze.now(), 'hold')",
            "atFlip(gaze.now(), 1/60)",
        ):
            spot = octave(f"do result = gaze.{read}; until result.valid")
            assert (spot["x_deg"], spot["y_deg"]) == pytest.approx((6, 3), abs=0.05)
            assert (spot["x_px"], spot["y_px"]) == pytest.approx((x_px, y_px), abs=2)
            assert (spot["valid"], spot["in_saccade"]) == (True, False)
            assert 0 <= spot["age_ms"] <= 500

        blinks = octave(
            "gaze.events(); while numel(result) < 3, result = [result, gaze.events()]; pause(0.01); end; "
            "gaze.mark('größe 100% \"a\\b\"', result(1).time_s)"
        )
        messages = []
        while not messages or messages[-1].kind != "marker":
            messages.append(next(stream))
        stream.close()
    assert [blink["kind"] for blink in blinks[:3]] == ["blink"] * 3
    assert blinks[2]["time_s"] - blinks[0]["time_s"] == pytest.approx(0.7, abs=0.02)
    assert messages[-1].text == 'größe 100% "a\\b"'
    # The mark was dated with an event's time on Octave's clock, so it must fall on that event.
    blinks_ms = [each.t_ms if each.ended else each.began_ms for each in messages if each.kind == "blink"]
    assert min(abs(messages[-1].stamped_ms - t_ms) for t_ms in blinks_ms) < 1

    assert "must be on the clock of gaze.now()" in octave("gaze.at(gaze.now() * 1000 + 100)")
    assert "mode must be one of" in octave("gaze.at(gaze.now(), 'soon')")
    assert octave("gaze.close(); gaze.latest()") == "error: this Gazed is closed"
    assert not psutil.Process(octave.process.pid).children()


def test_a_missing_daemon_or_program_is_named(octave):
    assert "no daemon on 127.0.0.1" in octave(f"Gazed('port', {free_port()}, 'timeout_s', 0.1)")
    assert "could not be started" in octave("Gazed('program', './nothing')")
    assert not psutil.Process(octave.process.pid).children()


def test_a_saccade_gives_an_onset_predictions_and_a_landing(octave, tmp_path):
    with running_daemon(tmp_path) as daemon:
        events = octave(
            f"{connecting(daemon)}; do result = gaze.events(); until numel(result); "
            "while sum(strcmp({result.kind}, 'landing')) < 3, "
            "result = [result, gaze.events()]; pause(0.01); end; clear('gaze')"
        )
    assert isinstance(events, list), events
    landing = [event for event in events if event["kind"] == "landing"][-1]
    onset, *predictions, _ = (event for event in events if event["saccade"] == landing["saccade"])
    assert (onset["kind"], {each["kind"] for each in predictions}) == ("onset", {"prediction"})
    assert 0.005 < landing["time_s"] - onset["time_s"] < 0.15
    start, end = ((event["x_deg"], event["y_deg"]) for event in (onset, landing))
    assert math.dist(start, end) == pytest.approx(landing["amplitude_deg"], abs=0.01)


def test_octave_holds_the_tracker_until_it_dies_and_its_files_are_kept(folder, tmp_path):
    with fake_daemon(tmp_path) as daemon, Octave(folder) as octave, daemon.connect() as other:
        no_gaze = "result = [spot.valid, isnan(spot.x_px), isinf(spot.age_ms)]"
        assert octave(f"{connecting(daemon)}; spot = gaze.latest(); {no_gaze}") == [False, True, True]
        assert (
            octave("gaze.newParticipant('P07'); gaze.startRecording(); result = gaze.isRecording()") is True
        )
        octave("gaze.mark('TRIALID 1'); do spot = gaze.latest(); until spot.valid")
        path = other.recording_path(30)
        with pytest.raises(gazed.GazedError):
            other.tracker.stopRecording()
        (child,) = psutil.Process(octave.process.pid).children()
        octave.process.kill()
        wait_for(lambda: not is_alive(child) and list((tmp_path / "data").glob("P07*.edf")))
    assert "P07" in path.name
    assert "TRIALID 1" in [text for _, text in gazed.read(path).messages]


def test_the_psychtoolbox_scotoma_lies_at_gaze(psychtoolbox, desk, blinking_daemon):
    def scotoma_alone(pixels):
        grey = (pixels == 128).all(axis=2)
        return grey & (0.005 < grey.mean() < 0.05)

    with blinking_daemon.connect() as gaze:
        stream = gaze.stream()
        psychtoolbox.start(f"gazed_scotoma('P01', 300, 'port', {blinking_daemon.port}, 'stale_ms', 500)")
        frame = next(message for message in stream if message.kind == "frame")
        centre_px = wait_for(lambda: desk.centre_of(scotoma_alone))
        desk.key("space", down=True)
        assert psychtoolbox.finish() == []
        desk.key("space", down=False)
        assert next(message for message in stream if message.kind == "marker").text == "TRIAL_RESULT 0"
        assert centre_px == pytest.approx(gaze.screen.to_px(6, 3), abs=4)
    assert (frame.x_deg, frame.y_deg) == pytest.approx((6, 3), abs=0.05)
    assert 0 < time.perf_counter() - frame.flip_s < 300


def test_an_eyelink_is_calibrated_in_a_psychtoolbox_window(psychtoolbox, desk, tmp_path):
    def target():
        return desk.centre_of(lambda pixels: (pixels == 255).all(axis=2))

    with fake_daemon(tmp_path) as daemon, daemon.connect() as gaze:
        psychtoolbox(f"{connecting(daemon)}; window = Screen('OpenWindow', 0, 128)")
        psychtoolbox.start("result = gaze.driftCheck(window, 600, 300)")
        assert wait_for(target) == pytest.approx((600, 300), abs=4)
        desk.press_until("space", lambda: not target())
        assert psychtoolbox.finish() is True

        psychtoolbox.start("gaze.calibrate(window)")
        wait_for(lambda: gaze.status.state == "calibrating")
        places = desk.calibrate(target, lambda: gaze.status.state == "idle")
        assert places[0] == pytest.approx((960, 540), abs=4)
        assert psychtoolbox.finish() == []
        assert gaze.calibration.outcome == "good"
