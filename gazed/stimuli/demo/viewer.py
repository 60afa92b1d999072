"""The demo's window."""

import math
import time
from pathlib import Path

from psychopy import event, visual

from gazed.client.client import connect
from gazed.errors import GazedError
from gazed.stimuli.demo.delayed import LATE_DELAY_MS, USUAL_DELAY_MS, DelayedDisplay, Moment
from gazed.stimuli.demo.paradigms import LAGGING, PREDICTED, SCENE_AND_STIMULI
from gazed.stimuli.demo.scenes import PAPER
from gazed.stimuli.window import GazeWindow, gaze_window, open_window

_SHORTEST_FRAME_S = 1 / 250  # a display without vertical sync would otherwise take a whole core


class _View:
    def __init__(self, window: GazeWindow, paradigm: str) -> None:
        win = window.win
        make_scene, make_stimuli = SCENE_AND_STIMULI[paradigm]
        self._window = window
        self._scene = visual.ImageStim(win, make_scene(*map(int, win.size)), units="norm", size=2)
        self._draw_stimuli = make_stimuli(window)
        self._eye = visual.ShapeStim(win, vertices="cross", size=0.9, fillColor="white", lineColor="black")
        labels = (
            ("+  true gaze", -0.82, "black"),
            (f"the usual loop at 60 Hz: {USUAL_DELAY_MS} ms behind", -0.3, LAGGING),
            (f"gazed: read late, predicted {LATE_DELAY_MS} ms ahead", 0.55, PREDICTED),
        )
        self._legend = [visual.Rect(win, units="norm", size=(2, 0.14), pos=(0, -0.93), color="white")] + [
            visual.TextStim(win, text, units="norm", pos=(x, -0.93), height=0.06, color=colour, bold=True)
            for text, x, colour in labels
        ]

    def draw(self, moment: Moment | None) -> None:
        self._scene.draw()
        if moment:
            self._draw_stimuli(moment)
            self._eye.pos = self._window.to_units(*moment.true)
            self._eye.draw()
        for part in self._legend:
            part.draw()


def show(paradigm: str, port: int, seconds: float | None, screenshot: Path | None) -> None:
    """Run the window. Where the eye is as a frame lights up is known only later, so the delays are simulated.

    Args:
        paradigm: Its name.
        port: The daemon's.
        seconds: How long; None is until Escape.
        screenshot: Where to save the moment at which the longest saccade landed.
    """
    with connect(port=port) as gaze, open_window(gaze, color=PAPER, title="gazed", autoLog=False) as win:
        view, display = _View(gaze_window(win, gaze), paradigm), DelayedDisplay()
        view.draw(None)  # the first draw is slow
        end_s = time.perf_counter() + (math.inf if seconds is None else seconds)
        draw_at_s = 0.0
        for message in gaze.stream():
            display.observe(message)
            if message.sent_s < draw_at_s:
                continue
            view.draw(display.now)
            win.flip()
            if (display.now and time.perf_counter() >= end_s) or event.getKeys(["escape"]):
                break
            draw_at_s = max(time.perf_counter(), message.sent_s + _SHORTEST_FRAME_S)
        else:
            raise GazedError("the daemon stopped during the demo")
        if screenshot:
            view.draw(display.after_longest_saccade or display.now)
            win.getMovieFrame(buffer="back").save(screenshot)
