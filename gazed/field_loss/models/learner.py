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
    """A model that is fitted as it is made. `candidates` holds the settings for the grid search."""

    kind: ClassVar[Kind]
    candidates: ClassVar[tuple[Settings, ...]]

    @abstractmethod
    def __init__(self, cohort: Cohort, settings: Settings, seed: int, searching: bool) -> None:
        """Fit the model.

        Args:
            cohort: What to learn from.
            settings: One of `candidates`.
            seed: For everything random.
            searching: True during the grid search, where a cheaper fit will do.
        """

    @abstractmethod
    def _output(self, inputs: Floats) -> Any:
        """What the exported model gives."""

    @abstractmethod
    def export(self, card: Card, example: Floats, path: Path) -> None:
        """Write the model as ONNX.

        Args:
            card: Stored in the file's metadata.
            example: Items on which the file must agree with this model.
            path: The file to write.
        """

    def evidence(self, inputs: Floats) -> Floats:
        """The log odds of a scotoma for each item.

        Args:
            inputs: Events or windows.
        """
        return evidence_of(self.kind, self._output(inputs))

    def importances(self, inputs: Floats) -> Floats:
        """For each feature, how far the evidence moves when it is swapped among the items.

        Args:
            inputs: Events or windows.
        """
        random = np.random.default_rng(0)
        inputs = random.permutation(inputs)[:_MOST_ITEMS_PERMUTED]
        intact, moves = self.evidence(inputs), []
        for feature in range(inputs.shape[-1]):
            swapped = inputs.copy()
            swapped[..., feature] = np.roll(inputs[..., feature], 1, axis=0)
            moves.append(np.abs(self.evidence(swapped) - intact).mean())
        return np.array(moves)
