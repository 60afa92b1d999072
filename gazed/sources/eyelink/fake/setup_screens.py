"""The fake's setup menu, camera image, calibration, validation and drift check.

The callbacks come in the order in which pylink 2.2 makes them.
"""

from collections.abc import Callable
from time import sleep
from typing import Any

from gazed.sources.eyelink.fake.host_pc import HostPC
from gazed.wire import tracker_codes as codes

_ACCEPT_KEYS = (codes.ENTER_KEY, ord(" "))
_CAMERA_PX = 96, 64
_WORST_TO_MEAN = 2.0
_FAIR_DEG, _POOR_DEG = 1.0, 1.5  # SR Research's limits for a validation's mean error


class SetupScreens:
    """One call of `doTrackerSetup` or `doDriftCorrect`.

    Args:
        host_pc: The tracker.
        display: The registered `EyeLinkCustomDisplay`.
        getkey: Gives the next key, or 0.
        report: Gets the tracker's message about a result, and the lines that it writes.

    Attributes:
        mode: As `getTrackerMode` gives it.
        leaving: Set by `exitCalibration`.
    """

    def __init__(
        self,
        host_pc: HostPC,
        display: Any,
        getkey: Callable[[], int],
        report: Callable[[str, list[str]], None],
    ) -> None:
        self._host_pc, self._display, self._getkey, self._report = host_pc, display, getkey, report
        self.mode, self.leaving = codes.EL_IDLE_MODE, False

    def setup(self) -> int:
        """Enter shows the camera until the next key, C and V show five targets, and Escape or O leaves."""
        self._begin_screen()
        while (key := self._next_key()) not in (None, codes.TERMINATE_KEY, codes.ESC_KEY, ord("o")):
            if key == codes.ENTER_KEY:
                if self._show_camera() == codes.TERMINATE_KEY:
                    return codes.TERMINATE_KEY
                self._display.setup_cal_display()
            elif key in (ord("c"), ord("v")):
                self._show_targets(is_validation=key == ord("v"))
        self._display.exit_cal_display()
        return codes.ESC_KEY if key is None else key if key == codes.TERMINATE_KEY else 0

    def drift_check(self, x_px: int, y_px: int, draw: int, allow_setup: int) -> int:
        """Space or Enter accepts. Returns the C library's code.

        Args:
            x_px: The target's place.
            y_px: The target's place.
            draw: Whether the display is asked to draw anything.
            allow_setup: Whether Escape leads to the setup menu.
        """
        display = self._display
        if draw:
            display.setup_cal_display()
            display.draw_cal_target(x_px, y_px)
        self._discard_keys()
        display.play_beep(codes.DC_TARG_BEEP)
        self.mode = codes.EL_DRIFT_CORR_MODE
        key = self._wait_for_verdict()
        if key == codes.TERMINATE_KEY:
            display.exit_cal_display()
            return key
        if draw:
            display.erase_cal_target()
            display.exit_cal_display()
        if key is None:
            return -1
        if key == codes.ESC_KEY:
            display.play_beep(codes.DC_ERR_BEEP)
            if allow_setup:
                self.setup()
            return key
        offset_deg = self._host_pc.quirks.error_deg
        rest = f"at {x_px},{y_px}  OFFSET {offset_deg:.2f} deg.  3.9,8.6 pix."
        self._report(f"drift_correction: {offset_deg:.2f}", self._lines("DRIFTCORRECT", rest))
        display.play_beep(codes.DC_GOOD_BEEP)
        return 0

    def _begin_screen(self) -> None:
        self.leaving = False
        self._display.setup_cal_display()
        self._discard_keys()

    def _discard_keys(self) -> None:
        while self._getkey():  # heeds nothing else
            pass

    def _next_key(self) -> int | None:
        """None once told to leave. Like the library, this asks without pause and never gives up."""
        while not self.leaving:
            if key := self._getkey():
                return key
            sleep(0)
        return None

    def _wait_for_verdict(self) -> int | None:
        while (key := self._next_key()) not in (None, codes.TERMINATE_KEY, codes.ESC_KEY, *_ACCEPT_KEYS):
            pass
        return key

    def _show_camera(self) -> int:
        """Only a key ends this screen; `exitCalibration` does not."""
        display, (width, height) = self._display, _CAMERA_PX
        display.__updateimgsize__(width, height)
        display.setup_image_display(2 * width, 2 * height)
        display.set_image_palette(list(range(0, 240, 4)), [0] * 60, [255] * 60)
        display.image_title("RIGHT")
        key = 0
        while not key:
            for line in range(1, height + 1):
                display.draw_image_line(width, line, height, [line - 1] * width)
            key = self._getkey()
        display.exit_image_display()
        return key

    def _show_targets(self, is_validation: bool) -> None:
        display = self._display
        self.mode = codes.EL_VALIDATE_MODE if is_validation else codes.EL_CALIBRATE_MODE
        self._begin_screen()
        for target in self._host_pc.targets:
            display.draw_cal_target(*target)
            display.play_beep(codes.CAL_TARG_BEEP)
            key = self._wait_for_verdict()
            display.erase_cal_target()
            if key in (None, codes.TERMINATE_KEY):
                return
            if key == codes.ESC_KEY:
                break
        is_good = key != codes.ESC_KEY and self._grade(is_validation)
        for _ in range(2):  # at the result, and on leaving the screen
            display.play_beep(codes.CAL_GOOD_BEEP if is_good else codes.CAL_ERR_BEEP)
        display.exit_cal_display()
        self.mode = codes.EL_IDLE_MODE

    def _grade(self, is_validation: bool) -> bool:
        if not is_validation:
            self._host_pc.write("CALIBRATION GOOD")
            self._report("calibration_result: 0", self._lines("!CAL CALIBRATION HV5", "  GOOD"))
            return True
        mean_deg = self._host_pc.quirks.error_deg
        grade = "POOR" if mean_deg > _POOR_DEG else "FAIR" if mean_deg > _FAIR_DEG else "GOOD"
        errors = f"ERROR {mean_deg:.2f} avg. {mean_deg * _WORST_TO_MEAN:.2f} max"
        rest = f"{grade} {errors}  OFFSET {mean_deg / 2:.2f} deg. -6.4,-0.9 pix."
        self._report(f"validation_result: {mean_deg:.2f}", self._lines("!CAL VALIDATION HV5", rest))
        return grade != "POOR"

    def _lines(self, start: str, rest: str) -> list[str]:
        eyes = self._host_pc.eyes
        return [f"{start} {eyes} {'LEFT ' if eye == 'L' else 'RIGHT'} {rest}" for eye in eyes]
