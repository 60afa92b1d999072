"""What `gazed info` says of a recording."""

import msgspec
import numpy as np

from gazed.formats.reading.contents import GAP_FROM_PERIODS, Contents, Track
from gazed.formats.reading.degrees import NoGeometryError, in_degrees
from gazed.formats.recording import Floats
from gazed.formats.validations import Validation, validations_in
from gazed.geometry import Screen
from gazed.samples import RESTART

_NOISE_WINDOW_MS = 100


class Summary(msgspec.Struct):
    """The JSON of `gazed info`. docs/recordings.md explains its keys."""

    file: str
    format: str
    samples: int
    rate_hz: float
    eyes: str
    blocks: int  # with the empty ones
    empty_blocks: int
    gaps: int  # inside blocks
    duration_s: float  # without the gaps and the time between blocks
    first_t_ms: float
    last_t_ms: float
    lost_samples: dict[str, int]
    noise_rms: dict[str, float | None]
    noise_unit: str | None
    messages: int
    validations: list[Validation]
    screen: Screen | None
    geometry: str  # where it came from, or why there is none
    warnings: list[str]


def summarise(contents: Contents, configured: Screen | None) -> Summary:
    """Describe a file, in degrees if there is a geometry.

    Args:
        contents: As read, in the file's own units.
        configured: The user's screen.
    """
    try:
        screen, geometry = in_degrees(contents, configured).screen, contents.geometry_source
    except NoGeometryError as error:
        screen, geometry = None, "none: " + str(error).removeprefix(f"{contents.path}: ")
    period_ms = 1000 / contents.rate_hz
    steps_ms = np.diff(contents.t_ms)
    in_block = contents.flags[1:] & RESTART == 0
    unbroken = in_block & (steps_ms >= 0) & (steps_ms < GAP_FROM_PERIODS * period_ms)
    stretches = len(contents.t_ms) - np.count_nonzero(unbroken)
    window = max(2, round(_NOISE_WINDOW_MS / period_ms))
    return Summary(
        file=str(contents.path),
        format=contents.format,
        samples=len(contents.t_ms),
        rate_hz=contents.rate_hz,
        eyes="".join(contents.eyes),
        blocks=1 + int(np.count_nonzero(~in_block)) + contents.empty_blocks,
        empty_blocks=contents.empty_blocks,
        gaps=int(np.count_nonzero(in_block & ~unbroken)),
        duration_s=round(float(steps_ms.sum(where=unbroken) + stretches * period_ms) / 1000, 6),
        first_t_ms=float(contents.t_ms[0]),
        last_t_ms=float(contents.t_ms[-1]),
        lost_samples={side: int(np.isnan(track.x).sum()) for side, track in contents.eyes.items()},
        noise_rms={side: _noise_rms(track, unbroken, window) for side, track in contents.eyes.items()},
        noise_unit=contents.unit,
        messages=len(contents.messages),
        validations=validations_in(contents.messages),
        screen=screen,
        geometry=geometry,
        warnings=contents.warnings,
    )


def _noise_rms(track: Track, unbroken: np.ndarray, window: int) -> float | None:
    """RMS distance between successive samples, in the median window: saccades fill only a minority."""
    squares: Floats = np.diff(track.x) ** 2 + np.diff(track.y) ** 2
    squares = squares[unbroken & np.isfinite(squares)]
    if not len(squares):
        return None
    window = min(window, len(squares))
    windows = squares[: len(squares) // window * window].reshape(-1, window)
    return float(f"{np.sqrt(np.median(windows.mean(axis=1))):.3g}")
