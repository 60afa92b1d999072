"""The daemon's one busy thread: samples first, and between them calls, heartbeats and supervision."""

import gc
import math
import os
import time
import traceback
from collections.abc import Sequence
from time import perf_counter
from typing import Any

import zmq

from gazed import __version__
from gazed.config import Config
from gazed.errors import GazedError
from gazed.geometry import Scanout
from gazed.messages import Hint
from gazed.pipeline.pipeline import Pipeline
from gazed.service.announcer import Announcer
from gazed.service.arguments import checked
from gazed.service.control_server import ControlServer, RemoteCaller
from gazed.service.driving_script import DrivingScript
from gazed.service.hot_path import READ_S, HotPath
from gazed.service.logs import Log
from gazed.service.ownership import Ownership
from gazed.service.publisher import Publisher
from gazed.service.script_calls import ScriptCalls
from gazed.service.sidecar_link import LATENCY_MONITOR, RECORDER, Batch
from gazed.service.sidecars import Sidecars
from gazed.sources.base import Source
from gazed.wire.calls import STOP_ORIGIN, ClientId, DaemonReport
from gazed.wire.protocol import AnyMessage, Gap, Notice, Status

_GREETING_S = 0.01  # how often it looks for clients that have come or gone
_CHORE_S = 0.05  # heartbeats and batches take turns
_CHORE_SLACK_S = 0.08  # a chore waits this long for a saccade to land
_GARBAGE_OBJECTS = 1000
_RECORDER_S = 12.0  # the longest wait for the recorder; enough to replace one that hangs
_LATENCIES_S = 3.0


