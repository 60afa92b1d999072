"""Reference saccades as the paper's models see them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazed.analysis.corpus import participant_of
from gazed.analysis.grid import Indices, Mask, merged_eyes, millisecond_grid, rising_times_ms
from gazed.analysis.reference_saccades import reference_saccades
from gazed.errors import GazedError
from gazed.formats.recording import Floats, Recording
from gazed.training.paper.approaches import UPDATES_MS
from gazed.workers import run_jobs

Reader = Callable[[Path], Recording]
_FILES_WORTH_A_PROCESS = 50


@dataclass(frozen=True)
class Saccades:
    """One row a saccade."""

    participant: NDArray[np.str_]
    newest: Indices  # the recording's newest sample at each of UPDATES_MS
    held_deg: Floats  # and the gaze in it
    path_deg: Floats  # the first 35 ms of gaze, including any that follow the landing
    samples: Indices  # from onset to landing, both included: the paper's M
    landing_deg: Floats

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: Mask) -> "Saccades":
        return Saccades(*(column[rows] for column in vars(self).values()))

    @property
    def amplitude_deg(self) -> Floats:
        return np.linalg.norm(self.landing_deg - self.path_deg[:, 0], axis=1)

    def errors_deg(self, predicted_deg: Floats) -> Floats:
        """The distance from the landing point of each prediction in (saccade, update, xy)."""
        return np.linalg.norm(predicted_deg - self.landing_deg[:, None], axis=2)


def saccades_of(recording: Recording) -> Saccades:
    t_ms, xy_deg, _ = millisecond_grid(recording)
    onset, landing = reference_saccades(xy_deg).T
    update_times_ms = t_ms[onset[:, None] + np.array(UPDATES_MS) - 1]
    newest = rising_times_ms(recording).searchsorted(update_times_ms, "right") - 1
    return Saccades(
        participant=np.full(len(onset), participant_of(recording.path)),
        newest=newest,
        held_deg=merged_eyes(recording)[newest, :2].astype(np.float32),
        path_deg=xy_deg[onset[:, None] + np.arange(UPDATES_MS[-1])].astype(np.float32),
        samples=landing - onset + 1,
        landing_deg=xy_deg[landing].astype(np.float32),
    )


def join(parts: list[Saccades]) -> Saccades:
    if not any(parts):
        raise GazedError("the recordings hold no saccades of 1° to 40° that are clear of blinks")
    return Saccades(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def load_saccades(paths: list[Path], read: Reader, workers: int | None) -> Saccades:
    workers = 1 if len(paths) < _FILES_WORTH_A_PROCESS else workers
    return join(run_jobs(partial(_read_saccades, read), paths, workers, "Finding saccades"))


def _read_saccades(read: Reader, path: Path) -> Saccades:
    return saccades_of(read(path))
