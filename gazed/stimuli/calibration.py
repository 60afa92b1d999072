"""The tracker's calibration, drift check and camera image, in a PsychoPy window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw
from psychopy import event, visual
from psychopy.visual.filters import makeRadialMatrix

from gazed.errors import GazedError
from gazed.stimuli.calibration_sounds import Beeps
from gazed.stimuli.window import gaze_window
from gazed.wire.calibration_display import ALT, CTRL, SHIFT, CalibrationDisplay, Overlay, key_code
from gazed.wire.tracker_codes import DC_ERR_BEEP, ESC_KEY

if TYPE_CHECKING:
    from gazed.client.client import Client

_HELP = "Enter: camera image     C: calibrate     V: validate     Escape: done"
_OVERLAY_COLOURS = {1: "white", 2: "white", 3: "lime", 4: "red", 5: "red"}
_MODIFIERS = {"shift": SHIFT, "ctrl": CTRL, "alt": ALT}
_DARK = 0.4  # on a darker background, the target is white
_TARGET_SHARE_OF_HEIGHT = 0.024
_HOLE_SHARE, _RING_SHARE = 0.3, 0.97  # of the target's radius
_CAMERA_SHARE_OF_HEIGHT = 0.6


class WindowCalibration(CalibrationDisplay):
    """Draws on the window's own background, so that the pupil is as it will be in the trials.

    Stimuli on autoDraw are left out meanwhile. The methods in camelCase are those of SR Research's
    `EyeLinkCoreGraphicsPsychoPy`; `CalibrationDisplay` explains the others.

    Args:
        win: The experiment's window.
        gaze: The connection to the daemon.
        target: Any stimulus to use in place of the ring.
        sounds: Beep at each target and result.
    """

    def __init__(self, win: visual.Window, gaze: "Client", target: Any = None, sounds: bool = False) -> None:
        self.win = win
        self._viewport = gaze_window(win, gaze).viewport
        self._ink: Any = "white" if np.mean(gaze_window(win, gaze).background_rgb()) < _DARK else "black"
        radius = makeRadialMatrix(64)
        self._ring = visual.GratingStim(
            win,
            tex=None,
            mask=np.where((radius > _HOLE_SHARE) & (radius < _RING_SHARE), 1.0, -1.0),
            units="pix",
            size=_TARGET_SHARE_OF_HEIGHT * self._viewport.height_pix,
            color=self._ink,
            interpolate=True,
            autoLog=False,
        )
        self._target = target or self._ring
        self._caption = visual.TextStim(
            win, units="height", height=0.025, pos=(0, -0.4), wrapWidth=1.2, color=self._ink, autoLog=False
        )
        self._camera = visual.ImageStim(win, units="pix", interpolate=True, autoLog=False)
        self._camera_size_px = (1, 1)
        self._title = ""
        self._mouse = event.Mouse(win=win)
        self._in_drift_check = False
        self._beeps = Beeps()
        if sounds:
            self.setCalibrationSounds("", "", "")

    def setCalibrationSounds(self, target_beep: str, done_beep: str, error_beep: str) -> None:
        """Choose the sounds, each as a sound file, "" for a plain tone, or "off".

        Args:
            target_beep: When a target appears.
            done_beep: When a calibration, validation or drift check succeeds.
            error_beep: When one fails.
        """
        self._beeps = Beeps(target_beep, done_beep, error_beep)

    def setCalibrationColors(self, foreground_color: Any, background_color: Any) -> None:
        """Choose the colours, in the window's colour space.

        Args:
            foreground_color: Of the ring and the text.
            background_color: It becomes the window's colour, as in SR Research's graphics.
        """
        for stimulus in (self._ring, self._caption):
            stimulus.setColor(foreground_color, self.win.colorSpace)
        self._ink, self.win.color = foreground_color, background_color

    def getForegroundColor(self) -> Any:
        """The colour of the ring and the text."""
        return self._ink

    def getBackgroundColor(self) -> Any:
        """The window's colour."""
        return self.win.color

    def setTargetSize(self, size: float) -> None:
        """Set the ring's size.

        Args:
            size: Its diameter in pixels.
        """
        self._ring.size = size

    def setTargetType(self, target_type: str) -> None:
        """Choose the kind of target.

        Args:
            target_type: "circle", or "picture" together with `setPictureTarget`.
        """
        if target_type not in ("circle", "picture"):
            raise GazedError(f"there is no {target_type!r} target: pass a stimulus of your own as target=")
        if target_type == "circle":
            self._target = self._ring

    def setPictureTarget(self, picture_target: str) -> None:
        """Use a picture as the target, at its own size.

        Args:
            picture_target: An image file.
        """
        self._target = visual.ImageStim(self.win, picture_target, units="pix", autoLog=False)

    def fixMacRetinaDisplay(self) -> None:
        """Does nothing: gazed allows for a Retina display by itself."""

    def prepare(self, is_drift_check: bool) -> None:
        """Discard earlier keys, so that a response from the last trial cannot accept a target.

        Args:
            is_drift_check: No help is shown then.
        """
        event.clearEvents("keyboard")
        self._in_drift_check = is_drift_check

    def play_beep(self, beep: int) -> None:
        """Play the sound chosen for this beep, if any.

        Args:
            beep: One of pylink's `..._BEEP` codes.
        """
        if beep == DC_ERR_BEEP:  # the setup menu may follow
            self._in_drift_check = False
        self._beeps.play(beep)

    def _show(self, *stimuli: Any, caption: str = "") -> None:
        for stimulus in stimuli:
            stimulus.draw()
        if caption:
            if caption != self._caption.text:
                self._caption.text = caption
            self._caption.draw()
        # Without gaze a scotoma covers the window, targets and all.
        on_auto_draw = list(self.win._toDraw), list(self.win._toDrawDepths)
        self.win._toDraw[:] = self.win._toDrawDepths[:] = []
        try:
            self.win.flip()
        finally:
            self.win._toDraw[:], self.win._toDrawDepths[:] = on_auto_draw

    def setup_cal_display(self) -> None:
        """Show the operator's keys, except before a drift check's target."""
        if not self._in_drift_check:
            self._show(caption=_HELP)

    def clear_cal_display(self) -> None:
        """Show the bare background."""
        self._show()

    exit_cal_display = erase_cal_target = clear_cal_display
    exit_image_display = setup_cal_display

    def draw_cal_target(self, x_px: float, y_px: float) -> None:
        """Show the target.

        Args:
            x_px: In tracker pixels, from the left.
            y_px: In tracker pixels, from the top.
        """
        self._target.pos = self._viewport.to_units(x_px, y_px, self._target.units)
        self._show(self._target)

    def image_title(self, title: str) -> None:
        """Keep the caption for the next camera frame.

        Args:
            title: From the tracker.
        """
        self._title = title

    def draw_camera_image(
        self, width_px: int, height_px: int, rgb: bytes, lines: Overlay, lozenges: Overlay
    ) -> None:
        """Show a frame from the camera, enlarged.

        Args:
            width_px: Its width.
            height_px: Its height.
            rgb: Its pixels.
            lines: Cross hairs to draw over it.
            lozenges: Rounded boxes to draw over it.
        """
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
        """Show an error above the operator's keys.

        Args:
            text: From pylink.
        """
        self._show(caption=f"{text}\n{_HELP}")

    def get_input_key(self) -> Sequence[tuple[int, int]]:
        """The keys pressed in the window since the last call."""
        return [
            (code, sum(bit for modifier, bit in _MODIFIERS.items() if held[modifier]))
            for name, held in event.getKeys(modifiers=True)
            if (code := key_code(name)) is not None
        ]

    def get_mouse_state(self) -> tuple[tuple[float, float], bool]:
        """The pointer in pixels of the camera image, and whether its left button is down."""
        x, y = self._mouse.getPos()
        x_pix, y_pix = self._viewport.to_units(*self._viewport.to_px(x, y, self.win.units), "pix")
        width_px, height_px = self._camera_size_px
        scale = self._pix_per_camera_px()
        position = float(width_px / 2 + x_pix / scale), float(height_px / 2 - y_pix / scale)
        return position, bool(self._mouse.getPressed()[0])


