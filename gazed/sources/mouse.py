"""The pointer as an eye, for writing scripts at a desk."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import msgspec

from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN, Screen
from gazed.samples import RawSample
from gazed.sources.base import Caller
from gazed.sources.replay import PacedSource
from gazed.sources.saccade_shape import WOBBLE_MS, SaccadeShape
from gazed.wire.protocol import SourceTraits

_JUMP_DEG = 1.0
_PURSUIT_DEG_PER_MS = 0.008  # well below the speed of any saccade
_SHORTEST_FIXATION_MS = 80
_PUPIL = 1000.0


class MouseSource(PacedSource):
    """Glides after a pointer that is near, and makes a saccade to one that is not.

    Args:
        screen: What converts the pointer's pixels to degrees; a nominal one if None.
    """

    traits = SourceTraits(follows_pointer=True, description="a computer mouse")

    def __init__(self, screen: Screen | None) -> None:
        self._pointer = 0j  # x + iy, in degrees
        samples = (
            RawSample(float(t_ms), gaze.real, gaze.imag, _PUPIL)
            for t_ms, gaze in zip(count(), self._gaze(), strict=False)
        )
        super().__init__("mouse", samples, screen or NOMINAL_SCREEN, 1000.0)

    def call(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        """Serve the call "pointer".

        Args:
            name: The call.
            args: The pointer's x and y, in tracker pixels.
            caller: The script.
        """
        if name != "pointer":
            return super().call(name, args, caller)
        try:
            x_px, y_px = msgspec.convert(list(args), tuple[float, float])
        except msgspec.ValidationError as error:
            raise GazedError(f"pointer takes x_px and y_px: {error}") from error
        if not math.isfinite(x_px + y_px):
            raise GazedError(f"the pointer cannot be at {x_px}, {y_px}")
        self._pointer = complex(*self.screen.to_deg(x_px, y_px))
        return None

    def _gaze(self) -> Iterator[complex]:
        """One position a millisecond."""
        gaze, fixated_ms = 0j, 0
        while True:
            distance_deg = abs(self._pointer - gaze)
            if distance_deg < _JUMP_DEG:
                gaze += (self._pointer - gaze) * _PURSUIT_DEG_PER_MS / max(distance_deg, _PURSUIT_DEG_PER_MS)
            elif fixated_ms >= _SHORTEST_FIXATION_MS:
                shape = SaccadeShape(gaze, self._pointer, curvature=0.02)
                yield from map(shape.position, range(math.ceil(shape.duration_ms + WOBBLE_MS)))
                gaze, fixated_ms = shape.end, 0
            fixated_ms += 1
            yield gaze
