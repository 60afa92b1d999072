"""From the pixels in a script's messages to those of the recording's screen."""

from bisect import bisect_right

import numpy as np

from gazed.analysis.messages import Messages
from gazed.formats.eyelink.blocks import coords_in, size_px
from gazed.formats.recording import Floats
from gazed.geometry import Screen

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)"


class ScriptPixels:
    """A script may put its origin anywhere and turn y upwards, and the screen may have another resolution.

    Readers move gaze to the screen's pixels, from the top left. This moves interest areas the same way.

    Args:
        messages: Among them are the GAZE_COORDS, or failing that DISPLAY_COORDS, that say what applies.
        screen: The recording's screen.
    """

    def __init__(self, messages: Messages, screen: Screen | None) -> None:
        found: dict[str, list[tuple[float, tuple[int, int, int, int]]]] = {"GAZE": [], "DISPLAY": []}
        for t_ms, text in messages:
            if stated := coords_in(text):
                found[stated[0]].append((t_ms, stated[1]))
        self._coords = found["GAZE"] or found["DISPLAY"]
        self._screen = screen

    def on_screen(self, points_px: Floats, t_ms: float) -> Floats:
        """The same points in the screen's pixels.

        Args:
            points_px: Rows of x and y, as the script wrote them.
            t_ms: When they applied.
        """
        if not self._coords or not self._screen:
            return points_px
        _, coords = self._coords[max(bisect_right(self._coords, t_ms, key=lambda each: each[0]) - 1, 0)]
        origin, far = np.reshape(coords, (2, 2))
        scale = np.array([self._screen.width_px, self._screen.height_px]) / size_px(coords)
        return (points_px - origin) * np.sign(far - origin) * scale
