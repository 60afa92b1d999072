"""Choosing among ways of drawing by how each has done lately."""

from collections.abc import Sequence
from math import inf
from operator import mul

_CLEARLY_WORSE = 1.05  # `pays` turns false only above this ratio, so that it does not flicker
_LARGEST_LEAD_DEG = 2.0  # that one round can give, so that a few samples of a closing lid decide nothing


class Contest:
    """Sums each way's recent errors. The first way is the usual one, and the last uses no prediction.

    Args:
        handicaps: What each way's errors are multiplied by when the leader is chosen.
        start_deg: The sum that each way begins with.
        memory: Errors fade over about this many rounds.

    Attributes:
        leader: The index of the way that has done best.
        pays: Whether the first way does about as well as the last, or better.
    """

    def __init__(self, handicaps: Sequence[float], start_deg: Sequence[float], memory: int) -> None:
        self.leader = start_deg.index(min(start_deg))
        self.pays = True
        self._handicaps = handicaps
        self._kept = 1 - 1 / memory
        self._sums_deg = start_deg

    def add(self, errors_deg: Sequence[float]) -> None:
        """Score one round.

        Args:
            errors_deg: How far off each way was.
        """
        kept, lead_deg = self._kept, abs(errors_deg[0] - errors_deg[-1])
        weight = _LARGEST_LEAD_DEG / lead_deg if lead_deg > _LARGEST_LEAD_DEG else 1.0
        sums = [
            kept * total + weight * error for total, error in zip(self._sums_deg, errors_deg, strict=True)
        ]
        self._sums_deg = sums
        scores = list(map(mul, sums, self._handicaps))
        self.pays = sums[0] <= sums[-1] * (_CLEARLY_WORSE if self.pays else 1)
        if sums[0] > sums[-1]:
            scores[0] = inf  # no handicap may keep a way that is worse than none
        self.leader = scores.index(min(scores))
