"""The eye's recent path, its speed and the signal's noise, at a constant cost a sample."""

from collections.abc import Generator, Iterable
from math import log

import numpy as np

from gazed.pipeline.features import GAZE_LAGS_MS

MergedSample = tuple[float, complex, float]  # the time, gaze and pupil size

_LONGEST_LAG_MS = float(max(GAZE_LAGS_MS))
_KEPT = 320  # samples: the network's 64 ms at up to 5 kHz
_CAPACITY = 16 * _KEPT
_VELOCITY_MS = 1.5  # this and the other times are those over which a filter forgets
_FIRST_NOISE_MS, _NOISE_MS = 5.0, 150.0
_FIRST_NOISE_DEG_MS = 0.008
_SCATTER_MS = 8.0  # noise puts a sample no further from the eye than its speed covers in this time
_LEAST_NOISE_DEG_MS = 0.0005
_SMOOTHING_MS_PER_NOISE = 170.0  # a noisier signal is smoothed for longer
_DRIFT_MS = 45.0
_PURSUIT_DEG_MS = 0.003  # slower drift is more likely noise, and is not followed
_PURSUIT_TO_NOISE = 0.1


class Motion:
    """The eye as of the newest sample that had gaze. Positions and velocities are x + iy.

    Attributes:
        t_ms: That sample's time.
        step_ms: How long after the one before it came.
        gaze_deg: Its gaze.
        steady_deg: The same, with noise smoothed away while the eye is at rest.
        speed_deg_ms: The eye's speed, barely smoothed.
        pursuit_deg_ms: The velocity of a slow, steady movement; 0 if there is none.
        noise_deg_ms: The median speed of the still eye.
    """

    def __init__(self) -> None:
        self.t_ms = self.step_ms = 0.0
        self.gaze_deg = self.steady_deg = 0j
        self.velocity_deg_ms = self.pursuit_deg_ms = self._drift_deg_ms = 0j
        self.speed_deg_ms = 0.0
        self.noise_deg_ms = _FIRST_NOISE_DEG_MS
        self._noise_ms = _FIRST_NOISE_MS
        self._log_pupil = 0.0
        self._times_ms = np.zeros(_CAPACITY)
        self._trail_deg = np.zeros(_CAPACITY, complex)
        self._log_pupils = np.zeros(_CAPACITY)
        self._count = 0
        self._even_since_ms = 0.0  # samples have come exactly 1 ms apart since then

    @property
    def scatter_deg(self) -> float:
        """How far noise alone may put a sample from where the eye is."""
        return _SCATTER_MS * self.noise_deg_ms

    @property
    def has_pupil(self) -> bool:
        """Whether the tracker has given a pupil size."""
        return self._log_pupil != 0

    def restart(self, t_ms: float, gaze_deg: complex, pupil: float) -> None:
        """Begin again as if the eye had always been here. The noise is the tracker's, and is kept.

        Args:
            t_ms: The sample's time.
            gaze_deg: Its gaze.
            pupil: The pupil's size, or NaN.
        """
        self.steady_deg = gaze_deg
        self.velocity_deg_ms = self.pursuit_deg_ms = self._drift_deg_ms = 0j
        self.speed_deg_ms = 0.0
        self._count = 0
        self._store(t_ms, gaze_deg, pupil)
        self._even_since_ms = t_ms

    def advance(self, t_ms: float, gaze_deg: complex, pupil: float, at_rest: bool) -> None:
        """Take the next sample.

        Args:
            t_ms: Its time.
            gaze_deg: Its gaze.
            pupil: The pupil's size, or NaN.
            at_rest: Whether the eye is in neither a saccade nor a blink.
        """
        self.step_ms = step_ms = t_ms - self.t_ms
        velocity = self.velocity_deg_ms
        velocity += (gaze_deg - self.gaze_deg - velocity * step_ms) / (step_ms + _VELOCITY_MS)
        self.velocity_deg_ms = velocity
        self.speed_deg_ms = speed = abs(velocity)
        self._store(t_ms, gaze_deg, pupil)
        if not at_rest:
            self.steady_deg, self._drift_deg_ms, self.pursuit_deg_ms = gaze_deg, 0j, 0j
            return

        # Equal steps up and down settle on the median, which saccades hardly move.
        if self._noise_ms < _NOISE_MS:  # larger steps at first, while the tracker is unknown
            self._noise_ms += step_ms / 3
        noise, factor = self.noise_deg_ms, 1.0 + step_ms / self._noise_ms
        if speed > noise:
            self.noise_deg_ms = noise * factor
        elif noise > _LEAST_NOISE_DEG_MS:
            self.noise_deg_ms = noise / factor

        # An alpha-beta filter, which smooths a fixation and does not trail a pursuit.
        gain = step_ms / (step_ms + noise * _SMOOTHING_MS_PER_NOISE)
        drift = self._drift_deg_ms
        surprise = gaze_deg - self.steady_deg - drift * step_ms
        size, reach = abs(surprise), noise * _SCATTER_MS  # not `scatter_deg`, which has just moved
        if size > reach:  # a real movement, which must not be smoothed
            surprise *= reach / size
        self._drift_deg_ms = drift = drift + surprise * (gain / (_DRIFT_MS + step_ms))
        self.steady_deg = gaze_deg - surprise * (1.0 - gain)
        size, doubt = abs(drift), _PURSUIT_DEG_MS + _PURSUIT_TO_NOISE * noise
        self.pursuit_deg_ms = drift * (1 - (doubt / size) ** 2) if size > doubt else 0j

    def previews(self, coming: Iterable[MergedSample]) -> Generator[None, None, None]:
        """Stop at the newest sample, then with the trail led on to each coming one. Closing this undoes that.

        Args:
            coming: The samples that will follow.
        """
        kept = self.t_ms, self.gaze_deg, self._log_pupil, self._count, self._even_since_ms
        try:
            yield
            for sample in coming:
                if self._count == _CAPACITY:  # making room could not be undone
                    return
                self._store(*sample)
                yield
        finally:
            self.t_ms, self.gaze_deg, self._log_pupil, self._count, self._even_since_ms = kept

    def _store(self, t_ms: float, gaze_deg: complex, pupil: float) -> None:
        if t_ms - self.t_ms != 1.0:
            self._even_since_ms = t_ms
        self.t_ms, self.gaze_deg, count = t_ms, gaze_deg, self._count
        if count == _CAPACITY:
            for column in (self._times_ms, self._trail_deg, self._log_pupils):
                column[:_KEPT] = column[-_KEPT:]
            count = _KEPT
        if 0.0 < pupil < 1e7:
            self._log_pupil = log(pupil)
        self._times_ms[count] = t_ms
        self._trail_deg[count] = gaze_deg
        self._log_pupils[count] = self._log_pupil
        self._count = count + 1

    def gaze_at_deg(self, t_ms: float) -> complex:
        """Where gaze was a moment ago.

        Args:
            t_ms: When.
        """
        return complex(np.interp(t_ms, self._times_ms[: self._count], self._trail_deg[: self._count]))

    def trail_deg(self, lags_ms: np.ndarray) -> np.ndarray:
        """Where gaze was at each lag before the newest sample.

        Args:
            lags_ms: Integers, up to the network's longest.
        """
        return self._at_lags(self._trail_deg, lags_ms)

    def pupil_log_ratios(self, lags_ms: np.ndarray) -> np.ndarray:
        """The pupil's size at each lag against its size now; 0 if the tracker gives none.

        Args:
            lags_ms: Integers, up to the network's longest.
        """
        return self._at_lags(self._log_pupils, lags_ms) - self._log_pupil

    def _at_lags(self, column: np.ndarray, lags_ms: np.ndarray) -> np.ndarray:
        count = self._count
        if self.t_ms - self._even_since_ms >= _LONGEST_LAG_MS:  # each lag falls on a sample
            return column[count - 1 :: -1][lags_ms]
        return np.interp(self.t_ms - lags_ms, self._times_ms[:count], column[:count])
