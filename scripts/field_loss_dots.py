"""Are there more red dots (up arrow) or blue ones (down arrow)? With and without a 6° central scotoma.

The experiment of Grootjen et al. (2023). The daemon records it with labels, ready for `gazed cfl train`.
"""

import argparse
import random
import sys

from psychopy import core, event, visual

import gazed
from gazed.settings import DEFAULT_PORT
from gazed.stimuli import Scotoma, calibrate, log_variables, open_window, trial

SCOTOMA_DEG = 6
DOTS, MAJORITY = 21, 12
COLORS = {"up": (1, -1, -1), "down": (-1, -1, 1)}  # by the key that answers for them

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("participant", help="a code such as P01")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--trials", type=int, default=20, help="in each condition")
parser.add_argument("--seconds", type=float, default=5, help="how long the dots show")
args = parser.parse_args()

with gazed.connect(port=args.port) as gaze:
    gaze.new_participant(args.participant, edf=True)
    log_variables(gaze, {"participant": args.participant})
    recording = gaze.recording_path()
    if recording is None:
        sys.exit(
            "the daemon is not recording, so nothing would be saved: start it with `gazed serve --record`"
        )

    with open_window(gaze) as win:
        calibrate(win, gaze)
        dots = visual.ElementArrayStim(win, nElements=DOTS, sizes=0.6, elementTex=None, elementMask="circle")
        scotoma = Scotoma(win, gaze, size=SCOTOMA_DEG, color=win.color)
        places = [(x, y) for x in range(-8, 9) for y in range(-6, 7)]
        # Mixed, so that tiredness and drift fall on both conditions alike.
        sizes_deg = random.sample([0, SCOTOMA_DEG] * args.trials, 2 * args.trials)

        for number, size_deg in enumerate(sizes_deg, 1):
            more, fewer = random.sample(list(COLORS), 2)
            dots.xys = random.sample(places, DOTS)
            dots.colors = [COLORS[more]] * MAJORITY + [COLORS[fewer]] * (DOTS - MAJORITY)
            event.clearEvents()
            with trial(gaze, number):
                log_variables(gaze, {"scotoma_deg": size_deg})
                # Every trial runs its full time, so that its length says nothing of its condition.
                clock, keys = core.Clock(), []
                while "escape" not in keys and clock.getTime() < args.seconds:
                    dots.draw()
                    if size_deg:
                        scotoma.draw()
                    win.flip()
                    keys += event.getKeys([*COLORS, "escape"])
                answer = "none" if not keys else "right" if keys[-1] == more else "wrong"
                log_variables(gaze, {"answer": answer})
            win.flip()
            if "escape" in keys:
                break
            print(f"trial {number}: scotoma {size_deg} deg, answer {answer}")
            core.wait(0.5)

print(f"saved {recording}")
