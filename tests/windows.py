"""A real PsychoPy window for tests, on one Xvfb for the whole run if there is no display."""

import os
import tempfile
from functools import cache
from unittest import mock

import numpy as np

from gazed.stimuli.virtual_display import ensure_display


@cache
def _home():
    return tempfile.TemporaryDirectory(prefix="psychopy-home-")


def private_environment():
    """It keeps a child's settings out of the user's folder, and its sounds off the speakers."""
    return {**os.environ, "HOME": _home().name, "APPDATA": _home().name, "SDL_AUDIODRIVER": "dummy"}


def psychopy_environment():
    """For a child process that opens a window."""
    ensure_display()
    return private_environment()


def import_visual():
    with mock.patch.dict(os.environ, psychopy_environment()):
        from psychopy import visual
    return visual


def pixels(win):
    """What has been drawn for the coming frame: rows from the top, then columns, then RGB."""
    picture = np.asarray(win.getMovieFrame(buffer="back")).astype(int)
    win.movieFrames.clear()
    return picture


def flipped_pixels(win):
    """Flip, and give that frame with its autoDraw stimuli. Xvfb's front buffer cannot be read."""
    swap, shown = win.backend.swapBuffers, []
    with mock.patch.object(win.backend, "swapBuffers", lambda flip: (shown.append(pixels(win)), swap(flip))):
        win.flip()
    return shown[0]
