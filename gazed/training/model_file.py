"""The shipped predictor to and from its ONNX file."""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec
import onnx
import torch

from gazed.errors import GazedError
from gazed.pipeline import features as layout
from gazed.pipeline.model import Model
from gazed.pipeline.tuning import CURRENT_TUNING
from gazed.training.network import BATCH_AXES, Network
from gazed.training.onnx_export import export_onnx


def save_network(network: Network, participants: Iterable[str], path: Path) -> float:
    """Export, and return the largest difference between ONNX and PyTorch.

    Args:
        network: The trained network.
        participants: Everyone whom it has learned from.
        path: The file to write.
    """
    network = network.cpu()
    metadata = layout.MODEL_CONTRACT | {
        "version": str(layout.MODEL_VERSION),
        "tuning": msgspec.json.encode(CURRENT_TUNING).decode(),
        "participants": json.dumps(sorted(set(participants))),
        "parameters": str(sum(parameter.numel() for parameter in network.parameters())),
    }
    return export_onnx(network, network.example_inputs(), layout.OUTPUT_NAMES, metadata, path, BATCH_AXES)


def load_network(path: Path) -> tuple[Network, list[str]]:
    """The network, and the participants that it learned from.

    Args:
        path: A model of any version that `gazed train` wrote.
    """
    participants = json.loads(Model(path).metadata.get("participants", "[]"))
    stored = onnx.load(path, format="protobuf").graph.initializer
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored}
    try:
        network = Network(weights["lstm.weight_hh_l0"].shape[1], len(weights["encoder.bias"]))
        network.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise GazedError(f"{path} cannot be trained further: it is not as `gazed train` wrote it") from error
    return network, participants
