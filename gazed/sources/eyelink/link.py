"""The tracker's link over a whole day: recording blocks, the watchdog and reconnection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter, sleep
from typing import Any, NamedTuple

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Arrival, Host
from gazed.sources.eyelink.clock import TrackerClock
from gazed.sources.eyelink.connection import Connection, Mode
from gazed.sources.eyelink.link_queue import LinkQueue
from gazed.sources.eyelink.settings import TrackerSettings

_UPKEEP_S = 0.25
_HEARTBEAT_S = 0.25
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 8.0
_CALL_WAITS_S, _CALL_RETRY_S = 3.0, 0.1  # for a link that is down
_SHORTEST_GAP_MS = 10.0  # shorter ones are only counted
_SILENT_END_MS = 100.0  # a block whose last sample is older than this ends with a gap
_DOWN = "the link to the tracker is down; gazed is reconnecting"
_CLOCK_RESTARTED = "its clock began anew"
_UNCALIBRATED = "the tracker was restarted, so its gaze would be wrong: calibrate again"


class _Gap(NamedTuple):
    began_ms: float
    began_s: float
    cause: str


class Link:
    """Holds the connection, and makes a new one when that fails. It connects when made.

    Args:
        pylink: The library.
        settings: The config's [tracker] section.
        screen: The screen that gaze is on.
        host: The daemon.
        on_mode: Gets the mode that the tracker reports at each start of recording.

    Attributes:
        connection: None while the link is down.
        recording: The `file_samples` and `file_events` of the recording that a script has asked for, or
            None. It outlasts an outage.
        needs_calibration: The tracker was restarted, and has not been calibrated since.
        on_reconnect: Runs on each new connection, before recording resumes.
    """

    def __init__(
        self,
        pylink: Any,
        settings: TrackerSettings,
        screen: Screen,
        host: Host,
        on_mode: Callable[[Mode], None],
    ) -> None:
        self._pylink, self._settings, self._screen, self._host = pylink, settings, screen, host
        self._on_mode = on_mode
        self.on_reconnect: Callable[[], None] = lambda: None
        self.clock = TrackerClock()
        self.mode = Mode.asked_by(settings)
        self.recording: tuple[int, int] | None = None
        self.needs_calibration = False
        self._announced = self._last_alert = ""
        self._ignores_alerts = False
        self._queue: LinkQueue | None = None  # while the tracker records
        self._gap: _Gap | None = None  # while a script wants samples and none can come
        self._leftovers: list[Arrival] = []
        self._upkeep_due_s = self._retry_due_s = self._announced_s = self._heard_s = 0.0
        self._retry_s = _FIRST_RETRY_S
        self.connection: Connection | None = Connection(pylink, settings, screen, self._alert)
        self._read_clock(self.connection)

    @property
    def problem(self) -> str:
        """What keeps the tracker from recording now; empty if nothing does."""
        return _DOWN if self.connection is None else _UNCALIBRATED if self.needs_calibration else ""

    @property
    def heard_s(self) -> float:
        """When the tracker last gave a sign of life."""
        return max(self._heard_s, self._queue.heard_s) if self._queue else self._heard_s

    def connected(self) -> Connection:
        """The connection; raises `GazedError` while there is none."""
        if self.connection is None:
            raise GazedError(_DOWN)
        return self.connection

    def announce(self, state: str) -> None:
        """Tell the clients.

        Args:
            state: As in `Status.state`.
        """
        self._announced, self._announced_s = state, perf_counter()
        self._host.announce(state)

    def repeat_state(self) -> None:
        """Send a heartbeat if one is due, from inside a slow call."""
        if perf_counter() >= self._announced_s + _HEARTBEAT_S:
            self.announce(self._announced)

    @contextmanager
    def ignoring_alerts(self) -> Iterator[None]:
        """Keep the library's alerts out of the log, around a call that is expected to fail."""
        self._ignores_alerts = True
        try:
            yield
        finally:
            self._ignores_alerts = False

    def read(self, timeout_s: float) -> Sequence[Arrival]:
        """The samples that have come. This also runs the watchdog, and reconnects.

        Args:
            timeout_s: How long to wait for the first.
        """
        if self._leftovers:
            arrivals, self._leftovers = self._leftovers, []
            return arrivals
        if self.connection is None:
            if perf_counter() >= self._retry_due_s:
                self._try_to_reconnect()
            else:
                sleep(timeout_s)
            return []
        try:
            return self._read(self.connection, timeout_s)
        except RuntimeError as error:
            self._lose(str(error))
            return []

    def start(self, file_samples: int, file_events: int) -> None:
        """Start recording, with samples over the link. A recording like it that is under way just goes on.

        Args:
            file_samples: 1 to write samples into the EDF, else 0.
            file_events: The same for events.
        """
        connection = self.connected()
        if self._read_clock(connection):
            self._lose(_CLOCK_RESTARTED)
        if self.needs_calibration:
            raise GazedError(_UNCALIBRATED)
        if self._queue and self.recording == (file_samples, file_events) and connection.is_recording():
            return
        self.stop()
        self._start_block(connection, (file_samples, file_events))

    def stop(self) -> None:
        """Stop recording. With the link down, it only stops the recording from being resumed."""
        self._heard_s, stopped_s = self.heard_s, perf_counter()
        queue, self._queue, self.recording = self._queue, None, None
        if queue and self.connection:
            self.connection.eyelink.stopRecording()
            self._leftovers += queue.drain()
            self._report_losses(queue)
            if (stopped_s - queue.heard_s) * 1e3 > _SILENT_END_MS:
                self._begin_gap(queue, "no samples came")
        self._end_gap(stopped_s)

    def wait_until_up(self) -> None:
        """Between trials, give a link that is down a few seconds to come back."""
        deadline_s = perf_counter() + _CALL_WAITS_S
        while self.connection is None and not self.recording and perf_counter() < deadline_s:
            self.repeat_state()
            if not self._try_to_reconnect():
                sleep(_CALL_RETRY_S)

    def turns_out_dead(self) -> bool:
        """Between trials there is no silence to notice, so ask the tracker, and drop a link that is dead."""
        if self.connection is None or self._queue:
            return False
        if self.connection.answers():
            self._heard_s = perf_counter()
            return False
        self._lose("it does not answer")
        return True

    def close(self) -> None:
        """Let go of the tracker."""
        self._heard_s = self.heard_s
        connection, self.connection, self._queue = self.connection, None, None
        if connection:
            connection.close()

    def _alert(self, text: str) -> None:
        if text != self._last_alert and not self._ignores_alerts:  # each failed reconnection gives the same
            self._last_alert = text
            self._host.notify(f"pylink says: {text}")

    def _start_block(self, connection: Connection, recording: tuple[int, int]) -> None:
        connection.eyelink.resetData()
        if code := connection.eyelink.startRecording(*recording, 1, 0):
            raise GazedError(f"the tracker did not start recording (code {code})")
        self.recording = recording
        self._queue = LinkQueue(connection.eyelink, self._screen, self.mode.rate_hz)
        self._announced = ""  # the mode is read anew

    def _read(self, connection: Connection, timeout_s: float) -> Sequence[Arrival]:
        if perf_counter() >= self._upkeep_due_s:
            self._upkeep_due_s = perf_counter() + _UPKEEP_S
            if not connection.is_up():
                self._lose("the tracker closed the connection, or another program took it")
                return []
            if self._read_clock(connection):
                self._lose(_CLOCK_RESTARTED)
                return []
        queue = self._queue
        if queue is None:
            if self._announced != "idle":
                self.announce("idle")
            sleep(timeout_s)
            return []
        silent_s = perf_counter() - queue.heard_s  # before looking, so that a stall here is no silence
        arrivals = queue.read(timeout_s)
        if not arrivals:
            if silent_s * 1e3 >= self._settings.silence_timeout_ms:
                self._explain_silence(connection, queue, silent_s * 1e3)
            return arrivals
        if self._announced != "streaming":
            self._end_gap(arrivals[0][1])
            self._read_mode_back(connection)
            queue.rate_hz = self.mode.rate_hz
            self.announce("streaming")
        self._report_losses(queue)
        return arrivals

    def _read_clock(self, connection: Connection) -> bool:
        """Returns whether the clock shows a restart, which is looked for at every reading."""
        before_s = perf_counter()
        tracker_ms = connection.eyelink.trackerTimeUsec() / 1e3
        after_s = perf_counter()
        # Without a tracker's time, as in dummy mode, the library gives -1.
        restarted = tracker_ms >= 0 and self.clock.shows_restart(before_s, tracker_ms, after_s)
        if restarted:
            if self._queue:
                self._begin_gap(self._queue, "the tracker was restarted")
            self.demand_calibration()
        self.clock.observe((before_s + after_s) / 2, tracker_ms)
        return restarted

    def demand_calibration(self) -> None:
        """Record nothing until the next calibration: a restarted tracker's gaze looks fine and is wrong."""
        self.needs_calibration, self.recording = True, None
        self._host.notify(_UNCALIBRATED, error=True)

    def _report_losses(self, queue: LinkQueue) -> None:
        for began_ms, step_ms in queue.take_gaps():
            if dropped := max(round(step_ms * queue.rate_hz / 1e3) - 1, 0):
                self._host.count_dropped(dropped)
            if dropped and step_ms >= _SHORTEST_GAP_MS:
                self._host.report_gap(began_ms, step_ms, "samples were lost on the link")

    def _begin_gap(self, queue: LinkQueue, cause: str) -> None:
        began_ms = queue.last_ms if queue.last_ms >= 0 else self.clock.tracker_ms(queue.heard_s)
        self._gap = self._gap or _Gap(began_ms, queue.heard_s, cause)

    def _end_gap(self, ended_s: float) -> None:
        gap, self._gap = self._gap, None
        if gap:
            self._host.report_gap(gap.began_ms, (ended_s - gap.began_s) * 1e3, gap.cause)

    def _read_mode_back(self, connection: Connection) -> None:
        mode, asked = connection.read_mode() or self.mode, Mode.asked_by(self._settings)
        if mode not in (asked, self.mode):
            self._host.notify(f"the tracker runs at {mode}, though the config asks for {asked}")
        self.mode = mode
        self._on_mode(mode)

    def _explain_silence(self, connection: Connection, queue: LinkQueue, silent_ms: float) -> None:
        if connection.is_up() and not connection.is_recording() and connection.answers():
            cause = "recording was stopped on the tracker's Host PC"
            self._begin_gap(queue, cause)
            self._queue = self.recording = None
            self.announce("idle")
            self._host.notify(cause)
        else:
            self._lose(f"no sample for {silent_ms:.0f} ms")

    def _lose(self, cause: str) -> None:
        if self._queue:
            self._begin_gap(self._queue, "the link to the tracker was lost")
        self.announce("reconnecting")
        self._host.notify(f"lost the link to the tracker ({cause}); reconnecting", error=True)
        self.close()
        self._last_alert, self._retry_s = "", _FIRST_RETRY_S
        self._retry_due_s = perf_counter() + self._retry_s

    def _try_to_reconnect(self) -> bool:
        try:
            self.connection = connection = Connection(self._pylink, self._settings, self._screen, self._alert)
            self._read_clock(connection)
            self.on_reconnect()
            if self.recording:
                self._start_block(connection, self.recording)
        except (GazedError, RuntimeError):
            self.close()
            # In a trial, every moment's wait is gaze lost.
            self._retry_s = _FIRST_RETRY_S if self.recording else min(2 * self._retry_s, _LONGEST_RETRY_S)
            self._retry_due_s = perf_counter() + self._retry_s
            if self._announced != "reconnecting":
                self.announce("reconnecting")
            return False
        if not self.needs_calibration:
            self._host.notify("the link to the tracker is back")
        return True
