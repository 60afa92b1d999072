"""What training and validation ask of a model."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.model import Card, Kind, evidence_of
from gazed.formats.recording import Floats

Settings = dict[str, Any]

_MOST_ITEMS_PERMUTED = 200


class Learner(ABC):
    kind: ClassVar[Kind]
    candidates: ClassVar[tuple[Settings, ...]]

    @abstractmethod
    def __init__(self, cohort: Cohort, settings: Settings, seed: int, searching: bool) -> None:
        """Fit. While `searching` the grid, a cheaper fit will do."""

    @abstractmethod
    def _output(self, inputs: Floats) -> Any:
        """What the exported model gives."""

    @abstractmethod
    def export(self, card: Card, example: Floats, path: Path) -> None:
        """Write ONNX, if it agrees with this model on the example."""

    def evidence(self, inputs: Floats) -> Floats:
        return evidence_of(self.kind, self._output(inputs))

    def importances(self, inputs: Floats) -> Floats:
        """How far the evidence moves when one feature is swapped among the items."""
        random = np.random.default_rng(0)
        inputs = random.permutation(inputs)[:_MOST_ITEMS_PERMUTED]
        intact, moves = self.evidence(inputs), []
        for feature in range(inputs.shape[-1]):
            swapped = inputs.copy()
            swapped[..., feature] = np.roll(inputs[..., feature], 1, axis=0)
            moves.append(np.abs(self.evidence(swapped) - intact).mean())
        return np.array(moves)