class Daemon:
    """Runs a source, and is its `Host`.

    Args:
        config: The settings, with the ports that were bound.
        source: Not yet opened.
        pipeline: Detects and predicts.
        publisher: The data socket.
        control_socket: A bound ROUTER socket.
        sidecars: All ready.
        log: Where to write.
        priority: How the process runs, in words for `gazed status`.
        dead_threads: From `gazed.service.threads.watch_threads`.
    """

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
        dead_threads: Sequence[tuple[str, str]],
    ) -> None:
        self._config, self._source, self._pipeline = config, source, pipeline
        self._publisher, self._sidecars, self._log, self._priority = publisher, sidecars, log, priority
        announcer = self._announcer = Announcer(publisher, sidecars, log)
        self._hot_path = HotPath(source, pipeline, publisher, announcer)
        script = self._script = DrivingScript(
            Ownership(publisher), source, self._hot_path, announcer, self._send_batch
        )
        why_not_recording = self._why_not_recording if sidecars.unsaved else None
        self._script_calls = ScriptCalls(config, source, script, announcer, why_not_recording)
        own_calls: dict[str, Any] = {"status": self._report, "stop": self.stop, "allow": self._allow}
        own_calls["clock"] = lambda: perf_counter()
        self._own_calls = {name: checked(name, method) for name, method in own_calls.items()}
        self._control = ControlServer(
            control_socket,
            self._serve_call,
            lambda text: announcer.notify(text, "control"),
            self._keep_alive,
            self._can_interrupt,
        )
        self._display_lag_ms = Scanout.at_rate(lag_ms=config.display.lag_ms).lag_ms
        self._dead_threads, self._deaths_told = dead_threads, 0
        self._stopping = self._is_in_call = self._script_has_ended = False
        self._allowed_seq = math.inf
        self._state = "idle"
        self._started_s = perf_counter()
        self._samples_dropped = self._chores = self._questions = 0
        self._greeting_due_s = self._chore_due_s = 0.0

    def open(self, *, wait: bool, led: bool) -> None:
        """Begin to publish, and open the source unless it is to wait.

        Args:
            wait: Open the source only when somebody subscribes to everything.
            led: Also run only as far as the call "allow" lets it, so that its leader misses nothing.
        """
        # From here on, garbage is collected only while no gaze flows. The hot path makes no cycles.
        gc.disable()
        gc.freeze()
        self._publish_status()
        self._allowed_seq = 0 if led else math.inf
        if not (wait or led):
            self._open_source()

    def run(self) -> None:
        """Serve until `stop` is called or the source runs out."""
        source, control, publisher, hot_path = self._source, self._control, self._publisher, self._hot_path
        more_calls = False
        while not self._stopping and not source.finished:
            if hot_path.is_open and publisher.seq <= self._allowed_seq:
                hot_path.step(0.0 if more_calls else READ_S)
            elif not hot_path.is_open and publisher.has_full_subscriber and self._allowed_seq:
                self._open_source()
            else:
                time.sleep(READ_S)
            more_calls = control.poll()
            if perf_counter() >= self._greeting_due_s:
                self._do_chores()
                self._see_off_ended_script(more_calls)

    def stop(self) -> None:
        """Have `run` return. This is safe to call from a signal handler or another thread."""
        self._stopping = True

    def close(self) -> str | None:
        """Stop the source and have the files closed. Returns what could not be saved, or None."""
        self._stopping = True
        announcer, sidecars = self._announcer, self._sidecars
        try:
            if self._hot_path.is_open:
                self._script.end_with_daemon()
            self._source.close()
        finally:
            question, deadline_s = self._send_batch(asks=True), perf_counter() + _LATENCIES_S
            while sidecars.owes_answer(LATENCY_MONITOR, question) and perf_counter() < deadline_s:
                announcer.relay_reports(timeout_ms=50)  # for the final latencies
            self._state = "finished" if self._source.finished else "stopping"
            self._publish_status()
            self._send_batch(last=True)
            deadline_s = perf_counter() + _RECORDER_S
            while not sidecars.have_ended and perf_counter() < deadline_s:
                announcer.relay_reports(timeout_ms=5, is_ending=True)
            if loss := sidecars.loss():
                announcer.publish(Notice("error", STOP_ORIGIN, loss))
                self._log.write("info", loss)
                self._publish_status()  # which is to be the last message of all
            samples = self._hot_path.samples
            self._log.write("info", f"stopped after {samples} samples, {self._samples_dropped} dropped")
            gc.enable()
        return loss

    def announce(self, state: str) -> None:
        """Publish a status at once.

        Args:
            state: The source's.
        """
        if state != self._state:
            self._log.write("info", state)
        self._state, self._hot_path.in_saccade = state, False
        self._publish_status()
        self._send_batch()

    def notify(self, text: str, *, error: bool = False, origin: str | None = None) -> None:
        """Publish and log a notice.

        Args:
            text: What happened.
            error: It is more than a warning.
            origin: Who speaks; by default the source.
        """
        self._announcer.notify(text, origin or self._source.name, error=error)

    def publish(self, message: AnyMessage) -> None:
        """Publish a message of the source's.

        Args:
            message: Its times are filled in.
        """
        self._announcer.publish(message)

    def count_dropped(self, samples: int) -> None:
        """Count samples that never arrived.

        Args:
            samples: How many more.
        """
        self._samples_dropped += samples

    def report_gap(self, began_ms: float, duration_ms: float, cause: str) -> None:
        """Publish a `Gap`.

        Args:
            began_ms: The tracker time of the last sample before it.
            duration_ms: How long it lasted.
            cause: Why, in words.
        """
        self._announcer.publish(Gap(began_ms, duration_ms, cause))

    def expect(self, hint: Hint) -> None:
        """Put a recorded hint in force.

        Args:
            hint: As it was stored.
        """
        self._pipeline.expect(hint)

    def _open_source(self) -> None:
        self._source.open(self)
        self._hot_path.is_open = True

    def _do_chores(self) -> None:
        now_s, publisher = perf_counter(), self._publisher
        self._greeting_due_s = now_s + _GREETING_S
        publisher.read_subscriptions()
        if publisher.has_newcomer:
            publisher.has_newcomer = False
            self._publish_status()
            for problem in self._problems():
                self._announcer.publish(Notice("error", "daemon", problem))
        if now_s < self._chore_due_s + _CHORE_SLACK_S * self._hot_path.in_saccade:
            return
        self._chore_due_s = now_s + _CHORE_S
        self._chores += 1
        if self._chores % 2:
            self._send_batch()
            return
        self._announcer.relay_reports()
        self._publish_status()
        for text, lines in self._dead_threads[self._deaths_told :]:
            self._deaths_told += 1
            self._announcer.notify(text, "daemon", error=True)
            self._log.write("debug", lines)
        if self._state != "streaming" and gc.get_count()[0] > _GARBAGE_OBJECTS:
            gc.collect()

    def _see_off_ended_script(self, more_calls: bool) -> None:
        """Its last messages may still be on their way, so this acts a round after it has noticed."""
        if self._hot_path.in_saccade:  # looking at a process takes time
            return
        had_ended = self._script_has_ended
        self._script_has_ended = self._script.ownership.has_ended()
        if had_ended and self._script_has_ended and not more_calls:
            self._script.end()

    def _keep_alive(self) -> None:
        """Runs while a call waits for its script, as in a calibration."""
        if self._stopping:
            raise GazedError("the daemon is stopping")
        self._do_chores()
        if self._script.ownership.has_ended():
            raise GazedError("the script has ended")

    def _publish_status(self) -> None:
        source, config, fallback = self._source, self._config, self._pipeline.fallback
        self._announcer.publish(
            Status(
                self._state,
                source.name,
                float(source.rate_hz),
                source.screen,
                self._display_lag_ms,
                config.network.control_port,
                os.getpid(),
                self._hot_path.events_sent,
                source.traits,
                config.display.lag_ms is not None,
                fallback.in_saccades,
                fallback.between_saccades,
                __version__,
            )
        )

    def _send_batch(self, *, asks: bool = False, last: bool = False) -> int:
        """Returns the number of the question, if it `asks` for reports that are up to date."""
        timings_s, publisher = self._hot_path.timings_s, self._publisher
        self._questions += asks
        question = self._questions * asks
        batch = Batch(publisher.take_sent(), timings_s.tobytes(), self._samples_dropped, question, last)
        del timings_s[:]
        self._sidecars.send(batch, publisher.seq, self._announcer.participant)
        return question

    def _why_not_recording(self) -> str:
        """Asks the recorder, so that the answer is up to date. Gaze goes on flowing meanwhile."""
        question, deadline_s = self._send_batch(asks=True), perf_counter() + _RECORDER_S
        while self._sidecars.owes_answer(RECORDER, question):
            if perf_counter() > deadline_s:
                return "the recorder does not answer"
            if flows := self._state == "streaming" and self._publisher.seq <= self._allowed_seq:
                self._hot_path.step(READ_S)
            self._announcer.relay_reports(timeout_ms=0 if flows else 5)
            self._do_chores()
        return self._sidecars.why_not_recording()

    def _can_interrupt(self, name: str, client: ClientId | None) -> bool:
        return name in self._own_calls or self._script_calls.would_refuse(name, client)

    def _serve_call(self, name: str, args: Sequence[Any], caller: RemoteCaller) -> Any:
        if name in self._own_calls:
            return self._own_calls[name](args)
        if self._is_in_call:  # see `_can_interrupt`
            raise self._script.refusal(name)
        self._is_in_call = True
        try:
            return self._script_calls.serve(name, args, caller)
        except GazedError:
            raise
        except Exception:
            self._log.write("debug", traceback.format_exc())
            raise
        finally:
            self._is_in_call = False

    def _problems(self) -> list[str]:
        threads = [f"{text}; restart the daemon" for text, _ in self._dead_threads]
        return [*filter(None, [self._source.problem]), *self._sidecars.problems(), *threads]

    def _report(self) -> DaemonReport:
        network, announcer, unsaved = self._config.network, self._announcer, self._sidecars.unsaved
        holder, fallback = self._script.ownership.holder, self._pipeline.fallback
        return DaemonReport(
            state=self._state,
            source=self._source.name,
            rate_hz=float(self._source.rate_hz),
            host=network.host,
            port=network.port,
            pid=os.getpid(),
            release=__version__,
            uptime_s=perf_counter() - self._started_s,
            samples=self._hot_path.samples,
            samples_dropped=self._samples_dropped,
            model_sha256=self._pipeline.model_sha256,
            priority=self._priority,
            log=str(self._log.path),
            recording=announcer.recording_path,
            sidecars=self._sidecars.pids(),
            errors=list(announcer.errors),
            latency=announcer.latency,
            problems=self._problems(),
            script=str(holder) if holder else None,
            participant=self._script.setup.participant or "",
            unsaved_s=unsaved.age_s if unsaved else 0.0,
            fallback_in_saccades=fallback.in_saccades,
            fallback_between_saccades=fallback.between_saccades,
        )

    def _allow(self, seq: int) -> None:
        if self._allowed_seq == math.inf:
            raise GazedError("only the daemon of a demo or replay can be held back")
        self._allowed_seq = seq
