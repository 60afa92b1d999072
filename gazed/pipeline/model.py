"""The ONNX landing model, checked and bound to fixed buffers."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from onnxruntime import InferenceSession, OrtValue

from gazed.errors import GazedError
from gazed.onnx_session import open_session
from gazed.pipeline import features as layout
from gazed.pipeline.tuning import VERSION_1_TUNING, Tuning

_BATCH_ROWS = 4  # at 1000 Hz, this many samples start from each state
_Shapes = dict[str, list[Any]]


class Model:
    """Fill the input arrays, call `run`, read the output arrays.

    Args:
        path: The ONNX file.

    Attributes:
        tuning: The thresholds that go with this network.
        batch_features: The inputs of `run_batch`; none for a file of version 1, which takes a row at a time.

    Raises:
        GazedError: If the file is not a landing model that this gazed can run.
    """

    def __init__(self, path: Path) -> None:
        self._session, self.metadata, self.sha256 = open_session(path)
        for key, needed in layout.MODEL_CONTRACT.items():
            if (found := self.metadata.get(key)) != needed:
                raise GazedError(
                    f"the model {path} does not fit: its {key} is {found!r}, and gazed needs {needed!r}; "
                    "`gazed train` makes one that does"
                )
        self.tuning = _tuning_of(path, self.metadata)
        ports = [*self._session.get_inputs(), *self._session.get_outputs()]
        shapes = {port.name: port.shape for port in ports}
        if not _fits({name: _sized(shape, 1) for name, shape in shapes.items()}):
            raise GazedError(
                f"the model {path} does not fit: its inputs and outputs are not what its metadata says"
            )

        self.memory, mask = (np.zeros(shapes[name], np.float32) for name in ("memory", "memory_mask"))
        shared = {"memory": self.memory, "memory_mask": mask}
        self._single = one = _Buffers(self._session, shapes, 1, shared)
        self.features, self.output, self.summary = one.features[0], one.output[0], one.summary[0]
        self.state, self.next_state, self.memory_mask = one.state, one.next_state, mask[0]
        self._batch = _Buffers(self._session, shapes, _BATCH_ROWS, shared)
        self.batch_features = list(self._batch.features) if layout.BATCH_AXIS in shapes["features"] else []
        self.run()  # the first run is slow, and must not fall in a saccade
        if not np.isfinite(self.output).all():
            raise GazedError(f"the model {path} is damaged: its output is not a number")

    def run(self) -> None:
        """Take one step."""
        self._session.run_with_iobinding(self._single.binding)

    def run_batch(self) -> None:
        """Take one step from `state` for each of `batch_features`. That costs little more than `run`."""
        self._batch.state[:] = self.state
        self._session.run_with_iobinding(self._batch.binding)

    def take_from_batch(self, row: int) -> None:
        """Fill the output arrays as `run` would have.

        Args:
            row: The index into `batch_features`.
        """
        self.output[:], self.summary[:], self.next_state[:] = self._batch.results[row]


class _Buffers:
    """Arrays for some rows of input and output, which onnxruntime reads and writes in place."""

    def __init__(
        self, session: InferenceSession, shapes: _Shapes, rows: int, shared: dict[str, np.ndarray]
    ) -> None:
        arrays = {name: np.zeros(_sized(shape, rows), np.float32) for name, shape in shapes.items()} | shared
        self.state, self.next_state = np.zeros((2, 2, *arrays["hidden"].shape), np.float32)
        arrays["hidden"], arrays["cell"] = self.state
        arrays["next_hidden"], arrays["next_cell"] = self.next_state
        self.features, self.output, self.summary = arrays["features"], arrays["output"], arrays["summary"]
        self.results = [
            (self.output[row], self.summary[row], self.next_state[..., row, None, :])
            for row in range(len(self.output))
        ]
        self.binding = binding = session.io_binding()
        for name, array in arrays.items():
            bind = binding.bind_ortvalue_input if name in layout.INPUT_NAMES else binding.bind_ortvalue_output
            bind(name, OrtValue.ortvalue_from_numpy(array))


def _sized(shape: list[Any], rows: int) -> list[Any]:
    return [rows if length == layout.BATCH_AXIS else length for length in shape]


def _fits(shapes: _Shapes) -> bool:
    return (
        list(shapes) == [*layout.INPUT_NAMES, *layout.OUTPUT_NAMES]
        and all(isinstance(length, int) for shape in shapes.values() for length in shape)
        and shapes["features"] == [1, layout.FEATURE_COUNT]
        and shapes["output"] == [1, layout.OUTPUT_COUNT]
        and all(shapes[name] == shapes["hidden"] for name in ("cell", "next_hidden", "next_cell"))
    )


def _tuning_of(path: Path, metadata: dict[str, str]) -> Tuning:
    version = metadata.get("version")
    if version == "1":
        return VERSION_1_TUNING
    if version != str(layout.MODEL_VERSION):
        raise GazedError(
            f"the model {path} does not fit: its version is {version!r}, and this gazed reads versions 1 to "
            f"{layout.MODEL_VERSION}"
        )
    try:
        return msgspec.json.decode(metadata.get("tuning", "{}"), type=Tuning)
    except msgspec.DecodeError as error:
        raise GazedError(f"the model {path} does not fit: its tuning is unusable ({error})") from error
