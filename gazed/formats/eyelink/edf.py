"""EyeLink EDF, through eyelinkio's binding of SR Research's library: its public call drops tracker times.

The library prints to standard output, may crash or hang on a damaged file, and on Windows opens only
paths in the system's code page. A child process that reads a copy keeps all that from the caller.
"""

import ctypes
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gazed.errors import GazedError
from gazed.formats.eyelink.blocks import EyeLinkFile, require_gaze
from gazed.formats.reading.contents import Contents, Track
from gazed.formats.reading.loading import read_in_child

_COPY_NAME = "copy.edf"
_IF_DAMAGED = "the file seems damaged: try converting it with edf2asc -failsafe"
_SAMPLE, _MESSAGE, _RECORDING = 200, 24, 30
_HALF_MS, _HAS_GAZE, _HAS_HREF = 0x0002, 0x0400, 0x0800
_FIELDS = 0x1FFC  # the flags that say which fields a sample has; none, in one that fills a gap
_EYES = {1: "L", 2: "R", 3: "LR"}
_FIX_INCONSISTENCIES = 2
_BYTES_AT_ONCE = 1 << 22
_TOP_RATE_HZ = 2000
_SPOILT_BY_A_CUT_S = 0.3  # a half-written time can be 255 ms early, and the library reorders by it
_MOST_PX_PER_DEG = 1000
_LEAP_PX, _STILL_PX = 200, 20  # no eye goes that far and back between two samples this close together


def read_edf(path: Path) -> Contents:
    """Read an EDF file.

    Args:
        path: The file.
    """
    with tempfile.TemporaryDirectory(prefix="gazed-") as folder:
        shutil.copyfile(path, Path(folder, _COPY_NAME))
        return read_in_child(_read_copy, path, folder, advice=f"; {_IF_DAMAGED}")


def _read_copy(path: Path, folder: str) -> Contents:
    reader = _Reader(path)
    os.chdir(folder)
    return reader.read()


def _lose_lone_leaps(track: Track) -> int:
    """EDF has no checksum, and a garbled position mostly shows as one sample far off. Returns how many."""
    x, y, _ = track
    leaps = np.flatnonzero(np.hypot(np.diff(x[:-1]), np.diff(y[:-1])) > _LEAP_PX) + 1
    lone = leaps[np.hypot(x[leaps + 1] - x[leaps - 1], y[leaps + 1] - y[leaps - 1]) < _STILL_PX]
    track.lose(lone)
    return len(lone)


