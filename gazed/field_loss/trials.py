"""Trials, whether they came from a recording or a table, and the model inputs made of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazed.analysis.events import Columns, parse_fixations
from gazed.errors import GazedError
from gazed.field_loss.models.features import FIXATIONS_LOOKED_BACK, feature_matrix, with_context
from gazed.field_loss.models.windows import CHANNELS, normalised, window_starts
from gazed.formats.recording import Floats

Integers = NDArray[np.integer]

SKETCH_STEP_MS = 10
_NOT_ALWAYS_MEASURED = ("x_deg", "y_deg", "pupil", "saccade_ms", "peak_speed_deg_s", "blink_ms")


@dataclass(frozen=True)
class TrialFeatures:
    """One trial's fixations, as the models see them.

    Attributes:
        participant: Who was viewing.
        condition: "control", a scotoma's size, or "" if unlabelled.
        name: The trial's name.
        features: A column for each feature, with a row for each fixation.
        history: For each fixation, how many earlier ones its features could draw on.
        trace: A row of x, y and pupil for each millisecond; None for a table of fixations.
    """

    participant: str
    condition: str
    name: str
    features: Columns
    history: Integers
    trace: Floats | None = None

    @classmethod
    def of_fixations(
        cls, participant: str, condition: str, name: str, paths: Sequence[Columns]
    ) -> "TrialFeatures":
        """A trial from fixations that are already known.

        Args:
            participant: Who was viewing.
            condition: As in the attribute.
            name: The trial's name.
            paths: Runs of consecutive fixations. No feature reaches from one run into the next.
        """
        parts = [with_context(path) for path in paths]
        features = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
        places = np.concatenate([np.arange(len(path["duration_ms"])) for path in paths])
        return cls(participant, condition, name, features, np.minimum(places, FIXATIONS_LOOKED_BACK))

    @classmethod
    def of_trace(cls, participant: str, condition: str, name: str, trace: Floats) -> "TrialFeatures":
        """A trial from samples.

        Args:
            participant: Who was viewing.
            condition: As in the attribute.
            name: The trial's name.
            trace: A row of x, y and pupil for each millisecond.
        """
        trial = cls.of_fixations(participant, condition, name, [parse_fixations(trace)[0]])
        return replace(trial, trace=trace.astype(np.float32))

    @property
    def viewer(self) -> tuple[str, str]:
        """The participant and the condition, which together get one verdict."""
        return self.participant, self.condition

    def sketch(self) -> Floats:
        """A stand-in for samples: rows SKETCH_STEP_MS apart, which rest on each fixation in turn."""
        unknown = np.full(len(self.history), np.nan)
        rows = np.column_stack([self.features.get(name, unknown) for name in ("x_deg", "y_deg", "pupil")])
        return np.repeat(rows, np.round(self.features["duration_ms"] / SKETCH_STEP_MS).astype(int), axis=0)


@dataclass(frozen=True)
class Items:
    """Events or windows, in viewing order.

    Attributes:
        inputs: All that reaches the model. Its last axis runs over `names`.
        names: The features, or a window's channels.
        trial: For each item, the place of its trial in the list that these were made of.
        history: For each item, how many earlier fixations it could draw on.
        duration_ms: The viewing time that each item covers.
    """

    inputs: Floats
    names: list[str]
    trial: Integers
    history: Integers
    duration_ms: Floats


def by_viewer(trials: Sequence[TrialFeatures]) -> dict[tuple[str, str], list[int]]:
    """The places in a list of the trials of each participant and condition.

    Args:
        trials: The list.
    """
    places: dict[tuple[str, str], list[int]] = {}
    for place, trial in enumerate(trials):
        places.setdefault(trial.viewer, []).append(place)
    return places


def known_features(trials: Sequence[TrialFeatures]) -> list[str]:
    """The features that were measured for everyone.

    If only some people had a feature, its mere presence could give their condition away.

    Args:
        trials: Everyone's trials.
    """
    names = [name for name in trials[0].features if all(name in trial.features for trial in trials)]
    viewers = {trial.viewer for trial in trials if len(trial.history)}
    return [
        name
        for name in names
        if name not in _NOT_ALWAYS_MEASURED
        or viewers == {trial.viewer for trial in trials if np.isfinite(trial.features[name]).any()}
    ]


def event_items(trials: Sequence[TrialFeatures], names: Sequence[str]) -> Items:
    """An item for each fixation, for the forest and the SVM.

    Args:
        trials: Where the fixations come from.
        names: The features to use.
    """
    return Items(
        np.concatenate([feature_matrix(trial.features, names) for trial in trials]),
        list(names),
        np.repeat(np.arange(len(trials)), [len(trial.history) for trial in trials]),
        np.concatenate([trial.history for trial in trials]),
        np.concatenate([_spans_ms(trial.features) for trial in trials]),
    )


def _spans_ms(features: Columns) -> Floats:
    return np.nansum(
        [features[name] for name in ("duration_ms", "saccade_ms", "blink_ms") if name in features], 0
    )


def window_items(trials: Sequence[TrialFeatures], window_ms: int, pupil: bool) -> Items:
    """An item for each window of samples, for the LSTM.

    Args:
        trials: Where the samples come from. If any lacks them, all are sketched from their fixations.
        window_ms: The length of a window.
        pupil: Whether to include pupil size.

    Raises:
        GazedError: No trial is as long as a window.
    """
    sketched = any(trial.trace is None for trial in trials)
    step_ms = SKETCH_STEP_MS if sketched else 1
    rows, names = window_ms // step_ms, list(CHANNELS if pupil else CHANNELS[:-1])
    windows, owners = [], []
    for index, trial in enumerate(trials):
        trace = trial.sketch() if sketched or trial.trace is None else trial.trace
        for start in window_starts(len(trace), rows):
            window = normalised(trace[start : start + rows, :], step_ms)
            if window is not None and np.isfinite(window := window[:, : len(names)]).all():
                windows.append(window)
                owners.append(index)
    if not windows:
        raise GazedError(f"no trial holds {window_ms} ms of gaze positions, which is the window's length")
    count = len(windows)
    return Items(np.stack(windows), names, np.array(owners), np.zeros(count, int), np.full(count, window_ms))
