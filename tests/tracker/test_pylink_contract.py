"""One contract for the fake and for SR Research's pylink, which runs here in dummy mode."""

import inspect
import itertools
import re
import sys
from pathlib import Path

import pytest
from fake_tracker import CALIBRATE, VALIDATE, Operator, Rig, pylink_replaced

import gazed.sources.eyelink
from gazed.client.tracker_backdrop import Backdrop
from gazed.errors import GazedError
from gazed.sources.eyelink import fake
from gazed.sources.eyelink.script_calls import ARGUMENTS, ScriptCalls
from gazed.wire.calibration_display import CTRL
from gazed.wire.tracker_codes import DC_TARG_BEEP, ESC_KEY, TERMINATE_KEY


@pytest.fixture(params=["fake", "dummy"])
def library(request):
    """The name of each library, with the environment made ready for it."""
    real = None
    if request.param != "fake":
        request.getfixturevalue("loopback_only")
        real = pytest.importorskip("pylink")
    with pylink_replaced(real):
        yield request.param


class Bare:
    """The library itself, with a display that notes its callbacks and answers with `batches` of keys."""

    def __init__(self, pylink):
        self.pylink, self.calls, self.batches = pylink, [], iter(())
        names = "setup_cal_display exit_cal_display clear_cal_display draw_cal_target erase_cal_target"
        callbacks = {name: self._note(name) for name in [*names.split(), "play_beep", "alert_printf"]}
        callbacks["get_input_key"] = lambda _: [pylink.KeyInput(*key) for key in next(self.batches, [])]
        self.display = type("Display", (pylink.EyeLinkCustomDisplay,), callbacks)()
        pylink.openGraphicsEx(self.display)
        self.eyelink = pylink.EyeLink("127.0.0.1")

    def _note(self, name):
        return lambda _, *args: self.calls.append((name, *args))

    def press(self, *batches):
        self.calls.clear()
        self.batches = iter(batches)

    def called(self):
        return [name for name, *_ in self.calls]


@pytest.fixture
def bare(library):
    fake.install(fake.Quirks(library=library))
    bare = Bare(sys.modules["pylink"])
    yield bare
    bare.press([(ord("x"), 0)])
    bare.eyelink.getkey()  # the real break also lasts until another key
    bare.eyelink.terminalBreak(0)
    bare.eyelink.close()
    bare.pylink.closeGraphics()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("resetData", (1,)),
        ("startRecording", (1, 1, 1)),
        ("startRecording", (1.0, 1, 1, 0)),
        ("doDriftCorrect", (960.0, 540.0, 1, 1)),
        ("sendCommand", (3,)),
        ("flushKeybuttons", ()),
        ("bitmapBackdrop", (1, 1, [[(0, 0, 0)]], 0, 0)),
    ],
)
def test_wrong_arguments_raise(bare, name, arguments):
    with pytest.raises(TypeError):
        getattr(bare.eyelink, name)(*arguments)


def test_answers_have_the_same_form(bare):
    eyelink = bare.eyelink
    assert eyelink.sendCommand("record_status_message '5%%'") == eyelink.sendMessage("ö 5% " * 60) == 0
    assert eyelink.openDataFile("P_1.EDF") == eyelink.closeDataFile() == eyelink.applyDriftCorrect() == 0
    assert eyelink.resetData() is eyelink.setOfflineMode() is eyelink.getFloatData() is None
    assert (eyelink.getNextData(), eyelink.getButtonStates(), eyelink.getLastButtonPress()) == (0, 0, (0, 0))
    assert (eyelink.getCalibrationResult(), eyelink.getCalibrationMessage()) == (1000, "")
    assert eyelink.readKeyButton() == (0,) * 5 and len(eyelink.getModeData()) == 5
    assert eyelink.getTrackerInfo().getLinkFlags() == 0
    assert (eyelink.startRecording(1, 1, 1, 0), eyelink.isRecording(), eyelink.stopRecording()) == (
        0,
        0,
        None,
    )


@pytest.mark.parametrize("name", ["_P.EDF", "P 1.EDF", "P12345678.EDF"])
def test_a_bad_file_name_raises_and_alerts_the_display(bare, name):
    with pytest.raises(RuntimeError, match="Unexpected EOL"):
        bare.eyelink.openDataFile(name)
    assert bare.called() == ["alert_printf"]


def test_there_is_one_display_at_a_time(bare):
    with pytest.raises(RuntimeError, match="Unable to use new"):
        bare.pylink.openGraphicsEx(bare.display)


def test_only_the_last_key_of_a_batch_counts(bare):
    bare.press([(ord("a"), 0), (ord("b"), 0)])
    assert [bare.eyelink.getkey(), bare.eyelink.getkey()] == [ord("b"), 0]


def test_setup_first_discards_keys_until_there_are_none(bare):
    escape = [(ESC_KEY, 0)]
    bare.press(escape, escape, [], escape, "unread")
    assert bare.eyelink.doTrackerSetup() is None
    assert list(bare.batches) == ["unread"] and bare.called() == ["setup_cal_display", "exit_cal_display"]


def test_setup_raises_when_told_to_leave(bare):
    bare.batches = (bare.eyelink.exitCalibration() or [] for _ in itertools.count())
    with pytest.raises(RuntimeError, match="Escape"):
        bare.eyelink.doTrackerSetup()


