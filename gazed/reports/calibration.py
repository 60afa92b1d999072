"""How accurate the tracker was, by its validations and drift checks."""

import re
from dataclasses import dataclass
from statistics import fmean
from typing import cast

from gazed.formats.recording import Recording
from gazed.formats.validations import Validation
from gazed.wire.calibration import Calibration, EyeAccuracy, Outcome

_DRIFT_CHECK = re.compile(r"\s*DRIFTCORRECT\b.*\b(LEFT|RIGHT)\b.*\bOFFSET\s+(\d+\.\d+)\s+deg")


@dataclass(frozen=True)
class TrackerAccuracy:
    """Validations, summed up over eyes and over time.

    Attributes:
        mean_deg: The mean of their mean errors.
        max_deg: The largest error at any target.
        count: How many validations there were, counting one for both eyes.
    """

    mean_deg: float
    max_deg: float
    count: int

    @classmethod
    def of(cls, validations: list[Validation]) -> "TrackerAccuracy | None":
        """None if there is no validation.

        Args:
            validations: Those to sum up.
        """
        if not validations:
            return None
        return cls(
            fmean(each.mean_deg for each in validations),
            max(each.max_deg for each in validations),
            max(sum(each.eye == eye for each in validations) for eye in "LR"),
        )


def validations_in_use(recording: Recording) -> list[Validation]:
    """The validations under which gaze was recorded, and not those that the operator at once did again.

    Failing any, it is those made after the last sample.

    Args:
        recording: With the tracker's `!CAL` messages.
    """
    validations, t_ms = recording.validations, recording.t_ms
    calibrated_ms = [
        at_ms for at_ms, text in recording.messages if text.lstrip().startswith("!CAL CALIBRATION")
    ]

    def is_used(validation: Validation) -> bool:
        repeated_ms = [each.t_ms for each in validations if each.eye == validation.eye]
        later_ms = [at_ms for at_ms in calibrated_ms + repeated_ms if at_ms > validation.t_ms]
        return bool(((t_ms >= validation.t_ms) & (t_ms < min(later_ms, default=float("inf")))).any())

    return list(filter(is_used, validations)) or [each for each in validations if each.t_ms > t_ms[-1]]


def logged_calibrations(recording: Recording) -> list[Calibration]:
    """The validations and drift checks that a file's messages tell of, an entry for each eye, in order.

    Args:
        recording: A file that is not a session. A session keeps its own results.
    """
    found = [
        Calibration(
            "validation",
            cast(Outcome, each.grade.lower()),
            "",
            each.t_ms,
            (EyeAccuracy("L" if each.eye == "L" else "R", each.mean_deg, each.max_deg),),
        )
        for each in recording.validations
    ]
    for t_ms, text in recording.messages:
        if check := _DRIFT_CHECK.match(text):
            eyes = (EyeAccuracy("L" if check[1] == "LEFT" else "R", offset_deg=float(check[2])),)
            found.append(Calibration("drift_check", "unknown", text, t_ms, eyes))
    return sorted(found, key=lambda each: each.ended_ms)
