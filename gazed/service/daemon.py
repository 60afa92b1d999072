"""The hot thread: read, detect, predict, publish; and between samples, calls and heartbeats."""

import gc
import math
import os
import time
import traceback
from array import array
from collections.abc import Sequence
from time import perf_counter
from typing import Annotated, Any

import msgspec
import zmq

from gazed import __version__
from gazed.config import Config
from gazed.errors import GazedError
from gazed.geometry import Scanout
from gazed.messages import Event, Hint, Prediction
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import NEW_PARTICIPANT, NO_ADAPTATION
from gazed.service.announcer import Announcer
from gazed.service.arguments import checked
from gazed.service.control_server import ControlServer
from gazed.service.logs import Log
from gazed.service.priority import yield_core
from gazed.service.publisher import Publisher
from gazed.service.sidecar_link import Batch
from gazed.service.sidecars import Sidecars
from gazed.sources.base import Arrival, Caller, Source
from gazed.wire.calls import DaemonReport
from gazed.wire.protocol import AnyMessage, Frame, Gap, Marker, Notice, Participant, Status

_READ_S = 0.004  # the longest that a call waits while no samples come
# To wake and to rehearse a prediction, just before a sample is due. It takes longer after a long sleep.
_REHEARSAL_S, _REHEARSAL_PERIODS = 0.0002, 0.2
# A sample that waited this long shows a busy machine, where giving way would cost milliseconds.
_LATE_S, _CALM_S = 0.0004, 0.2
_GREETING_S = 0.01
_CHORE_S = 0.05  # heartbeats and batches take turns
_CHORE_SLACK_S = 0.08  # a chore waits this long for a saccade to land
_CLOSING_S = 10.0

Seconds = Annotated[float, msgspec.Meta(gt=-1e12, lt=1e12)]


