"""One connection to a tracker's stream, with its samples in degrees and on this PC's clock."""

from math import inf
from time import perf_counter
from typing import Any

from gazed.client.clock import local_offset_s
from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.samples import RESTART, RawSample
from gazed.sources.base import Arrival
from gazed.sources.lsl.layout import Layout
from gazed.sources.lsl.settings import LslSettings
from gazed.sources.lsl.timing import SampleTimes

_CONNECT_S = 5.0
_BUFFER_S = 10
_MOST_AT_ONCE = 32  # so that a backlog still lets the daemon answer calls
_GUESSED_RATE_HZ = 120.0  # until samples have come, for a stream that states none
_CLOCK_UPDATE_S = 1.0
_MOST_DRIFT = 500e-6  # between two quartz clocks
# Stamps on LSL's clock give samples an age in this range. Any others are on a clock of the app's own.
_LEAST_AGE_S, _MOST_AGE_S = -0.05, 20.0


class Inlet:
    """Tracker time is the sending PC's LSL clock, so it matches a LabRecorder file of the same stream.

    Attributes:
        stream: Its `StreamInfo`.
        times: Its rate and dropped samples.
        delay_s: From the eye to a sample's being here, at its shortest lately.
        offset_s: `time.perf_counter()` minus tracker time.
        has_own_clock: Its stamps are not on LSL's clock, so a sample's age is a guess; None until one comes.
        is_lost: The connection has ended for good.
    """

    def __init__(self, pylsl: Any, stream: Any, settings: LslSettings, screen: Screen) -> None:
        """Connect, which takes about a second.

        Args:
            pylsl: The module.
            stream: A `StreamInfo` that a search gave.
            settings: The config's [lsl].
            screen: The screen that the tracker was calibrated on.

        Raises:
            GazedError: The stream does not answer, or its layout is unclear.
        """
        self.stream, self._pylsl = stream, pylsl
        self.has_own_clock: bool | None = None
        self.is_lost = False
        self.delay_s = self._stamp_delay_s = settings.delay_ms / 1000
        self.times = SampleTimes(settings.rate_hz or stream.nominal_srate() or _GUESSED_RATE_HZ)
        # Without `recover`, a new stream is connected anew, and its layout is read again.
        self._inlet = inlet = pylsl.StreamInlet(stream, _BUFFER_S, max_chunklen=1, recover=False)
        try:
            self._layout = Layout(inlet.info(_CONNECT_S).as_xml(), settings, screen)
            inlet.open_stream(_CONNECT_S)
            self.offset_s = inlet.time_correction(_CONNECT_S) + local_offset_s(pylsl.local_clock)
            self.times.judge(inlet.pull_chunk(0.0)[1])  # those that came while the clocks were compared
        except RuntimeError as error:
            raise GazedError(
                f"the LSL stream {stream.name()!r} on {stream.hostname()} does not answer; "
                f"a firewall may be in the way ({error})"
            ) from error
        self._least_age_s, self._update_due_s = inf, perf_counter()
        self._flags = RESTART

    def restart(self) -> None:
        """What comes next does not follow on from earlier samples."""
        self._flags, self._least_age_s = RESTART, inf
        self.times.restart()

    def skip_backlog(self) -> None:
        """Drop the samples that have been waiting."""
        self._inlet.flush()

    def read(self, timeout_s: float) -> list[Arrival]:
        """The samples that are ready. Sets `is_lost` if the stream has gone.

        Args:
            timeout_s: How long to wait for the first.
        """
        inlet, samples = self._inlet, []
        try:
            if perf_counter() >= self._update_due_s:
                self._update_clock()
            values, stamp_s = inlet.pull_sample(timeout_s)
            while values is not None:
                newest_s = stamp_s
                t_ms = (self.times.time_s(stamp_s) - self._stamp_delay_s) * 1000
                samples.append(RawSample(t_ms, *self._layout.eyes(values), self._flags))
                self._flags = 0
                if len(samples) == _MOST_AT_ONCE or not inlet.samples_available():
                    break
                values, stamp_s = inlet.pull_sample(0.0)
        except self._pylsl.util.LostError:
            self.is_lost = True
        if not samples:
            return []
        now_s = perf_counter()
        self._note_age(now_s - self.offset_s - newest_s + self._stamp_delay_s, bool(samples[0].flags))
        to_host_s = self.offset_s + self.delay_s
        return [(sample, min(sample.t_ms / 1000 + to_host_s, now_s)) for sample in samples]

    def _note_age(self, age_s: float, is_first: bool) -> None:
        if self.has_own_clock is None:
            self.has_own_clock = not _LEAST_AGE_S < age_s < _MOST_AGE_S
        if self.has_own_clock and (is_first or age_s < self._stamp_delay_s):
            self.offset_s += age_s - self._stamp_delay_s  # the quickest sample is taken to be fresh
            age_s = self._stamp_delay_s
        self._least_age_s = min(self._least_age_s, age_s)
        self.delay_s = max(age_s if is_first else min(self.delay_s, age_s), 0.0)

    def _update_clock(self) -> None:
        self._update_due_s = perf_counter() + _CLOCK_UPDATE_S
        least_age_s, self._least_age_s = self._least_age_s, inf
        if not self.has_own_clock:
            # liblsl measures the correction on a thread of its own, so this does not wait.
            self.offset_s = self._inlet.time_correction(_CONNECT_S) + local_offset_s(self._pylsl.local_clock)
            if least_age_s < inf:
                self.delay_s = max(least_age_s, 0.0)
        elif least_age_s < inf:  # follow a drift, but not a backlog
            self.offset_s += min(least_age_s - self._stamp_delay_s, _MOST_DRIFT * _CLOCK_UPDATE_S)
