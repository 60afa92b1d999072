"""A trained model: one ONNX file, whose metadata says what to feed it and how to pool what it gives."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from gazed.analysis.events import Columns
from gazed.errors import GazedError
from gazed.field_loss.models.evidence import Calibration, Estimate
from gazed.field_loss.models.familiarity import Profile
from gazed.formats.recording import Floats
from gazed.onnx_session import open_session

Kind = Literal["forest", "svm", "lstm"]

FORMAT_VERSION = 2  # version 1 has no profile
INPUT_NAME = "items"
NO_PROFILE_CAUTION = (
    "This model cannot tell whether gaze is like its training data, so on another task or set-up it can be "
    "certain and wrong. Train it again to add that check."
)
_METADATA_KEY = "gazed_field_loss"
_SUREST_VOTE = 0.99  # keeps one unanimous vote from outweighing all other events


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION


class Card(_Versioned, frozen=True):
    """What a model file says of itself.

    Attributes:
        kind: The kind of model.
        names: The features that it takes, or the channels of a window.
        window_ms: The LSTM's window; None for the others.
        calibration: How to turn its evidence into a likelihood.
        participants: Whom it learned from.
        profile: What their gaze was like; None in a version 1 file.
    """

    kind: Kind
    names: list[str]
    window_ms: int | None
    calibration: Calibration
    participants: list[str]
    profile: Profile | None = None

    @property
    def compared(self) -> list[str]:
        """The features that `objection` needs."""
        return self.profile.features if self.profile else []

    def objection(self, fixations: Columns) -> str:
        """Why someone gets no verdict, or "". A model without a profile never objects.

        Args:
            fixations: Theirs, in viewing order.
        """
        return self.profile.objection(fixations) if self.profile else ""

    def estimate(self, mean_evidence: float, count: float, objection: str) -> Estimate:
        """Turn pooled evidence into a likelihood, unless there is an objection.

        Args:
            mean_evidence: The mean log odds of the items seen.
            count: How many independent items that mean rests on.
            objection: What `objection` gave for this person.
        """
        if objection:
            return Estimate(None, None, None, objection, "")
        caution = "" if self.profile else NO_PROFILE_CAUTION
        return Estimate(*self.calibration.estimate(mean_evidence, count), "", caution)

    def metadata(self) -> dict[str, str]:
        """The card, as ONNX metadata."""
        return {_METADATA_KEY: msgspec.json.encode(self).decode()}


def evidence_of(kind: Kind, output: np.ndarray) -> Floats:
    """The log odds of a scotoma for each item.

    Args:
        kind: The kind of model.
        output: What it gave, with the scotoma in the last column.
    """
    score = output.reshape(len(output), -1)[:, -1].astype(float)
    if kind == "svm":
        return score
    probability = score.clip(1 - _SUREST_VOTE, _SUREST_VOTE)
    return np.log(probability / (1 - probability))


class Model:
    """A trained model, ready to score. Its `card` describes it.

    Args:
        path: An ONNX file from `gazed cfl train`.

    Raises:
        GazedError: The file is no field-loss model, or is of a later version.
    """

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
        """The log odds of a scotoma for each item.

        Args:
            inputs: Events or windows, as the card describes them.
        """
        if not len(inputs):
            return np.empty(0)
        return evidence_of(self.card.kind, self._session.run(self._output, {INPUT_NAME: inputs})[0])
