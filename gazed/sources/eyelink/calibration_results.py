"""Telling what the operator did inside `doTrackerSetup` or `doDriftCorrect`, and how it came out.

The library takes each result code for itself, so `getCalibrationResult` has none left. What remains:

- its beeps, which mark each target and each good or bad result;
- the tracker's mode at a target, which tells a calibration from a validation;
- the lines that the tracker writes into its EDF and echoes over the link, which hold each eye's errors;
- `getCalibrationMessage`, whose numbers have no documented meaning. It is kept as text.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gazed.formats.validations import validations_in
from gazed.wire import tracker_codes as codes
from gazed.wire.calibration import Calibration, EyeAccuracy, Outcome, Procedure

# In the order in which they are looked for in the tracker's message, should its mode be unknown
_PROCEDURES: dict[int, Procedure] = {
    codes.EL_VALIDATE_MODE: "validation",
    codes.EL_DRIFT_CORR_MODE: "drift_check",
    codes.EL_CALIBRATE_MODE: "calibration",
}
_LINE_STARTS = {
    "calibration": "!CAL CALIBRATION",
    "validation": "!CAL VALIDATION",
    "drift_check": "DRIFTCORRECT",
}
_GRADES: dict[str, Outcome] = {"ABORTED": "aborted", "FAILED": "failed", "POOR": "poor", "FAIR": "fair"}
_CODES: dict[int, Outcome] = {1: "poor", -1: "failed", codes.ESC_KEY: "aborted"}
_OFFSET = re.compile(r"\b(LEFT|RIGHT)\b.*\bOFFSET\s+(\d+\.\d+)\s+deg")


class ResultWatcher:
    """Follows one call, and reports each procedure in it when the next begins or the call ends.

    Args:
        eyelink: The connected `pylink.EyeLink`.
        now_ms: Gives the tracker's time.
        report: Gets each result, with the tracker's own lines about it.
    """

    def __init__(
        self, eyelink: Any, now_ms: Callable[[], float], report: Callable[[Calibration, list[str]], None]
    ) -> None:
        self._eyelink, self._now_ms, self._report = eyelink, now_ms, report
        self._mode: int | None = None  # of the procedure under way
        self._end: tuple[bool, str, float] | None = None  # a good beep?, the message, the time
        self._message_before = ""

    def hear(self, beep: int) -> None:
        """Take note of a beep.

        Args:
            beep: One of pylink's `..._BEEP` codes.
        """
        if beep not in (codes.CAL_TARG_BEEP, codes.DC_TARG_BEEP):
            # The library beeps again as it leaves the screen; the first beep is the result.
            if self._mode is not None and self._end is None:
                is_good = beep in (codes.CAL_GOOD_BEEP, codes.DC_GOOD_BEEP)
                self._end = is_good, self._message(), self._now_ms()
            return
        if self._end:
            self.finish()
        if self._mode is None:
            self._message_before, self._mode = self._message(), codes.EL_DRIFT_CORR_MODE
            if beep == codes.CAL_TARG_BEEP:
                self._mode = self._tracker_mode()

    def finish(self) -> None:
        """Report the last procedure. One that had no result was aborted."""
        mode, end, self._mode, self._end = self._mode, self._end, None, None
        if mode is None:
            return
        is_good, message, ended_ms = end or (False, self._message_before, self._now_ms())
        if not is_good and message == self._message_before:
            message = ""  # it tells of an earlier procedure
        procedure = _PROCEDURES.get(mode) or next(
            (name for name in _PROCEDURES.values() if message.startswith(name[:5])), "calibration"
        )
        lines = [line for line in self._echoed_lines() if line.startswith(_LINE_STARTS[procedure])]
        outcome = _outcome(procedure, is_good, message, lines)
        text = "\n".join(filter(None, [message, *lines]))
        self._report(Calibration(procedure, outcome, text, ended_ms, accuracy_in(lines)), lines)

    def _tracker_mode(self) -> int:
        try:
            return self._eyelink.getTrackerMode()
        except RuntimeError:
            return 0

    def _message(self) -> str:
        return (self._eyelink.getCalibrationMessage() or "").strip()

    def _echoed_lines(self) -> list[str]:
        lines = []
        with suppress(RuntimeError):
            while kind := self._eyelink.getNextData():
                if kind == codes.MESSAGEEVENT and (event := self._eyelink.getFloatData()):
                    lines.append(event.getText().strip())
        return lines


def accuracy_in(lines: list[str]) -> tuple[EyeAccuracy, ...]:
    """Each eye's errors, from the lines that the tracker wrote about one validation or drift check.

    Args:
        lines: Such as "DRIFTCORRECT R RIGHT at 512,384  OFFSET 0.27 deg.  3.9,8.6 pix."
    """
    errors = {found.eye: found for found in validations_in((0, line) for line in lines)}
    offsets = {found[1][0]: float(found[2]) for found in map(_OFFSET.search, lines) if found}
    return tuple(
        EyeAccuracy(eye, errors[eye].mean_deg, errors[eye].max_deg, offsets.get(eye))
        if eye in errors
        else EyeAccuracy(eye, offset_deg=offsets[eye])
        for eye in ("L", "R")
        if eye in errors or eye in offsets
    )


def _outcome(procedure: Procedure, is_good: bool, message: str, lines: list[str]) -> Outcome:
    """With two eyes, the worse one decides."""
    words = " ".join(lines).split()
    if graded := next((outcome for word, outcome in _GRADES.items() if word in words), None):
        return graded
    code = re.match(r"calibration_result:\s*(-?\d+)", message)
    if code and int(code[1]):
        return _CODES.get(int(code[1]), "failed")
    if is_good:
        return "good"
    # The library's one error beep stands for both a poor validation and Escape.
    return "unknown" if procedure == "validation" and message else "aborted"
