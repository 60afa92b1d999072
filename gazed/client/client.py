"""What a stimulus script talks to. It loads no numpy, onnxruntime, PyTorch or PsychoPy."""

import math
import weakref
from collections.abc import Generator, Iterable
from functools import cached_property
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

from gazed.client.background_reader import BackgroundReader
from gazed.client.clock import RemoteClock
from gazed.client.control import ControlClient
from gazed.client.feed import Feed, Listener
from gazed.client.hints import Candidate, make_hint
from gazed.client.hold import Hold
from gazed.client.snapshot import Gaze, Snapshot, checked_mode
from gazed.client.subscription import Subscription
from gazed.client.tracker import TrackerProxy
from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.messages import Event, Message
from gazed.placement import Mode
from gazed.settings import DEFAULT_PORT
from gazed.wire.calibration import Calibration
from gazed.wire.keys import client_options, is_loopback
from gazed.wire.protocol import TRIAL_END, TRIAL_START, AnyMessage, FieldLoss, Notice, Status
from gazed.wire.sockets import is_listening

__all__ = ["Client", "Gaze", "connect", "no_daemon_text"]

_FIRST_CLOCK_READINGS = 16
_DRIVING_S = 15.0  # outlasts an attempt to reconnect to the tracker, and a restart of the daemon


