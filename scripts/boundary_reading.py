"""Look at the dot, read the sentence and press space. A word changes as gaze crosses the space before it."""

import argparse

from psychopy import core, event, visual

import gazed
from gazed.config import DEFAULT_PORT
from gazed.stimuli import PhotodiodePatch, calibrate, gaze_window, open_window, trial
from gazed.triggers import Boundary, Circle, FixationCheck

ITEMS = [  # before the boundary, preview, target, the rest
    ("The old gardener took the", "nuvcm", "roses", "to the market."),
    ("A sudden storm kept the", "tcnnq", "ferry", "in the harbour."),
]
FONTS = ["Courier New", "Liberation Mono", "DejaVu Sans Mono"]  # the first that is installed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--participant", default="pilot", help="names the session file and the EDF")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--trials", type=int, default=len(ITEMS))
parser.add_argument("--seconds", type=float, default=10, help="the longest wait, and the longest trial")
args = parser.parse_args()

with gazed.connect(port=args.port) as gaze, open_window(gaze) as win:
    gaze.new_participant(args.participant, edf=True)
    calibrate(win, gaze)
    window = gaze_window(win, gaze)
    PhotodiodePatch(win, gaze, autoDraw=True)
    for number, (start, preview, target, rest) in enumerate(ITEMS[: args.trials], 1):
        before, after = (
            visual.TextStim(win, f"{start} {word} {rest}", font=FONTS, height=0.8, wrapWidth=100)
            for word in (preview, target)
        )
        after.draw()  # a first draw is slow, and must not fall on the frame of the change
        win.clearBuffer()
        width_pix = before.boundingBox[0]
        boundary_deg, _ = window.to_deg((width_pix * (len(start) / len(before.text) - 0.5), 0), "pix")
        dot = visual.Circle(win, radius=6, pos=(-width_pix / 2, 0), units="pix", autoDraw=True)

        with trial(gaze, number):
            near_dot = Circle(*window.to_deg(dot.pos, "pix"), radius_deg=1.5)
            fixated = FixationCheck(gaze, near_dot).wait(args.seconds, each=win.flip)
            gaze.mark(f"!V TRIAL_VAR fixated {fixated}")
            dot.autoDraw = False
            boundary = Boundary(gaze, boundary_deg, confidence=0.7)
            shown, clock, keys = before, core.Clock(), []
            while not keys and clock.getTime() < args.seconds:
                if shown is before and boundary.poll():  # returns just before the refresh
                    shown = after
                    window.display_change()
                shown.draw()
                win.flip()
                keys = event.getKeys(["space", "escape"])
        win.flip()
        print(f"trial {number}: fixated {fixated}, changed by {boundary.fired_by}")
        if "escape" in keys:
            break
