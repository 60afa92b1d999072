"""The size and speed of an approach, which the paper gives for its model of N = 10."""

import statistics
import timeit

import torch

from gazed.training.paper.approaches import UPDATES_MS, Approach
from gazed.training.paper.networks import Flight, build_model, count_parameters
from gazed.training.paper.scores import Repeat, Result

_CALLS = 200


def execution_ms(approach: Approach) -> float:
    """The median time of one prediction, in PyTorch on one thread. Training does not change it.

    Args:
        approach: A row of the paper's table.
    """
    torch.set_num_threads(1)
    update_ms = UPDATES_MS[0]
    model = build_model(approach, update_ms).eval()
    flight = Flight(torch.linspace(0, 2, 2 * update_ms).view(1, update_ms, 2), torch.tensor([update_ms]))
    with torch.inference_mode():
        return 1000 * statistics.median(timeit.repeat(lambda: model(flight), number=1, repeat=_CALLS))


def timed_result(name: str, approach: Approach, repeats: list[Repeat]) -> Result:
    """A row of the table, with the approach's size and speed.

    Args:
        name: The row's label.
        approach: What was tested.
        repeats: Its errors.
    """
    parameters = count_parameters(build_model(approach, UPDATES_MS[0]))
    return Result(name, repeats, parameters, execution_ms(approach))
