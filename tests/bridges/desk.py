"""A screen with a keyboard, for programs that take their keys from the X server itself."""

import time

import numpy as np
from daemons import wait_for
from windows import private_environment
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import xtest

from gazed.stimuli.virtual_display import start_xvfb

WIDTH, HEIGHT = 640, 360


class Desk:
    """An Xvfb of its own, a third the size of the daemon's screen."""

    def __init__(self):
        self._server, name = start_xvfb(WIDTH, HEIGHT)
        self._display = Display(name)
        self.environment = {**private_environment(), "DISPLAY": name, "LP_NUM_THREADS": "1"}

    def key(self, name, down):
        code = self._display.keysym_to_keycode(XK.string_to_keysym(name))
        xtest.fake_input(self._display, X.KeyPress if down else X.KeyRelease, code)
        self._display.sync()

    def point_at(self, x, y):
        xtest.fake_input(self._display, X.MotionNotify, x=x, y=y)
        self._display.sync()

    def press_until(self, name, condition, patience_s=0.4, timeout_s=120):
        """Press a key now and then, as an operator would, until it has had its effect."""
        deadline_s = time.perf_counter() + timeout_s
        while not condition():
            assert time.perf_counter() < deadline_s, f"{name} never had its effect"
            for down, wait_s in ((True, 0.2), (False, patience_s)):
                self.key(name, down)
                until_s = time.perf_counter() + wait_s
                while time.perf_counter() < until_s and (down or not condition()):
                    time.sleep(0.01)

    def calibrate(self, target, has_left):
        """Take the fake tracker through its five targets. `target()` gives the one shown, or None."""
        self.press_until("c", target)
        places = []
        for _ in range(5):
            places.append(wait_for(lambda: (place := target()) not in places and place))
            self.press_until("space", lambda: target() != places[-1], patience_s=10)
        self.press_until("Escape", has_left, patience_s=10)
        return places

    def pixels(self):
        """What the screen shows: rows from the top, then columns, then RGB."""
        image = self._display.screen().root.get_image(0, 0, WIDTH, HEIGHT, X.ZPixmap, 0xFFFFFFFF)
        return np.frombuffer(image.data, np.uint8).reshape(HEIGHT, WIDTH, 4)[..., 2::-1].astype(int)

    def centre_of(self, is_wanted):
        """The middle of the pixels that `is_wanted(pixels)` picks, in tracker pixels; or None."""
        rows, columns = np.nonzero(is_wanted(self.pixels()))
        return (3 * (columns.mean() + 0.5), 3 * (rows.mean() + 0.5)) if len(rows) else None

    def close(self):
        self._display.close()
        self._server.terminate()
        self._server.wait()
