"""The ONNX landing model, checked and bound to fixed buffers."""

from pathlib import Path

import numpy as np
from onnxruntime import OrtValue

from gazed.errors import GazedError
from gazed.onnx_session import open_session
from gazed.pipeline import features as layout


class Model:
    """Fill the input arrays, call `run`, read the output arrays."""

    def __init__(self, path: Path) -> None:
        self._session, self.metadata, self.sha256 = open_session(path)
        for key, needed in layout.MODEL_CONTRACT.items():
            if (found := self.metadata.get(key)) != needed:
                raise GazedError(
                    f"the model {path} does not fit: its {key} is {found!r}, and gazed needs {needed!r}; "
                    "`gazed train` makes one that does"
                )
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
        self._session.run_with_iobinding(self._binding)
