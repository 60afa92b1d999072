"""The tracker's link over a whole day: recording blocks, the watchdog and reconnection."""

from collections.abc import Callable, Sequence
from time import perf_counter, sleep
from typing import Any

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Arrival, Host
from gazed.sources.eyelink.clock import TrackerClock
from gazed.sources.eyelink.connection import Connection, Mode
from gazed.sources.eyelink.link_queue import LinkQueue
from gazed.sources.eyelink.settings import TrackerSettings

_UPKEEP_S = 0.25
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 8.0
_RESTARTED_MS = 2000.0
_MOST_SETTINGS = 200


class Link:
    def __init__(
        self,
        pylink: Any,
        settings: TrackerSettings,
        screen: Screen,
        host: Host,
        on_mode: Callable[[Mode], None],
    ) -> None:
        self.clock = TrackerClock()
        self.mode = Mode.asked_by(settings)
        self.connection: Connection | None = Connection(pylink, settings, screen)
        self.clock.observe(*self.connection.read_clocks())
        self._pylink, self._settings, self._screen, self._host = pylink, settings, screen, host
        self._on_mode = on_mode
        self._announced = ""
        self._queue: LinkQueue | None = None  # while the tracker records
        self._recording: tuple[int, int] | None = None  # what the script asked for; outlives an outage
        self._leftovers: list[Arrival] = []
        self._script_settings: dict[str, str] = {}
        self._upkeep_due_s = self._retry_due_s = 0.0
        self._retry_s = _FIRST_RETRY_S

    @property
    def is_recording(self) -> bool:
        return self._recording is not None

    def connected(self) -> Connection:
        if self.connection is None:
            raise GazedError("the link to the tracker is down; gazed is reconnecting")
        return self.connection

    def announce(self, state: str) -> None:
        self._announced = state
        self._host.announce(state)

    def read(self, timeout_s: float) -> Sequence[Arrival]:
        if self._leftovers:
            arrivals, self._leftovers = self._leftovers, []
            return arrivals
        if self.connection is None:
            self._reconnect_if_due(timeout_s)
            return []
        try:
            return self._read(self.connection, timeout_s)
        except RuntimeError as error:
            self._lose(str(error))
            return []

    def command(self, text: str) -> None:
        self.connected().command(text)
        name, equals, _ = text.partition("=")
        if equals and name.strip().isidentifier() and len(self._script_settings) < _MOST_SETTINGS:
            self._script_settings[name.strip()] = text

    def start(self, file_samples: int, file_events: int) -> None:
        eyelink = self.connected().eyelink
        self.stop()
        eyelink.resetData()
        if code := eyelink.startRecording(file_samples, file_events, 1, 0):
            raise GazedError(f"the tracker did not start recording (code {code})")
        self._recording = file_samples, file_events
        self._queue = LinkQueue(eyelink, self._screen, self.mode.rate_hz)
        self._announced = ""  # the mode is read anew

    def stop(self) -> None:
        queue, self._queue, self._recording = self._queue, None, None
        if queue and self.connection:
            self.connection.eyelink.stopRecording()
            self._leftovers += queue.drain()
            self._count_dropped(queue)

    def check_after_failure(self) -> None:
        """Between trials there is no silence to notice, so a failed call is the first sign of a dead link."""
        if self.connection and not self._queue and not self.connection.answers():
            self._lose("it does not answer")

    def close(self) -> None:
        connection, self.connection, self._queue = self.connection, None, None
        if connection:
            connection.close()

    def _read(self, connection: Connection, timeout_s: float) -> Sequence[Arrival]:
        if perf_counter() >= self._upkeep_due_s:
            self._upkeep_due_s = perf_counter() + _UPKEEP_S
            if not connection.is_up():
                self._lose("the tracker closed the connection, or another program took it")
                return []
            self.clock.observe(*connection.read_clocks())
        queue = self._queue
        if queue is None:
            if self._announced != "idle":
                self.announce("idle")
            sleep(timeout_s)
            return []
        silent_s = perf_counter() - queue.heard_s  # before looking, lest a stall here pass for silence
        arrivals = queue.read(timeout_s)
        if not arrivals:
            self._watch(connection, silent_s * 1e3)
            return arrivals
        if self._announced != "streaming":
            self._read_mode_back(connection)
            queue.rate_hz = self.mode.rate_hz
            self.announce("streaming")
        self._count_dropped(queue)
        return arrivals

    def _count_dropped(self, queue: LinkQueue) -> None:
        if dropped := queue.take_dropped():
            self._host.count_dropped(dropped)

    def _read_mode_back(self, connection: Connection) -> None:
        mode, asked = connection.read_mode() or self.mode, Mode.asked_by(self._settings)
        if mode not in (asked, self.mode):
            self._host.notify(f"the tracker runs at {mode}, though the config asks for {asked}")
        self.mode = mode
        self._on_mode(mode)

    def _watch(self, connection: Connection, silent_ms: float) -> None:
        if silent_ms < self._settings.silence_timeout_ms:
            return
        if connection.is_up() and not connection.is_recording() and connection.answers():
            self._queue = self._recording = None
            self.announce("idle")
            self._host.notify("recording was stopped on the tracker's Host PC")
        else:
            self._lose(f"no sample for {silent_ms:.0f} ms")

    def _lose(self, cause: str) -> None:
        self.announce("reconnecting")
        self._host.notify(f"lost the link to the tracker ({cause}); reconnecting", error=True)
        self.close()
        self._retry_s = _FIRST_RETRY_S
        self._retry_due_s = perf_counter() + self._retry_s

    def _reconnect_if_due(self, timeout_s: float) -> None:
        if perf_counter() < self._retry_due_s:
            sleep(timeout_s)
            return
        recording = self._recording
        try:
            self._reconnect()
        except (GazedError, RuntimeError):
            self.close()
            self._recording = recording
            self._retry_s = min(2 * self._retry_s, _LONGEST_RETRY_S)
            self._retry_due_s = perf_counter() + self._retry_s

    def _reconnect(self) -> None:
        self.connection = connection = Connection(self._pylink, self._settings, self._screen)
        for text in self._script_settings.values():
            connection.command(text)
        host_s, tracker_ms = connection.read_clocks()
        restarted = abs(tracker_ms - self.clock.tracker_ms(host_s)) > _RESTARTED_MS
        self.clock.observe(host_s, tracker_ms)
        if restarted:  # its gaze would look fine and be wrong
            self._recording = None
            self._host.notify("the tracker was restarted: open a new EDF and calibrate again", error=True)
            return
        if self._recording:
            self.start(*self._recording)
        self._host.notify(
            "the link to the tracker is back; its EDF lacks the outage's messages, and may have been closed"
        )
