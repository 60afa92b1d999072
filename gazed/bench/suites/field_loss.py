"""Field-loss monitoring: scoring a window, the daemon's latency beside it, and a whole evaluation."""

import statistics
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from time import perf_counter

import numpy as np

from gazed.analysis.events import Columns
from gazed.bench.figure import Figure
from gazed.bench.hops import bench_daemon
from gazed.client.client import connect
from gazed.config import Config
from gazed.field_loss.inputs.labels import CONTROL
from gazed.field_loss.inputs.simulated import SCOTOMA_DEG, simulated_trace
from gazed.field_loss.live import FieldLossMonitor
from gazed.field_loss.models.model import Kind
from gazed.field_loss.trials import TrialFeatures
from gazed.latency.trial_run import follow
from gazed.messages import Sample
from gazed.settings import BudgetSettings, FieldLossSettings
from gazed.sources.simulator import Observer, simulate

_WINDOW_MS = 1600
_WINDOW_LIMIT_MS = 2.0
_EVALUATION_LIMIT_S = 300.0
_TABLE_PARTICIPANTS, _TRIALS_EACH, _FIXATIONS_EACH = 30, 68, 8  # the size of the iMap4 table


def run(quick: bool) -> Iterator[Figure]:
    """Measure each figure in turn.

    Args:
        quick: Use the forest alone, on little data.
    """
    if not find_spec("sklearn"):
        return
    from gazed.field_loss.evaluation import study
    from gazed.field_loss.evaluation.validation import Validator, learner_named

    kinds: list[Kind] = ["forest"] if quick else ["forest", "svm", "lstm"]
    with tempfile.TemporaryDirectory() as folder:
        for kind in kinds:
            # A forest's and an SVM's cost grows with what they learned from; the LSTM's does not.
            trials = _recorded_trials(10 if quick or kind == "lstm" else 240)
            path = Path(folder, f"{kind}.onnx")
            study.train(trials, Validator(learner_named(kind)), _WINDOW_MS, True, path)
            for window_ms in [_WINDOW_MS] if kind == "lstm" else [_WINDOW_MS, 10_000]:
                yield _window_figure(kind, path, window_ms)
        yield from _latency_figures(Path(folder, "forest.onnx"), 5 if quick else 30)

    participants = 3 if quick else _TABLE_PARTICIPANTS
    trials = _table_trials(participants)
    began_s = perf_counter()
    study.evaluate(trials, Validator(learner_named("forest")), _WINDOW_MS, True)
    name = (
        f"default forest evaluation, {participants} participants, {len(trials) * _FIXATIONS_EACH} fixations"
    )
    yield Figure(name, perf_counter() - began_s, "s", limit=_EVALUATION_LIMIT_S)


def _window_figure(kind: Kind, path: Path, window_ms: int) -> Figure:
    """From the sample that completes a window to its likelihood: resampling, events, model and pooling."""
    monitor = FieldLossMonitor(Config(field_loss=FieldLossSettings(str(path), window_ms)))
    times_ms = []
    for raw in simulate(1000, 25 * window_ms / 1000, seed=99):
        message = Sample(raw[1], raw[2], raw[3], True, False, raw[1], raw[2], 0, 0, raw, t_ms=raw.t_ms)
        began_s = perf_counter()
        if monitor.handle([message]):
            times_ms.append(1000 * (perf_counter() - began_s))
    papers_ms = 0.00415 * window_ms + 37  # its section 4.3
    return Figure(
        f"scoring one {window_ms} ms window, {kind}, median",
        statistics.median(times_ms),
        "ms",
        "the paper's LSTM, as published",
        papers_ms,
        _WINDOW_LIMIT_MS if window_ms == _WINDOW_MS else None,
    )


def _latency_figures(model: Path, seconds: float) -> Iterator[Figure]:
    alone, monitored = (
        _prediction_latency_ms(config, seconds) for config in ("", f"[field_loss]\nmodel = '{model}'")
    )
    for name, with_ms, without_ms in zip(("median", "p99"), monitored, alone, strict=True):
        yield Figure(f"prediction latency with the monitor, {name}", with_ms, "ms", "without it", without_ms)


def _prediction_latency_ms(config: str, seconds: float) -> tuple[float, float]:
    with bench_daemon("--source", "simulate", config=config) as daemon, connect(daemon.port) as gaze:
        end_s = perf_counter() + seconds
        messages = takewhile(lambda message: message.sent_s < end_s, gaze.stream())
        latency = follow(messages, BudgetSettings()).latency_ms
    return latency.p50 or np.inf, latency.p99 or np.inf


def _recorded_trials(seconds: float) -> list[TrialFeatures]:
    return [
        TrialFeatures.of_trace(
            str(seed // 2),
            "scotoma" if seed % 2 else CONTROL,
            "",
            simulated_trace(seconds, seed, Observer(scotoma_deg=seed % 2 * SCOTOMA_DEG)),
        )
        for seed in range(6)
    ]


def _table_trials(participants: int) -> list[TrialFeatures]:
    """Random fixations whose classes barely differ, which grows the deepest trees."""
    random = np.random.default_rng(0)
    trials = []
    for number in range(participants * _TRIALS_EACH):
        positive = number % 4 > 0
        x_deg, y_deg = random.normal(0, 2 + 0.3 * positive, (2, _FIXATIONS_EACH))
        path: Columns = {
            "duration_ms": random.lognormal(5.4, 0.4, _FIXATIONS_EACH),
            "x_deg": x_deg,
            "y_deg": y_deg,
        }
        condition = "scotoma" if positive else CONTROL
        trials.append(TrialFeatures.of_fixations(str(number // _TRIALS_EACH), condition, str(number), [path]))
    return trials
