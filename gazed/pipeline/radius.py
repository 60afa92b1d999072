"""Keeps the radius true to its 90% for a participant or tracker that the network misjudges."""

from math import exp

_STEP = 0.2  # of the log scale, for a saccade on which every radius missed
_LOG_SCALE_LIMITS = (-0.1, 0.8)


class RadiusScale:
    """Widens after misses and narrows after hits, which balance at the wanted coverage.

    Args:
        coverage: The share of landings that the radius should hold.

    Attributes:
        factor: What to multiply the network's radius by.
        claims: The time, landing point and radius of each prediction in this saccade.
    """

    def __init__(self, coverage: float) -> None:
        self._coverage = coverage
        self.factor = 1.0
        self._log_scale = 0.0
        self.claims: list[tuple[float, complex, float]] = []

    def learn(self, landed_ms: float, landed_deg: complex) -> None:
        """Judge the claims that were made in flight.

        Args:
            landed_ms: When the saccade landed.
            landed_deg: Where.
        """
        missed = [abs(point - landed_deg) > radius for t_ms, point, radius in self.claims if t_ms < landed_ms]
        if missed:
            low, high = _LOG_SCALE_LIMITS
            step = _STEP * (sum(missed) / len(missed) - (1 - self._coverage))
            self._log_scale = min(max(self._log_scale + step, low), high)
            self.factor = exp(self._log_scale)
