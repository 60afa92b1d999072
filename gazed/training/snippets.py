"""The stretch of tape around each movement, as some other tracker and task might have given it."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gazed.training.tape import MARGIN_MS, STILL

ONSET = MARGIN_MS - 10  # where in its snippet each movement begins
LENGTH = 2 * ONSET

# A share is of the sequences. A pair is the range of a draw, even in the logarithm.
_FREE_TURN_SHARE = {"coarse": 0.15, "in order": 0.2, "shuffled": 0.7}
_SLIGHT_TURN_RAD = 0.3
_SHIFT_DEG = (0.3, 6.0)
_PURSUIT_DEG_MS, _MOST_PURSUIT_SHARE = (0.001, 0.012), 0.3
_NOISY_SHARE = 0.6
_NOISE_CUTOFF_KHZ = (0.025, 0.8)
# The first range is for noisy trackers, and the second the least that a coarse recording gets.
_REST_NOISE_DEG = (0.0065, 0.13), (0.003, 0.015)
_FLIGHT_NOISE_DEG = (0.008, 0.16), (0.01, 0.05)
_VERTICAL_NOISE_RATIO = (0.6, 1.7)
_ACROSS_NOISE_RATIO = 0.5
_HALF_NOISE_DEG_MS = 0.08  # the speed at which half of the noise of flight is there
_GLITCHY_SHARE, _GLITCHES_PER_MS, _GLITCH_DEG = 0.3, 0.004, (0.05, 0.4)
_PUPIL_SHARE = 0.75
_PUPIL_POWER = (0.45, 1.1)  # a diameter is the square root of an area
_FORESHORTENING_PER_DEG = (0.0003, 0.006)
_PUPIL_FLICKER = (0.0002, 0.015)
_250_HZ_SHARE = {"coarse": 0.25, "fine": 0.1}
_500_HZ_SHARE = 0.12
_UNEVEN_SHARE, _MOST_MISSED = 0.2, 0.4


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
        """Other places on the tape, moved as these snippets were.

        Args:
            tape_deg: The places.
        """
        return _place(tape_deg, self.flip, self.turn, self.shift_deg)


def _place(tape_deg: Tensor, flip: Tensor, turn: Tensor, shift_deg: Tensor) -> Tensor:
    return torch.where(flip, -tape_deg.conj(), tape_deg) * turn + shift_deg


def distorted(
    gaze_deg: Tensor, log_pupil: Tensor, label: Tensor, is_blink: Tensor, is_coarse: Tensor, shuffled: Tensor
) -> Snippets:
    """Turn and shift each snippet, and give it another tracker's noise, rate and pupil.

    The tracker is the same throughout a sequence; so is the direction, unless the sequence is shuffled.

    Args:
        gaze_deg: Indexed by sequence, movement and millisecond.
        log_pupil: Likewise.
        label: Likewise.
        is_blink: For each movement.
        is_coarse: For each movement.
        shuffled: For each sequence.
    """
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
    free_share = torch.where(shuffled, _FREE_TURN_SHARE["shuffled"], _FREE_TURN_SHARE["in order"])
    turns_freely = (
        uniform(tracker) < torch.where(is_coarse, _FREE_TURN_SHARE["coarse"], free_share)
    ) & ~is_blink
    turn = torch.exp(1j * (task_uniform() - 0.5) * torch.where(turns_freely, math.tau, _SLIGHT_TURN_RAD))
    flip = task_uniform() < 0.5
    shift_deg = scatter(tracker) * between(*_SHIFT_DEG, tracker)
    pursuit = (
        scatter(movement)
        * between(*_PURSUIT_DEG_MS, movement)
        * (uniform(movement) < _MOST_PURSUIT_SHARE * uniform(tracker))
    )
    true_deg = _place(gaze_deg, flip, turn, shift_deg) + pursuit * (t_ms - ONSET)

    def noise() -> Tensor:
        """Of size 1 on each axis, and as smooth as the tracker's filter happens to make it."""
        frequency = torch.fft.fftfreq(LENGTH, device=device)
        spectrum = (1 + (frequency / between(*_NOISE_CUTOFF_KHZ, tracker)) ** 2) ** -(0.5 + uniform(tracker))
        spectrum = spectrum / spectrum.square().mean(-1, keepdim=True).sqrt()
        return torch.fft.ifft(scatter(sample) * spectrum, norm="ortho")

    def noise_size(noisy: tuple[float, float], coarse: tuple[float, float]) -> Tensor:
        """Splines through slow samples are too smooth, so those always get some."""
        size = between(*noisy, tracker) * (uniform(tracker) < _NOISY_SHARE)
        return torch.maximum(size, is_coarse * between(*coarse, tracker))

    at_rest = noise() * noise_size(*_REST_NOISE_DEG)
    at_rest = torch.complex(at_rest.real, at_rest.imag * between(*_VERTICAL_NOISE_RATIO, tracker))
    # A moving eye is measured worse than a still one, mostly along its way.
    velocity = true_deg.diff(prepend=true_deg[..., :1])
    in_flight = noise() * noise_size(*_FLIGHT_NOISE_DEG)
    in_flight = torch.complex(in_flight.real, _ACROSS_NOISE_RATIO * in_flight.imag)
    in_flight = in_flight * velocity / (velocity.abs() + _HALF_NOISE_DEG_MS)
    glitchy = (uniform(sample) < _GLITCHES_PER_MS * (uniform(tracker) < _GLITCHY_SHARE)) & (label == STILL)
    measured_deg = (
        true_deg + at_rest + in_flight + glitchy * scatter(sample) * between(*_GLITCH_DEG, movement)
    )

    # Area or diameter, foreshortened as the eye turns, or not reported at all.
    foreshortening = (true_deg * scatter(movement)).real * between(*_FORESHORTENING_PER_DEG, tracker)
    flicker = torch.randn(sample, device=device) * between(*_PUPIL_FLICKER, tracker)
    has_pupil = uniform(tracker) < _PUPIL_SHARE
    made_up_pupil = has_pupil & (log_pupil[..., :1] == 0)
    log_pupil = has_pupil * (log_pupil * between(*_PUPIL_POWER, tracker) + foreshortening + flicker)

    kind = uniform(tracker)
    at_250_hz = kind < torch.where(is_coarse, _250_HZ_SHARE["coarse"], _250_HZ_SHARE["fine"])
    at_500_hz = (kind > _250_HZ_SHARE["coarse"]) & (kind < _250_HZ_SHARE["coarse"] + _500_HZ_SHARE)
    period_ms = torch.where(at_250_hz, 4, torch.where(at_500_hz, 2, 1))
    missed = uniform(sample) < _MOST_MISSED * uniform(tracker) * (kind > 1 - _UNEVEN_SHARE)
    arrived = ((t_ms + (4 * uniform(movement)).long()) % period_ms == 0) & ~missed
    previous = torch.where(arrived, t_ms, 0).cummax(-1).values
    following = torch.where(arrived, t_ms, LENGTH - 1).flip(-1).cummin(-1).values.flip(-1)
    share = (t_ms - previous) / (following - previous).clamp(min=1)

    def bridged(values: Tensor) -> Tensor:
        return values.gather(-1, previous) * (1 - share) + values.gather(-1, following) * share

    return Snippets(
        true_deg, bridged(measured_deg), bridged(log_pupil), following, made_up_pupil, flip, turn, shift_deg
    )