class _Reader:
    def __init__(self, path: Path) -> None:
        try:
            from eyelinkio.edf import _edf2py
        except (ImportError, OSError, AssertionError) as error:
            raise GazedError(
                f"{path}: the EDF library is not available on this platform ({error}): "
                "convert the file with SR Research's edf2asc, and give the ASC file"
            ) from error
        self._api = _edf2py
        self._found = EyeLinkFile(path)
        self._pending = bytearray()  # samples as the library lays them out
        self._resolution_sums = np.zeros(3)  # x, y and the count, for the open block
        self._recording = False
        self._filled_count = 0

    def read(self) -> Contents:
        path, api, pending = self._found.path, self._api, self._pending
        file, cut = self._open()
        next_kind, next_data = api.edf_get_next_data, api.edf_get_float_data
        next_data.restype = ctypes.c_void_p  # a plain address is several times faster than a pointer object
        sample_size = ctypes.sizeof(api.FSAMPLE)
        sample_bytes = ctypes.c_char * sample_size
        last_kind = 0
        while kind := next_kind(file):
            if not (address := next_data(file)):
                continue
            last_kind = kind
            if kind == _SAMPLE:
                if len(pending) > _BYTES_AT_ONCE:
                    self._take_samples(keep=round(_SPOILT_BY_A_CUT_S * _TOP_RATE_HZ) * sample_size)
                pending += sample_bytes.from_address(address)
            elif kind == _MESSAGE:
                self._take_message(api.FEVENT.from_address(address))
            elif kind == _RECORDING:
                self._take_boundary(api.RECORDINGS.from_address(address))
        cut = cut or self._recording
        if cut and self._found.blocks:
            spoilt = round(_SPOILT_BY_A_CUT_S * (self._found.blocks[-1].rate_hz or _TOP_RATE_HZ))
            del pending[-max(spoilt, 1) * sample_size :]
        if cut and last_kind == _MESSAGE:
            del self._found.messages[-1:]
        self._take_samples()
        if (cut or self._filled_count) and any(t_ms == 0 and text for t_ms, text in self._found.messages[:1]):
            raise self._damaged()  # on meeting a wild time, the library counts all times from zero
        if not self._found.samples.count:
            cause = "it is cut off before the first" if cut else "record with file samples switched on"
            raise GazedError(f"{path}: holds no samples, only events or messages: {cause}")
        contents = self._found.contents("EyeLink EDF", "pixels per degree stored with the samples")
        if cut:
            contents.warnings.append(f"{path}: the file is cut off or damaged; read up to that point")
        if lost_count := self._filled_count + sum(map(_lose_lone_leaps, contents.eyes.values())):
            contents.warnings.append(
                f"{path}: {lost_count:,} samples are missing or damaged, and count as lost"
            )
        return contents

    def _open(self) -> tuple[Any, bool]:
        """The library refuses a file that was cut short, but takes zeros for a proper end."""
        for cut in (False, True):
            error = ctypes.c_int(0)
            file = self._api.edf_open_file(
                _COPY_NAME.encode(), _FIX_INCONSISTENCIES, 1, 1, ctypes.byref(error)
            )
            if file and not error.value:
                return file, cut
            with Path(_COPY_NAME).open("ab") as copy:
                copy.write(bytes(4096))
        raise GazedError(f"{self._found.path}: the EDF library cannot open it; {_IF_DAMAGED}")

    def _damaged(self) -> GazedError:
        return GazedError(f"{self._found.path}: its samples or their times make no sense; {_IF_DAMAGED}")

    def _take_message(self, event: Any) -> None:
        if event.message:
            message = event.message.contents
            text = ctypes.string_at(ctypes.addressof(message) + type(message).c.offset, max(message.len, 0))
            self._found.add_message(
                float(event.sttime), text.split(b"\0")[0].decode(errors="replace").strip()
            )

    def _take_boundary(self, recording: Any) -> None:
        self._take_samples()
        self._recording = bool(recording.state)
        if self._recording:
            if recording.eye not in _EYES or not 0 <= recording.sample_rate <= 10_000:
                raise self._damaged()
            block = self._found.start_block()
            block.eyes, block.rate_hz = _EYES[recording.eye], recording.sample_rate
            self._resolution_sums[:] = 0

    def _take_samples(self, keep: int = 0) -> None:
        if not self._pending:
            return
        end = len(self._pending) - keep
        samples = np.frombuffer(self._pending[:end], np.dtype(self._api.FSAMPLE))
        del self._pending[:end]
        fields = samples["flags"] & _FIELDS
        flags = int(fields.max())
        # Past damage the library reads on out of step, and what it gives is no longer gaze.
        goes_back = (samples["time"][1:] < samples["time"][:-1]).any()
        if goes_back or not self._found.blocks or ((fields != flags) & (fields != 0)).any():
            raise self._damaged()
        if flags and not flags & _HAS_GAZE:
            require_gaze(str(self._found.path), "HREF" if flags & _HAS_HREF else "PUPIL")
        self._filled_count += int(np.count_nonzero(fields == 0))
        block = self._found.blocks[-1]
        eyes = {
            side: Track(*(np.where(fields, samples[name][:, index], np.nan) for name in ("gx", "gy", "pa")))
            for index, side in enumerate("LR")
            if side in block.eyes
        }
        self._found.add_samples(block, samples["time"] + 0.5 * (samples["flags"] & _HALF_MS > 0), eyes)
        # The mean to two places is what edf2asc writes on the END line, so both files give the same degrees.
        resolution = np.array([samples["rx"], samples["ry"]], np.float64)
        known = ((resolution > 0) & (resolution < _MOST_PX_PER_DEG)).all(axis=0)
        self._resolution_sums += [*resolution[:, known].sum(axis=1), known.sum()]
        x_sum, y_sum, count = self._resolution_sums.tolist()
        if count:
            block.px_per_deg = round(x_sum / count, 2), round(y_sum / count, 2)
