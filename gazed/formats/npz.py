"""NumPy archives with t_ms, x_deg and y_deg, and perhaps pupil and rate_hz."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from gazed.errors import GazedError
from gazed.formats.options import ReadOptions
from gazed.formats.reading.contents import (
    Contents,
    Track,
    block_flags,
    mark_lost,
    measured_rate_hz,
    split_repeated_times,
)
from gazed.formats.reading.limits import check_size

_REQUIRED = ("t_ms", "x_deg", "y_deg")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, MemoryError)


def read_npz(path: Path, options: ReadOptions) -> Contents:
    """Read an npz file. Nothing in it is unpickled.

    Args:
        path: The file.
        options: What the user said of it.
    """
    arrays = _load(path)
    if missing := [name for name in _REQUIRED if name not in arrays]:
        raise GazedError(f"{path}: no array named {' or '.join(missing)}; needed: {', '.join(_REQUIRED)}")
    for name, values in arrays.items():
        if values.dtype.kind not in "fiu":
            raise GazedError(f"{path}: {name} holds {values.dtype}, not numbers")
        if name != "rate_hz" and values.shape != (arrays["t_ms"].size,):
            raise GazedError(f"{path}: {name} has shape {values.shape}, not one value for each of t_ms")
    t_ms = arrays["t_ms"].astype(np.float64, copy=False)
    if not len(t_ms):
        raise GazedError(f"{path}: holds no samples")
    if not np.isfinite(t_ms).all():
        raise GazedError(f"{path}: t_ms[{np.isfinite(t_ms).argmin()}] is not a time")
    arrays.setdefault("pupil", np.full(len(t_ms), np.nan, np.float32))
    columns = (arrays[name] for name in ("x_deg", "y_deg", "pupil"))
    track = Track(*(column.astype(np.result_type(column, np.float32), copy=False) for column in columns))
    mark_lost(track)
    flags = block_flags(len(t_ms), [])
    split_repeated_times(t_ms, flags)
    rate_hz = arrays["rate_hz"] if "rate_hz" in arrays else np.array(measured_rate_hz(path, t_ms))
    if rate_hz.size != 1 or not 0 < rate_hz.item() < np.inf:
        raise GazedError(f"{path}: rate_hz must be one positive number")
    side = "R" if options.eyes == "R" else "L"
    return Contents(path, "npz", t_ms, {side: track}, flags, float(rate_hz.item()), "deg")


def _load(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            check_size(path, path.stat().st_size, sum(item.file_size for item in archive.zip.infolist()))
            names = [name for name in (*_REQUIRED, "pupil", "rate_hz") if name in archive]
            return {name: np.asarray(archive[name]) for name in names}
    except (ValueError, *_DAMAGE) as error:
        raise GazedError(f"{path}: not a readable npz file: {error}") from error
