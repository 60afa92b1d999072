"""One result of a benchmark. Each module in `suites` has `run(quick: bool) -> Iterator[Figure]`."""

from collections.abc import Iterable
from statistics import quantiles

import msgspec


class Figure(msgspec.Struct, frozen=True):
    """A measured value, beside its peer and its target. Lower is better."""

    name: str
    value: float
    unit: str
    peer: str = ""  # the peer or floor, measured in the same run
    peer_value: float | None = None
    limit: float | None = None  # the target, in the same unit

    @property
    def is_over_limit(self) -> bool:
        """Whether it has a target, and misses it."""
        return self.limit is not None and not self.value <= self.limit


def p99(values: Iterable[float]) -> float:
    """The 99th percentile.

    Args:
        values: At least two measurements.
    """
    return quantiles(values, n=100)[-1]
