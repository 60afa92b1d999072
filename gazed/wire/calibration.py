"""The result of a calibration, validation or drift check, as clients and the session file get it."""

from typing import ClassVar, Literal

import msgspec

from gazed.messages import Message

Procedure = Literal["calibration", "validation", "drift_check"]
Outcome = Literal["good", "fair", "poor", "failed", "aborted", "unknown"]


class EyeAccuracy(msgspec.Struct, frozen=True):
    """How far one eye's gaze was from the targets. What the tracker did not report is None.

    Attributes:
        eye: "L" or "R"; empty if the tracker did not say which.
        mean_deg: A validation's mean error over its targets.
        max_deg: A validation's error at its worst target.
        offset_deg: A drift check's error, or the part of a validation's that all targets share.
    """

    eye: Literal["L", "R", ""]
    mean_deg: float | None = None
    max_deg: float | None = None
    offset_deg: float | None = None


class Calibration(Message, tag="calibration"):
    """Sent when a calibration, validation or drift check ends.

    Attributes:
        procedure: "calibration", "validation" or "drift_check".
        outcome: The tracker's verdict: "good", "fair", "poor", "failed", "aborted" or "unknown".
        text: The tracker's own words, unchanged.
        ended_ms: When it ended, in tracker time.
        eyes: The errors, for each eye that has any.
    """

    kind: ClassVar[str] = "calibration"
    procedure: Procedure
    outcome: Outcome
    text: str
    ended_ms: float
    eyes: tuple[EyeAccuracy, ...] = ()
