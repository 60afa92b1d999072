"""Child processes that never outlive their parent: each watches a pipe that only the parent holds open."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

_GRACE_S = 15.0


def start_child(
    module: str,
    arguments: Sequence[str],
    output: IO[bytes] | None = None,
    env: Mapping[str, str] | None = None,
) -> "subprocess.Popen[bytes]":
    """Run `python -m module` out of reach of Ctrl-C, which is for the parent to act on."""
    environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8", **os.environ, **(env or {})}
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        environment["PYTHONSAFEPATH"] = "1"  # an experiment's own random.py must not be imported
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=output or subprocess.DEVNULL,
        stderr=output,
        bufsize=0,
        env=environment,
        **apart,
    )


def end_child(child: "subprocess.Popen[bytes]", timeout_s: float = _GRACE_S) -> int:
    assert child.stdin
    child.stdin.close()
    try:
        return child.wait(timeout_s)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


def when_parent_is_gone(finish: Callable[[], None]) -> None:
    """Call `finish` once the parent has died or let go, and end this process if that has no effect."""

    def watch() -> None:
        _wait_for_end_of_input()
        finish()
        time.sleep(_GRACE_S)
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def _wait_for_end_of_input() -> None:
    if sys.platform == "win32":
        # A blocked read of standard input makes Windows hang any DLL that is being loaded.
        import _winapi
        import contextlib
        import msvcrt

        with contextlib.suppress(OSError):
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
                time.sleep(0.1)
    else:
        while os.read(0, 1024):
            pass