def test_the_terminate_key_ends_setup_and_sets_no_break(bare):
    bare.press([], [(TERMINATE_KEY, 0)])
    with pytest.raises(RuntimeError, match="Terminate"):
        bare.eyelink.doTrackerSetup()
    assert not bare.eyelink.breakPressed()


def test_after_ctrl_c_a_drift_check_passes_without_being_made(bare):
    bare.press([], [(ord("c"), CTRL)])
    with pytest.raises(RuntimeError, match="Terminate"):
        bare.eyelink.doTrackerSetup()
    bare.press()
    assert (bare.eyelink.breakPressed(), bare.eyelink.doDriftCorrect(5, 6, 1, 1), bare.calls) == (1, 0, [])
    with pytest.raises(RuntimeError):
        bare.eyelink.doTrackerSetup()


@pytest.mark.parametrize("draw", [0, 1])
def test_a_drift_check_draws_only_if_asked_to(bare, draw):
    bare.batches = (bare.eyelink.exitCalibration() or [] for _ in itertools.count())
    with pytest.raises(RuntimeError, match="Invalid tracker mode"):
        bare.eyelink.doDriftCorrect(5, 6, draw, 1)
    before, after = (
        [("setup_cal_display",), ("draw_cal_target", 5, 6)],
        [("erase_cal_target",), ("exit_cal_display",)],
    )
    assert bare.calls == [*before * draw, ("play_beep", DC_TARG_BEEP), *after * draw]


@pytest.fixture
def lab(library, tmp_path):
    lab = Rig(tmp_path, library=library)
    yield lab
    lab.source.close()


def test_gazed_keeps_ctrl_c_from_the_library(lab):
    assert lab.call("doTrackerSetup", caller=Operator("ctrl+c")) == TERMINATE_KEY
    assert not lab.source.link.connection.eyelink.breakPressed()
    assert lab.call("doTrackerSetup", caller=(operator := Operator("x", "escape"))) == 0
    assert not operator.keys


@pytest.mark.parametrize("keys", [["escape"], [["escape", "x"]]])
def test_gazed_loses_no_key_to_the_library(lab, keys):
    assert lab.call("doTrackerSetup", caller=Operator(*keys)) == 0


def test_gazed_leaves_setup_when_the_script_fails_at_once(lab):
    def fail(*_, **__):
        raise GazedError("the script is gone")

    (operator := Operator()).ask = fail
    with pytest.raises(GazedError, match="abandoned"):
        lab.call("doTrackerSetup", caller=operator)


def test_gazed_logs_the_librarys_alerts(lab):
    with pytest.raises(RuntimeError):
        lab.source.link.connection.eyelink.openDataFile("_P.EDF")
    assert lab.notices[0].startswith("pylink says: ")


def calls_in_the_source():
    """Each pylink method that the daemon's code names, or passes on from a script as it is."""
    source = "".join(path.read_text("utf-8") for path in Path(gazed.sources.eyelink.__path__[0]).glob("*.py"))
    named = set(re.findall(r"(?<!sources\.)\b_?eyelink\.(\w+)", source))
    return named | {name for name in ARGUMENTS if not hasattr(ScriptCalls, f"_{name}")}


def test_every_call_that_gazed_makes_reaches_the_real_library_with_its_arguments(loopback_only, tmp_path):
    """The real library gets each call before the fake answers it, and raises if it cannot take it."""
    real, reached = pytest.importorskip("pylink"), set()

    def spy(self, name):
        reached.add(name)
        return object.__getattribute__(self, name)

    with pylink_replaced(real), pytest.MonkeyPatch.context() as patch:
        patch.setattr(real.EyeLink, "__getattribute__", spy, raising=False)
        lab = Rig(tmp_path, library="real", eyes="LR")
        try:
            lab.call("openDataFile", "p01")
            lab.call("sendCommand", "record_status_message = '100%s%n'")
            lab.call(
                "doTrackerSetup", caller=(operator := Operator("return", "x", *CALIBRATE, *VALIDATE, "o"))
            )
            lab.call("doDriftCorrect", 960, 540, 1, 1, caller=Operator("space"))
            lab.call("doTrackerSetup", caller=Operator("ctrl+c"))
            (sender := Operator()).picture_part = Backdrop([[(1, 2, 3)] * 4] * 2, 0, 0, 4, 2).picture_part
            lab.call("bitmapBackdrop", 4, 2, 0, 0, 4, caller=sender)
            lab.source.mark("TRIALID 1", 0.0)
            samples = lab.record(20)
            examples = {"flushKeybuttons": [0], "sendKeybutton": [32, 0, 10]}
            for name, arguments in ARGUMENTS.items():
                if name in examples or (arguments == tuple[()] and name != "doTrackerSetup"):
                    lab.call(name, *examples.get(name, ()))
            lab.call("receiveDataFile", "p01", "p01.edf")
            lab.call("openDataFile", "p02")
            lab.call("sendCommand", "fake_unplug 0")
            lab.call("closeDataFile")
            lab.source.release("")
        finally:
            lab.source.close()
    assert operator.images and len(samples) >= 20 and len(lab.results()) == 3
    assert lab.host_pc.memory.settings["record_status_message"] == "'100%s%n'"
    # The one that is not called is set, for the library to call.
    assert calls_in_the_source() - reached == {"progressUpdate"}
    assert list(inspect.signature(real.EyeLink.progressUpdate).parameters)[1:] == [
        "fileName",
        "size",
        "received",
    ]
