"""Asking the operating system to run the daemon promptly."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_NICE = -10

# From Windows's processthreadsapi.h.
_PROCESS_POWER_THROTTLING = 4
_THROTTLING_VERSION = 1
_THROTTLE_EXECUTION_SPEED = 0x1
_THROTTLE_TIMER_RESOLUTION = 0x4


def raise_priority() -> str:
    """Ask for a high priority and exact timers, and return a few words on how it went.

    Call it before any thread starts: on Linux, threads only inherit a priority.
    """
    if sys.platform == "win32":
        import psutil

        _sharpen_windows_timers()
        try:
            psutil.Process().nice(psutil.HIGH_PRIORITY_CLASS)
        except psutil.AccessDenied:
            return "not raised: Windows refused; run it as an administrator"
        return "raised (high)"
    with suppress(OSError):  # Linux alone has it, and lets each sleep run 50 µs over unless told
        Path("/proc/self/timerslack_ns").write_text("1000", encoding="ascii")
    try:
        os.setpriority(os.PRIO_PROCESS, 0, min(_NICE, os.getpriority(os.PRIO_PROCESS, 0)))
    except PermissionError:
        return (
            f"not raised: this user may not set nice {_NICE}, so a busy PC can delay gaze (docs/service.md)"
        )
    return f"raised (nice {os.getpriority(os.PRIO_PROCESS, 0)})"


if sys.platform == "win32":

    def _sharpen_windows_timers() -> None:
        import ctypes

        ctypes.windll.winmm.timeBeginPeriod(1)  # else waits last a multiple of 15.6 ms
        # Windows 11 ignores that request, and slows the process, while it shows no window. Naming a kind of
        # throttling with a state of 0 opts out. Windows 10 refuses the second call, and has no need of it.
        this_process = ctypes.c_void_p(-1)
        for kinds in (_THROTTLE_EXECUTION_SPEED, _THROTTLE_EXECUTION_SPEED | _THROTTLE_TIMER_RESOLUTION):
            state = (ctypes.c_ulong * 3)(_THROTTLING_VERSION, kinds, 0)
            ctypes.windll.kernel32.SetProcessInformation(
                this_process, _PROCESS_POWER_THROTTLING, state, ctypes.sizeof(state)
            )


def yield_core() -> None:
    """Let any thread that is waiting for this core go first."""
    if sys.platform == "win32":
        time.sleep(0)
    else:
        os.sched_yield()


def drop_raised_priority() -> None:
    """Give a child of the daemon the normal priority again. On Windows it never inherits the high one."""
    if sys.platform != "win32" and os.getpriority(os.PRIO_PROCESS, 0) < 0:
        os.setpriority(os.PRIO_PROCESS, 0, 0)
