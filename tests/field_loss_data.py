"""Made-up fixations, quick versions of the field-loss models, and a live monitor to feed."""

import numpy as np

from gazed.cli.file_options import Reader
from gazed.config import Config
from gazed.field_loss.inputs.loading import load_trials
from gazed.field_loss.live import FieldLossMonitor
from gazed.field_loss.models.classifiers import Forest, Svm
from gazed.messages import Sample
from gazed.samples import RESTART
from gazed.settings import FieldLossSettings
from gazed.sources.simulator import Observer, simulate

HEADER = "participant,scotoma_deg,trial,fixation,x_deg,y_deg,duration_ms"


class QuickForest(Forest):
    candidates = Forest.candidates[:2]
    _TREES, _TREES_IN_SEARCH = 25, 5


class QuickSvm(Svm):
    candidates = Svm.candidates[1:4]


def table_text(participants=4, trials=8, spread_deg=(1, 2.5), fixations=(6, 6), sizes=(0, 5), seed=0):
    """Each pair is for the trials without a scotoma, and with one."""
    random, lines = np.random.default_rng(seed), [HEADER]
    for participant in range(1, participants + 1):
        for size in sizes:
            for trial in range(1, trials + 1):
                for fixation in range(1, fixations[size > 0] + 1):
                    x, y = random.normal(0, spread_deg[size > 0], 2)
                    duration = random.uniform(120, 400)
                    lines.append(f"P{participant},{size},{trial},{fixation},{x:.2f},{y:.2f},{duration:.3f}")
    return "\n".join(lines) + "\n"


def write(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def load(*paths, need_labels=True):
    return load_trials(paths, Reader(), need_labels)


def monitor_of(path, window_ms=1600):
    return FieldLossMonitor(Config(field_loss=FieldLossSettings(str(path), window_ms)))


def viewing(seconds, scotoma_deg=0, rate_hz=1000, flags=RESTART, **traits):
    samples = list(simulate(rate_hz, seconds, 55, Observer(scotoma_deg=scotoma_deg, **traits)))
    return [samples[0]._replace(flags=flags), *samples[1:]]


def feed(monitor, samples):
    return monitor.handle([Sample(0, 0, 0, True, False, 0, 0, 0, 0, raw, t_ms=raw.t_ms) for raw in samples])
