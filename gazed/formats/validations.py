"""Calibration accuracy, as an EyeLink logs it after each validation."""

import re
from collections.abc import Iterable

import msgspec

_RESULT = re.compile(
    r"!CAL VALIDATION\s+(?P<pattern>\S+)\s+(?:[LR]+\s+)?(?P<eye>LEFT|RIGHT)\s+(?P<grade>\w+)\s+"
    r"ERROR\s+(?P<mean>\d+[.,]\d+)\s+avg\.?\s+(?P<max>\d+[.,]\d+)\s+max"
)


class Validation(msgspec.Struct, frozen=True):
    """How far one eye's gaze lay from the targets of one validation.

    Attributes:
        t_ms: Tracker time of the result.
        eye: "L" or "R".
        mean_deg: The mean error over the targets.
        max_deg: The error at the worst target.
        pattern: The targets' layout, such as "HV9".
        grade: The tracker's verdict: "GOOD", "FAIR" or "POOR".
    """

    t_ms: float
    eye: str
    mean_deg: float
    max_deg: float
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
            float(result["max"].replace(",", ".")),
            result["pattern"],
            result["grade"],
        )
        for t_ms, result in found
        if result
    ]
