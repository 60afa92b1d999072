"""Checks of a tracker that is read through Lab Streaming Layer."""

from collections.abc import Iterator
from contextlib import closing

from gazed.config import Config
from gazed.errors import GazedError
from gazed.service.checkup.finding import Finding, judge
from gazed.service.checkup.gaze import Listener, check_gaze
from gazed.sources.lsl.source import LslSource

_APP_ADVICE = "check that the tracker's app is streaming, close other programs, and avoid Wi-Fi"


def check_lsl(config: Config, seconds: float) -> Iterator[Finding]:
    """Find the stream and read it. A running daemon is not disturbed, since a stream can have many readers.

    Args:
        config: The daemon's settings.
        seconds: How long to read.
    """
    if (screen := config.geometry()) is None:
        return
    try:
        source = LslSource(config.lsl, screen)
    except GazedError as error:
        yield Finding("link", "fail", "no usable stream", str(error))
        return
    with closing(source):
        source.open(heard := Listener())
        yield Finding("link", "ok", source.traits.description)
        failure = heard.listen(source, seconds)
        yield from (Finding("stream", "warn", text, "see [lsl] in the config") for text in heard.warnings)
        if failure:
            yield Finding("samples", "fail", failure, _APP_ADVICE)
            return
        found = f"the stream says {source.rate_hz:g} Hz, its timestamps {heard.measured_hz():.0f}"
        yield judge("rate", found, heard.rate_is(source.rate_hz), "warn", _APP_ADVICE)
        yield from check_gaze(heard, _APP_ADVICE, "calibrate again, and check the light and the distance")
        age_ms, budget_ms = heard.age_ms(source), config.budget.tracker_ms
        yield judge(
            "clock",
            f"by their timestamps, samples arrive {age_ms:.1f} ms old; the budget is {budget_ms:g} ms",
            0 <= age_ms <= budget_ms,
            "warn",
            "raise [budget] tracker_ms if this tracker cannot do better; older gaze is placed less well",
        )
