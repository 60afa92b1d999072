"""Calibration accuracy, as an EyeLink logs it after each validation."""

import re
from collections.abc import Iterable

import msgspec

from gazed.wire.calibration import Calibration

_UNKNOWN_PATTERN = "UNKNOWN"
_RESULT = re.compile(
    r"!CAL VALIDATION\s+(?P<pattern>\S+)\s+(?:[LR]+\s+)?(?P<eye>LEFT|RIGHT)\s+(?P<grade>\w+)\s+"
    r"ERROR\s+(?P<mean>\d+[.,]\d+)\s+avg\.?(?:\s+(?P<max>\d+[.,]\d+)\s+max)?"
)


class Validation(msgspec.Struct, frozen=True):
    """How far one eye's gaze lay from the targets of one validation.

    Attributes:
        t_ms: Tracker time of the result.
        eye: "L" or "R".
        mean_deg: The mean error over the targets.
        max_deg: The error at the worst target, if the tracker gave it.
        pattern: The targets' layout, such as "HV9"; empty if unknown.
        grade: The tracker's verdict: "GOOD", "FAIR" or "POOR".
    """

    t_ms: float
    eye: str
    mean_deg: float
    max_deg: float | None
    pattern: str = ""
    grade: str = ""


def validations_in(messages: Iterable[tuple[float, str]]) -> list[Validation]:
    """The results that `!CAL VALIDATION` messages give, in their order. Aborted validations give none.

    Args:
        messages: Tracker time and text of each.
    """
    found = ((t_ms, _RESULT.search(text)) for t_ms, text in messages if "!CAL VALIDATION" in text)
    return [
        Validation(
            t_ms,
            result["eye"][0],
            float(result["mean"].replace(",", ".")),
            float(result["max"].replace(",", ".")) if result["max"] else None,
            result["pattern"].removeprefix(_UNKNOWN_PATTERN),
            result["grade"],
        )
        for t_ms, result in found
        if result
    ]


def validation_messages(calibrations: Iterable[Calibration]) -> list[tuple[float, str]]:
    """A session's validations as the messages that the tracker puts in its own file, which exports keep.

    Args:
        calibrations: The results that a session holds. Those of other procedures give no message.
    """
    return [
        (
            result.ended_ms,
            f"!CAL VALIDATION {_UNKNOWN_PATTERN} {''.join(each.eye or 'L' for each in result.eyes)} "
            f"{'RIGHT' if eye.eye == 'R' else 'LEFT '} {result.outcome.upper()} ERROR {eye.mean_deg:.2f} avg."
            + ("" if eye.max_deg is None else f" {eye.max_deg:.2f} max"),
        )
        for result in calibrations
        if result.procedure == "validation"
        for eye in result.eyes
        if eye.mean_deg is not None
    ]
