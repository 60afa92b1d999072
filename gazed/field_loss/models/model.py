"""A trained model: one ONNX file, whose metadata says what to feed it and how to pool what it gives."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from gazed.errors import GazedError
from gazed.field_loss.models.evidence import Calibration
from gazed.formats.recording import Floats
from gazed.onnx_session import open_session

Kind = Literal["forest", "svm", "lstm"]

FORMAT_VERSION = 1
INPUT_NAME = "items"
_METADATA_KEY = "gazed_field_loss"
_SUREST_VOTE = 0.99  # keeps one unanimous vote from outweighing all other events


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION


class Card(_Versioned, frozen=True):
    kind: Kind
    names: list[str]  # of the features, or of a window's channels
    window_ms: int | None  # only the LSTM has one of its own
    calibration: Calibration
    participants: list[str]

    def metadata(self) -> dict[str, str]:
        return {_METADATA_KEY: msgspec.json.encode(self).decode()}


def evidence_of(kind: Kind, output: np.ndarray) -> Floats:
    """From a model's output, whose last column is for the scotoma."""
    score = output.reshape(len(output), -1)[:, -1].astype(float)
    if kind == "svm":
        return score
    probability = score.clip(1 - _SUREST_VOTE, _SUREST_VOTE)
    return np.log(probability / (1 - probability))


class Model:
    def __init__(self, path: Path) -> None:
        self._session, metadata, _ = open_session(path)
        try:
            text = metadata[_METADATA_KEY]
            if msgspec.json.decode(text, type=_Versioned).version > FORMAT_VERSION:
                raise GazedError(f"{path} was made by a newer gazed: upgrade to use it")
            self.card = msgspec.json.decode(text, type=Card)
        except (KeyError, msgspec.DecodeError) as error:
            raise GazedError(f"{path} is not a field-loss model: `gazed cfl train` makes one") from error
        self._output = [self._session.get_outputs()[-1].name]

    def evidence(self, inputs: Floats) -> Floats:
        if not len(inputs):
            return np.empty(0)
        return evidence_of(self.card.kind, self._session.run(self._output, {INPUT_NAME: inputs})[0])
