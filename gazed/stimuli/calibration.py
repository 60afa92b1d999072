"""The tracker's calibration, drift check and camera image, in a PsychoPy window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw
from psychopy import event, visual
from psychopy.visual.filters import makeRadialMatrix

from gazed.stimuli.window import gaze_window
from gazed.wire.calibration_display import ALT, CTRL, SHIFT, CalibrationDisplay, Overlay, key_code

if TYPE_CHECKING:
    from gazed.client.client import Client

_HELP = "Enter: camera image     C: calibrate     V: validate     Escape: done"
_OVERLAY_COLOURS = {1: "white", 2: "white", 3: "lime", 4: "red", 5: "red"}
_MODIFIERS = {"shift": SHIFT, "ctrl": CTRL, "alt": ALT}
_TARGET_SHARE_OF_HEIGHT = 0.024
_CAMERA_SHARE_OF_HEIGHT = 0.6


class WindowCalibration(CalibrationDisplay):
    """Draws on the window's own background, so that the pupil is as it will be in the trials.

    `target` is any stimulus to use in place of the ring. Stimuli on autoDraw are left out meanwhile.
    """

    def __init__(self, win: visual.Window, gaze: "Client", target: Any = None) -> None:
        self._win = win
        self._viewport = gaze_window(win, gaze).viewport
        ink = "white" if np.mean(gaze_window(win, gaze).background_rgb()) < 0.4 else "black"
        radius = makeRadialMatrix(64)
        self._target = target or visual.GratingStim(
            win,
            tex=None,
            mask=np.where((radius > 0.3) & (radius < 0.97), 1.0, -1.0),
            units="pix",
            size=_TARGET_SHARE_OF_HEIGHT * self._viewport.height_pix,
            color=ink,
            interpolate=True,
            autoLog=False,
        )
        self._caption = visual.TextStim(
            win, units="height", height=0.025, pos=(0, -0.4), wrapWidth=1.2, color=ink, autoLog=False
        )
        self._camera = visual.ImageStim(win, units="pix", interpolate=True, autoLog=False)
        self._camera_size_px = (1, 1)
        self._title = ""
        self._mouse = event.Mouse(win=win)

    def _show(self, *stimuli: Any, caption: str = "") -> None:
        for stimulus in stimuli:
            stimulus.draw()
        if caption:
            if caption != self._caption.text:
                self._caption.text = caption
            self._caption.draw()
        # Without gaze a scotoma covers the window, targets and all.
        on_auto_draw = list(self._win._toDraw), list(self._win._toDrawDepths)
        self._win._toDraw[:] = self._win._toDrawDepths[:] = []
        try:
            self._win.flip()
        finally:
            self._win._toDraw[:], self._win._toDrawDepths[:] = on_auto_draw

    def setup_cal_display(self) -> None:
        self._show(caption=_HELP)

    def clear_cal_display(self) -> None:
        self._show()

    exit_cal_display = erase_cal_target = clear_cal_display
    exit_image_display = setup_cal_display

    def draw_cal_target(self, x_px: float, y_px: float) -> None:
        self._target.pos = self._viewport.to_units(x_px, y_px, self._target.units)
        self._show(self._target)

    def image_title(self, title: str) -> None:
        self._title = title

    def draw_camera_image(
        self, width_px: int, height_px: int, rgb: bytes, lines: Overlay, lozenges: Overlay
    ) -> None:
        image = Image.frombytes("RGB", (width_px, height_px), rgb)
        pen = ImageDraw.Draw(image)
        for *ends, colour in lines:
            pen.line(ends, _OVERLAY_COLOURS.get(int(colour), "grey"))
        for x, y, width, height, colour in lozenges:
            if width > 0 and height > 0:
                outline = _OVERLAY_COLOURS.get(int(colour), "grey")
                pen.rounded_rectangle((x, y, x + width, y + height), min(width, height) / 2, outline=outline)
        self._camera_size_px = image.size
        self._camera.image = image
        self._camera.size = width_px * self._pix_per_camera_px(), height_px * self._pix_per_camera_px()
        self._show(self._camera, caption=self._title)

    def _pix_per_camera_px(self) -> float:
        return _CAMERA_SHARE_OF_HEIGHT * self._viewport.height_pix / self._camera_size_px[1]

    def alert_printf(self, text: str) -> None:
        self._show(caption=f"{text}\n{_HELP}")

    def get_input_key(self) -> Sequence[tuple[int, int]]:
        return [
            (code, sum(bit for modifier, bit in _MODIFIERS.items() if held[modifier]))
            for name, held in event.getKeys(modifiers=True)
            if (code := key_code(name)) is not None
        ]

    def get_mouse_state(self) -> tuple[tuple[float, float], bool]:
        x, y = self._mouse.getPos()
        x_pix, y_pix = self._viewport.to_units(*self._viewport.to_px(x, y, self._win.units), "pix")
        width_px, height_px = self._camera_size_px
        scale = self._pix_per_camera_px()
        position = float(width_px / 2 + x_pix / scale), float(height_px / 2 - y_pix / scale)
        return position, bool(self._mouse.getPressed()[0])


def calibrate(win: visual.Window, gaze: "Client", target: Any = None) -> None:
    """Run the tracker's setup in `win`, where drift checks then appear too. Harmless without a tracker."""
    gaze.tracker.openGraphicsEx(WindowCalibration(win, gaze, target))
    gaze.tracker.doTrackerSetup()
