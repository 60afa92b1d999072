"""The paper's measure, applied to the daemon's own pipeline, which has to find each onset for itself."""

import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazed.formats.recording import Floats
from gazed.onnx_session import open_session
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import RawSample
from gazed.settings import PipelineSettings
from gazed.training.paper.dataset import Reader, Saccades, join, saccades_of
from gazed.training.paper.scores import Result, Trial
from gazed.workers import run_jobs


class _Run(NamedTuple):
    saccades: Saccades
    errors_deg: Floats
    inferences_s: list[float]


def evaluate_pipeline(
    settings: PipelineSettings, paths: list[Path], read: Reader, workers: int | None
) -> tuple[Saccades, Result, list[str] | None]:
    """The saccades, the result, and the participants that the model learned from, if it names them."""
    model = settings.model_path()
    _, facts, _ = open_session(model)
    runs = run_jobs(partial(_run, settings, read), paths, workers, "Predicting")
    saccades = join([run.saccades for run in runs])
    inferences_s = np.concatenate([run.inferences_s for run in runs])
    result = Result(
        name=model.stem if settings.model else "shipped",
        trials=[Trial.of(saccades, np.concatenate([run.errors_deg for run in runs]))],
        parameters=json.loads(facts.get("parameters", "null")),
        execution_ms=1000 * float(np.median(inferences_s)) if len(inferences_s) else None,
    )
    return saccades, result, json.loads(facts.get("participants", "null"))


def _run(settings: PipelineSettings, read: Reader, path: Path) -> _Run:
    recording = read(path)
    pipeline = Pipeline(settings, stopwatch=time.perf_counter)
    inferences_s = []

    def samples_noting_times() -> Iterator[RawSample]:
        for sample in recording.samples():
            yield sample
            if pipeline.infer_s:
                inferences_s.append(pipeline.infer_s)

    rows = trace(samples_noting_times(), pipeline, latency_ms=0)
    saccades = saccades_of(recording)
    predicted_deg = np.stack([rows.landing_x_deg, rows.landing_y_deg], axis=1)[saccades.newest]
    # Before the detector fires, and once it has seen the landing, the newest sample is the best guess.
    predicted_deg = np.where(np.isnan(predicted_deg), saccades.held_deg, predicted_deg)
    return _Run(saccades, saccades.errors_deg(predicted_deg), inferences_s)
