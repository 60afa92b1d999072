"""Checks of the gaze that any live source gives."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np

from gazed.service.checkup.finding import Finding, judge
from gazed.sources.base import Source

_NOISY_DEG = 0.05
_FEWEST_SAMPLES = 10
_RATE_SLACK = 0.02


class Listener:
    """Takes the daemon's place as a source's `Host`, and keeps the samples and what it is told.

    Attributes:
        rows: Each sample's fields, and then the time at which it was read.
    """

    def __init__(self) -> None:
        self.dropped = 0
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.rows = np.empty((0, 0))

    def _ignore(self, *args: object, **kwargs: object) -> None:
        pass

    announce = publish = expect = report_gap = _ignore

    def notify(self, text: str, *, error: bool = False) -> None:
        """Keep a notice.

        Args:
            text: What happened.
            error: Whether it ends the listening.
        """
        (self.errors if error else self.warnings).append(text)

    def count_dropped(self, samples: int) -> None:
        """Count samples that never arrived.

        Args:
            samples: How many.
        """
        self.dropped += samples

    def listen(self, source: Source, seconds: float) -> str:
        """Read a source that is streaming. Returns what went wrong, or an empty string.

        Args:
            source: Opened with this as its host.
            seconds: For how long.
        """
        rows, end_s = [], perf_counter() + seconds
        while perf_counter() < end_s and not self.errors:
            arrivals = source.read(0.02)
            rows += [(*sample, perf_counter()) for sample, _ in arrivals]
        self.rows = np.array(rows)
        if self.errors:
            return self.errors[0]
        return (
            "" if len(rows) >= _FEWEST_SAMPLES else "; ".join([f"{len(rows)} samples came", *self.warnings])
        )

    def measured_hz(self) -> float:
        """The rate by the samples' own times."""
        return 1e3 / float(np.median(np.diff(self.rows[:, 0])))

    def rate_is(self, rate_hz: float) -> bool:
        """Whether the samples came at a rate.

        Args:
            rate_hz: The rate expected.
        """
        return abs(self.measured_hz() / rate_hz - 1) < _RATE_SLACK

    def age_ms(self, source: Source) -> float:
        """How old the median sample was when it was read.

        Args:
            source: For its clock.
        """
        read_ms = np.array([source.tracker_time_ms(host_s) for host_s in self.rows[:, -1]])
        return float(np.median(read_ms - self.rows[:, 0]))


def check_gaze(heard: Listener, gap_advice: str, noise_advice: str) -> Iterator[Finding]:
    """Lost samples and noise.

    Args:
        heard: After listening.
        gap_advice: What to do about lost samples on this kind of tracker.
        noise_advice: The same for noise.
    """
    found = f"{heard.dropped} of {heard.dropped + len(heard.rows)} samples lost"
    yield judge("gaps", found, not heard.dropped, "fail", gap_advice)
    yield _noise([heard.rows[:, 1:3], heard.rows[:, 4:6]], noise_advice)


def _noise(eyes: list[np.ndarray], advice: str) -> Finding:
    steps_deg = [np.hypot(*np.diff(eye, axis=0).T) for eye in eyes]
    seen = [steps for steps in steps_deg if np.isfinite(steps).mean() > 0.5]
    if not seen:
        advice = "seat someone, set the camera up and calibrate, then have them look at one spot"
        return Finding("noise", "warn", "no eye was seen for most of the time", advice)
    # From the median, so that saccades and blinks do not count; the factor holds for Gaussian noise.
    noise_deg = float(max(np.nanmedian(steps) for steps in seen) / np.sqrt(np.log(2)))
    return judge("noise", f"{noise_deg:.3f}° RMS between samples", noise_deg <= _NOISY_DEG, "warn", advice)
