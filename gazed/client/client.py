"""What a stimulus script talks to. It loads no numpy, onnxruntime, PyTorch or PsychoPy."""

import math
import weakref
from collections.abc import Generator
from functools import cached_property
from pathlib import Path
from time import perf_counter, sleep
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import zmq

from gazed.client.background_reader import BackgroundReader
from gazed.client.clock import RemoteClock
from gazed.client.control import ControlClient
from gazed.client.feed import Feed, Listener, to_local_clock
from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.messages import Event
from gazed.placement import Mode
from gazed.settings import DEFAULT_PORT
from gazed.wire.keys import client_options, is_loopback
from gazed.wire.protocol import AnyMessage, FieldLoss, Notice, Status
from gazed.wire.sockets import is_listening
from gazed.wire.subscriber import decode, subscribe

if TYPE_CHECKING:
    from gazed.client.tracker import TrackerProxy

_MODES = get_args(Mode)
_STREAM_BACKLOG = 100_000
_SILENT_STATES = ("calibrating", "transferring", "reconnecting")  # pylink may hold up heartbeats


class Gaze(NamedTuple):
    """While not `valid`, the position is the last good one, or NaN before any."""

    x_deg: float  # from the screen centre, x right, y up
    y_deg: float
    x_px: float  # tracker pixels: from the top left, y down
    y_px: float
    valid: bool  # false in a blink, between trials, and when the newest sample is stale
    in_saccade: bool
    age_ms: float  # since the eye was where the newest sample says


_NO_GAZE = Gaze(math.nan, math.nan, math.nan, math.nan, False, False, math.inf)


