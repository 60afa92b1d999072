"""`gazed demo --paradigm`: true gaze, a lagging stimulus and a predicted one in the same window."""

from pathlib import Path

from gazed.errors import GazedError, require_extra
from gazed.stimuli.virtual_display import ensure_display, has_display

PARADIGMS = ("scotoma", "moving-window", "hemianopia", "foveated", "boundary", "target-step")


def run(paradigm: str, port: int, seconds: float | None, screenshot: Path | None) -> None:
    """Check the arguments, and show a daemon's gaze in a window.

    Args:
        paradigm: One of `PARADIGMS`.
        port: The daemon's.
        seconds: How long; None is until Escape.
        screenshot: Where to save a picture of the window.
    """
    if paradigm not in PARADIGMS:
        raise GazedError(f"there is no paradigm named {paradigm!r}: choose from {', '.join(PARADIGMS)}")
    if screenshot and screenshot.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise GazedError(f"the screenshot must be a .png or .jpg file, not {screenshot}")
    if screenshot and not screenshot.parent.is_dir():
        raise GazedError(f"there is no folder {screenshot.parent} for the screenshot")
    require_extra("psychopy", "psychopy")
    if not has_display() and not (screenshot and seconds):
        raise GazedError(
            "there is no display for the window: add --seconds 5 --screenshot demo.png for a picture"
        )
    ensure_display()
    from gazed.stimuli.demo.viewer import show

    show(paradigm, port, seconds, screenshot)
