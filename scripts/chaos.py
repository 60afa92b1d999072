"""Run participants on the fake tracker, with default settings, while faults strike in a seeded order.

It checks that every sample which a script saw is in that participant's file, or inside a loss that the file
and its report state; that no file holds two people; and that no process is left. The seed fixes the faults
and their lengths, but not what each process is doing at the time. The full disk needs Linux.
"""

import argparse
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from chaos_checks import Person, check_files

import gazed
from gazed.service.launch import DaemonProcess
from gazed.sources.eyelink import fake

PATIENCE_S = 120.0  # against a hang alone
OVERLAP_SHARE = 0.3  # of faults that strike without waiting for the last to be over
LONGEST_FREEZE_S = 5.0  # past the daemon's patience with its recorder, and the length of the tracker's queue


class Lab:
    """A daemon, one script at a time, and what can be done to them.

    Args:
        folder: For all files.
        chance: Decides all that is left to chance.
    """

    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.folder, self.chance = folder, chance
        self.people: list[Person] = []
        self.processes: set[psutil.Process] = set()
        self.failures: list[str] = []
        self._cures: list[tuple[float, Callable[[], object]]] = []  # each with when it is due
        self._full_until_s = 0.0
        self._log = (folder / "scripts.log").open("ab")
        (folder / "lab.toml").write_text(f"{fake.CONFIG}\n[recording]\nfolder = 'data'\n", encoding="utf-8")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._start_daemon()
        self._start_script()

    def faults(self) -> dict[str, Callable[[], object]]:
        """Each kind of fault, by name."""
        faults: dict[str, Callable[[], object]] = {
            "the script ends": partial(self._next_script, kill=False),
            "kill the script": partial(self._next_script, kill=True),
            "freeze the script": lambda: self._freeze(psutil.Process(self._script.pid)),
            "kill the daemon": self._restart_daemon,
            "kill the daemon and its children": partial(self._restart_daemon, with_children=True),
            "freeze the daemon": lambda: self._freeze(psutil.Process(self._daemon.pid)),
            "unplug the tracker": lambda: self._command(f"fake_unplug {self.chance.uniform(0.1, 2):.2f}"),
            "restart the tracker": partial(self._command, "fake_restart"),
        }
        for name in ("recorder", "latency"):
            faults[f"kill the {name} process"] = partial(self._strike_child, name, psutil.Process.kill)
            faults[f"freeze the {name} process"] = partial(self._strike_child, name, self._freeze)
        if sys.platform == "linux":
            faults["fill the disk"] = self._fill_disk
        return faults

    def wait(self, condition: Callable[[], object], what: str) -> None:
        """Let time pass, ending faults when they are due.

        Args:
            condition: Ends the wait.
            what: It in words, in case it never comes true.
        """
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"waited {PATIENCE_S:g} s for {what}")
            for due in [each for each in self._cures if each[0] <= time.monotonic()]:
                self._cures.remove(due)
                with suppress(psutil.NoSuchProcess):
                    due[1]()
            self._limit_disk()
            time.sleep(0.02)

    def wait_for_gaze(self) -> None:
        """Wait until every fault is over, and the script sees gaze again."""
        self.wait(lambda: not self._cures and time.monotonic() > self._full_until_s, "faults to end")
        path = self.people[-1].seen_path
        size = path.stat().st_size
        self.wait(lambda: path.stat().st_size > size, "the script to see gaze")

    def finish(self) -> None:
        """End the script and the daemon as a user would, and note any process that stays."""
        self._end_script(kill=False)
        self._children()
        try:
            self._daemon.stop()
        except gazed.GazedError as error:
            self.failures.append(f"the daemon failed at its end: {error}")
        with suppress(TimeoutError):
            self.wait(lambda: not self.survivors(), "processes to end")

    def survivors(self) -> list[psutil.Process]:
        """The processes of this run that still live."""
        alive = []
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                alive += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
        return alive

    def close(self) -> None:
        """Kill whatever is left."""
        self._children()
        for process in self.survivors():
            process.kill()
        self._log.close()

    def _start_daemon(self) -> None:
        arguments = ["--config", str(self.folder / "lab.toml"), "--port", str(self._port)]
        own_folders = dict.fromkeys(("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(self.folder))
        self._daemon = DaemonProcess(arguments, module=fake.__name__, env=own_folders)
        self.processes.add(psutil.Process(self._daemon.pid))

    def _start_script(self) -> None:
        name = f"P{len(self.people) + 1:03}"
        person = Person(name, self.chance.random() < 0.6, self.folder / f"{name}.seen")
        person.seen_path.touch()
        self.people.append(person)
        arguments = [self._port, name, "named" if person.is_named else "nameless", person.seen_path]
        command = [sys.executable, Path(__file__).with_name("chaos_script.py"), *arguments]
        self._script = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stderr=self._log, bufsize=0
        )
        self.processes.add(psutil.Process(self._script.pid))

    def _end_script(self, *, kill: bool) -> None:
        assert self._script.stdin
        if kill:
            self._script.kill()
        self._script.stdin.close()
        self.wait(lambda: self._script.poll() is not None, "the script to end")
        if self._script.returncode and not kill:
            self.failures.append(f"the script of {self.people[-1].name} failed")

    def _next_script(self, *, kill: bool) -> None:
        self._end_script(kill=kill)
        self._start_script()

    def _restart_daemon(self, *, with_children: bool = False) -> None:
        children = self._children()
        if self._daemon.process.poll() is not None:
            self.failures.append("the daemon ended by itself")
        self._daemon.process.kill()
        for child in children.values() if with_children else ():
            with suppress(psutil.NoSuchProcess):
                child.kill()
        with suppress(gazed.GazedError):
            self._daemon.stop()
        self._start_daemon()

    def _children(self) -> dict[str, psutil.Process]:
        """The daemon's, by name. All are remembered, to see that they end."""
        children = {}
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self._daemon.pid).children():
                self.processes.add(child)
                with suppress(psutil.Error, IndexError):
                    children[child.cmdline()[-1]] = child
        return children

    def _strike_child(self, name: str, strike: Callable[[psutil.Process], object]) -> None:
        if child := self._children().get(name):
            with suppress(psutil.NoSuchProcess):
                strike(child)

    def _freeze(self, process: psutil.Process) -> None:
        self._cures.append((time.monotonic() + self.chance.uniform(0.2, LONGEST_FREEZE_S), process.resume))
        process.suspend()

    def _command(self, text: str) -> None:
        assert self._script.stdin
        self._script.stdin.write(f"{text}\n".encode())

    def _fill_disk(self) -> None:
        self._full_until_s = time.monotonic() + self.chance.uniform(1, LONGEST_FREEZE_S)

    def _limit_disk(self) -> None:
        """A process that may make no file larger finds the disk as good as full."""
        recorder = self._children().get("recorder")
        if sys.platform == "linux" and recorder:
            limit = 0 if time.monotonic() < self._full_until_s else psutil.RLIM_INFINITY
            with suppress(psutil.NoSuchProcess):
                recorder.rlimit(psutil.RLIMIT_FSIZE, (limit, psutil.RLIM_INFINITY))


