"""Fitting one model to saccades, and predicting with it."""

import math

import numpy as np
import torch
from torch import Tensor

from gazed.formats.recording import Floats
from gazed.training.paper.approaches import Approach
from gazed.training.paper.dataset import Saccades
from gazed.training.paper.networks import Flight, Model, Polynomial, build_model, count_parameters

_BATCH = 128
_PREDICTED_AT_ONCE = 1024
_PEAK_LEARNING_RATE = 0.015
_WARM_UP_SHARE = 0.05
_LARGEST_GRADIENT = 1.0
_WEIGHT_DECAY = 0.01
_TURNED_SHARE = 0.5
_MOST_NOISE_DEG = 0.15


def _flight_of(saccades: Saccades, update_ms: int) -> Flight:
    return Flight(torch.from_numpy(saccades.path_deg[:, :update_ms]), torch.from_numpy(saccades.samples))


def relative_cost(approach: Approach, update_ms: int) -> int:
    """Ranks fits by how long they take.

    Args:
        approach: A row of the paper's table.
        update_ms: The milliseconds of each saccade that the model is given.
    """
    return count_parameters(build_model(approach, update_ms)) * update_ms


def fit(approach: Approach, update_ms: int, saccades: Saccades, seed: int, epochs: int) -> Model:
    """Train one model, on one thread, so that a seed gives the same however many are fitted at once.

    Args:
        approach: A row of the paper's table.
        update_ms: The milliseconds of each saccade that the model is given.
        saccades: What it learns from.
        seed: Of its first weights and the order of saccades.
        epochs: How often it sees each saccade.
    """
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    model = build_model(approach, update_ms)
    flight, landing_deg = _flight_of(saccades, update_ms), torch.from_numpy(saccades.landing_deg)
    if isinstance(model, Polynomial):
        model.fit(flight, landing_deg)
        return model

    steps = epochs * math.ceil(len(saccades) / _BATCH)
    optimizer = torch.optim.AdamW(
        model.parameters(), _PEAK_LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _share_of_peak_rate(step, steps))
    for _ in range(epochs):
        path_deg, target_deg = _varied(flight.path_deg, landing_deg)
        for rows in torch.randperm(len(saccades)).split(_BATCH):
            optimizer.zero_grad()
            model.loss(Flight(path_deg[rows], flight.samples[rows]), target_deg[rows]).mean().backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), _LARGEST_GRADIENT, foreach=True)
            optimizer.step()
            schedule.step()
    return model.eval()


def _share_of_peak_rate(step: int, steps: int) -> float:
    """Rises over the first steps, then falls to nothing."""
    return min((step + 1) / steps / _WARM_UP_SHARE, 1 - step / steps)


def _varied(path_deg: Tensor, landing_deg: Tensor) -> tuple[Tensor, Tensor]:
    """Turns and roughens some of the saccades, so that one task's habits are not all there is."""
    count = len(path_deg)
    chosen = torch.rand(count, 1) < _TURNED_SHARE
    points = torch.view_as_complex(torch.cat([path_deg, landing_deg[:, None]], dim=1))
    turn = torch.exp(1j * math.tau * torch.rand(count, 1))
    moved = points * turn + _MOST_NOISE_DEG * torch.rand(count, 1) * torch.randn_like(points)
    varied = torch.view_as_real(torch.where(chosen, moved, points))
    return varied[:, :-1], varied[:, -1]


@torch.inference_mode()
def predict(model: Model, update_ms: int, saccades: Saccades) -> Floats:
    """A row of x and y for each saccade's landing point.

    Args:
        model: From `fit`.
        update_ms: The milliseconds of each saccade that the model is given.
        saccades: Those to predict.
    """
    path_deg, samples = _flight_of(saccades, update_ms)
    batches = map(Flight, path_deg.split(_PREDICTED_AT_ONCE), samples.split(_PREDICTED_AT_ONCE))
    return np.concatenate([model(flight).numpy() for flight in batches])
