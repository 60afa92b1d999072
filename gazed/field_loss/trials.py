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
class Trial:
    participant: str
    condition: str  # "control", a scotoma's size, or "" if unlabelled
    name: str
    features: Columns
    history: Integers  # how many earlier fixations each one's features could draw on
    trace: Floats | None = None

    @classmethod
    def of_fixations(cls, participant: str, condition: str, name: str, paths: Sequence[Columns]) -> "Trial":
        """Each of `paths` is a stretch of consecutive fixations."""
        parts = [with_context(path) for path in paths]
        features = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
        places = np.concatenate([np.arange(len(path["duration_ms"])) for path in paths])
        return cls(participant, condition, name, features, np.minimum(places, FIXATIONS_LOOKED_BACK))

    @classmethod
    def of_trace(cls, participant: str, condition: str, name: str, trace: Floats) -> "Trial":
        trial = cls.of_fixations(participant, condition, name, [parse_fixations(trace)[0]])
        return replace(trial, trace=trace.astype(np.float32))

    @property
    def viewer(self) -> tuple[str, str]:
        return self.participant, self.condition

    def sketch(self) -> Floats:
        """In place of samples: rows SKETCH_STEP_MS apart, which rest on each fixation in turn."""
        unknown = np.full(len(self.history), np.nan)
        rows = np.column_stack([self.features.get(name, unknown) for name in ("x_deg", "y_deg", "pupil")])
        return np.repeat(rows, np.round(self.features["duration_ms"] / SKETCH_STEP_MS).astype(int), axis=0)


@dataclass(frozen=True)
class Items:
    """A model's inputs, events or windows, in viewing order. Only `inputs` ever reaches the model."""

    inputs: Floats  # the last axis runs over `names`
    names: list[str]
    trial: Integers  # an index into the trials that these were made of
    history: Integers
    duration_ms: Floats


def known_features(trials: Sequence[Trial]) -> list[str]:
    """Those measured for everyone: if only some had one, its presence could give the condition away."""
    names = [name for name in trials[0].features if all(name in trial.features for trial in trials)]
    viewers = {trial.viewer for trial in trials if len(trial.history)}
    return [
        name
        for name in names
        if name not in _NOT_ALWAYS_MEASURED
        or viewers == {trial.viewer for trial in trials if np.isfinite(trial.features[name]).any()}
    ]


def event_items(trials: Sequence[Trial], names: Sequence[str]) -> Items:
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


def window_items(trials: Sequence[Trial], window_ms: int, pupil: bool) -> Items:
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
