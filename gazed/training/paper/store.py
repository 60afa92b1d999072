"""A trained approach on disk: one .npz of plain arrays, with no pickles."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch

from gazed.errors import GazedError
from gazed.formats.outputs import whole_file
from gazed.formats.recording import Floats
from gazed.training.paper.approaches import APPROACHES, UPDATES_MS, Approach
from gazed.training.paper.dataset import Saccades
from gazed.training.paper.fitting import predict
from gazed.training.paper.networks import Model, build_model

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class TrainedApproach:
    """An approach's six models."""

    approach: Approach
    models: dict[int, Model]  # by the milliseconds that each is given
    participants: list[str]  # whom it learned from

    def predict(self, saccades: Saccades) -> Floats:
        """Landing points as (saccade, update, xy).

        Args:
            saccades: Those to predict.
        """
        return np.stack([predict(model, ms, saccades) for ms, model in self.models.items()], axis=1)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write an .npz, whole or not at all.

    Args:
        path: The file.
        arrays: By the names to store them under.
    """
    with whole_file(path) as file:
        np.savez_compressed(file, **arrays)


def save(trained: TrainedApproach, path: Path) -> None:
    """Store an approach.

    Args:
        trained: Its models.
        path: The .npz file.
    """
    weights = {
        f"{update_ms}.{name}": tensor.numpy()
        for update_ms, model in trained.models.items()
        for name, tensor in model.state_dict().items()
    }
    facts = {
        "version": _FORMAT_VERSION,
        "approach": trained.approach.name,
        "participants": trained.participants,
    }
    write_arrays(path, facts | weights)


def load(path: Path) -> TrainedApproach:
    """Read what `save` wrote; raises `GazedError` for any other file.

    Args:
        path: The .npz file.
    """
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            if arrays["version"] > _FORMAT_VERSION:
                raise GazedError(f"{path} was written by a newer gazed: upgrade to read it")
            approach = APPROACHES[str(arrays["approach"])]
            models = {update_ms: build_model(approach, update_ms).eval() for update_ms in UPDATES_MS}
            for update_ms, model in models.items():
                model.load_state_dict(
                    {name: torch.from_numpy(arrays[f"{update_ms}.{name}"]) for name in model.state_dict()}
                )
            return TrainedApproach(approach, models, arrays["participants"].tolist())
    except (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise GazedError(f"{path} is damaged, or was not written by `gazed train --approach`") from error
