"""Search under a patient's visual field. Find the T, press space, and keep it in view until it goes."""

import argparse
import random
from pathlib import Path

from psychopy import core, event, visual

import gazed
from gazed import stimuli
from gazed.settings import DEFAULT_PORT

HOLD_S = 2
PLACES = [(x, y) for x in range(-12, 13, 4) for y in range(-6, 7, 4)]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("participant", help="a code such as P01")
parser.add_argument("--field", type=Path, default=Path(__file__).with_name("field.csv"))
parser.add_argument("--eye", choices=["left", "right"], default="right", help="the patient's tested eye")
parser.add_argument("--blocks", type=int, default=4)
parser.add_argument("--trials", type=int, default=10, help="in each block")
parser.add_argument("--seconds", type=float, default=20, help="the longest search")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
args = parser.parse_args()
perimetry = stimuli.read_perimetry(args.field, args.eye)


def show(scene, seconds, keys):
    """Draw through the visual field until time is up or one of the keys is pressed. Return those pressed."""
    clock, pressed = core.Clock(), []
    event.clearEvents()
    while not pressed and clock.getTime() < seconds:
        for stimulus in scene:
            stimulus.draw()
        field.draw()
        win.flip()
        pressed = event.getKeys(keys)
    return pressed


with gazed.connect(port=args.port) as gaze, stimuli.open_window(gaze) as win:
    gaze.new_participant(args.participant, edf=True)
    if gaze.recording_path() is None:
        parser.error("nothing would be saved: start the daemon with `gazed serve --record`")
    stimuli.calibrate(win, gaze)
    field = stimuli.VisualField(win, gaze, perimetry, "dim")
    letters = [visual.TextStim(win, letter, height=1) for letter in "T" + "L" * 11]
    target = letters[0]

    for number in range(args.blocks * args.trials):
        for letter, place in zip(letters, random.sample(PLACES, len(letters)), strict=True):
            letter.pos, letter.ori = place, random.choice([0, 90, 180, 270])
        stimuli.drift_check(win, gaze)

        with stimuli.trial(gaze, number + 1):
            stimuli.log_variables(gaze, {"block": number // args.trials + 1})
            stimuli.log_areas(gaze, {"T": target}, margin_deg=1)
            clock = core.Clock()
            keys = show(letters, args.seconds, ["space", "escape"])
            found = "space" in keys
            stimuli.log_variables(gaze, {"found": found, "search_s": round(clock.getTime(), 3)})
            if found:
                stimuli.log_target(gaze, target)  # fixation stability is measured from here on
                keys = show([target], HOLD_S, ["escape"])
        win.flip()
        if "escape" in keys:
            break

    print(f"saved {gaze.recording_path()}")
