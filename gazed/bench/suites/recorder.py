"""What recording costs, and how fast a session file is read."""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import psutil

from gazed.bench.figure import Figure
from gazed.config import Config
from gazed.formats import read
from gazed.geometry import NOMINAL_SCREEN
from gazed.messages import GazeMessage, Sample
from gazed.pipeline.pipeline import Pipeline
from gazed.recorder.recorder import Recorder
from gazed.settings import PipelineSettings, RecordingSettings
from gazed.sources.simulator import Observer, simulate
from gazed.wire.protocol import AnyMessage, Frame, Marker, Status

_LOOP_S = 20
_BATCH_MS = 100
_FRAME_MS = 7
_TRIAL_MS = 4000


def run(quick: bool) -> Iterator[Figure]:
    """Record simulated experiments, and read them back.

    Args:
        quick: Run for seconds, and not minutes.
    """
    for rate_hz, seconds in [(1000, 20), (2000, 60 if quick else 3600)]:
        name = f"{seconds} s of both eyes at {rate_hz} Hz"
        with TemporaryDirectory() as folder:
            recording = FastRecording(Path(folder), rate_hz, seconds)
            yield Figure(
                f"recorder CPU, {name}",
                100 * recording.recorder_cpu_s / seconds,
                "% of a core",
                "encoding each message once",
                100 * recording.encoding_cpu_s / seconds,
                limit=3,
            )
            yield Figure(f"recorder memory growth, {name}", recording.growth_bytes / 1e6, "MB", limit=10)
            yield Figure(
                f"session file size, {name}",
                recording.path.stat().st_size / 1e6,
                "MB",
                "the same messages as sent",
                recording.sent_bytes / 1e6,
            )
            start_s = time.perf_counter()
            recording.path.read_bytes()
            bytes_s = time.perf_counter()
            read(recording.path)
            read_s = time.perf_counter() - bytes_s
            yield Figure(f"reading a session, {name}", read_s, "s", "reading its bytes", bytes_s - start_s)


class FastRecording:
    """Records a simulated experiment as fast as it can, on the experiment's own clock.

    Args:
        folder: An empty one, for the file.
        rate_hz: The sampling rate.
        seconds: The experiment's length.

    Attributes:
        path: The session file.
    """

    def __init__(self, folder: Path, rate_hz: float, seconds: int) -> None:
        self.recorder_cpu_s = self.encoding_cpu_s = 0.0
        self.sent_bytes = 0
        now_s, process, settled_bytes = 0.0, psutil.Process(), 0
        config = Config(recording=RecordingSettings(folder=str(folder)))
        recorder = Recorder(config, Pipeline(config.pipeline).model_sha256, clock=lambda: now_s)
        for number, batch in enumerate(_batches(rate_hz, seconds)):
            now_s = number * _BATCH_MS / 1000
            start_s = time.process_time()
            self.sent_bytes += sum(len(msgspec.msgpack.encode(message)) for message in batch)
            encoded_s = time.process_time()
            recorder.handle(batch)
            self.recorder_cpu_s += time.process_time() - encoded_s
            self.encoding_cpu_s += encoded_s - start_s
            if now_s == 5:
                settled_bytes = process.memory_info().rss
        self.growth_bytes = max(process.memory_info().rss - settled_bytes, 0)
        recorder.close()
        (self.path,) = folder.glob("*.mcap")


def _batches(rate_hz: float, seconds: int) -> Iterator[Sequence[AnyMessage]]:
    """Twenty seconds of the pipeline's output over and over, with a script's frames and markers."""
    pipeline = Pipeline(PipelineSettings())
    loop: list[list[GazeMessage]] = [[] for _ in range(_LOOP_S * 1000 // _BATCH_MS)]
    for raw in simulate(rate_hz, _LOOP_S, observer=Observer(binocular=True)):
        loop[int(raw.t_ms // _BATCH_MS)] += pipeline.push(raw)
    batch: list[AnyMessage] = [Status("streaming", "simulate", rate_hz, NOMINAL_SCREEN, 5.0, 0, 0)]
    seq = 0
    for number in range(seconds * 1000 // _BATCH_MS):
        for original in loop[number % len(loop)]:
            message = copy(original)
            message.t_ms = t_ms = original.t_ms + number // len(loop) * _LOOP_S * 1000
            message.acquired_s = time.perf_counter()
            message.captured_s, message.sent_s = message.acquired_s - 0.003, time.perf_counter()
            batch.append(message)
            if isinstance(message, Sample):
                message.raw = message.raw._replace(t_ms=t_ms)
                if t_ms % _FRAME_MS == 0:
                    batch.append(
                        Frame(t_ms / 1000, t_ms + 15, message.steady_x_deg, message.steady_y_deg, 15.0, 0)
                    )
                if t_ms % _TRIAL_MS == 0:
                    batch.append(Marker(f"TRIALID {t_ms / _TRIAL_MS:.0f}", t_ms / 1000, t_ms))
            elif message.kind == "onset":
                batch.append(Marker("DISPLAY CHANGE STARTED", t_ms / 1000, t_ms + 3))
                batch.append(Marker("DISPLAY CHANGE COMPLETED", t_ms / 1000, t_ms + 15))
        for each in batch:
            seq = each.seq = seq + 1
        yield batch
        batch = []
