"""For each folder of recordings: does the radius hold 90% of landings, and does adaptation help everyone?"""

import sys
from pathlib import Path

import numpy as np

import gazed
from gazed.analysis.corpus import find_recordings
from gazed.analysis.grid import millisecond_grid
from gazed.analysis.reference_saccades import reference_saccades
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import PipelineSettings
from gazed.training.paper.online import evaluate_pipeline
from gazed.workers import run_jobs


def predictions_in_flight(path: Path) -> list[tuple[bool, float]]:
    """For each prediction in a reference saccade: whether the radius held, and the time's error."""
    recording = gazed.read(path)
    rows = trace(recording.samples(), Pipeline(PipelineSettings()), latency_ms=0)
    t_ms, xy_deg, _ = millisecond_grid(recording)
    found: list[tuple[bool, float]] = []
    for onset, landing in reference_saccades(xy_deg):
        flying = np.arange(*rows.t_ms.searchsorted(t_ms[[onset, landing]]))
        flying = flying[rows.in_saccade[flying]]
        x_deg, y_deg = xy_deg[landing]
        miss_deg = np.hypot(rows.landing_x_deg[flying] - x_deg, rows.landing_y_deg[flying] - y_deg)
        late_ms = rows.t_ms[flying] + rows.time_to_landing_ms[flying] - t_ms[landing]
        found += zip(miss_deg <= rows.radius_deg[flying], abs(late_ms), strict=True)
    return found


def errors_by_participant_deg(paths: list[Path], adapt: bool) -> np.ndarray:
    _, result, _ = evaluate_pipeline(PipelineSettings(adapt=adapt), paths, gazed.read, None)
    return result.trials[0].participant_means_deg()


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        paths = find_recordings([folder])
        by_file = run_jobs(predictions_in_flight, paths, None, "Predicting")
        held, late_ms = np.array([row for rows in by_file for row in rows]).T
        change = errors_by_participant_deg(paths, True) / errors_by_participant_deg(paths, False) - 1
        print(
            f"{folder.name}: the radius holds {held.mean():.1%}; time to landing is off by a median of "
            f"{np.median(late_ms):.1f} ms; adaptation changes the landing error by {change.mean():+.1%} "
            f"({change.min():+.1%} to {change.max():+.1%}; "
            f"{(change > 0).sum()} of {len(change)} people worse)"
        )
