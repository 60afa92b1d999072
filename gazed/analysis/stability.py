"""Where the target lay on the retina, in trials under a simulated visual field."""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import polars as pl

from gazed.analysis.tables import Tabulator
from gazed.formats.recording import Floats

FIELD_VARIABLE, BLOCK_VARIABLE = "visual_field", "block"
BCEA_PERCENT = 68.27


@dataclass(frozen=True)
class Stability:
    """Fixation of the target, under one visual field and in one block.

    Attributes:
        field: The trials' variable `visual_field`.
        block: Their variable `block`, if they have one.
        trials: How many there were.
        offsets_deg: The target minus gaze, for each millisecond of fixation while a target was shown.
            That is the target's place in the visual field, with x right and y up.
        bcea_deg2: The area of the ellipse that holds BCEA_PERCENT of those; None without pymovements.
    """

    field: str
    block: str | None
    trials: int
    offsets_deg: Floats
    bcea_deg2: float | None

    @property
    def locus_deg(self) -> Floats:
        """The preferred locus: the mean place of the target in the visual field."""
        return self.offsets_deg.mean(axis=0)


def measure_stability(tabulator: Tabulator) -> list[Stability]:
    """An entry for each visual field and block, in the order in which they first came.

    Args:
        tabulator: Gives the trials, and the target in each.
    """
    timeline = tabulator.timeline
    groups: dict[tuple[str, str | None], list[Floats]] = {}
    for index, trial in enumerate(tabulator.trials):
        if FIELD_VARIABLE in trial.variables:
            rows = np.arange(*timeline.grid_ms.searchsorted([trial.start_ms, trial.end_ms]))
            rows = rows[timeline.events.fixations.ravel().searchsorted(rows, "right") % 2 == 1]
            offsets_deg = tabulator.target_deg(index, timeline.grid_ms[rows]) - timeline.grid_deg[rows]
            key = trial.variables[FIELD_VARIABLE], trial.variables.get(BLOCK_VARIABLE)
            groups.setdefault(key, []).append(offsets_deg[np.isfinite(offsets_deg[:, 0])])
    joined = {key: np.concatenate(parts) for key, parts in groups.items()}
    return [Stability(*key, len(groups[key]), each, _bcea_deg2(each)) for key, each in joined.items()]


def _bcea_deg2(offsets_deg: Floats) -> float | None:
    if len(offsets_deg) < 2 or not find_spec("pymovements"):
        return None
    from pymovements.measure.samples import bcea

    positions = pl.Series("position", offsets_deg).arr.to_list()
    return positions.to_frame().select(bcea(confidence=BCEA_PERCENT)).item()
