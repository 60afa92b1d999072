"""The whole check-up: this PC, the screen, and the tracker."""

from collections.abc import Iterator

from gazed.config import Config
from gazed.errors import GazedError
from gazed.service.checkup.computer import check_computer
from gazed.service.checkup.eyelink import check_eyelink
from gazed.service.checkup.finding import Finding
from gazed.service.checkup.lsl import check_lsl

_TRACKER_CHECKS = {"eyelink": check_eyelink, "lsl": check_lsl}


def check_up(config: Config, source: str, seconds: float) -> Iterator[Finding]:
    """Each finding, as soon as it is made.

    Args:
        config: The daemon's settings.
        source: "eyelink" or "lsl".
        seconds: How long to read gaze.
    """
    if source not in _TRACKER_CHECKS:
        raise GazedError(f"--source must be {' or '.join(_TRACKER_CHECKS)}, not {source!r}")
    yield from check_computer(config)
    if screen := config.geometry():
        yield Finding("screen", "ok", f"{screen.x_px_per_deg:.1f} pixels a degree at the centre")
    else:
        advice = (
            "degrees need its size and distance: write a config with `gazed init` and pass it with --config"
        )
        yield Finding("screen", "fail", "not measured", advice)
    yield from _TRACKER_CHECKS[source](config, seconds)
