"""Find the T among the Ls, and press space, with a central scotoma."""

import argparse
import random

from psychopy import core, event, visual

import gazed
from gazed.config import DEFAULT_PORT
from gazed.stimuli import Scotoma, calibrate, open_window, trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--participant", default="pilot", help="names the session file and the EDF")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--trials", type=int, default=5)
parser.add_argument("--seconds", type=float, default=10, help="the longest trial")
args = parser.parse_args()

with gazed.connect(port=args.port) as gaze, open_window(gaze) as win:
    gaze.new_participant(args.participant, edf=True)
    calibrate(win, gaze)
    letters = [visual.TextStim(win, letter, height=1) for letter in "T" + "L" * 15]
    scotoma = Scotoma(win, gaze, size=6, edge=0.5, color="dimgrey")
    places = [(x, y) for x in range(-12, 13, 3) for y in range(-6, 7, 3)]

    for number in range(1, args.trials + 1):
        for letter, place in zip(letters, random.sample(places, len(letters)), strict=True):
            letter.pos, letter.ori = place, random.choice([0, 90, 180, 270])
        gaze.expect(letters)  # the eye is likely to go to one of them
        with trial(gaze, number):
            clock, keys = core.Clock(), []
            while not keys and clock.getTime() < args.seconds:
                for letter in letters:
                    letter.draw()
                scotoma.draw()
                win.flip()
                keys = event.getKeys(["space", "escape"])
        win.flip()
        print(f"trial {number}: {'found' if 'space' in keys else 'not found'} at {clock.getTime():.2f} s")
        if "escape" in keys:
            break
