"""Opening an ONNX model for quick, small calls."""

import hashlib
from pathlib import Path

import onnxruntime

from gazed.errors import GazedError

LARGEST_MODEL_MB = 500


def open_session(path: Path) -> tuple[onnxruntime.InferenceSession, dict[str, str], str]:
    """The session, the model's metadata and the file's SHA-256.

    Args:
        path: The ONNX file.
    """
    try:
        if path.stat().st_size > LARGEST_MODEL_MB * 1e6:
            raise GazedError(f"{path} is not a model: it is over {LARGEST_MODEL_MB} MB")
        content = path.read_bytes()
    except OSError as error:
        raise GazedError(f"cannot read the model {path}: {error.strerror}") from error
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # A thread pool costs more than these networks do, and its spinning would take a core.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # with cold caches, it adds a tenth to a run
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        reason = " ".join(str(error).split(" : ")[-1].split())
        raise GazedError(f"{path} is not a usable ONNX model: {reason}") from error
    return session, dict(session.get_modelmeta().custom_metadata_map), hashlib.sha256(content).hexdigest()