class Daemon:
    """The `Host` of its source. Each name in `_ARGUMENTS` is served by the method `_call_NAME`."""

    def __init__(
        self,
        config: Config,
        source: Source,
        pipeline: Pipeline,
        publisher: Publisher,
        control_socket: zmq.Socket,
        sidecars: Sidecars,
        log: Log,
        priority: str,
    ) -> None:
        self._config, self._source, self._pipeline = config, source, pipeline
        self._publisher, self._sidecars, self._log, self._priority = publisher, sidecars, log, priority
        self._announcer = Announcer(publisher, sidecars, log)
        self._control = ControlServer(
            control_socket,
            self._serve_call,
            self._warn_of_call,
            self._keep_alive,
            ("status", "stop", "clock"),
        )
        self._calls = {n[6:]: checked(n[6:], getattr(self, n)) for n in dir(self) if n.startswith("_call_")}
        self._stopping = False
        self._is_held = False
        self._allowed_seq = math.inf
        self._state = "idle"
        self._started_s = perf_counter()
        self._flags = 0  # for the next sample
        self._in_saccade = False
        self._busy_until_s = -math.inf
        self._samples = self._samples_dropped = self._events_sent = self._chores = 0
        self._timings_s = array("d")
        self._greeting_due_s = self._chore_due_s = 0.0

    def open(self, *, wait: bool, led: bool) -> None:
        """With `wait`, the source starts when somebody subscribes to everything.

        If `led`, the daemon runs only as far as the call "allow" lets it, so its leader misses nothing.
        """
        # From here on, garbage is collected only while no gaze flows. The hot path makes no cycles.
        gc.disable()
        gc.freeze()
        self._publish_status()
        self._is_held, self._allowed_seq = wait or led, 0 if led else math.inf
        if not self._is_held:
            self._source.open(self)

    def run(self) -> None:
        source, control, publisher = self._source, self._control, self._publisher
        if self._is_held:
            while not (publisher.has_full_subscriber and self._allowed_seq) and not self._stopping:
                self._rest()
            source.open(self)
        more_calls = False
        while not self._stopping and not source.finished:
            if publisher.seq > self._allowed_seq:
                self._rest()
                continue
            if arrivals := source.read(0.0 if more_calls else _READ_S):
                self._handle(arrivals)
                if self._in_saccade and perf_counter() > self._busy_until_s:
                    self._make_way(arrivals[-1][1], 1 / source.rate_hz)
            more_calls = control.poll()
            if perf_counter() >= self._greeting_due_s:
                self._do_chores()

    def stop(self) -> None:
        """Safe to call from a signal handler or another thread."""
        self._stopping = True

    def close(self) -> list[str]:
        """Returns what went wrong while the sidecars closed their files."""
        self._stopping = True
        earlier_failures = len(self._announcer.failures)
        try:
            self._source.close()
        finally:
            self._send_batch(wants_summary=True)
            deadline_s = perf_counter() + _CLOSING_S
            while self._sidecars.pids()["latency"] and perf_counter() < deadline_s:
                if self._announcer.relay_reports(timeout_ms=50):
                    break
            self._state = "finished" if self._source.finished else "stopping"
            self._publish_status()
            self._send_batch(last=True)
            self._sidecars.wait(_CLOSING_S)
            self._announcer.relay_reports(timeout_ms=1, only_failures=True)
            self._log.write("info", f"stopped after {self._samples} samples, {self._samples_dropped} dropped")
            gc.enable()
        return [failure.text for failure in self._announcer.failures[earlier_failures:]]

    def announce(self, state: str) -> None:
        if state != self._state:
            self._log.write("info", state)
        self._state, self._in_saccade = state, False
        self._publish_status()
        self._send_batch()

    def notify(self, text: str, *, error: bool = False, origin: str | None = None) -> None:
        self._announcer.notice(Notice("error" if error else "warning", origin or self._source.name, text))

    def publish(self, message: AnyMessage) -> None:
        self._announcer.publish(message)

    def count_dropped(self, samples: int) -> None:
        self._samples_dropped += samples

    def _handle(self, arrivals: Sequence[Arrival]) -> None:
        acquired_s = began_s = perf_counter()
        pipeline, publish, delay_s = self._pipeline, self._publisher.publish, self._source.delay_ms / 1000
        if acquired_s - arrivals[0][1] > _LATE_S:
            self._busy_until_s = acquired_s + _CALM_S
        for raw, available_s in arrivals:
            if self._flags:
                raw = raw._replace(flags=raw.flags | self._flags)
                self._flags &= ~NEW_PARTICIPANT
            messages = pipeline.push(raw)
            pushed_s = perf_counter()
            for message in messages:
                message.captured_s = available_s - delay_s
                message.acquired_s = acquired_s
                publish(message)
                if type(message) is Prediction and acquired_s > self._busy_until_s:
                    yield_core()  # ZeroMQ's thread often waits for this very core
            published_s, infer_s = perf_counter(), pipeline.infer_s
            self._timings_s.extend(
                (
                    delay_s,
                    began_s - available_s,
                    pushed_s - began_s - infer_s,
                    infer_s,
                    published_s - pushed_s,
                )
            )
            self._events_sent += sum(isinstance(each, Event) for each in messages[:-1])
            began_s = published_s
        self._samples += len(arrivals)
        self._announcer.t_ms, self._in_saccade = message.t_ms, message.in_saccade  # type: ignore[union-attr]

    def _make_way(self, sample_s: float, period_s: float) -> None:
        """Leave the core to those who deliver the prediction, then take back the caches that they used.

        Not between saccades: there it costs a fifth of the CPU, and the detector warms them at each stir.
        """
        spare_s = sample_s + period_s - max(_REHEARSAL_S, _REHEARSAL_PERIODS * period_s) - perf_counter()
        if spare_s <= 0:
            return
        if arrivals := self._source.read(min(spare_s, _READ_S)):
            self._handle(arrivals)
        else:
            self._pipeline.keep_warm()

    def _do_chores(self) -> None:
        now_s = perf_counter()
        self._greeting_due_s = now_s + _GREETING_S
        if self._publisher.someone_joined():
            self._publish_status()
            for failure in self._announcer.failures:
                self._announcer.publish(failure)
        if now_s < self._chore_due_s + _CHORE_SLACK_S * self._in_saccade:
            return
        self._chore_due_s = now_s + _CHORE_S
        self._chores += 1
        if self._chores % 2:
            self._send_batch()
            return
        self._announcer.relay_reports()
        self._publish_status()
        if self._state != "streaming" and gc.get_count()[0] > 1000:
            gc.collect()

    def _rest(self) -> None:
        time.sleep(_READ_S)
        self._control.poll()
        self._do_chores()

    def _keep_alive(self) -> None:
        if self._stopping:
            raise GazedError("the daemon is stopping")
        self._do_chores()

    def _publish_status(self) -> None:
        source, config = self._source, self._config
        self._announcer.publish(
            Status(
                self._state,
                source.name,
                float(source.rate_hz),
                source.screen,
                Scanout.at_rate(lag_ms=config.display.lag_ms).lag_ms,
                config.network.control_port,
                os.getpid(),
                self._events_sent,
                source.traits,
                config.display.lag_ms is not None,
                self._pipeline.fallback.in_saccades,
                self._pipeline.fallback.between_saccades,
                __version__,
            )
        )

    def _send_batch(self, wants_summary: bool = False, last: bool = False) -> None:
        messages, timings_s = self._publisher.take_sent(), self._timings_s.tobytes()
        del self._timings_s[:]
        self._sidecars.send(Batch(messages, timings_s, self._samples_dropped, wants_summary, last))

    def _serve_call(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        try:
            if name not in self._calls:
                return self._source.call(name, args, caller)
            return self._calls[name](args)
        except GazedError:
            raise
        except Exception:
            self._log.write("debug", traceback.format_exc())
            raise

    def _warn_of_call(self, text: str) -> None:
        self.notify(text, origin="control")

    def _call_status(self) -> DaemonReport:
        network, announcer = self._config.network, self._announcer
        return DaemonReport(
            state=self._state,
            source=self._source.name,
            rate_hz=float(self._source.rate_hz),
            host=network.host,
            port=network.port,
            pid=os.getpid(),
            release=__version__,
            uptime_s=perf_counter() - self._started_s,
            samples=self._samples,
            samples_dropped=self._samples_dropped,
            model_sha256=self._pipeline.model_sha256,
            priority=self._priority,
            log=str(self._log.path),
            recording=announcer.recording_path,
            sidecars=self._sidecars.pids(),
            errors=list(announcer.errors),
            latency=announcer.latency,
        )

    def _call_stop(self) -> None:
        self.stop()

    def _call_clock(self) -> float:
        return perf_counter()

    def _call_allow(self, seq: int) -> None:
        if self._allowed_seq == math.inf:
            raise GazedError("only the daemon of a demo or replay can be held back")
        self._allowed_seq = seq

    def _call_mark(self, text: str, stamped_s: Seconds) -> None:
        self._announcer.publish(Marker(text, stamped_s, self._source.tracker_time_ms(stamped_s)))
        self._source.mark(text, stamped_s)

    def _call_frame(
        self,
        flip_s: Seconds,
        x_deg: float,
        y_deg: float,
        age_ms: float,
        dropped: int,
        refresh_ms: float | None = None,
        lag_ms: float | None = None,
        lit_after_ms: float | None = None,
        late_read: str = "",
    ) -> None:
        rest = x_deg, y_deg, age_ms, dropped, refresh_ms, lag_ms, lit_after_ms, late_read
        self._announcer.publish(Frame(flip_s, self._source.tracker_time_ms(flip_s), *rest))

    def _call_tracker_time(self) -> float:
        return self._source.tracker_time_ms(perf_counter())

    def _call_begin_trial(self) -> None:
        pass

    _call_release = _call_begin_trial

    def _call_expect(self, hint: Hint) -> None:
        self.expect(hint)

    def expect(self, hint: Hint) -> None:
        self._pipeline.expect(hint)

    def report_gap(self, began_ms: float, duration_ms: float, cause: str) -> None:
        self.publish(Gap(began_ms, duration_ms, cause))

    def _call_new_participant(self, name: str, edf: bool = False) -> None:
        if edf:
            self._source.keep_file(name)
        self._flags |= NEW_PARTICIPANT
        self._announcer.introduce(Participant(name))

    def _call_set_adaptation(self, on: bool) -> None:
        if on and not self._config.pipeline.adapt:
            raise GazedError("adaptation is turned off by pipeline.adapt in the daemon's config")
        self._flags = self._flags & ~NO_ADAPTATION if on else self._flags | NO_ADAPTATION
