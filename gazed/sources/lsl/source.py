"""A tracker's LSL stream as the daemon's source."""

from collections.abc import Sequence
from time import perf_counter, sleep
from typing import Any

from msgspec.structs import replace

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Arrival, Host, Source
from gazed.sources.lsl.finding import find_stream, is_successor
from gazed.sources.lsl.inlet import Inlet
from gazed.sources.lsl.library import import_pylsl
from gazed.sources.lsl.settings import LslSettings
from gazed.wire.protocol import SourceTraits

_LOOK_S = 0.25  # between looks for the stream of an app that was started again
_RETRY_S = 2.0  # after one that could not be used


class LslSource(Source):
    """Streams for as long as the tracker's app does. Calibration is left to the maker's own software."""

    name = "lsl"
    traits = SourceTraits(is_live=True, description="an eye tracker read through Lab Streaming Layer")

    def __init__(self, settings: LslSettings, screen: Screen | None) -> None:
        """Find the stream and connect to it.

        Args:
            settings: The config's [lsl].
            screen: The config's [screen].

        Raises:
            GazedError: There is no screen, no one stream, or no clear layout.
        """
        if screen is None:
            raise GazedError(
                "an LSL tracker needs the screen's size and distance, or degrees would be wrong: "
                "write a config with `gazed init` and pass it with --config"
            )
        self.screen, self._settings = screen, settings
        self._pylsl = import_pylsl(use_network=settings.search_network)
        self._search: Any = None  # runs while the stream is silent
        self._refused_uid = ""
        self._heard_s = self._look_due_s = 0.0
        self._connect(find_stream(self._pylsl, settings))

    def open(self, host: Host) -> None:
        """Start with the next sample that comes.

        Args:
            host: The daemon.
        """
        self._host, self._heard_s = host, perf_counter()
        self._newest_ms = self.tracker_time_ms(self._heard_s)
        self._inlet.skip_backlog()
        host.announce("streaming")

    def read(self, timeout_s: float) -> Sequence[Arrival]:
        """Every sample that is ready. A stream that falls silent is reported, and looked for again.

        Args:
            timeout_s: How long to wait for the first.
        """
        inlet = self._inlet
        if inlet.is_lost:
            sleep(timeout_s)
        elif arrivals := inlet.read(timeout_s):
            self._heard_s, self.delay_ms = perf_counter(), inlet.delay_s * 1000
            self._report_changes(inlet, arrivals[0][0].t_ms)
            self._newest_ms = arrivals[-1][0].t_ms
            return arrivals
        if self._search:
            self._look_for_successor()
        elif inlet.is_lost or (perf_counter() - self._heard_s) * 1000 > self._settings.silence_timeout_ms:
            inlet.restart()
            self._search = self._pylsl.ContinuousResolver()
            what = "has ended" if inlet.is_lost else "has fallen silent"
            self.problem = f"the LSL stream {inlet.stream.name()!r} {what}"
            self._silent_since_s = self._newest_ms / 1000 + inlet.offset_s
            self._host.announce("reconnecting")
            self._host.notify(f"{self.problem}; waiting for it", error=True)
        return ()

    def tracker_time_ms(self, host_s: float) -> float:
        """The sending PC's LSL clock.

        Args:
            host_s: A `time.perf_counter()` time.
        """
        return (host_s - self._inlet.offset_s) * 1000

    def close(self) -> None:
        """State a silence that has lasted until now."""
        if self._search:
            self._end_silence(perf_counter())

    def _end_silence(self, ended_s: float) -> None:
        silent_ms = (ended_s - self._silent_since_s) * 1000
        if silent_ms > self._settings.silence_timeout_ms / 2:  # else the samples were only held up
            self._host.report_gap(self._newest_ms, silent_ms, self.problem)
        self._search, self.problem = None, ""

    def _connect(self, stream: Any) -> None:
        self._inlet = Inlet(self._pylsl, stream, self._settings, self.screen)
        self.rate_hz, self.delay_ms = self._inlet.times.rate_hz, self._inlet.delay_s * 1000
        description = f"{LslSource.traits.description} (stream {stream.name()!r})"
        self.traits = replace(LslSource.traits, description=description)
        self._has_told_of_clock = False

    def _report_changes(self, inlet: Inlet, first_ms: float) -> None:
        self.rate_hz = inlet.times.rate_hz
        if self._search:
            self._end_silence(first_ms / 1000 + inlet.offset_s)
            self._host.announce("streaming")
            self._host.notify(f"the LSL stream {inlet.stream.name()!r} is back")
        if inlet.times.dropped:
            self._host.count_dropped(inlet.times.dropped)
            inlet.times.dropped = 0
        if inlet.has_own_clock and not self._has_told_of_clock:
            self._has_told_of_clock = True
            self._host.notify(
                f"the LSL stream {inlet.stream.name()!r} is not stamped on LSL's clock, so samples are timed "
                "by their arrival; set lsl.delay_ms to the tracker's delay"
            )

    def _look_for_successor(self) -> None:
        if perf_counter() < self._look_due_s:
            return
        self._look_due_s = perf_counter() + _LOOK_S
        earlier = self._inlet.stream
        for stream in self._search.results():
            is_same_again = self._inlet.is_lost and stream.uid() == earlier.uid()  # a cable was out
            if not (is_same_again or is_successor(stream, earlier)):
                continue
            try:
                self._connect(stream)
            except GazedError as error:
                if stream.uid() != self._refused_uid:
                    self._host.notify(str(error), error=True)
                self._refused_uid, self._look_due_s = stream.uid(), perf_counter() + _RETRY_S
            return
