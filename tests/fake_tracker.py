"""Helpers for tests against the fake pylink."""

import sys
import time
from contextlib import contextmanager
from unittest import mock

from daemons import running_daemon

from gazed.config import load_config
from gazed.sources.eyelink import fake
from gazed.sources.eyelink.source import EyeLinkSource
from gazed.wire.calibration_display import CTRL, CalibrationDisplay, key_code

CALIBRATE, VALIDATE = ("c", *["space"] * 5), ("v", *["space"] * 5)


def write_config(folder, tracker_settings=""):
    """A config for the fake, with its data folder at `folder / "data"`."""
    path = folder / "gazed.toml"
    path.write_text(f"{fake.CONFIG}{tracker_settings}\n[recording]\nfolder = '{folder / 'data'}'\n", "utf-8")
    return path


def fake_daemon(folder, tracker_settings="", **quirks):
    """A real daemon on the fake, as a context manager."""
    config, env = write_config(folder, tracker_settings), fake.environment(fake.Quirks(**quirks))
    return running_daemon(folder, source="eyelink", config=config, module=fake.__name__, env=env)


@contextmanager
def pylink_replaced(module):
    """Unlike patching the whole of sys.modules, this keeps what is imported meanwhile."""
    before = sys.modules.get("pylink")
    sys.modules["pylink"] = module
    try:
        with mock.patch.dict("os.environ"):
            yield
    finally:
        sys.modules.pop("pylink", None)
        if before:
            sys.modules["pylink"] = before


class Rig:
    """An EyeLinkSource on the fake, in this process, and what it has told the daemon.

    A second Rig in the same folder meets the same Host PC, as a restarted daemon would.
    """

    def __init__(self, folder, tracker_settings="", **quirks):
        config = load_config(write_config(folder, tracker_settings))
        self.host_pc = fake.install(fake.Quirks(**quirks), config.geometry(), folder / "host-pc")
        self.data = folder / "data"
        self.states, self.notices, self.dropped, self.published, self.gaps = [], [], 0, [], []
        self.source = EyeLinkSource(config.tracker, config.geometry(), config.recording.folder_path())
        self.source.open(self)

    def announce(self, state):
        if state not in self.states[-1:]:
            self.states.append(state)

    def notify(self, text, *, error=False):
        self.notices.append(text)

    def publish(self, message):
        self.published.append(message)

    def report_gap(self, *gap):
        self.gaps.append(gap)

    def results(self):
        return [message for message in self.published if message.kind == "calibration"]

    def count_dropped(self, samples):
        self.dropped += samples

    def call(self, name, *args, caller=None):
        return self.source.call(name, args, caller)

    def read_until(self, condition):
        """The samples read until `condition(samples)` holds."""
        samples, deadline_s = [], time.perf_counter() + 30
        while not condition(samples):
            assert time.perf_counter() < deadline_s, (self.states, self.notices)
            samples += [sample for sample, _ in self.source.read(0.005)]
        return samples

    def record(self, count):
        """A whole block of at least `count` samples."""
        self.call("startRecording", 1, 1)
        samples = self.read_until(lambda samples: len(samples) >= count)
        self.call("stopRecording")
        return samples + self.read_until(lambda _: self.states[-1] == "idle")


class Operator(CalibrationDisplay):
    """Presses `keys` in turn, and notes what it was asked to draw."""

    def __init__(self, *keys):
        self.keys, self.targets, self.beeps, self.images, self.told = list(keys), [], [], [], []

    def tell(self, name, *args):
        """With `ask`, this lets it be the caller of a `Rig`'s call."""
        self.told.append(name)
        getattr(self, name)(*args)

    def ask(self, name, *args, timeout_s):
        return getattr(self, name)(*args)

    def get_input_key(self):
        """A key such as "ctrl+c" has a modifier, and a list of keys is pressed at once."""
        pressed = self.keys.pop(0) if self.keys else []
        names = [pressed] if isinstance(pressed, str) else pressed
        return [(key_code(name.removeprefix("ctrl+")), CTRL * name.startswith("ctrl+")) for name in names]

    def get_mouse_state(self):
        return (40.0, 20.0), False

    def draw_cal_target(self, x_px, y_px):
        self.targets.append((x_px, y_px))

    def play_beep(self, beep):
        self.beeps.append(beep)

    def draw_camera_image(self, *image):
        self.images.append(image)
