"""Hooks on both sides of a PsychoPy window's flip."""

import time
from collections.abc import Callable

from psychopy import visual
from pyglet import gl

from gazed.stimuli.pacer import Pacer


class FlipWatch:
    """Times every flip of one window for its pacer. `flip_watch` gives it.

    Args:
        win: The window.

    Attributes:
        pacer: Decides when in each frame gaze is read.
        changing: The coming frame carries a display change.
        listeners: Called after each flip, once the script's own `callOnFlip` functions have run.
    """

    def __init__(self, win: visual.Window) -> None:
        self.pacer = Pacer(win.monitorFramePeriod, gl.glFinish)
        self.changing = False
        self.listeners: list[Callable[[], None]] = []
        self._win = win
        self._flip_s = 0.0
        # PsychoPy has no hook between its autoDraw stimuli and the swap.
        self._swap_buffers, win.backend.swapBuffers = win.backend.swapBuffers, self._swap

    def _swap(self, flipThisFrame: bool = True) -> None:
        if self.listeners:
            self.pacer.drawn()
            # Both are added anew for each flip: in PsychoPy 2024.2, a callback that adds itself never ends.
            self._win.callOnFlip(self._note_time)
            self._win._toCall.insert(0, self._win._toCall.pop())
            self._win.callOnFlip(self._after_flip)
        self._swap_buffers(flipThisFrame)

    def _note_time(self) -> None:
        self._flip_s = time.perf_counter()

    def _after_flip(self) -> None:
        self.pacer.flipped(self._flip_s, self.changing)
        self.changing = False
        for listener in tuple(self.listeners):
            listener()


def flip_watch(win: visual.Window) -> FlipWatch:
    """A window's one `FlipWatch`, made on first use.

    Args:
        win: The window.
    """
    if "_gazed_flips" not in vars(win):
        win._gazed_flips = FlipWatch(win)
    return win._gazed_flips
