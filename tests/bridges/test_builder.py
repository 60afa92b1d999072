import json
from contextlib import closing

import numpy as np
import pytest
import tables
from bridges.experiments import choose_gazed, compiled, experiment, running
from daemons import wait_for
from fake_tracker import fake_daemon
from looking import marks, messages_until
from PIL import Image

import gazed
from gazed.wire.protocol import Frame

pytestmark = pytest.mark.usefixtures("loopback_only")


@pytest.fixture
def exp():
    exp = experiment()
    settings = exp.settings.params
    settings["keyboardBackend"].val = "Pyglet"
    settings["measureFrameRate"].val, settings["frameRate"].val = False, 60
    exp.addRoutine("search")
    exp.flow.addRoutine(exp.routines["search"], 0)
    return exp


@pytest.fixture
def add(exp):
    """Adds a component to the routine."""
    from psychopy.experiment import getAllComponents

    def add(kind, /, **settings):
        component = getAllComponents(fetchIcons=False)[f"{kind}Component"](exp, "search", **settings)
        exp.routines["search"].addComponent(component)
        return component

    return add


def test_a_compiled_experiment_runs_with_its_scotoma_at_gaze(exp, add, desk, blinking_daemon, tmp_path):
    exp.flow.addRoutine(exp.routines["search"], 1)
    common = {"port": blinking_daemon.port, "units": "pix", "stopType": "condition", "stopVal": "saved"}
    add("Gazed", name="blur", kind="foveated blur", size=400, **common)
    add("Gazed", name="window", kind="moving window", size=(500, 300), shape="rectangle", **common)
    add("Gazed", name="field", kind="hemianopia", side="upper-left", sparing=200, **common)
    add("Gazed", name="eye", kind="gaze alone", driftCheck=True, **common)
    scotoma = add("Gazed", name="scotoma", size="diameter", color="red", **common)
    scotoma.params["size"].updates = "set every frame"
    add(
        "Code",
        codeType="Py",
        beginRoutine="diameter, saved = 40, False",
        eachFrame="if frameN > 2 and not scotoma.lost and not saved:\n"
        "    scotoma.draw()\n"
        "    seen = [*eye.pos, scotoma.window.late_read]\n"
        "    win.getMovieFrame(buffer='back').save('frame.png')\n"
        "    saved = not scotoma.lost and seen[0] < 320",
        endExperiment="import json; open('seen.json', 'w').write(json.dumps(seen))",
    )
    with blinking_daemon.connect() as gaze:
        stream = gaze.stream()
        with running(compiled(exp, tmp_path), desk) as run:
            assert run.wait() == 0, run.output
        messages = messages_until(gaze, stream)
        x_px, y_px = gaze.screen.to_px(6, 3)
    assert marks(messages) == ["TRIALID 1 search", "TRIAL_RESULT 0", "TRIALID 2 search", "TRIAL_RESULT 0"]
    assert "P07" in [message.name for message in messages if message.kind == "participant"]
    rows, columns = np.nonzero(np.asarray(Image.open(tmp_path / "frame.png"))[..., 1] < 64)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((x_px / 3, y_px / 3), abs=1)
    assert np.ptp(columns) + 1 == pytest.approx(40, abs=1)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen == pytest.approx([x_px / 3 - 320, 180 - y_px / 3, True], abs=1)


def test_builders_own_components_and_the_gazed_component_share_an_eyelink(exp, add, desk, tmp_path):
    from psychopy.experiment.routines.eyetracker_calibrate import EyetrackerCalibrationRoutine
    from psychopy.experiment.routines.eyetracker_validate import EyetrackerValidationRoutine

    calibration = EyetrackerCalibrationRoutine(
        exp, targetLayout="FIVE_POINTS", fillColor="red", outerRadius=0.05
    )
    validation = EyetrackerValidationRoutine(
        exp, targetLayout="THREE_POINTS", targetDur=0.6, movementDur=0.1, showResults=False
    )
    for place, routine in enumerate((calibration, validation)):
        exp.addStandaloneRoutine(routine.name, routine)
        exp.flow.addRoutine(routine, place)
    exp.settings.params["Save hdf5 file"].val = True
    add("EyetrackerRecord", stopVal="", stopWithRoutine=True)
    add(
        "RegionOfInterest",
        name="anywhere",
        shape="rectangle",
        size=(3, 3),
        stopVal="",
        endRoutineOn="look at",
    )
    add("Gazed", units="height", size=0.2, driftCheck=True, driftPos=(0.3, 0))

    def red():
        return run.alive() and desk.centre_of(lambda pixels: (pixels == (255, 0, 0)).all(axis=2))

    def black():
        return desk.centre_of(lambda pixels: (pixels < 64).all(axis=2))

    with (
        fake_daemon(tmp_path) as daemon,
        daemon.connect() as gaze,
        closing(gaze.subscribe([Frame])) as frames,
    ):
        choose_gazed(exp, daemon.port)
        with running(compiled(exp, tmp_path), desk) as run:
            wait_for(lambda: run.alive() and gaze.status.state == "calibrating", 120)
            assert desk.calibrate(red, lambda: gaze.calibration)[0] == pytest.approx((960, 540), abs=4)
            assert gaze.calibration.outcome == "good"
            wait_for(lambda: run.alive() and gaze.status.state == "streaming", 120)  # the validation
            wait_for(lambda: run.alive() and gaze.status.state == "calibrating", 120)
            wait_for(lambda: (place := black()) and place == pytest.approx((960 + 0.3 * 1080, 540), abs=4))
            desk.press_until("space", run.has_ended, patience_s=2)
            assert run.wait() == 0, run.output
        assert frames.pending()
        (edf,) = wait_for(lambda: list((tmp_path / "data").glob("*.edf")))
    assert "Traceback" not in run.output
    assert edf.name == "P07.edf"
    (session,) = (tmp_path / "data").glob("*P07*.mcap")
    assert [text for _, text in gazed.read(session).messages[-2:]] == ["TRIALID 1 search", "TRIAL_RESULT 0"]
    (results,) = (tmp_path / "data").glob("*.csv")
    assert "anywhere.dwellTime" in results.read_text(encoding="utf-8-sig")
    with tables.open_file(next((tmp_path / "data").glob("*.hdf5"))) as file:
        assert len(file.root.data_collection.events.eyetracker.MonocularEyeSampleEvent) > 1000


def test_regions_of_interest_that_would_follow_the_mouse_are_refused(
    exp, add, desk, blinking_daemon, tmp_path
):
    add("RegionOfInterest")
    add("Gazed", port=blinking_daemon.port)
    with running(compiled(exp, tmp_path), desk) as run:
        assert run.wait() == 1
    assert "choose the device gazed" in run.output


def test_naming_recording_and_calibration_can_be_left_to_the_users_code(exp, add, tmp_path):
    add("Gazed", record=False, calibrate=False, participant="", lateRead=False, mask="it's mine.png")
    text = compiled(exp, tmp_path).read_text(encoding="utf-8-sig")
    compile(text, "study.py", "exec")
    assert "participant=None, calibrate=False" in text
    assert "late_read=False" in text
    assert "start_routine" not in text
