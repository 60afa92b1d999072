"""What a script's window does while the tracker calibrates."""

from collections.abc import Sequence

_NAMED_KEYS = {
    "escape": 0x1B,
    "return": 0x0D,
    "num_enter": 0x0D,
    "space": 0x20,
    "tab": 0x09,
    "backspace": 0x08,
    "up": 0x4800,
    "down": 0x5000,
    "left": 0x4B00,
    "right": 0x4D00,
    "pageup": 0x4900,
    "pagedown": 0x5100,
    "equal": ord("+"),
    "num_add": ord("+"),
    "minus": ord("-"),
    "num_subtract": ord("-"),
    **{f"f{number}": (0x3A + number) << 8 for number in range(1, 11)},
}
SHIFT, CTRL, ALT = 0x01, 0x40, 0x100

# Five numbers in pixels of the camera image (from its top left), the last a colour: 1 corneal reflection,
# 2 pupil centre, 3 pupil box, 4 search limits, 5 mouse cursor.
Overlay = Sequence[Sequence[float]]


def key_code(name: str) -> int | None:
    """The tracker's code for a key, or None if it has no use for the key.

    Args:
        name: As PsychoPy names the key, such as "c" or "escape".
    """
    return ord(name) if len(name) == 1 and name.isascii() else _NAMED_KEYS.get(name)


class CalibrationDisplay:
    """Override what you need, and pass an instance to `tracker.openGraphicsEx`.

    The names are those of pylink's `EyeLinkCustomDisplay`, except that the camera image comes whole.
    Each method runs in the script's own thread, inside `doTrackerSetup` or `doDriftCorrect`, and should
    leave its drawing on the screen.
    """

    def prepare(self, is_drift_check: bool) -> None:
        """`doTrackerSetup` or `doDriftCorrect` is about to begin. Discard earlier key presses here.

        Args:
            is_drift_check: It is `doDriftCorrect`.
        """

    def setup_cal_display(self) -> None:
        """The setup menu, a series of targets or a drift check begins."""

    def clear_cal_display(self) -> None:
        """Show the bare background."""

    def exit_cal_display(self) -> None:
        """What `setup_cal_display` began has ended."""

    def draw_cal_target(self, x_px: float, y_px: float) -> None:
        """Show the target.

        Args:
            x_px: In tracker pixels, from the left.
            y_px: In tracker pixels, from the top.
        """

    def erase_cal_target(self) -> None:
        """Take the target away."""

    def play_beep(self, beep: int) -> None:
        """Play a sound, without waiting for its end.

        Args:
            beep: 1 announces a calibration's target, 0 success and -1 failure. For a drift check they
                are 3, 2 and -2.
        """

    def image_title(self, title: str) -> None:
        """The camera image has a new caption.

        Args:
            title: Names the eye and its thresholds.
        """

    def draw_camera_image(
        self, width_px: int, height_px: int, rgb: bytes, lines: Overlay, lozenges: Overlay
    ) -> None:
        """Show a frame from the tracker's camera.

        Args:
            width_px: Its width.
            height_px: Its height.
            rgb: Three bytes a pixel, top row first.
            lines: Cross hairs to draw over it: x1, y1, x2, y2 and a colour.
            lozenges: Rounded boxes to draw over it: x, y, width, height and a colour.
        """

    def exit_image_display(self) -> None:
        """The camera image has ended."""

    def alert_printf(self, text: str) -> None:
        """Show an error message.

        Args:
            text: From pylink.
        """

    def get_input_key(self) -> Sequence[tuple[int, int]]:
        """The keys pressed since the last call, each as its `key_code` and a sum of SHIFT, CTRL and ALT."""
        return []

    def get_mouse_state(self) -> tuple[tuple[float, float], bool]:
        """The pointer in pixels of the camera image, and whether its button is down."""
        return (0.0, 0.0), False
