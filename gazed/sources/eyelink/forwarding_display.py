"""pylink's calibration callbacks, passed on to the window of the script that asked."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partialmethod
from time import perf_counter, sleep
from typing import Annotated, Any

import msgspec
import numpy as np

from gazed.errors import GazedError
from gazed.sources.base import Caller
from gazed.wire.tracker_codes import TERMINATE_KEY

_ANSWER_S = 5.0  # after this the script counts as dead
_KEYS_EVERY_S = 0.01
_EITHER_CTRL = 0xC0
_CTRL_C_KEYS = (ord("c"), ord("C"), 3)
_Code = Annotated[int, msgspec.Meta(ge=0, le=0xFFFF)]
_Pixel = Annotated[float, msgspec.Meta(gt=-1e6, lt=1e6)]
_Keys = list[tuple[_Code, _Code]]
_Mouse = tuple[tuple[_Pixel, _Pixel], bool | int]


class ForwardingDisplay:
    """Mixed into `pylink.EyeLinkCustomDisplay`. No method may raise, since native code calls them.

    Args:
        key_input: pylink's class for a key press.
        on_alert: Gets each of the library's error messages.
    """

    draw_cross_hair: Callable[[], None]  # pylink's; it calls back draw_line and draw_lozenge

    def __init__(self, key_input: Callable[[int, int], Any], on_alert: Callable[[str], None]) -> None:
        super().__init__()
        self._interrupted = False
        self._key_input, self._on_alert = key_input, on_alert
        self._caller: Caller | None = None
        self._exit_calibration: Callable[[], None]
        self._on_beep: Callable[[int], None]
        self._failure: str | None = None
        self._keys: deque[tuple[int, int]] = deque()
        self._keys_due_s = 0.0
        self._may_give_key = False
        self._palette = np.zeros((1, 3), np.uint8)
        self._rows: list[Sequence[int]] = []
        self._lines: list[list[int]] = []
        self._lozenges: list[list[int]] = []

    @property
    def is_leaving(self) -> bool:
        """Whether the last call was broken off, by Ctrl+C, `exitCalibration` or a failure of the script."""
        return self._interrupted or self._failure is not None

    @contextmanager
    def shown_by(
        self, caller: Caller, exit_calibration: Callable[[], None], on_beep: Callable[[int], None]
    ) -> Iterator[None]:
        """Forward the callbacks for the length of a `with` block.

        Args:
            caller: The script that draws.
            exit_calibration: Makes the library's call return.
            on_beep: Hears each beep, which is how the library reports targets and results.

        Raises:
            GazedError: The script failed or fell silent, so the call was broken off.
        """
        self._caller, self._exit_calibration, self._on_beep = caller, exit_calibration, on_beep
        self._failure, self._interrupted, self._may_give_key = None, False, False
        self._keys.clear()
        try:
            yield
        finally:
            self._caller = None
        if self._failure:
            raise GazedError(f"calibration was abandoned: {self._failure}")

    def _tell(self, name: str, *args: Any) -> None:
        if self._caller and not self._failure:
            self._caller.tell(name, *args)

    def _ask(self, name: str, answer_type: Any) -> Any:
        if self._caller and not self._failure:
            try:
                return msgspec.convert(self._caller.ask(name, timeout_s=_ANSWER_S), answer_type)
            except (GazedError, msgspec.ValidationError) as error:
                self._failure = f"{name}: {error}"
        return None

    clear_cal_display = partialmethod(_tell, "clear_cal_display")
    exit_cal_display = partialmethod(_tell, "exit_cal_display")
    draw_cal_target = partialmethod(_tell, "draw_cal_target")
    erase_cal_target = partialmethod(_tell, "erase_cal_target")
    image_title = partialmethod(_tell, "image_title")
    exit_image_display = partialmethod(_tell, "exit_image_display")

    def setup_cal_display(self) -> None:
        """A screen begins."""
        self._may_give_key = False
        self._tell("setup_cal_display")

    def get_input_key(self) -> list[Any]:
        """At most one key, since the library uses only the last of several.

        Each screen begins by discarding keys until there are none. So "none" is the first answer, and
        follows every key: no key is lost, and the discarding always ends.
        """
        if self._caller is None or not self._may_give_key:
            self._may_give_key = True
            return []
        key = None if self.is_leaving else self._next_key()
        if self.is_leaving:
            self._exit_calibration()
            key = TERMINATE_KEY, 0  # the camera's screen heeds only this
        self._may_give_key = key is None
        return [self._key_input(*key)] if key else []

    def _next_key(self) -> tuple[int, int] | None:
        if not self._keys:
            if perf_counter() < self._keys_due_s:
                sleep(0.001)
                return None
            self._keys.extend(self._ask("get_input_key", _Keys | None) or [])
            self._keys_due_s = perf_counter() + _KEYS_EVERY_S
        # Ctrl+C never reaches the library, where it would make every later drift check pass unseen.
        self._interrupted = any(
            key == TERMINATE_KEY or (key in _CTRL_C_KEYS and modifiers & _EITHER_CTRL)
            for key, modifiers in self._keys
        )
        return self._keys.popleft() if self._keys else None

    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        """The pointer in pixels of the camera's frame, and whether its button is down."""
        (x_px, y_px), pressed = self._ask("get_mouse_state", _Mouse | None) or ((0, 0), 0)
        return (round(x_px), round(y_px)), int(bool(pressed))

    def record_abort_hide(self) -> None:
        """Nothing is drawn: the script learns of an abort from `isRecording`."""

    def play_beep(self, beepid: int) -> None:
        """A target has appeared, or a procedure has ended.

        Args:
            beepid: One of pylink's `..._BEEP` codes.
        """
        if self._caller:
            self._on_beep(beepid)
        self._tell("play_beep", beepid)

    def alert_printf(self, msg: str) -> None:
        """Log an error of the library's, and show it if a script is calibrating.

        Args:
            msg: Its text.
        """
        self._on_alert(msg.strip())
        self._tell("alert_printf", msg.strip())

    def setup_image_display(self, width: int, height: int) -> int:
        """Accept camera frames of any size.

        Args:
            width: Unused. It is twice the frames' width, while overlays come in the frames' own pixels.
            height: Unused, for the same reason.
        """
        return 1

    def set_image_palette(self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]) -> None:
        """Take the colours that the camera's pixels index.

        Args:
            red: From 0 to 255, for each index.
            green: The same.
            blue: The same.
        """
        self._palette = np.column_stack([red, green, blue]).astype(np.uint8)

    def draw_image_line(self, width: int, line: int, totlines: int, buff: Sequence[int]) -> None:
        """Collect a row of the camera's frame, and send the frame with its overlays after the last.

        Args:
            width: Pixels in the row.
            line: Its number, from 1.
            totlines: Rows in the frame.
            buff: Indices into the palette.
        """
        if line == 1:
            self._rows = []
        if len(buff) >= width:
            self._rows.append(buff[:width])
        if line == totlines == len(self._rows):
            self._lines, self._lozenges = [], []
            self.draw_cross_hair()
            rgb = self._palette.take(np.array(self._rows) & 0xFF, axis=0, mode="clip").tobytes()
            self._tell("draw_camera_image", width, totlines, rgb, self._lines, self._lozenges)
            self._keys_due_s = 0.0  # waiting for the answer keeps frames from piling up in a slow script

    def draw_line(self, *line: int) -> None:
        """Collect a line of the overlay. One at a negative place marks what the tracker cannot see.

        Args:
            *line: x1, y1, x2, y2 and the colour.
        """
        if min(line) >= 0:
            self._lines.append(list(line))

    def draw_lozenge(self, *lozenge: int) -> None:
        """Collect a rounded box of the overlay.

        Args:
            *lozenge: x, y, width, height and the colour.
        """
        self._lozenges.append(list(lozenge))


def open_display(pylink: Any, on_alert: Callable[[str], None]) -> ForwardingDisplay:
    """Register a new display with the library, which takes one at a time.

    Args:
        pylink: The library.
        on_alert: Gets each of its error messages.
    """
    display = type("Display", (ForwardingDisplay, pylink.EyeLinkCustomDisplay), {})(pylink.KeyInput, on_alert)
    pylink.openGraphicsEx(display)
    return display
