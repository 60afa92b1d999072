"""Look at the dot and follow it. It steps back by a quarter during the saccade (McLaughlin, 1967)."""

import argparse

from psychopy import core, event, visual

import gazed
from gazed.config import DEFAULT_PORT
from gazed.stimuli import calibrate, gaze_window, open_window, trial
from gazed.triggers import FixationCheck, SaccadeOnset

START_DEG, TARGET_DEG, STEPPED_DEG = -6, 6, 3

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--participant", default="pilot", help="names the session file and the EDF")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--trials", type=int, default=10)
parser.add_argument("--seconds", type=float, default=3, help="the longest wait")
args = parser.parse_args()

with gazed.connect(port=args.port) as gaze, open_window(gaze) as win:
    gaze.new_participant(args.participant, edf=True)
    calibrate(win, gaze)
    window = gaze_window(win, gaze)
    dot = visual.Circle(win, radius=0.25, autoDraw=True)

    for number in range(1, args.trials + 1):
        with trial(gaze, number):
            dot.pos = START_DEG, 0
            gaze.expect(dot)
            start = window.circle(dot.pos, radius=1.5)
            fixated = FixationCheck(gaze, start).wait(args.seconds, each=win.flip)
            gaze.mark(f"!V TRIAL_VAR fixated {fixated}")
            dot.pos = TARGET_DEG, 0
            gaze.expect(dot)
            onset = SaccadeOnset(gaze, direction_deg=0, tolerance_deg=30, min_amplitude_deg=2)
            stepped = onset.wait(args.seconds, each=win.flip)
            if stepped:
                dot.pos = STEPPED_DEG, 0
                window.display_change()
            clock = core.Clock()
            while clock.getTime() < 0.5:
                win.flip()
        print(f"trial {number}: fixated {fixated}, stepped {stepped}")
        if event.getKeys(["escape"]):
            break
