"""The stretch of tape around each movement, as some other tracker and task might have given it."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gazed.training.tape import MARGIN_MS, STILL

ONSET = MARGIN_MS - 10  # where in its snippet each movement begins
LENGTH = 2 * ONSET


@dataclass(frozen=True)
class Snippets:
    """Each is (sequence, movement, millisecond), or broadcasts to it."""

    true_deg: Tensor
    measured_deg: Tensor
    log_pupil: Tensor
    next_sample: Tensor  # the first millisecond, from this one on, at which the tracker gave a sample
    made_up_pupil: Tensor  # the recording had none, so this one does not shrink in a blink
    flip: Tensor  # the transform from tape to snippet: a mirror, a turn and a shift
    turn: Tensor
    shift_deg: Tensor

    def place(self, tape_deg: Tensor) -> Tensor:
        return _place(tape_deg, self.flip, self.turn, self.shift_deg)


def _place(tape_deg: Tensor, flip: Tensor, turn: Tensor, shift_deg: Tensor) -> Tensor:
    return torch.where(flip, -tape_deg.conj(), tape_deg) * turn + shift_deg


def distorted(
    gaze_deg: Tensor, log_pupil: Tensor, label: Tensor, is_blink: Tensor, is_coarse: Tensor, shuffled: Tensor
) -> Snippets:
    """Noise, rate and pupil belong to a sequence's tracker; direction belongs to its task."""
    device = gaze_deg.device
    tracker, movement, sample = (*gaze_deg.shape[:1], 1, 1), (*gaze_deg.shape[:2], 1), gaze_deg.shape
    t_ms = torch.arange(LENGTH, device=device)

    def uniform(shape: tuple[int, ...]) -> Tensor:
        return torch.rand(shape, device=device)

    def between(low: float, high: float, shape: tuple[int, ...]) -> Tensor:
        return low * (math.log(high / low) * uniform(shape)).exp()

    def scatter(shape: tuple[int, ...]) -> Tensor:
        return torch.randn(shape, dtype=torch.complex64, device=device) * math.sqrt(2)

    def task_uniform() -> Tensor:
        return torch.where(shuffled, uniform(movement), uniform(tracker))

    # Lids close downwards, and target jumps already go every way, with each way's own dynamics.
    turns_freely = (uniform(tracker) < torch.where(is_coarse, 0.15, 0.2 + 0.5 * shuffled)) & ~is_blink
    turn = torch.exp(1j * (task_uniform() - 0.5) * torch.where(turns_freely, 2 * math.pi, 0.3))
    flip = task_uniform() < 0.5
    shift_deg = scatter(tracker) * between(0.3, 6, tracker)
    pursuit = (
        scatter(movement) * between(0.001, 0.012, movement) * (uniform(movement) < 0.3 * uniform(tracker))
    )
    true_deg = _place(gaze_deg, flip, turn, shift_deg) + pursuit * (t_ms - ONSET)

    def noise() -> Tensor:
        """Of size 1 on each axis, and as smooth as the tracker's filter happens to make it."""
        frequency = torch.fft.fftfreq(LENGTH, device=device)
        spectrum = (1 + (frequency / between(0.025, 0.8, tracker)) ** 2) ** -(0.5 + uniform(tracker))
        spectrum = spectrum / spectrum.square().mean(-1, keepdim=True).sqrt()
        return torch.fft.ifft(scatter(sample) * spectrum, norm="ortho")

    def noise_size(high: float, share: float, coarse_low: float, coarse_high: float) -> Tensor:
        """Splines through slow samples are too smooth, so those always get some."""
        size = between(high / 20, high, tracker) * (uniform(tracker) < share)
        return torch.maximum(size, is_coarse * between(coarse_low, coarse_high, tracker))

    at_rest = noise() * noise_size(0.13, 0.6, 0.003, 0.015)
    at_rest = torch.complex(at_rest.real, at_rest.imag * between(0.6, 1.7, tracker))
    # A moving eye is measured worse than a still one, mostly along its way.
    velocity = true_deg.diff(prepend=true_deg[..., :1])
    in_flight = noise() * noise_size(0.16, 0.6, 0.01, 0.05)
    in_flight = torch.complex(in_flight.real, 0.5 * in_flight.imag) * velocity / (velocity.abs() + 0.08)
    glitchy = (uniform(sample) < 0.004 * (uniform(tracker) < 0.3)) & (label == STILL)
    measured_deg = true_deg + at_rest + in_flight + glitchy * scatter(sample) * between(0.05, 0.4, movement)

    # Area or diameter, foreshortened as the eye turns, or not reported at all.
    foreshortening = (true_deg * scatter(movement)).real * between(0.0003, 0.006, tracker)
    flicker = torch.randn(sample, device=device) * between(0.0002, 0.015, tracker)
    has_pupil = uniform(tracker) < 0.75
    made_up_pupil = has_pupil & (log_pupil[..., :1] == 0)
    log_pupil = has_pupil * (log_pupil * between(0.45, 1.1, tracker) + foreshortening + flicker)

    kind = uniform(tracker)
    period_ms = torch.where(
        kind < torch.where(is_coarse, 0.25, 0.1), 4, torch.where((kind > 0.25) & (kind < 0.37), 2, 1)
    )
    missed = uniform(sample) < 0.4 * uniform(tracker) * (kind > 0.8)
    arrived = ((t_ms + (4 * uniform(movement)).long()) % period_ms == 0) & ~missed
    previous = torch.where(arrived, t_ms, 0).cummax(-1).values
    following = torch.where(arrived, t_ms, LENGTH - 1).flip(-1).cummin(-1).values.flip(-1)
    share = (t_ms - previous) / (following - previous).clamp(min=1)

    def bridged(values: Tensor) -> Tensor:
        return values.gather(-1, previous) * (1 - share) + values.gather(-1, following) * share

    return Snippets(
        true_deg, bridged(measured_deg), bridged(log_pupil), following, made_up_pupil, flip, turn, shift_deg
    )
