"""A recording in memory, whatever file it came from."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import gazed
from gazed.formats.validations import Validation, validations_in
from gazed.geometry import Screen
from gazed.samples import RawSample

if TYPE_CHECKING:
    import mne
    import pymovements

    from gazed.analysis.tables import Events

Floats = NDArray[np.floating]
_ROWS_AT_ONCE = 256  # few enough that converting them never delays a paced replay


class RecordingWarning(UserWarning):
    """Part of a file was left out, or something about it was assumed."""


def warn(text: str) -> None:
    """Issue a `RecordingWarning`.

    Args:
        text: What was left out or assumed, naming the file.
    """
    warnings.warn(text, RecordingWarning, stacklevel=2)


@dataclass(frozen=True)
class Eye:
    """One eye's samples, with NaN where the eye was lost or not tracked.

    Attributes:
        x_deg: Gaze to the right of the screen's centre.
        y_deg: Gaze above the screen's centre.
        pupil: Pupil size, in the tracker's own unit.
    """

    x_deg: Floats
    y_deg: Floats
    pupil: Floats


@dataclass(frozen=True)
class Recording:
    """Gaze in degrees, with the messages that were logged beside it. `gazed.read` returns one.

    Attributes:
        path: The file that it came from.
        t_ms: Tracker time of each sample.
        eyes: By "L" and "R". A lone eye of unknown side counts as "L".
        flags: For each sample, the flags of `gazed.samples`. `RESTART` marks the first of each block.
        rate_hz: The sampling rate.
        screen: What converts between degrees and pixels, if that is known.
        messages: Tracker time and text of each message.
        participant: Who was recorded, if the file says.
        display_lag_ms: The display's lag as it was set for a session; None for any other file.
        gaps: Start, end and cause of each time when a session should have recorded gaze and could not.
    """

    path: Path
    t_ms: Floats
    eyes: dict[str, Eye]
    flags: NDArray[np.uint8]
    rate_hz: float
    screen: Screen | None = None
    messages: list[tuple[float, str]] = field(default_factory=list)
    participant: str = ""
    display_lag_ms: float | None = None
    gaps: list[tuple[float, float, str]] = field(default_factory=list)

    @property
    def validations(self) -> list[Validation]:
        """The accuracy of each calibration that was validated, for each eye, in file order."""
        return validations_in(self.messages)

    def events(self) -> "Events":
        """Its fixations, saccades, blinks and trials, as tables. `gazed.find_events` has the options."""
        return gazed.find_events(self)

    def to_pymovements(self, eye: str | None = None) -> "pymovements.Gaze":
        """Its samples, events and messages for pymovements. Needs the extra `pymovements`.

        Args:
            eye: "L" or "R" for that eye's samples. By default two eyes are merged, as for the events.
        """
        return gazed.to_pymovements(self, eye)

    def to_mne(self) -> "mne.io.RawArray":
        """Its samples as MNE's eye-tracking channels, annotated with its events. Needs the extra `mne`."""
        return gazed.to_mne(self)

    def samples(self) -> Iterator[RawSample]:
        """Each sample in turn, as the pipeline takes it."""
        for start in range(0, len(self.t_ms), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = [self.t_ms[rows].tolist()]
            for side in "LR":
                if eye := self.eyes.get(side):
                    columns += [eye.x_deg[rows].tolist(), eye.y_deg[rows].tolist(), eye.pupil[rows].tolist()]
                else:
                    columns += [[np.nan] * len(columns[0])] * 3
            fields = zip(*columns, self.flags[rows].tolist(), strict=True)
            yield from map(tuple.__new__, repeat(RawSample), fields)  # RawSample._make, at half the cost
