"""Reference saccades as the paper's models see them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazed.analysis.corpus import participant_of
from gazed.analysis.grid import Indices, Mask
from gazed.analysis.scoring import landing_errors_deg
from gazed.analysis.timeline import Timeline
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
    held_deg: Floats  # the recording's newest sample at each of UPDATES_MS
    path_deg: Floats  # the first 35 ms of gaze, including any that follow the landing
    samples: Indices  # from onset to landing, both included: the paper's M
    landing_deg: Floats

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: Mask) -> "Saccades":
        return Saccades(*(column[rows] for column in vars(self).values()))

    @property
    def amplitude_deg(self) -> Floats:
        """From onset to landing."""
        return np.linalg.norm(self.landing_deg - self.path_deg[:, 0], axis=1)

    def errors_deg(self, predicted_deg: Floats) -> Floats:
        """The distance of each prediction from its landing point.

        Args:
            predicted_deg: Indexed by saccade, update and axis.
        """
        return landing_errors_deg(predicted_deg, self.landing_deg)


def saccades_of(recording: Recording, timeline: Timeline | None = None) -> Saccades:
    """A recording's reference saccades.

    Args:
        recording: The samples.
        timeline: Its timeline, if that has already been made.
    """
    timeline = timeline or Timeline(recording)
    onset, landing = timeline.saccades.T
    return Saccades(
        participant=np.full(len(onset), participant_of(recording.path)),
        held_deg=timeline.gaze_deg[timeline.rows_at_updates()].astype(np.float32),
        path_deg=timeline.grid_deg[onset[:, None] + np.arange(UPDATES_MS[-1])].astype(np.float32),
        samples=landing - onset + 1,
        landing_deg=timeline.grid_deg[landing].astype(np.float32),
    )


def join(parts: list[Saccades]) -> Saccades:
    """All the saccades as one set; raises `GazedError` if there are none.

    Args:
        parts: Those of each recording.
    """
    if not any(parts):
        raise GazedError("the recordings hold no saccades of 1° to 40° that are clear of blinks")
    return Saccades(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def load_saccades(paths: list[Path], read: Reader, workers: int | None) -> Saccades:
    """The reference saccades of many recordings.

    Args:
        paths: The recordings.
        read: Reads a recording.
        workers: How many processes to use; None for one a core.
    """
    workers = 1 if len(paths) < _FILES_WORTH_A_PROCESS else workers
    return join(run_jobs(partial(_read_saccades, read), paths, workers, "Finding saccades"))


def _read_saccades(read: Reader, path: Path) -> Saccades:
    return saccades_of(read(path))
