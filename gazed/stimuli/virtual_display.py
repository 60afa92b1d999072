"""A display for windows that nobody needs to see: screenshots, benchmarks and tests."""

import math
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from typing import Any

from gazed.errors import GazedError


def has_display() -> bool:
    """Whether a window can be opened without starting Xvfb."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


@cache  # which keeps the process object alive
def ensure_display() -> subprocess.Popen[bytes] | None:
    """Start Xvfb if there is no display. It ends by itself when this process does."""
    server = None
    if not has_display():
        server, os.environ["DISPLAY"] = start_xvfb(1280, 720)
    import pyglet

    try:
        pyglet.canvas.get_display()  # the connection whose end Xvfb waits for
    except Exception as error:  # each platform's backend has its own kind
        raise GazedError(f"cannot open the display {os.environ.get('DISPLAY', '')}: {error}") from error
    return server


def simulate_refresh(win: Any, refresh_hz: float) -> list[float]:
    """Make a window's flips wait for an imagined refresh, since Xvfb has none.

    Args:
        win: A PsychoPy window.
        refresh_hz: Refreshes a second.

    Returns:
        A list that grows by the `time.perf_counter()` time of the refresh that shows each frame.
    """
    from pyglet import gl

    swap_buffers, shown_s = win.backend.swapBuffers, []

    def swap_at_refresh(flipThisFrame: bool = True) -> None:
        swap_buffers(False)  # takes in keys and the pointer; Xvfb's own swap would only copy pixels
        gl.glFinish()
        shown_s.append(math.ceil(time.perf_counter() * refresh_hz) / refresh_hz)
        time.sleep(max(shown_s[-1] - time.perf_counter(), 0))

    win.backend.swapBuffers = swap_at_refresh
    return shown_s


def start_xvfb(width_px: int, height_px: int) -> tuple[subprocess.Popen[bytes], str]:
    """Start a virtual screen that ends when its last client leaves, and return it with its DISPLAY.

    Args:
        width_px: Its width.
        height_px: Its height.
    """
    if not shutil.which("Xvfb"):
        raise GazedError("there is no display, and no Xvfb to stand in for one: install xvfb")
    # Its process id is its display number. Left to choose, Xvfb overlooks the displays of other network
    # namespaces, and takes over one's socket file.
    command = f"exec Xvfb :$$ -displayfd 1 -screen 0 {width_px:d}x{height_px:d}x24 -nolisten tcp -terminate"
    server = subprocess.Popen(["sh", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert server.stdout
    if not (number := server.stdout.readline().decode().strip()):
        raise GazedError(f"Xvfb ended with status {server.wait()} before it had a display")
    return server, f":{number}"
