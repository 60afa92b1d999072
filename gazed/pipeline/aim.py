"""Where a participant's gaze lands when aiming at a point: short of it, and off by the calibration's error.

The error is a linear function of the point and of the jump to it, whose terms a Kalman filter learns.
Positions are complex, so a term in z and one in its conjugate together give any stretch, turn or shear.
"""

import numpy as np
from numpy.typing import NDArray

# For the terms: 1, the point, its conjugate, the jump, its conjugate.
_USUAL_TERMS = (0, 0, 0, -0.06, 0)
_TERM_VARIANCES = np.diag(np.square([1.0, 0.04, 0.04, 0.05, 0.02]))  # between participants
_DRIFT = 0.003 * _TERM_VARIANCES  # from one saccade to the next
# How landings scatter about their aim: a constant in degrees, and a share of the jump.
_SCATTER = (0.7, 0.08)  # in all, with the long tail
_CORE_ALONG, _CORE_ACROSS = (0.81, 0.016), (0.56, 0.017)  # of those that are not far out
_TYPICAL_MISS = (0.7, 0.05)
_TAIL = 4.0  # Student's degrees of freedom, so that one wild landing teaches little
_LARGEST_MISS = 2.5  # times the typical one
_SPREAD_MEMORY = (6, 40)  # in saccades: at first, and at most
_SPREAD_POWER = 0.75
_LEAST_SPREAD = 0.15


class Aim:
    """One participant's aim.

    Attributes:
        doubt_deg2: The variance, on each axis, that comes of not yet knowing the aim.
    """

    def __init__(self) -> None:
        self._terms = np.array(_USUAL_TERMS, complex)
        self._covariance = _TERM_VARIANCES.astype(complex)
        self._spread, self._spread_memory = 1.0, float(_SPREAD_MEMORY[0])  # their misses over typical ones
        self.doubt_deg2 = float(_TERM_VARIANCES[0, 0])

    def landings_deg(self, points_deg: NDArray, origin_deg: complex) -> NDArray:
        """Where a saccade to each point would land.

        Args:
            points_deg: The points.
            origin_deg: Where the saccade begins.
        """
        offset, point, point_conjugate, jump, jump_conjugate = self._terms.tolist()
        offset -= jump * origin_deg + jump_conjugate * origin_deg.conjugate()
        return (
            offset + (1 + point + jump) * points_deg + (point_conjugate + jump_conjugate) * points_deg.conj()
        )

    def variances_deg2(self, distances_deg: NDArray) -> NDArray:
        """How landings scatter: a row for along the saccade, and one for across it.

        Args:
            distances_deg: The length of each saccade.
        """
        core = _CORE * self._spread**_SPREAD_POWER
        return (core[:, :1] + core[:, 1:] * distances_deg) ** 2

    def learn(self, point_deg: complex, origin_deg: complex, landed_deg: complex, probability: float) -> None:
        """Learn from one saccade.

        Args:
            point_deg: What it probably aimed at.
            origin_deg: Where it began.
            landed_deg: Where it landed.
            probability: That it did aim at that point.
        """
        jump_deg = point_deg - origin_deg
        values = np.array([1, point_deg, point_deg.conjugate(), jump_deg, jump_deg.conjugate()])
        miss_deg = landed_deg - point_deg - complex(values @ self._terms)
        shared = self._covariance @ values.conj()
        self.doubt_deg2 = doubt = float((values @ shared).real)
        scatter = (_SCATTER[0] + _SCATTER[1] * abs(jump_deg)) ** 2
        weight = probability * (_TAIL + 1) / (_TAIL + abs(miss_deg) ** 2 / (scatter + doubt))
        gain = shared * (weight / (scatter + weight * doubt))
        self._terms += gain * miss_deg
        self._covariance += _DRIFT * probability - np.outer(gain, shared.conj())

        miss = min(abs(miss_deg) / (_TYPICAL_MISS[0] + _TYPICAL_MISS[1] * abs(jump_deg)), _LARGEST_MISS)
        self._spread_memory = min(self._spread_memory + probability, _SPREAD_MEMORY[1])
        self._spread += probability * (max(miss, _LEAST_SPREAD) - self._spread) / self._spread_memory


_CORE = np.array([_CORE_ALONG, _CORE_ACROSS])