def chaos(folder: Path, seed: int, minutes: float) -> list[tuple[bool, str]]:
    """Each check: whether it passed, and what was found.

    Args:
        folder: An empty one, for all files.
        seed: Fixes the order and length of the faults.
        minutes: How long to go on. Each kind of fault strikes at least once.
    """
    chance, struck = random.Random(seed), 0
    lab, end_s = Lab(folder, chance), time.monotonic() + minutes * 60
    try:
        lab.wait_for_gaze()
        while not struck or time.monotonic() < end_s:
            faults = lab.faults()
            for name in chance.sample(list(faults), len(faults)):
                due_s = time.monotonic() + chance.uniform(0, 1)
                lab.wait(lambda due_s=due_s: time.monotonic() > due_s, "the next fault")  # type: ignore[misc]
                print(time.strftime("%H:%M:%S"), lab.people[-1].name, name, file=sys.stderr)
                faults[name]()
                struck += 1
                if chance.random() > OVERLAP_SHARE:
                    lab.wait_for_gaze()
        lab.wait_for_gaze()
        lab.finish()
        left = [process.pid for process in lab.survivors()]
    finally:
        lab.close()
    return [
        (not lab.failures, f"{struck} faults struck; unexpected failures: {lab.failures or 'none'}"),
        *check_files(lab.people, folder / "data"),
        (not left, f"of {len(lab.processes)} processes, left at the end: {left or 'none'}"),
    ]


def run(seed: int, minutes: float) -> list[tuple[bool, str]]:
    """Run `chaos` in a temporary folder, which is kept if a check fails.

    Args:
        seed: As for `chaos`.
        minutes: Likewise.
    """
    folder = Path(tempfile.mkdtemp(prefix="gazed-chaos-"))
    print(f"chaos with seed {seed}, in {folder}", file=sys.stderr)
    checks = chaos(folder, seed, minutes)
    if all(passed for passed, _ in checks):
        shutil.rmtree(folder)
    return checks


def finish(checks: list[tuple[bool, str]]) -> None:
    """Print the checks, and exit with 1 if any failed.

    Args:
        checks: For each, whether it passed and what was found.
    """
    for passed, text in checks:
        print("ok  " if passed else "FAIL", text)
    sys.exit(not all(passed for passed, _ in checks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0, help="0 tries each kind of fault once")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    finish(run(options.seed, options.minutes))
