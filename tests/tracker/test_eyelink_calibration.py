"""Calibrations, validations and drift checks: their keys, and the results that are reported."""

import re

import pytest
from fake_tracker import CALIBRATE, VALIDATE, Operator

from gazed.errors import GazedError
from gazed.sources.eyelink.calibration_results import accuracy_in
from gazed.wire.calibration import EyeAccuracy
from gazed.wire.tracker_codes import ESC_KEY, TERMINATE_KEY


def outcomes(lab):
    return [(result.procedure, result.outcome) for result in lab.results()]


def test_each_procedure_is_reported_with_each_eyes_errors(rig):
    lab = rig(eyes="LR", error_deg=0.4)
    keys = "c", "space", "escape", *CALIBRATE, *CALIBRATE, *VALIDATE, "v", "escape", "escape"
    lab.call("doTrackerSetup", caller=Operator(*keys))
    assert lab.call("getCalibrationResult") == ESC_KEY
    lab.call("doDriftCorrect", 960, 540, 1, 1, caller=Operator("space"))
    assert outcomes(lab) == [
        ("calibration", "aborted"),
        *[("calibration", "good")] * 2,
        ("validation", "good"),
        ("validation", "aborted"),
        ("drift_check", "good"),
    ]
    *_, validation, aborted, drift = lab.results()
    assert validation.eyes == (EyeAccuracy("L", 0.4, 0.8, 0.2), EyeAccuracy("R", 0.4, 0.8, 0.2))
    assert (aborted.eyes, aborted.text, drift.eyes[1]) == ((), "", EyeAccuracy("R", offset_deg=0.4))
    assert validation.ended_ms < aborted.ended_ms < drift.ended_ms
    assert (lab.call("last_result", None), lab.call("last_result", "validation")) == (drift, aborted)
    assert lab.call("getCalibrationResult") == 0 and lab.call("getCalibrationMessage") in drift.text
    lab.source.release("")
    assert (lab.call("last_result", None), lab.call("getCalibrationResult")) == (None, 1000)


@pytest.mark.parametrize(
    ("error_deg", "echoes", "outcome"),
    [(1.2, True, "fair"), (2, True, "poor"), (0.3, False, "good"), (2, False, "unknown")],
)
def test_a_validations_outcome_is_the_trackers_and_no_number_is_guessed(rig, error_deg, echoes, outcome):
    lab = rig(error_deg=error_deg, echoes_messages=echoes)
    lab.call("doTrackerSetup", caller=Operator(*VALIDATE, "escape"))
    (result,) = lab.results()
    assert (result.outcome, len(result.eyes)) == (outcome, echoes) and "validation_result" in result.text


def test_a_calibration_inside_a_drift_check_is_reported_too(rig):
    lab = rig()
    assert lab.call("doDriftCorrect", 5, 5, 1, 1, caller=Operator("escape", *CALIBRATE, "o")) == ESC_KEY
    assert outcomes(lab) == [("drift_check", "aborted"), ("calibration", "good")]


def test_the_lines_of_real_trackers_are_understood(shared):
    text = "".join(path.read_text("latin-1") for path in (shared / "data" / "formats").glob("*.asc"))
    lines = re.findall(r"(?:!CAL VALIDATION|DRIFTCORRECT).* pix", text)
    assert len(lines) > 50
    for line in lines:
        (eye,) = accuracy_in([line])
        assert f"{eye.offset_deg:.2f} deg" in line and {"L": "LEFT", "R": "RIGHT"}[eye.eye] in line
        assert "DRIFT" in line or f"{eye.mean_deg:.2f} avg. {eye.max_deg:.2f} max" in line


@pytest.mark.parametrize("keys", [[], ["c"], ["return"]])
def test_ctrl_c_ends_any_screen_and_later_drift_checks_are_still_made(rig, keys):
    lab = rig()
    assert lab.call("doTrackerSetup", caller=Operator(*keys, "ctrl+c")) == TERMINATE_KEY
    assert lab.call("doDriftCorrect", 5, 6, 1, 0, caller=(operator := Operator("escape"))) == ESC_KEY
    assert operator.targets == [(5, 6)]


@pytest.mark.parametrize("keys", [[], ["c"], ["return"]])
def test_a_script_that_falls_silent_on_any_screen_does_not_hang_the_daemon(rig, keys):
    def ask(name, timeout_s):
        if name == "get_input_key" and not operator.keys:
            raise GazedError("no answer")
        return getattr(operator, name)()

    (operator := Operator(*keys)).ask = ask
    with pytest.raises(GazedError, match="abandoned"):
        rig().call("doTrackerSetup", caller=operator)


def test_keys_that_come_at_once_all_count(rig):
    lab = rig()
    lab.call("doTrackerSetup", caller=Operator([*CALIBRATE, "escape"]))
    assert outcomes(lab) == [("calibration", "good")]


def test_the_scripts_own_target_stays_on_the_screen(rig):
    rig().call("doDriftCorrect", 5, 6, 0, 1, caller=(operator := Operator("space")))
    assert set(operator.told) == {"play_beep"}