class Client:
    """A connection to the daemon, which outlives its restarts. `gazed.connect` is the same.

    Make calls and send messages from one thread. The first call that changes something takes the tracker
    and the participant for this script, until its process ends or the client is closed.

    Args:
        port: The daemon's.
        timeout_s: How long to wait for the daemon.
        host: The daemon's PC. Any but this one needs `keys`.
        keys: A folder made by `gazed keys`.
        mode: The default of `at`: "display", "landing" or "hold".
        stale_ms: Gaze older than this is not valid.
        stream_only: Have gaze sent only to `stream`, and not a second time for `at` and `events`.
        script_pid: Count as part of the script in that process of this PC, as a helper process should.

    Attributes:
        open_trial: Counts the TRIALID messages that this client has sent; None from a TRIAL_RESULT on.

    Raises:
        GazedError: No daemon answers in time, or it speaks another version of the protocol.
    """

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
        script_pid: int | None = None,
    ) -> None:
        if keys is None and not is_loopback(host):
            raise GazedError(f"a daemon on {host} needs keys=FOLDER, as made there by `gazed keys FOLDER`")
        if not 0 < port < 65536:
            raise GazedError(f"port must be from 1 to 65535, not {port}")
        self.host, self.port, self.mode, self.stale_ms = host, port, checked_mode(mode), stale_ms
        options = client_options(keys)
        feed = self._feed = Feed(host, port, options, follows_gaze=not stream_only)
        self._hold = Hold(feed, script_pid)
        self._control = ControlClient(feed.control_endpoint, options, self._hold)
        self._clock = RemoteClock(ControlClient(feed.control_endpoint, options)) if keys else None
        self._reader = BackgroundReader(feed, self._control, self._clock)
        self._expected: list[Any] = []
        self.open_trial: int | None = None
        self._trials_marked = 0
        try:  # sockets that are left open would hang the garbage collector
            self._listener = Listener(feed)
            self._wait_for_daemon(timeout_s)
        except BaseException:
            self._reader.start()
            self.close()
            raise
        self._reader.start()
        weakref.finalize(self, self._reader.dismiss)

    def latest(self) -> Gaze:
        """The newest sample."""
        return self.snapshot().latest()

    def at(self, photon_time: float, mode: Mode | None = None) -> Gaze:
        """Where to draw for a frame.

        Args:
            photon_time: The `time.perf_counter()` time at which it will be seen.
            mode: "display" gives where gaze will be then, "landing" the predicted landing point, and
                "hold" the newest sample. By default the client's.
        """
        return self.snapshot().at(photon_time, mode)

    def snapshot(self) -> Snapshot:
        """Read gaze once, for several uses that must agree with each other."""
        feed = self._feed
        with feed.lock:
            feed.refresh()
            if feed.placement.sample is None:
                feed.require_gaze()
            assert feed.status
            return Snapshot(feed.placement, feed.status, feed.clock_offset_s, self.stale_ms, self.mode)

    def events(self) -> list[Event]:
        """Onsets, predictions, landings and blinks since the last call, oldest first."""
        return self._listener.events()

    @property
    def missed_events(self) -> int:
        """How many `events` has had to leave out so far."""
        return self._listener.missed_events

    def listen(self) -> Listener:
        """An independent reader of events, which starts at the present."""
        return Listener(self._feed, self)

    def stream(self, timeout_s: float = 10.0) -> Generator[AnyMessage, None, None]:
        """Every message from now on; it blocks. A step in `seq` of more than 1 means that some were missed.

        It ends with a replayed file, or `timeout_s` after the daemon was stopped, unless one is started
        again. Kinds of message that only a later release knows are left out.

        Args:
            timeout_s: How long the daemon may be silent.

        Raises:
            GazedError: The daemon has been silent for that long, without saying that it would stop.
        """
        return self._keeping_open(Subscription(self._feed).follow(timeout_s))

    def subscribe(self, kinds: Iterable[type[Message]] | None = None) -> Subscription:
        """Every message from now on, for a program that polls: its `pending()` never blocks.

        Args:
            kinds: The classes of message to get, such as `gazed.messages.Sample`; None for all.
        """
        return Subscription(self._feed, kinds)

    @property
    def status(self) -> Status:
        """The daemon's newest heartbeat."""
        status = self._feed.refreshed().status
        assert status
        return status

    @property
    def screen(self) -> Screen:
        """What converts between degrees and tracker pixels."""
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
        return self._feed.refreshed().field_loss

    @property
    def calibration(self) -> Calibration | None:
        """The newest calibration, validation or drift check since this client connected."""
        return self._feed.refreshed().calibration

    @property
    def clock_offset_s(self) -> float:
        """The daemon's clock minus this PC's. `at`, `events` and `stream` already allow for it."""
        return self._feed.clock_offset_s

    @cached_property
    def tracker(self) -> TrackerProxy:
        """The EyeLink, with pylink's calls."""
        return TrackerProxy(self)

    def call(self, name: str, *args: Any, timeout_s: float | None = 5.0, callbacks: object = None) -> Any:
        """Run a control call, and wait for its result.

        Args:
            name: The call.
            *args: Its arguments.
            timeout_s: How long to wait. It starts again with each callback, and does not run while the
                daemon fetches a file from the tracker. With None, only the daemon's end stops the wait.
            callbacks: An object whose methods the daemon may run meanwhile.

        Raises:
            GazedError: The call failed, was refused or took too long.
        """
        return self._control.call(name, args, timeout_s, callbacks, self.clock_offset_s)

    def send(self, name: str, *args: Any) -> None:
        """Make a control call without waiting. If it fails, a notice says so.

        Args:
            name: The call.
            *args: Its arguments.
        """
        self._control.send(name, args)

    def mark(self, text: str, stamped_s: float | None = None) -> None:
        """Put a message into the tracker's file and the session file. It never waits.

        Args:
            text: The message.
            stamped_s: The `time.perf_counter()` time that it is about; by default, now.
        """
        text, stamped_s = str(text), perf_counter() if stamped_s is None else stamped_s
        self.send("mark", text, stamped_s + self.clock_offset_s)
        if text.startswith(TRIAL_START):
            self.open_trial = self._trials_marked = self._trials_marked + 1
        elif text.startswith(TRIAL_END):
            self.open_trial = None

    def report_frame(
        self,
        flip_s: float,
        x_deg: float,
        y_deg: float,
        sample_age_ms: float,
        frames_dropped: int = 0,
        *,
        refresh_ms: float | None = None,
        lag_ms: float | None = None,
        lit_after_ms: float | None = None,
        late_read: str = "",
    ) -> None:
        """Tell the latency monitor and the session file of a frame that was shown. Stimuli do it for you.

        Args:
            flip_s: The `time.perf_counter()` time of the flip.
            x_deg: Where the stimulus was drawn.
            y_deg: Likewise.
            sample_age_ms: The age at the flip of the sample that placed it.
            frames_dropped: Since the last report.
            refresh_ms: The display's refresh period.
            lag_ms: From the flip to light at mid-height.
            lit_after_ms: From the flip to light on the row at gaze.
            late_read: "late" if gaze was read just before the flip, or else why not.
        """
        frame = flip_s + self.clock_offset_s, x_deg, y_deg, sample_age_ms, frames_dropped
        timing = () if self._has_first_release else (refresh_ms, lag_ms, lit_after_ms, late_read)
        self.send("frame", *frame, *timing)

    def new_participant(self, name: str = "", *, edf: bool = False) -> None:
        """Forget what was learned of the last participant, and record to a new session file.

        Args:
            name: Goes into the file and its name.
            edf: On an EyeLink, also open an EDF. The daemon fetches it as NAME.edf when the script ends,
                however it ends. Repeating this call with the same name then changes nothing, and each of
                the script's later participants gets an EDF too.

        Raises:
            GazedError: Another script holds the daemon.
        """
        if edf:
            self._require_later_release("new_participant(edf=True)")
        self.call("new_participant", str(name), *[True] * bool(edf), timeout_s=_DRIVING_S)

    def begin_trial(self) -> None:
        """Make sure that a trial can be recorded. `trial` and `tracker.startRecording` do it for you.

        Raises:
            GazedError: The session file cannot be saved, or another script holds the daemon.
        """
        if not self._has_first_release:
            self.call("begin_trial", timeout_s=_DRIVING_S)

    def recording_path(self, timeout_s: float = 3.0) -> Path | None:
        """The file that this participant is being recorded to, on the daemon's PC; None if there is none.

        Args:
            timeout_s: How long to wait for the recorder to begin one.
        """
        deadline_s = perf_counter() + timeout_s
        while True:
            report = self.call("status")
            if report["recording"]:
                return Path(report["recording"])
            if "recorder" not in report["sidecars"] or perf_counter() > deadline_s:
                return None
            sleep(0.05)

    def set_adaptation(self, on: bool) -> None:
        """Choose, until this script ends, whether predictions adapt to the participant.

        Args:
            on: Whether to use, and add to, what was learned from finished saccades.
        """
        self.call("set_adaptation", bool(on), timeout_s=_DRIVING_S)

    def expect(self, points: Any, weights: Iterable[float] | None = None) -> int:
        """Say where the eye is likely to go, until the next call or the script's end. It never waits.

        Args:
            points: (x_deg, y_deg) pairs or PsychoPy stimuli, or a single one; None or empty for nowhere.
            weights: How likely each is against the others; by default all are alike.

        Returns:
            The hint's number, which each prediction that uses it repeats as `hint`.

        Raises:
            GazedError: The points or weights cannot be used.
        """
        self._require_later_release("expect()")
        hint, self._expected = make_hint(points, weights, self.screen)
        self._hold.hint = hint
        self.send("expect", hint)
        return hint.number

    def heading_for(self) -> Candidate | None:
        """Which of the expected places the saccade in flight is heading for; None if it is none of them."""
        prediction = self._feed.placement.prediction if self.snapshot().is_current else None
        hint = self._hold.hint
        if not (prediction and hint) or prediction.hint != hint.number or prediction.candidate is None:
            return None
        index = prediction.candidate
        return Candidate(index, prediction.candidate_probability, self._expected[index])

    def move_pointer(self, x_px: float, y_px: float) -> None:
        """Give the mouse source the pointer's position. Other sources ignore it.

        Args:
            x_px: In tracker pixels, from the left.
            y_px: In tracker pixels, from the top.
        """
        if self._feed.status and self._feed.status.traits.follows_pointer:
            self.send("pointer", x_px, y_px)

    @property
    def closed(self) -> bool:
        """Whether `close` was called."""
        return self._reader.dismissed

    def close(self) -> None:
        """Send what is left, and give up the tracker and the participant. A script's end does this too."""
        self._reader.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _has_first_release(self) -> bool:
        return not (self._feed.status and self._feed.status.release)

    def _require_later_release(self, feature: str) -> None:
        if self._has_first_release:
            raise GazedError(
                f"the versions differ: the daemon is gazed 0.1.0, which lacks {feature}; "
                "stop it, and start it from the same release as this client"
            )

    def _keeping_open(self, messages: Iterable[AnyMessage]) -> Generator[AnyMessage, None, None]:
        """As a method, this holds on to the client, which would close if the script kept only its stream."""
        yield from messages

    def _wait_for_daemon(self, timeout_s: float) -> None:
        feed, deadline_s = self._feed, perf_counter() + timeout_s
        while feed.status is None:
            if perf_counter() > deadline_s:
                raise GazedError(no_daemon_text(self.host, self.port))
            sleep(0.002)
            feed.refresh()
        self._control.wait_until_sent(1.0)
        if self._clock:
            for attempt in range(_FIRST_CLOCK_READINGS):
                self._clock.measure()
                sleep(attempt / 10_000)  # varied, so that some calls arrive just before the daemon looks
            if math.isinf(self._clock.doubt_s):
                raise GazedError(f"cannot reach {feed.control_endpoint()}; see network.control_port")
            feed.clock_offset_s = self._clock.offset_s
        deadline_s = perf_counter() + (1.0 if feed.follows_gaze else 0.0)
        while self.status.state == "streaming" and not feed.placement.sample and perf_counter() < deadline_s:
            sleep(0.001)


connect = Client


def no_daemon_text(host: str, port: int) -> str:
    """Why no daemon answers, and what to do about it.

    Args:
        host: Where it was looked for.
        port: Likewise.
    """
    if is_listening(host, port):
        return (
            f"no answer from {host}:{port}: the daemon is busy or needs other keys, or this is another "
            "program's port; `gazed serve --port N` starts a daemon on another"
        )
    return f"no daemon on {host}:{port}; start one with `gazed serve --port {port}`"
