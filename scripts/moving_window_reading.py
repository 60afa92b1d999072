"""Read each sentence through a window of 3 letters to the left and 14 to the right; then press space."""

import argparse
import re

from psychopy import core, event, visual

import gazed
from gazed.config import DEFAULT_PORT
from gazed.stimuli import Blend, calibrate, open_window, trial

SENTENCES = [
    "The old gardener carried the roses to the market.",
    "A sudden storm kept the ferry in the harbour.",
]
FONTS = ["Courier New", "Liberation Mono", "DejaVu Sans Mono"]  # the first that is installed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--participant", default="pilot", help="names the session file and the EDF")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--trials", type=int, default=len(SENTENCES))
parser.add_argument("--seconds", type=float, default=10, help="the longest trial")
args = parser.parse_args()

with gazed.connect(port=args.port) as gaze, open_window(gaze) as win:
    gaze.new_participant(args.participant, edf=True)
    calibrate(win, gaze)
    for number, sentence in enumerate(SENTENCES[: args.trials], 1):
        text, masked = (
            visual.TextStim(win, letters, font=FONTS, height=0.8, wrapWidth=100)
            for letters in (sentence, re.sub(r"\w", "x", sentence))
        )
        letter_pix = text.boundingBox[0] / len(sentence)
        window = Blend(
            win, gaze, inside=text, outside=masked, shape="rectangle", units="pix",
            size=(18 * letter_pix, 2 * win.size[1]), pos=(5.5 * letter_pix, 0),
        )  # fmt: skip
        with trial(gaze, number):
            clock, keys = core.Clock(), []
            while not keys and clock.getTime() < args.seconds:
                window.draw()
                win.flip()
                keys = event.getKeys(["space", "escape"])
        win.flip()
        print(f"trial {number}: read for {clock.getTime():.2f} s")
        if "escape" in keys:
            break
