"""The script's window, as ioHub's process knows it."""

from types import SimpleNamespace
from typing import Any

from gazed.geometry import Viewport
from gazed.wire.protocol import Status


def script_viewport(server: Any, status: Status) -> Viewport:
    """The window that `launchHubServer` was given, or else the whole display.

    Args:
        server: ioHub's server.
        status: The daemon's, for the tracker's screen.

    Raises:
        GazedError: A live tracker's gaze could not be placed in that window.
    """
    display = server.deviceDict["Display"]
    size, monitor = display.getPixelResolution(), display._psychopy_monitor
    win = SimpleNamespace(size=size, monitor=monitor, useRetina=False, fullscr=True, waitBlanking=True)
    win.viewPos = win.viewScale = win.viewOri = None  # ioHub is not told of these
    for known in server._psychopy_windows.values():
        if known["units"] == display.getCoordinateType():
            win.size, win.useRetina = known["size"], known["useRetina"]
            win.monitor = known["monitor"]["monitor"] if known["monitor"] else monitor
            win.fullscr = win.size[0] >= size[0] and win.size[1] >= size[1]
            break
    viewport = Viewport.of_window(win, status.screen)
    if status.traits.is_live:
        viewport.require_fit_for_tracker(win)
    return viewport
