"""The paper's measure, applied to the daemon's own pipeline, which has to find each onset for itself."""

import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazed.analysis.scoring import LandingScores, score_landings
from gazed.analysis.timeline import Timeline
from gazed.onnx_session import open_session
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import RawSample
from gazed.settings import PipelineSettings
from gazed.training.paper.dataset import Reader, Saccades, join, saccades_of
from gazed.training.paper.scores import Repeat, Result
from gazed.workers import run_jobs


class PipelineRun(NamedTuple):
    """What the pipeline made of one recording."""

    saccades: Saccades
    scores: LandingScores
    inferences_s: list[float]


def evaluate_pipeline(
    settings: PipelineSettings, paths: list[Path], read: Reader, workers: int | None
) -> tuple[Saccades, Result, list[str] | None]:
    """The saccades, the result, and the participants that the model learned from, if it names them.

    Args:
        settings: The pipeline's.
        paths: The recordings.
        read: Reads a recording.
        workers: How many processes to use; None for one a core.
    """
    model = settings.model_path()
    _, facts, _ = open_session(model)
    runs = run_jobs(partial(run_pipeline, settings, read), paths, workers, "Predicting")
    saccades = join([run.saccades for run in runs])
    inferences_s = np.concatenate([run.inferences_s for run in runs])
    result = Result(
        name=model.stem if settings.model else "shipped",
        repeats=[Repeat.of(saccades, np.concatenate([run.scores.errors.predicted_deg for run in runs]))],
        parameters=json.loads(facts.get("parameters", "null")),
        execution_ms=1000 * float(np.median(inferences_s)) if len(inferences_s) else None,
    )
    return saccades, result, json.loads(facts.get("participants", "null"))


def run_pipeline(settings: PipelineSettings, read: Reader, path: Path) -> PipelineRun:
    """Score a new pipeline on one recording.

    Args:
        settings: The pipeline's.
        read: Reads a recording.
        path: The recording.
    """
    recording = read(path)
    pipeline = Pipeline(settings, stopwatch=time.perf_counter)
    inferences_s = []

    def samples_noting_times() -> Iterator[RawSample]:
        for sample in recording.samples():
            yield sample
            if pipeline.infer_s:
                inferences_s.append(pipeline.infer_s)

    timeline = Timeline(recording)
    traced = trace(samples_noting_times(), pipeline, latency_ms=0, reads_ahead=False)
    scores = score_landings(timeline, traced)
    return PipelineRun(saccades_of(recording, timeline), scores, inferences_s)
