"""Playing samples in real time, by their own timestamps."""

import math
from collections.abc import Iterator, Mapping, Sequence
from time import perf_counter, sleep
from typing import TYPE_CHECKING

from gazed.geometry import NOMINAL_SCREEN, Screen
from gazed.messages import Hint
from gazed.samples import RESTART, RawSample
from gazed.sources.base import Arrival, Host, Source

if TYPE_CHECKING:
    from gazed.formats.recording import Recording

_LONGEST_STEP_MS = 250.0  # a longer one is a gap in the recording, and is skipped
_MOST_AT_ONCE = 32  # so that a replay that is behind still lets the daemon answer calls


class PacedSource(Source):
    """Each sample is due at an absolute deadline, so lateness never adds up, and none is ever skipped.

    Args:
        name: For people to read.
        samples: What to play.
        screen: What converts between degrees and pixels.
        rate_hz: Their sampling rate.
        speed: How many times as fast as real time to play.
        seconds: After how much gaze to end; None plays all.
    """

    def __init__(
        self,
        name: str,
        samples: Iterator[RawSample],
        screen: Screen,
        rate_hz: float,
        speed: float = 1.0,
        seconds: float | None = None,
    ) -> None:
        self.name, self.screen, self.rate_hz = name, screen, rate_hz
        self._samples, self._speed = samples, speed
        self._end_ms = math.inf if seconds is None else seconds * 1000
        self._next = next(samples, None)
        self._hints: Mapping[int, Hint] = {}  # a session file's, by row
        self._played, self._rows = 0, 1  # samples so far, and in that file
        self._played_ms = 0.0  # up to the next sample, gaps left out
        self._start_s = self._due_s = perf_counter()
        self._newest = (self._next.t_ms if self._next else 0.0, self._start_s)

    def open(self, host: Host) -> None:
        """Start the clock.

        Args:
            host: The daemon.
        """
        self._host = host
        host.announce("streaming")
        self._start_s = self._due_s = perf_counter()
        self._newest = (self._newest[0], self._start_s)

    def read(self, timeout_s: float) -> Sequence[Arrival]:
        """The samples that are due.

        Args:
            timeout_s: How long to wait for the first.
        """
        if (early_s := self._due_s - perf_counter()) > 0:
            sleep(min(early_s, timeout_s))
        now_s = perf_counter()
        arrivals: list[Arrival] = []
        while self._due_s <= now_s and (sample := self._next) and len(arrivals) < _MOST_AT_ONCE:
            if self._hints and (hint := self._hints.get(self._played % self._rows)):
                if arrivals:  # it must not hold for those
                    break
                self._host.expect(hint)
            self._played += 1
            arrivals.append((sample, self._due_s))
            self._newest = (sample.t_ms, self._due_s)
            self._advance(sample.t_ms)
        self.finished = self._next is None
        return arrivals

    def tracker_time_ms(self, host_s: float) -> float:
        """The recording's time at one moment.

        Args:
            host_s: That moment's `perf_counter()` time.
        """
        t_ms, due_s = self._newest
        return t_ms + (host_s - due_s) * 1000 * self._speed

    def _advance(self, after_ms: float) -> None:
        self._next = next(self._samples, None)
        if self._next:
            step_ms = self._next.t_ms - after_ms
            self._played_ms += step_ms if 0 <= step_ms <= _LONGEST_STEP_MS else 1000 / self.rate_hz
            self._due_s = self._start_s + self._played_ms / 1000 / self._speed
            if self._played_ms >= self._end_ms:
                self._next = None


class ReplaySource(PacedSource):
    """Plays a recording, and a session file's hints with it.

    Args:
        recording: What to play.
        speed: How many times as fast as real time.
        seconds: After how much gaze to end; None plays all.
        loop: Start again at its end.
    """

    def __init__(
        self, recording: "Recording", speed: float = 1.0, seconds: float | None = None, loop: bool = False
    ) -> None:
        from gazed.formats.session.reader import stored_hints

        samples = _looped(recording) if loop else recording.samples()
        screen = recording.screen or NOMINAL_SCREEN
        super().__init__(recording.path.name, samples, screen, recording.rate_hz, speed, seconds)
        if recording.path.is_file():
            self._hints, self._rows = stored_hints(recording.path), len(recording.t_ms)


def _looped(recording: "Recording") -> Iterator[RawSample]:
    while first := next(samples := recording.samples(), None):
        yield first._replace(flags=first.flags | RESTART)
        yield from samples
