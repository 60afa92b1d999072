"""`gazed doctor --display`: what this PC achieves with a real window and a real stimulus."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from gazed import stimuli
from gazed.errors import GazedError, require_extra
from gazed.stimuli.pacer import FrameTiming
from gazed.stimuli.virtual_display import ensure_display, has_display

if TYPE_CHECKING:
    from gazed.client.client import Client
    from gazed.stimuli.window import GazeWindow

_SETTLING_FRAMES = 40  # the refresh and the margin are being measured meanwhile
_FEWEST_FRAMES = 20
_MOST_DROPPED_SHARE = 0.003
_LEAST_LATE_SHARE = 0.9
_LONGEST_MARGIN_MS = 4.0
_LONGEST_SAMPLE_WAIT_MS = 3.0  # beyond the margin
_QUICK_HZ = 100
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swrast", "gdi generic", "basic render", "software")
_QUIET_ADVICE = "close other programs, choose the high-performance power plan, and use a single display"


class Verdict(NamedTuple):
    """One line of the doctor's output.

    Attributes:
        check: What was checked.
        level: How it went.
        found: What was measured.
        advice: What to change, if anything.
    """

    check: str
    level: Literal["ok", "warn", "fail"]
    found: str
    advice: str = ""


def check_display(gaze: "Client", seconds: float, fullscreen: bool = True) -> list[Verdict]:
    """Open a window, let a scotoma follow gaze in it, and judge the frames.

    Args:
        gaze: A client of a daemon that is streaming.
        seconds: How long to measure.
        fullscreen: Use the whole screen, as an experiment does.
    """
    require_extra("psychopy", "psychopy")
    if not has_display():
        raise GazedError("there is no display to check: run this on the PC that shows the stimuli")
    ensure_display()
    with stimuli.open_window(gaze, fullscr=fullscreen, checkTiming=True, autoLog=False) as win:
        return judge_window(stimuli.gaze_window(win, gaze), seconds)


def judge_window(window: "GazeWindow", seconds: float) -> list[Verdict]:
    """`check_display` in a window that is already open.

    Args:
        window: The window's tie to the daemon.
        seconds: How long to measure.
    """
    from pyglet.gl import gl_info

    scotoma = stimuli.Scotoma(window.win, window.gaze, size=6, edge=1, color="dimgrey")
    for _ in range(_SETTLING_FRAMES):
        scotoma.draw()
        window.win.flip()
    frames: list[FrameTiming] = []
    ages_ms = []
    end_s = perf_counter() + seconds
    while perf_counter() < end_s or len(frames) < _FEWEST_FRAMES:
        scotoma.draw()
        window.win.flip()
        frames.append(window.pacer.last_frame)
        ages_ms.append(window.sample_age_ms)
    renderer = gl_info.get_renderer()
    is_software = any(name in renderer.lower() for name in _SOFTWARE_RENDERERS)
    return [
        _judge("renderer", renderer, is_software, "install the graphics card's own driver"),
        *_judge_frames(window, frames, median([age for age in ages_ms if not math.isnan(age)] or [math.nan])),
    ]


def _judge_frames(window: "GazeWindow", frames: list[FrameTiming], age_ms: float) -> Iterator[Verdict]:
    states = Counter(frame.late_read for frame in frames)
    margin_ms = median(frame.flip_s - frame.due_s for frame in frames) * 1000
    scanout = window.scanout
    if states["unlocked"] > len(frames) / 2:
        flips_hz = (len(frames) - 1) / (frames[-1].flip_s - frames[0].flip_s)
        yield Verdict("refresh", "warn", f"unknown; the window flips {flips_hz:.0f} times a second")
        yield Verdict(
            "locked",
            "fail",
            "flips are not tied to a refresh, so frames cannot be timed",
            "turn vertical sync on, and the compositor, triple buffering, G-Sync and FreeSync off",
        )
        yield Verdict("margin", "warn", f"gaze is read at once, {margin_ms:.1f} ms before the flip")
        yield Verdict("dropped", "warn", "frames cannot be counted without a refresh")
    else:
        refresh_hz = 1000 / scanout.refresh_ms
        advice = "if the display has a faster mode, use it: it cuts the error after a saccade further"
        yield Verdict("refresh", "ok", f"{refresh_hz:.2f} Hz", advice if refresh_hz < _QUICK_HZ else "")
        yield Verdict("locked", "ok", "flips are tied to the refresh")
        late_share = states["late"] / len(frames)
        found = f"gaze is read {margin_ms:.1f} ms before the flip; {late_share:.0%} of frames waited for that"
        is_poor = late_share < _LEAST_LATE_SHARE or margin_ms > _LONGEST_MARGIN_MS
        yield _judge("margin", found, is_poor, f"turn the compositor off, {_QUIET_ADVICE}")
        missed = sum(frame.missed for frame in frames)
        share = missed / (missed + len(frames))
        found = f"{missed} of {missed + len(frames)} refreshes had no new frame ({share:.2%})"
        yield _judge("dropped", found, share > _MOST_DROPPED_SHARE, _QUIET_ADVICE)
    found = f"{age_ms:.1f} ms at the flip (median), without a tracker's own delay"
    yield _judge("sample age", found, not age_ms < margin_ms + _LONGEST_SAMPLE_WAIT_MS, _QUIET_ADVICE)
    is_set, scan_ms = window.gaze.status.display_lag_is_set, scanout.refresh_ms / 2
    yield _judge(
        "lag",
        f"{scanout.lag_ms:.1f} ms from flip to light at mid-height, {'as set' if is_set else 'assumed'}",
        not is_set or scanout.lag_ms < math.floor(scan_ms),
        (f"the scan alone takes {scan_ms:.1f} ms to get there: " if is_set else "")
        + "measure it with a photodiode and set display.lag_ms (docs/frame-timing.md)",
    )


def _judge(check: str, found: str, is_poor: bool, advice: str) -> Verdict:
    return Verdict(check, "warn", found, advice) if is_poor else Verdict(check, "ok", found)
