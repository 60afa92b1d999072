"""The processes beside the daemon, as it sees them. One that fails or falls silent is replaced."""

import contextlib
import math
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from time import perf_counter

import msgspec
import zmq

from gazed.children import end_child, start_child
from gazed.config import Config
from gazed.errors import GazedError
from gazed.service.sidecar_link import RECORDER, Batch, Report, SidecarSetup
from gazed.service.unsaved import Unsaved
from gazed.wire.protocol import Participant
from gazed.wire.sockets import bind, open_socket, readable

# How long a sidecar may be silent. Only time in which the daemon itself runs counts.
_STARTING_S = 60.0
_RECORDER_S = 3.0
_OTHERS_S = 10.0  # also the recorder's, while it waits for the disk at the very end
_LONGEST_STEP_S = 0.3

_QUICK_RESTARTS = 2  # after more failures in a row, each restart waits twice as long as the last
_LONGEST_WAIT_S = 30.0
_PROVEN_S = 3.0  # one that has worked for this long starts a new count of failures
_MOST_REPORTS = 100  # at once, so that gaze is not held up
_decode = msgspec.msgpack.Decoder(Report).decode


class _Sidecar:
    """One job, and the process that does it at present."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.failure = ""  # the last
        self.failures = 0  # in a row
        self.restart_s: float | None = None  # set while no process runs
        self.answered = 0
        self.spawn()

    def spawn(self) -> None:
        self.process = start_child("gazed.service.sidecar_process", [self.name])
        self.token = secrets.token_hex(16).encode()  # only who knows it is heard
        self.restart_s, self.is_ready, self.is_closing = None, False, False
        self.silent_s = self.worked_s = 0.0

    @property
    def patience_s(self) -> float:
        if not self.is_ready:
            return _STARTING_S
        return _RECORDER_S if self.name == RECORDER and not self.is_closing else _OTHERS_S

    @property
    def keeps_failing(self) -> bool:
        return self.failures > _QUICK_RESTARTS


class Sidecars:
    """Starts them at once, so that they load while the daemon does.

    Args:
        context: For the socket to them.
        names: Which to run.

    Attributes:
        unsaved: What the recorder has yet to save; None if the daemon does not record.
    """

    def __init__(self, context: zmq.Context, names: Sequence[str]) -> None:
        self._socket = open_socket(context, zmq.ROUTER, {zmq.SNDHWM: 0, zmq.MAXMSGSIZE: 1 << 20})
        self._port = bind(self._socket, "127.0.0.1", 0)
        self._sidecars = {name: _Sidecar(name) for name in names}
        self.unsaved = Unsaved() if RECORDER in names else None
        self._replaced: list[subprocess.Popen[bytes]] = []  # killed, and not yet known to have ended
        self._looked_s = perf_counter()
        self._is_ending = False
        self._loss: str | None = None

    def start(self, config: Config, model_sha256: str) -> None:
        """Tell them their settings, and return once all are ready.

        Args:
            config: The daemon's settings.
            model_sha256: The hash of the landing model.

        Raises:
            GazedError: One could not start.
        """
        self._setup = SidecarSetup(config, model_sha256, self._port, "")
        for sidecar in self._sidecars.values():
            self._send_setup(sidecar)
        while not all(sidecar.is_ready for sidecar in self._sidecars.values()):
            for name, report in self.reports(timeout_ms=50):
                if report.failure:
                    raise GazedError(f"the {name} process could not start: {report.failure}")

    def pids(self) -> dict[str, int | None]:
        """Each one's process id by name, or None while it is down or starting."""
        return {name: each.process.pid if each.is_ready else None for name, each in self._sidecars.items()}

    def problems(self) -> list[str]:
        """What is wrong with them now."""
        down = [each for each in self._sidecars.values() if not each.is_ready or each.keeps_failing]
        problems = [f"the {each.name} process is down: {each.failure}" for each in down]
        if self.unsaved and self.unsaved.progress.problem:
            problems.append(self.unsaved.progress.problem)
        return problems

    def why_not_recording(self) -> str:
        """Why gaze would not reach the disk, or empty."""
        if not self.unsaved:
            return ""
        recorder = self._sidecars[RECORDER]
        if recorder.keeps_failing:
            return f"the recorder keeps failing: {recorder.failure}"
        return self.unsaved.progress.problem

    def send(self, batch: Batch, last_seq: int, participant: Participant) -> None:
        """Send a batch to each that is running.

        Args:
            batch: The messages since the last one.
            last_seq: Of the newest of them.
            participant: The newest such message so far.
        """
        encoded = msgspec.msgpack.encode(batch)
        self._is_ending |= batch.last
        if self.unsaved:
            self.unsaved.add(encoded, last_seq, participant)
        for sidecar in self._sidecars.values():
            if sidecar.is_ready:
                self._socket.send_multipart([sidecar.token, encoded])

    def owes_answer(self, name: str, question: int) -> bool:
        """Whether a sidecar has yet to answer, and still may. A recorder's successor answers in its place.

        Args:
            name: Which one.
            question: As in `Batch.question`.
        """
        sidecar = self._sidecars[name]
        may_answer = not sidecar.keeps_failing if name == RECORDER else sidecar.is_ready
        return may_answer and sidecar.answered < question

    def reports(self, timeout_ms: int = 0) -> Iterator[tuple[str, Report]]:
        """What they have said, each with its name. This also replaces those that have failed.

        One that has ended or hung without a word gets a report of failure too.

        Args:
            timeout_ms: How long to wait for the first.
        """
        now_s = perf_counter()
        step_s, self._looked_s = min(now_s - self._looked_s, _LONGEST_STEP_S), now_s
        running = {each.token: each for each in self._sidecars.values() if each.restart_s is None}
        exit_codes = {token: each.process.poll() for token, each in running.items()}
        for sidecar in running.values():
            sidecar.silent_s += step_s
            sidecar.worked_s += step_s * sidecar.is_ready
        if timeout_ms:
            self._socket.poll(timeout_ms)
        for _ in range(_MOST_REPORTS):
            if not readable(self._socket):
                break
            token, *_, encoded = self._socket.recv_multipart()
            if token in running and running[token].restart_s is None:
                report = _decode(encoded)
                self._take_report(running[token], report)
                yield running[token].name, report
        else:
            return  # judge nobody while reports are still waiting
        for token, sidecar in running.items():
            if sidecar.restart_s is None and (failure := self._silent_failure(sidecar, exit_codes[token])):
                self._retire(sidecar, failure)
                yield sidecar.name, Report(failure=failure)
        self._restart_those_due()

    @property
    def have_ended(self) -> bool:
        """After the last batch: whether all have ended for good."""
        return all(each.restart_s == math.inf for each in self._sidecars.values())

    def loss(self) -> str | None:
        """After the last batch: what the recorder did not save, in words, or None."""
        if self._loss is None and self.unsaved:
            return (
                f"the end of the recording is lost (its last {self.unsaved.age_s:.0f} s): "
                f"{self.why_not_recording() or 'the recorder did not finish'}"
            )
        return self._loss or None

    def close(self) -> None:
        """End any that still run."""
        for process in (*self._replaced, *(each.process for each in self._sidecars.values())):
            end_child(process, timeout_s=2)

    def _send_setup(self, sidecar: _Sidecar) -> None:
        self._setup.token = sidecar.token.decode()
        assert sidecar.process.stdin
        with contextlib.suppress(OSError):  # it has ended, which `reports` tells
            sidecar.process.stdin.write(msgspec.json.encode(self._setup) + b"\n")

    def _take_report(self, sidecar: _Sidecar, report: Report) -> None:
        sidecar.silent_s = 0.0
        sidecar.answered = max(sidecar.answered, report.answers)
        sidecar.is_closing |= report.is_closing
        if report.failure:
            if sidecar.is_closing:  # it had everything and could not save it, and nor could another
                self._loss = report.failure
            self._retire(sidecar, report.failure)
            return
        if self.unsaved and report.progress:
            self.unsaved.confirm(report.progress)
        if not sidecar.is_ready and self.unsaved and sidecar.name == RECORDER:
            for encoded in self.unsaved.for_successor():
                self._socket.send_multipart([sidecar.token, encoded])
        sidecar.is_ready = True
        if sidecar.worked_s > _PROVEN_S:
            sidecar.failures = 0

    def _silent_failure(self, sidecar: _Sidecar, exit_code: int | None) -> str | None:
        if self._is_ending and (exit_code == 0 or (sidecar.name != RECORDER and not sidecar.is_ready)):
            if sidecar.name == RECORDER:
                self._loss = ""
            self._retire(sidecar, "")
        elif exit_code is not None:
            return f"it ended with code {exit_code}"
        elif sidecar.silent_s > sidecar.patience_s:
            return f"it has not answered for {sidecar.patience_s:g} s"
        return None

    def _retire(self, sidecar: _Sidecar, failure: str) -> None:
        sidecar.process.kill()
        sidecar.failure, sidecar.is_ready = failure, False
        sidecar.failures += 1
        doublings = min(sidecar.failures - _QUICK_RESTARTS, 10)
        sidecar.restart_s = perf_counter() + min(2**doublings / 2, _LONGEST_WAIT_S) * sidecar.keeps_failing

    def _restart_those_due(self) -> None:
        for sidecar in self._sidecars.values():
            if sidecar.restart_s is None:
                continue
            if self._is_ending and (sidecar.name != RECORDER or self._loss is not None):
                sidecar.restart_s = math.inf
            elif self._is_ending or perf_counter() >= sidecar.restart_s:
                self._restart(sidecar)
        for process in [process for process in self._replaced if process.poll() is not None]:
            self._replaced.remove(process)
            end_child(process)

    def _restart(self, sidecar: _Sidecar) -> None:
        old_process = sidecar.process
        try:
            sidecar.spawn()
        except OSError as error:  # out of memory, say
            self._retire(sidecar, f"it could not be started: {error}")
        else:
            self._replaced.append(old_process)
            self._send_setup(sidecar)
