"""Choosing the sequences of movements that the network learns to adapt over."""

import numpy as np
import torch
from torch import Tensor

from gazed.training.tape import Tape

_LARGEST_POOL = 2048
_FULL_WEIGHT_COUNT = 100  # an observer with fewer movements is drawn less often
_SHUFFLED_SHARE = 0.3
# A made-up task is one to three favoured amplitudes, each held tightly or loosely. All are logs of degrees.
_LOG_AMPLITUDES = (0.3, 2.8)
_LOG_SPREADS = (-3.0, 0.2)  # and this, the log of a spread of those logs
_FURTHER_AMPLITUDE_SHARE = 0.6
_BLINK_LIKING, _LEAST_LIKING = -1.0, -4.0
_FINE_RECORDING_WEIGHT = 3  # only these show how a saccade begins, millisecond by millisecond


class Sequences:
    """Draws sequences of one observer's movements.

    Most are a stretch of a recording. The rest are drawn by amplitude from all that the observer did, as if
    from another task, so that the network learns a task from its memory and not from the train set.

    Args:
        tape: The recordings.
        device: Where the tensors are kept.
    """

    def __init__(self, tape: Tape, device: torch.device) -> None:
        starts = np.flatnonzero(np.diff(tape.observer, prepend=-1))
        counts = np.diff(starts, append=len(tape.observer))
        has_fine = np.maximum.reduceat(~tape.is_coarse, starts)
        amplitude_deg = np.abs(tape.gaze_deg[tape.landing] - tape.gaze_deg[tape.onset]) + 0.01
        self._device = device
        self._starts, self._counts, self._summed_weights, self._log_amplitude, self._is_blink = (
            torch.as_tensor(column, device=device)
            for column in (
                starts,
                counts,
                np.cumsum(
                    np.where(has_fine, _FINE_RECORDING_WEIGHT, 1.0)
                    * np.minimum(counts, _FULL_WEIGHT_COUNT)
                    * tape.weight[starts]
                ),
                np.log(amplitude_deg),
                tape.is_blink,
            )
        )

    def draw(self, count: int, length: int) -> tuple[Tensor, Tensor, Tensor]:
        """Movements (count, length), which of them are no padding, and which sequences are shuffled.

        Args:
            count: How many sequences.
            length: How many movements in each.
        """

        def uniform(*shape: int) -> Tensor:
            return torch.rand(count, *shape, device=self._device)

        def between(limits: tuple[float, float], *shape: int) -> Tensor:
            return limits[0] + (limits[1] - limits[0]) * uniform(*shape)

        observer = torch.searchsorted(self._summed_weights, uniform() * self._summed_weights[-1])
        start, size = self._starts[observer, None], self._counts[observer, None]
        rank = torch.arange(_LARGEST_POOL, device=self._device)
        pool = start + (rank + (uniform(1) * size).long()) % size
        shuffled = uniform(1) < _SHUFFLED_SHARE

        centre = between(_LOG_AMPLITUDES, 1, 3)
        spread = between(_LOG_SPREADS, 1, 1).exp().expand(-1, -1, 3)
        centre = torch.where(uniform(1, 3) < _FURTHER_AMPLITUDE_SHARE, centre, centre[..., :1])
        liking = (-0.5 * ((self._log_amplitude[pool, None] - centre) / spread).square()).logsumexp(-1)
        liking = torch.where(self._is_blink[pool], _BLINK_LIKING, liking.clamp(min=_LEAST_LIKING))
        # Gumbel noise makes the top few a random draw, in proportion to exp(liking).
        score = torch.where(shuffled, liking - (-uniform(_LARGEST_POOL).log()).log(), -rank)
        chosen = score.masked_fill(rank >= size, -torch.inf).topk(length).indices
        order = torch.where(shuffled, uniform(length), rank[:length]).argsort()
        chosen = chosen.gather(1, order)
        return pool.gather(1, chosen), chosen < size, shuffled
