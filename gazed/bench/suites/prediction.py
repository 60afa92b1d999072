"""One prediction beside the paper's model F, and `gazed predict` on whole files."""

import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil

from gazed.bench.commands import python_s
from gazed.bench.figure import Figure
from gazed.bench.npz_file import save_npz
from gazed.errors import require_extra
from gazed.messages import Hint, Onset, Prediction
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import PipelineSettings
from gazed.sources.simulator import Observer, simulate

_TIMES_REAL_TIME = 60
_CANDIDATES_DEG = [(float(x), float(y)) for x in range(-18, 19, 4) for y in range(-8, 9, 4)]


def run(quick: bool) -> Iterator[Figure]:
    """Measure each figure in turn.

    Args:
        quick: Use small inputs only.
    """
    require_extra("train", "torch")
    yield from _one_prediction(20 if quick else 120)
    with tempfile.TemporaryDirectory() as folder:
        yield from _whole_files(Path(folder), quick)


def _one_prediction(seconds: float) -> Iterator[Figure]:
    pipeline = Pipeline(PipelineSettings(), perf_counter)
    early_us: list[float] = []
    late_us: list[float] = []
    detected_ms = 0.0
    for sample in simulate(seconds=seconds):
        for message in pipeline.push(sample):
            if isinstance(message, Onset):
                detected_ms = message.t_ms
            elif isinstance(message, Prediction):
                (early_us if message.t_ms - detected_ms < 20 else late_us).append(1e6 * pipeline.infer_s)
    peer_us = _model_f_us()
    for when, times_us in (("in a saccade's first 20 ms", early_us), ("later in it", late_us)):
        name = f"one prediction with its features, {when}"
        yield Figure(name, median(times_us), "µs", "model F at N = 35 in PyTorch", peer_us, peer_us / 4)

    pipeline.expect(Hint(_CANDIDATES_DEG))
    hinted_us = [
        1e6 * pipeline.infer_s
        for sample in simulate(seconds=seconds / 4)
        if any(isinstance(message, Prediction) for message in pipeline.push(sample))
    ]
    name = f"one prediction with {len(_CANDIDATES_DEG)} candidates"
    yield Figure(name, median(hinted_us), "µs", "with none", median(early_us + late_us))


def _model_f_us() -> float:
    """Its bare layers, which are quicker than our reproduction with its input scaling."""
    import torch

    torch.set_num_threads(1)
    lstm, head = torch.nn.LSTM(2, 64, 2, batch_first=True).eval(), torch.nn.Linear(64, 2 + 64)
    flight = torch.randn(1, 35, 2)
    with torch.inference_mode():
        return 1e6 * median(timeit.repeat(lambda: head(lstm(flight)[0][:, -1]), number=1, repeat=3000))


def _whole_files(folder: Path, quick: bool) -> Iterator[Figure]:
    def predict_s(*paths: Path) -> float:
        return python_s("-m", "gazed", "predict", *map(str, paths), "--out", str(folder / "out"))

    floor = "importing its libraries", python_s("-c", "import numpy, onnxruntime, polars")
    cases = [(10, 1000), (180, 1000)] + ([] if quick else [(180, 250), (180, 2000), (3600, 1000)])
    for seconds, rate_hz in cases:
        path = _write(folder / f"{seconds}-{rate_hz}.npz", seconds, rate_hz)
        limit_s = seconds / _TIMES_REAL_TIME if seconds >= 180 and rate_hz <= 1000 else None
        yield Figure(f"gazed predict, {seconds} s at {rate_hz} Hz", predict_s(path), "s", *floor, limit_s)

    paths = [_write(folder / f"{seed}.npz", 180, 1000, seed) for seed in range(2 if quick else 8)]
    name = f"gazed predict, {len(paths)} files of 180 s on {psutil.cpu_count()} cores"
    yield Figure(name, predict_s(*paths), "s", "one after another", sum(map(predict_s, paths)))


def _write(path: Path, seconds: float, rate_hz: float, seed: int = 0) -> Path:
    return save_npz(path, simulate(rate_hz, seconds, seed, Observer(noise_deg=0.02)), rate_hz)
