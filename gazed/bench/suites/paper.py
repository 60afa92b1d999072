"""One prediction by each of the paper's approaches, and finding the saccades that they learn from."""

import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np

from gazed.analysis.grid import smoothed_speed
from gazed.analysis.reference_saccades import reference_saccades
from gazed.bench.figure import Figure
from gazed.errors import require_extra
from gazed.training.paper.approaches import APPROACHES


def run(quick: bool) -> Iterator[Figure]:
    """Measure each figure in turn.

    Args:
        quick: Use small inputs only.
    """
    require_extra("train", "torch")
    from gazed.training.paper.timing import execution_ms

    times_ms = {name: execution_ms(approach) for name, approach in APPROACHES.items()}
    polynomial_ms = times_ms.pop("polynomial")
    for name, time_ms in times_ms.items():
        yield Figure(
            f"approach {name}, one prediction from 10 ms", time_ms, "ms", "polynomial", polynomial_ms
        )

    for minutes in (1,) if quick else (1, 60):
        fixations_deg = np.random.default_rng(0).uniform(-10, 10, (minutes * 200, 2))
        position = np.arange(minutes * 60_000) / 300
        progress = np.floor(position) + np.clip(position % 1 * 7.5 - 3, 0, 1)  # a 40 ms move every 300 ms
        xy = np.stack([np.interp(progress, range(len(axis)), axis) for axis in fixations_deg.T], axis=1)
        found_ms, filtered_ms = (
            1000 * min(timeit.repeat(partial(step, xy), number=1, repeat=3))
            for step in (reference_saccades, smoothed_speed)
        )
        yield Figure(f"reference saccades in {minutes} min", found_ms, "ms", "smoothing alone", filtered_ms)
