"""Made-up gaze, as complex degrees on a grid of times, and the pipeline's answer to it."""

import numpy as np

from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import RawSample
from gazed.settings import PipelineSettings

PROFILES = {
    "minimum jerk": lambda u: u**3 * (10 - 15 * u + 6 * u**2),
    "cosine": lambda u: (1 - np.cos(np.pi * u)) / 2,
    "ramp": lambda u: u,
    "step": lambda u: np.ceil(u),
}


def times_ms(rate_hz=1000, seconds=1.0):
    return np.arange(0, 1000 * seconds, 1000 / rate_hz)


def duration_ms(jump_deg):
    return 21 + 2.2 * abs(jump_deg)


def saccade(t_ms, onset_ms, jump_deg, profile="minimum jerk"):
    return (jump_deg + 0j) * PROFILES[profile](np.clip((t_ms - onset_ms) / duration_ms(jump_deg), 0, 1))


def noise(t_ms, size_deg=0.01, seed=0):
    return np.random.default_rng(seed).normal(0, size_deg, (len(t_ms), 2)) @ [1, 1j]


def raw_samples(t_ms, left_deg, right_deg=np.nan, pupil=np.nan, flags=0):
    left, right = np.asarray(left_deg, complex), np.asarray(right_deg, complex)
    columns = np.broadcast_arrays(t_ms, left.real, left.imag, pupil, right.real, right.imag, pupil, flags)
    return [RawSample(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def run(samples, latency_ms=20, **settings):
    return trace(samples, Pipeline(PipelineSettings(**settings)), latency_ms)


def events(traced, kind):
    return [event for event in traced.events if event.kind == kind]


def shown_deg(traced):
    return traced.display_x_deg + 1j * traced.display_y_deg