class Client:
    """A connection that outlives restarts of the daemon. Make calls and send messages from one thread."""

    def __init__(
        self,
        port: int = DEFAULT_PORT,
        timeout_s: float = 5.0,
        *,
        host: str = "127.0.0.1",
        keys: str | Path | None = None,
        mode: Mode = "display",
        stale_ms: float = 50.0,
        stream_only: bool = False,
    ) -> None:
        """Wait up to `timeout_s` for the daemon. One on another PC needs `host` and the folder of `keys`.

        `mode` is the default of `at`. Gaze older than `stale_ms` is not valid.
        With `stream_only`, gaze is sent only to `stream`, and not a second time for `at` and `events`.
        """
        if keys is None and not is_loopback(host):
            raise GazedError(f"a daemon on {host} needs keys=FOLDER, as made there by `gazed keys FOLDER`")
        if not 0 < port < 65536:
            raise GazedError(f"port must be from 1 to 65535, not {port}")
        self.host, self.port, self.mode, self.stale_ms = host, port, _checked(mode), stale_ms
        self._options = client_options(keys)
        feed = self._feed = Feed(host, port, self._options, follows_gaze=not stream_only)
        self._control = ControlClient(feed.control_endpoint, self._options)
        self._clock = RemoteClock(ControlClient(feed.control_endpoint, self._options)) if keys else None
        self._reader = BackgroundReader(feed, self._control, self._clock)
        self._listener = Listener(feed)
        try:
            self._wait_for_daemon(timeout_s)
        except BaseException:
            self._reader.start()
            self.close()
            raise
        self._reader.start()
        weakref.finalize(self, self._reader.dismiss)

    def latest(self) -> Gaze:
        """The newest sample."""
        return self._gaze(0.0, "hold")

    def at(self, photon_time: float, mode: Mode | None = None) -> Gaze:
        """Where to draw for a frame that will be seen at this `time.perf_counter()` time."""
        if not abs(photon_time - perf_counter()) < 60:
            raise GazedError(
                f"at() takes a time.perf_counter() time, now {perf_counter():.3f}, not {photon_time}; "
                "in PsychoPy, add win.getFutureFlipTime(clock='now') to time.perf_counter()"
            )
        return self._gaze(photon_time, _checked(mode or self.mode))

    def events(self) -> list[Event]:
        """Onsets, predictions, landings and blinks since the last call, oldest first."""
        return self._listener.events()

    @property
    def missed_events(self) -> int:
        """How many `events` has had to leave out so far."""
        return self._listener.missed_events

    def listen(self) -> Listener:
        """A further place in the events, from now on, with its own `events()` and `missed_events`."""
        return Listener(self._feed, self)

    def stream(self, timeout_s: float = 10.0) -> Generator[AnyMessage, None, None]:
        """Every message from now on; a step in `seq` of more than 1 means that some were missed.

        It ends with a replayed file, or `timeout_s` after the daemon was stopped, unless one is started
        again. It raises `GazedError` if the daemon falls silent for that long with no word.
        """
        socket = subscribe(self._feed.endpoint, {**self._options, zmq.RCVHWM: _STREAM_BACKLOG})
        socket.rcvtimeo = 100
        socket.poll(1000)  # the daemon greets each subscriber, and from then on nothing is missed
        return self._messages(socket, timeout_s)

    @property
    def status(self) -> Status:
        """The daemon's newest heartbeat."""
        with self._feed.lock:
            self._feed.refresh()
        assert self._feed.status
        return self._feed.status

    @property
    def screen(self) -> Screen:
        assert self._feed.status
        return self._feed.status.screen

    @property
    def notices(self) -> list[Notice]:
        """The daemon's last hundred warnings and errors, which also go to the logger "gazed"."""
        with self._feed.lock:
            self._feed.refresh()
            return list(self._feed.notices)

    @property
    def field_loss(self) -> FieldLoss | None:
        """The field-loss monitor's newest estimate for this participant, if there is one."""
        with self._feed.lock:
            self._feed.refresh()
            return self._feed.field_loss

    @property
    def clock_offset_s(self) -> float:
        """The daemon's clock minus this PC's. `at`, `events` and `stream` already allow for it."""
        return self._feed.clock_offset_s

    @cached_property
    def tracker(self) -> "TrackerProxy":
        """The EyeLink, with pylink's calls."""
        from gazed.client.tracker import TrackerProxy

        return TrackerProxy(self)

    def call(self, name: str, *args: Any, timeout_s: float | None = 5.0, callbacks: object = None) -> Any:
        """Run a control call and wait for its result. The daemon may run methods of `callbacks` meanwhile.

        The timeout starts again with each callback. With None, only the daemon's end stops the wait.
        """
        return self._control.call(name, args, timeout_s, callbacks, self.clock_offset_s)

    def send(self, name: str, *args: Any) -> None:
        """Make a control call without waiting. If it fails, a notice says so."""
        self._control.send(name, args)

    def mark(self, text: str) -> None:
        """Put a message, stamped now, into the tracker's file and our own recording."""
        self.send("mark", str(text), perf_counter() + self.clock_offset_s)

    def report_frame(
        self, flip_s: float, x_deg: float, y_deg: float, sample_age_ms: float, frames_dropped: int = 0
    ) -> None:
        """Tell the latency monitor and the recording of a frame that was shown."""
        self.send("frame", flip_s + self.clock_offset_s, x_deg, y_deg, sample_age_ms, frames_dropped)

    def new_participant(self, name: str = "") -> None:
        """Forget what was learned of the last one, and record to a new file, which carries `name`."""
        self.call("new_participant", str(name))

    def recording_path(self, timeout_s: float = 3.0) -> Path | None:
        """The file that this participant is being recorded to, on the daemon's PC; None if there is none."""
        deadline_s = perf_counter() + timeout_s
        while True:
            report = self.call("status")
            if report["recording"]:
                return Path(report["recording"])
            if not report["sidecars"].get("recorder") or perf_counter() > deadline_s:
                return None
            sleep(0.05)

    def set_adaptation(self, on: bool) -> None:
        """Whether predictions use, and add to, what was learned of this participant."""
        self.call("set_adaptation", bool(on))

    def move_pointer(self, x_px: float, y_px: float) -> None:
        """Give the mouse source the pointer's position, in tracker pixels. Other sources ignore it."""
        if self._feed.status and self._feed.status.traits.follows_pointer:
            self.send("pointer", x_px, y_px)

    @property
    def closed(self) -> bool:
        return self._reader.dismissed

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _gaze(self, photon_s: float, mode: Mode) -> Gaze:
        feed = self._feed
        with feed.lock:
            feed.refresh()
            sample, status = feed.placement.sample, feed.status
            if sample is None or status is None:
                feed.require_gaze()
                return _NO_GAZE
            captured_s = sample.captured_s - feed.clock_offset_s
            age_ms = (perf_counter() - captured_s) * 1000
            paused = status.state != "streaming" and status.sent_s > sample.sent_s
            current = abs(age_ms) <= self.stale_ms and not paused
            seen_ms = sample.t_ms + (photon_s - captured_s) * 1000
            x_deg, y_deg = feed.placement.position_deg(seen_ms, mode if current else "hold")
        x_px, y_px = status.screen.to_px(x_deg, y_deg)
        return Gaze(x_deg, y_deg, x_px, y_px, current and sample.valid, current and sample.in_saccade, age_ms)

    def _messages(self, socket: zmq.Socket, timeout_s: float) -> Generator[AnyMessage, None, None]:
        state, silent_s = "", 0.0
        with socket:
            while state != "finished" and not self.closed:
                try:
                    message = decode(socket.recv())
                except zmq.Again:
                    silent_s += 0.1
                    if silent_s < timeout_s or (
                        state in _SILENT_STATES and is_listening(self.host, self.port)
                    ):
                        continue
                    if state == "stopping":
                        return
                    raise GazedError(
                        f"the daemon on port {self.port} has been silent for {timeout_s:g} s"
                    ) from None
                silent_s = 0.0
                if type(message) is Status:
                    state = message.state
                if self._clock:
                    to_local_clock(message, self.clock_offset_s)
                yield message

    def _wait_for_daemon(self, timeout_s: float) -> None:
        feed, deadline_s = self._feed, perf_counter() + timeout_s
        while feed.status is None:
            if perf_counter() > deadline_s:
                raise GazedError(no_daemon_text(self.host, self.port))
            sleep(0.002)
            feed.refresh()
        self._control.wait_until_sent(1.0)
        if self._clock:
            for attempt in range(16):
                self._clock.measure()
                sleep(attempt / 10_000)  # so that some ask just before the daemon looks
            if math.isinf(self._clock.doubt_s):
                raise GazedError(f"cannot reach {feed.control_endpoint()}; see network.control_port")
            feed.clock_offset_s = self._clock.offset_s
        deadline_s = perf_counter() + (1.0 if feed.follows_gaze else 0.0)
        while self.status.state == "streaming" and not feed.placement.sample and perf_counter() < deadline_s:
            sleep(0.001)


connect = Client


def _checked(mode: Mode) -> Mode:
    if mode not in _MODES:
        raise GazedError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    return mode


def no_daemon_text(host: str, port: int) -> str:
    if is_listening(host, port):
        return (
            f"no answer from {host}:{port}: the daemon is busy or needs other keys, or this is another "
            "program's port; `gazed serve --port N` starts a daemon on another"
        )
    return f"no daemon on {host}:{port}; start one with `gazed serve --port {port}`"
