"""Messages and commands, made fit for the tracker."""

import re

from gazed.errors import GazedError
from gazed.geometry import Screen

_LONGEST_MESSAGE = 130
_LONGEST_COMMAND = 240


def _one_ascii_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text).encode("ascii", "backslashreplace").decode()


def edf_message(text: str, late_ms: float) -> str:
    """A script's message as one short ASCII line, led by its delay, which analysis tools subtract.

    Args:
        text: The message. One that already starts with a delay keeps it.
        late_ms: How long ago the script sent it.
    """
    if round(late_ms) > 0 and not re.match(r"\s*-?\d+\s+\S", text):
        text = f"{round(late_ms)} {text}"
    return _one_ascii_line(text[:_LONGEST_MESSAGE])[:_LONGEST_MESSAGE]


def pixel_bounds(screen: Screen) -> str:
    """The screen's left, top, right and bottom, as the tracker takes them.

    Args:
        screen: The daemon's screen.
    """
    return f"0 0 {screen.width_px - 1:.0f} {screen.height_px - 1:.0f}"


def checked_command(text: str, screen: Screen) -> str:
    """A script's command as one ASCII line.

    Args:
        text: The command.
        screen: The daemon's screen, which the command may not contradict.

    Raises:
        GazedError: It is too long, or would make gaze wrong or absent.
    """
    command = _one_ascii_line(text).strip()
    if not 0 < len(command) <= _LONGEST_COMMAND:
        raise GazedError(f"a tracker command has 1 to {_LONGEST_COMMAND} characters, not {len(command)}")
    name, *values = re.split(r"[\s=,]+", command.lower())
    if name == "screen_pixel_coords":
        width, height = screen.width_px, screen.height_px
        numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d*)?", command)]
        if numbers not in ([0, 0, width - 1, height - 1], [0, 0, width, height]):
            raise GazedError(
                f"{command!r} differs from the daemon's screen of {width:.0f} x {height:.0f} pixels and "
                "would offset gaze: leave the command out, or correct [screen] in the config"
            )
        return f"screen_pixel_coords = {pixel_bounds(screen)}"
    if name == "link_sample_data" and not {"gaze", "left", "right"} <= set(values):
        raise GazedError("link_sample_data must keep LEFT, RIGHT and GAZE, which gazed reads")
    return command
