"""For each folder of recordings: does the radius hold 90% of landings, and does adaptation help everyone?"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import gazed
from gazed.analysis.corpus import find_recordings
from gazed.settings import PipelineSettings
from gazed.training.paper.dataset import join
from gazed.training.paper.online import PipelineRun, run_pipeline
from gazed.training.paper.scores import Repeat
from gazed.workers import run_jobs


def errors_by_participant_deg(runs: list[PipelineRun]) -> np.ndarray:
    """Each participant's mean landing error.

    Args:
        runs: One for each recording.
    """
    errors_deg = np.concatenate([run.scores.errors.predicted_deg for run in runs])
    return Repeat.of(join([run.saccades for run in runs]), errors_deg).participant_means_deg()


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        paths = find_recordings([folder])
        adapted, unadapted = (
            run_jobs(
                partial(run_pipeline, PipelineSettings(adapt=adapt), gazed.read), paths, None, "Predicting"
            )
            for adapt in (True, False)
        )
        held = np.concatenate([run.scores.within_radius for run in adapted])
        late_ms = np.concatenate([run.scores.time_error_ms for run in adapted])
        change = errors_by_participant_deg(adapted) / errors_by_participant_deg(unadapted) - 1
        print(
            f"{folder.name}: the radius holds {held.mean():.1%}; time to landing is off by a median of "
            f"{np.median(late_ms):.1f} ms; adaptation changes the landing error by {change.mean():+.1%} "
            f"({change.min():+.1%} to {change.max():+.1%}; "
            f"{(change > 0).sum()} of {len(change)} people worse)"
        )
