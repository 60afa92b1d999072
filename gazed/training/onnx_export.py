"""Writing a PyTorch module as ONNX."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from gazed.onnx_session import open_session
from gazed.pipeline.features import BATCH_AXIS
from gazed.training.checked_onnx import save_checked

TOLERANCE = 1e-3


def export_onnx(
    module: torch.nn.Module,
    example_inputs: Mapping[str, torch.Tensor],
    output_names: Sequence[str],
    metadata: Mapping[str, str],
    path: Path,
    batch_axes: Mapping[str, int],
) -> float:
    """Write `path` if onnxruntime agrees with PyTorch on the example, and return their largest difference.

    Args:
        module: What to export.
        example_inputs: By name, in the order that the module takes them.
        output_names: In the order that it returns them.
        metadata: What to store in the file.
        path: The file to write.
        batch_axes: For each input and output that has one, the axis that may have any length.
    """
    module.eval()
    inputs = tuple(example_inputs.values())
    exported = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but it is quick and writes no source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            inputs,
            exported,  # type: ignore[arg-type]
            input_names=list(example_inputs),
            output_names=list(output_names),
            dynamic_axes={name: {axis: BATCH_AXIS} for name, axis in batch_axes.items()},
            opset_version=17,
            do_constant_folding=False,  # keeps the weights' names, so that they can be loaded again
            dynamo=False,
        )
    with torch.no_grad():
        expected = module(*inputs)

    def difference_of(saved: Path) -> float:
        feed = {name: tensor.numpy() for name, tensor in example_inputs.items()}
        actual = open_session(saved)[0].run(None, feed)
        pairs = zip(actual, expected if isinstance(expected, tuple) else [expected], strict=True)
        return float(np.max([np.abs(ours - theirs.numpy()).max() for ours, theirs in pairs]))

    model = onnx.load_from_string(exported.getvalue())
    return save_checked(model, metadata, path, difference_of, TOLERANCE, "PyTorch")
