"""The ONNX landing model, checked and bound to fixed buffers."""

from pathlib import Path

import msgspec
import numpy as np
from onnxruntime import OrtValue

from gazed.errors import GazedError
from gazed.onnx_session import open_session
from gazed.pipeline import features as layout
from gazed.pipeline.tuning import VERSION_1_TUNING, Tuning


class Model:
    """Fill the input arrays, call `run`, read the output arrays.

    Args:
        path: The ONNX file.

    Attributes:
        tuning: The thresholds that go with this network.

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
        names = [*layout.INPUT_NAMES, *layout.OUTPUT_NAMES]
        shapes = {port.name: port.shape for port in ports if all(isinstance(n, int) for n in port.shape)}
        if (
            list(shapes) != names
            or shapes["features"] != [1, layout.FEATURE_COUNT]
            or shapes["output"] != [1, layout.OUTPUT_COUNT]
            or any(shapes[name] != shapes["hidden"] for name in ("cell", "next_hidden", "next_cell"))
        ):
            raise GazedError(
                f"the model {path} does not fit: its inputs and outputs are not what its metadata says"
            )

        arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
        self.state, self.next_state = np.zeros((2, 2, *shapes["hidden"]), np.float32)
        arrays["hidden"], arrays["cell"] = self.state
        arrays["next_hidden"], arrays["next_cell"] = self.next_state
        self._binding = self._session.io_binding()
        for name, array in arrays.items():
            bind = (
                self._binding.bind_ortvalue_input
                if name in layout.INPUT_NAMES
                else self._binding.bind_ortvalue_output
            )
            bind(name, OrtValue.ortvalue_from_numpy(array))
        self.features, self.output, self.summary = (
            arrays["features"][0],
            arrays["output"][0],
            arrays["summary"][0],
        )
        self.memory, self.memory_mask = arrays["memory"], arrays["memory_mask"][0]
        self.run()  # the first run is slow, and must not fall in a saccade
        if not np.isfinite(self.output).all():
            raise GazedError(f"the model {path} is damaged: its output is not a number")

    def run(self) -> None:
        """Take one step."""
        self._session.run_with_iobinding(self._binding)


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
