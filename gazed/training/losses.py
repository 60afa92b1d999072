"""The fine-grained loss of Morales, Costela & Woods (2021), equations 1 to 3."""

from torch import Tensor
from torch.nn.functional import cross_entropy

CELL_WEIGHT = 0.7  # the paper's beta


def fine_grained_loss(error: Tensor, cell_logits: Tensor, cell: Tensor) -> Tensor:
    """Each item's distance from its landing point, plus the cross-entropy of the grid cell that holds it.

    Args:
        error: That distance, of any shape.
        cell_logits: The same shape with one more axis, last, for the cells.
        cell: The true cell of each item.
    """
    surprise = cross_entropy(cell_logits.flatten(end_dim=-2), cell.flatten(), reduction="none")
    return error + CELL_WEIGHT * surprise.view_as(error)
