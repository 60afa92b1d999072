"""The training loop."""

from collections.abc import Callable, Iterable

import torch

from gazed.training.batches import Batches
from gazed.training.muon import Muon
from gazed.training.network import MEMORY_SLOTS, Network
from gazed.training.objective import loss

_WEIGHT_DECAY = 0.05
_ADAM_BETAS = (0.9, 0.98)
_LARGEST_GRADIENT = 1.0
_WARM_UP_SHARE = 1 / 30  # of the steps, over which the learning rate rises
_COOL_DOWN_SHARE = 1 / 1.3  # and over which it falls to nothing


def fit(
    network: Network,
    batches: Batches,
    steps: int,
    sequences: int,
    learning_rate: float,
    track: Callable[[range], Iterable[int]],
) -> None:
    """Train a network in place.

    Args:
        network: On the device that `batches` uses.
        batches: What it learns from.
        steps: How many batches to draw.
        sequences: How many sequences each holds.
        learning_rate: At its peak.
        track: Wraps the range of steps, to show progress.
    """
    # Muon learns much faster than Adam here, and is meant for the hidden layers' matrices alone.
    edges = (network.slot_bias, next(network.head[-1].parameters()))
    matrices = [p for p in network.parameters() if p.ndim == 2 and not any(p is edge for edge in edges)]
    others = [*edges, *(p for p in network.parameters() if p.ndim == 1)]
    optimisers = [
        Muon(matrices, learning_rate, _WEIGHT_DECAY),
        torch.optim.AdamW(others, learning_rate, _ADAM_BETAS, weight_decay=_WEIGHT_DECAY, fused=True),
    ]
    warm_up = max(int(steps * _WARM_UP_SHARE), 1)

    def find_gradients() -> None:
        network.zero_grad()
        batch = batches.draw(sequences, MEMORY_SLOTS)
        loss(
            network.run_sequences(batch.steps, batch.probes, batch.last_step, batch.remembered), batch
        ).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT)

    torch.backends.cudnn.enabled = False  # its LSTM is several times slower on many short sequences
    torch.set_flush_denormal(True)  # attention makes many, and a CPU is slow on them
    step = _as_cuda_graph(find_gradients) if network.slot_bias.is_cuda else find_gradients
    for done in track(range(steps)):
        step()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate * min(
                (done + 1) / warm_up, (1 - done / steps) / _COOL_DOWN_SHARE, 1
            )
            optimiser.step()


def _as_cuda_graph(work: Callable[[], None]) -> Callable[[], None]:
    """A step is hundreds of small kernels, and launching them one by one leaves a GPU mostly idle."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(3):
            work()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        work()
    return graph.replay
