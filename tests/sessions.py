"""Session files, made by the real pipeline and recorder without waiting for real time."""

from gazed.config import Config
from gazed.geometry import NOMINAL_SCREEN
from gazed.pipeline.pipeline import Pipeline
from gazed.recorder.recorder import Recorder
from gazed.settings import PipelineSettings, RecordingSettings
from gazed.wire.protocol import Marker, Status


def status(state="streaming", rate_hz=1000.0, source="simulate"):
    return Status(state, source, rate_hz, NOMINAL_SCREEN, 5.0, 0, 0)


def marker(text, stamped_ms):
    return Marker(text, stamped_ms / 1000, stamped_ms)


def published(samples, settings=None):
    pipeline = Pipeline(settings or PipelineSettings())
    return [message for sample in samples for message in pipeline.push(sample)]


class Taping:
    """A recorder, fed as the daemon feeds it."""

    def __init__(self, folder, settings=None, first=None):
        settings = settings or PipelineSettings()
        config = Config(pipeline=settings, recording=RecordingSettings(folder=str(folder)))
        self.folder = folder
        self.now_s = 0.0
        self.recorder = Recorder(config, Pipeline(settings).model_sha256, clock=lambda: self.now_s)
        self.replies = []
        self.seq = 0
        self.feed([first or status()])

    def feed(self, messages=(), after_s=0.1):
        self.now_s += after_s
        for message in messages:
            self.seq = message.seq = self.seq + 1
        self.replies += self.recorder.handle(messages)

    def close(self):
        self.recorder.close()
        return sorted(self.folder.glob("*.mcap"))


def write_session(folder, messages, settings=None, first=None):
    taping = Taping(folder, settings, first)
    for start in range(0, len(messages), 100):
        taping.feed(messages[start : start + 100])
    (path,) = taping.close()
    return path
