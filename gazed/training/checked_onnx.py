"""Storing an ONNX model only once it has been seen to agree with what it was made from."""

from collections.abc import Callable, Mapping
from pathlib import Path

import onnx

from gazed.errors import GazedError


def save_checked(
    model: onnx.ModelProto,
    metadata: Mapping[str, str],
    path: Path,
    difference_of: Callable[[Path], float],
    tolerance: float,
    origin: str,
) -> float:
    """Save a model if it agrees with its original, and return their largest difference.

    Args:
        model: The converted model.
        metadata: What to store in it.
        path: The file to write.
        difference_of: Compares a saved file with the original.
        tolerance: The largest difference allowed.
        origin: The library that the original runs in, for the error.
    """
    onnx.helper.set_model_props(model, dict(metadata))
    path.parent.mkdir(parents=True, exist_ok=True)
    unchecked = path.with_name(path.name + ".unchecked")
    onnx.save(model, unchecked, format="protobuf")
    difference = difference_of(unchecked)
    if not difference <= tolerance:
        raise GazedError(f"ONNX and {origin} differ by {difference:.2g}; the model was left at {unchecked}")
    unchecked.replace(path)
    return difference