def calibrate(win: visual.Window, gaze: "Client", target: Any = None, sounds: bool = False) -> None:
    """Run the tracker's setup in a window, where drift checks then appear too. Harmless without a tracker.

    Args:
        win: The experiment's window.
        gaze: The connection to the daemon.
        target: Any stimulus to use in place of the ring.
        sounds: Beep at each target and result.
    """
    gaze.tracker.openGraphicsEx(WindowCalibration(win, gaze, target, sounds))
    gaze.tracker.doTrackerSetup()


def drift_check(
    win: visual.Window, gaze: "Client", pos: Sequence[float] = (0, 0), units: str | None = None
) -> None:
    """Show a target until the tracker accepts a look at it. Harmless without a tracker.

    Escape leads to the tracker's setup, after which the check is made again. Call it between trials.

    Args:
        win: The experiment's window.
        gaze: The connection to the daemon.
        pos: Where the target is.
        units: Those of `pos`; by default the window's.

    Raises:
        GazedError: The operator pressed Ctrl+C, or the tracker failed.
    """
    tracker = gaze.tracker
    if getattr(tracker.display, "win", None) is not win:
        tracker.openGraphicsEx(WindowCalibration(win, gaze))
    x_px, y_px = gaze_window(win, gaze).viewport.to_px(pos[0], pos[1], units or win.units)
    while tracker.doDriftCorrect(x_px, y_px) == ESC_KEY:
        pass
