"""What the shipped predictor is trained for."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gazed.pipeline import features as layout
from gazed.training.batches import STEPS, Batch
from gazed.training.losses import fine_grained_loss
from gazed.training.tape import BLINK, EITHER, SACCADE

# The radius should hold 90% in flight and on unseen people, where it covers a little less than in training.
_RADIUS_QUANTILE = 0.925
# A frame shown in mid-flight is barely seen, and one long after the landing can be placed without prediction.
_IN_FLIGHT_WEIGHT = 0.015
_AFTERWARDS_WEIGHT = 0.25
# Long look-aheads have far larger errors, which would drown those that displays need most.
_LONGEST_FULL_LOOK_AHEAD_MS, _LOOK_AHEAD_FALL_OFF = 25, 5
_DOUBTFUL_WEIGHT = 0.4  # of a movement that is no saccade by the paper's rule
_SCORED_MS, _UNSCORED_WEIGHT = (6, 37), 0.3  # the landing point counts most where the paper scores it
_WEIGHTS = {"landing": 1.5, "path": 5.0, "radius": 1.0, "timing": 0.04, "detection": 2.0, "blinks": 1.0}

_CELLS_ALONG, _CELLS_ACROSS = 16, 4
_CELLS_PER_LOG_DEG = 4
_CELL_WIDTH_DEG, _CELL_WIDENING = 0.2, 0.1  # beside the eye, and for each degree further on


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _cell(offset_deg: Tensor) -> Tensor:
    """The paper's 64 cells, laid along the saccade instead of over the screen."""
    along = (_CELLS_PER_LOG_DEG * (1 + offset_deg.real.clamp(min=0)).log()).long().clamp(max=_CELLS_ALONG - 1)
    width_deg = _CELL_WIDTH_DEG + _CELL_WIDENING * offset_deg.real.abs()
    across = (offset_deg.imag / width_deg + _CELLS_ACROSS / 2).clamp(0, _CELLS_ACROSS - 1).long()
    return _CELLS_ACROSS * along + across


def loss(outputs: Tensor, batch: Batch) -> Tensor:
    """The paper's loss for the landing point, and one for each further output.

    Args:
        outputs: From `Network.run_sequences`.
        batch: What those were made from, and what turned out to be true.
    """
    steps, probes = outputs[:, :, :STEPS], outputs[:, :, STEPS:]
    offsets = steps[..., layout.OFFSETS].unflatten(-1, (-1, 2))
    truth = torch.cat([batch.landing_deg[..., None], batch.path_deg], -1)
    errors = ((offsets - torch.view_as_real(truth)).square().sum(-1) + 1e-6).sqrt()
    landing_error, path_error = errors[..., 0], errors[..., 1:]

    saccade = batch.counts & ~batch.is_blink
    weight = batch.counts * torch.where(batch.is_reference, 1.0, _DOUBTFUL_WEIGHT)
    scored = (batch.since_onset_ms >= _SCORED_MS[0]) & (batch.since_onset_ms < _SCORED_MS[1])
    landing = fine_grained_loss(landing_error, steps[..., layout.CELL_LOGITS], _cell(batch.landing_deg))

    ahead_ms = layout.PATH_STEP_MS * torch.arange(layout.PATH_LENGTH, device=outputs.device)
    to_landing_ms = batch.to_landing_ms[..., None]
    just_landed = (ahead_ms >= to_landing_ms) & (to_landing_ms > 0)
    seen_weight = torch.where(
        to_landing_ms > 0, torch.where(just_landed, 1, _IN_FLIGHT_WEIGHT), _AFTERWARDS_WEIGHT
    )
    seen_weight = torch.where(batch.is_blink[..., None], _AFTERWARDS_WEIGHT, seen_weight) * batch.path_seen
    nearness = (
        _LONGEST_FULL_LOOK_AHEAD_MS / ahead_ms.clamp(min=_LONGEST_FULL_LOOK_AHEAD_MS)
    ) ** _LOOK_AHEAD_FALL_OFF
    path_weight = weight[..., None] * seen_weight * nearness

    log_miss = landing_error.detach().log() - steps[..., layout.LOG_RADIUS]
    radius = torch.maximum(_RADIUS_QUANTILE * log_miss, (_RADIUS_QUANTILE - 1) * log_miss)
    timing = (steps[..., layout.TO_LANDING_MS] - batch.to_landing_ms).abs()
    timing = timing + (steps[..., layout.SINCE_ONSET_MS] - batch.since_onset_ms).abs()
    label = batch.probe_label

    def surprise(logits: Tensor, is_true: Tensor, weights: Tensor) -> Tensor:
        return _mean(
            binary_cross_entropy_with_logits(logits, is_true.float().expand_as(logits), reduction="none"),
            weights,
        )

    detection = surprise(probes[..., layout.SACCADE_LOGIT], label == SACCADE, label != EITHER)
    blinks = surprise(probes[..., layout.BLINK_LOGIT], label == BLINK, label != EITHER)
    blinks = blinks + surprise(steps[..., layout.BLINK_LOGIT], batch.is_blink, batch.counts)
    terms = {
        "landing": _mean(landing, weight * torch.where(scored, 1.0, _UNSCORED_WEIGHT)),
        "path": _mean(path_error, path_weight),
        "radius": _mean(radius, saccade),
        "timing": _mean(timing, saccade),
        "detection": detection,
        "blinks": blinks,
    }
    return torch.stack([_WEIGHTS[name] * term for name, term in terms.items()]).sum()
