"""A boundary study of reading. Look at the dot, read the text and press space."""

import argparse
import csv
import random
from pathlib import Path

from psychopy import core, event, visual

import gazed
from gazed import stimuli
from gazed.settings import DEFAULT_PORT
from gazed.triggers import Boundary, FixationCheck

CONDITIONS = ["identical", "masked"]
FONTS = ["Courier New", "Liberation Mono", "DejaVu Sans Mono"]  # the first that is installed
STYLE = {"font": FONTS, "height": 0.8, "wrapWidth": 26, "alignText": "left"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("participant", type=int, help="1, 2, 3...; it picks each item's condition")
parser.add_argument("--items", type=Path, default=Path(__file__).with_name("items.csv"))
parser.add_argument("--seconds", type=float, default=20, help="the longest wait, and the longest trial")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
args = parser.parse_args()

with args.items.open(encoding="utf-8-sig", newline="") as file:
    items = list(csv.DictReader(file))
for place, item in enumerate(items):  # a Latin square: the next participant gets the other condition
    item["condition"] = CONDITIONS[(place + args.participant) % len(CONDITIONS)]
random.Random(args.participant).shuffle(items)

with gazed.connect(port=args.port) as gaze, stimuli.open_window(gaze) as win:
    gaze.new_participant(f"P{args.participant:02}", edf=True)
    if gaze.recording_path() is None:
        parser.error("nothing would be saved: start the daemon with `gazed serve --record`")
    stimuli.calibrate(win, gaze)
    window = stimuli.gaze_window(win, gaze)

    for number, item in enumerate(items, 1):
        template = item["text"].replace("|", "\n\n")
        preview = item["preview" if item["condition"] == "masked" else "target"]
        before = visual.TextStim(win, template.format(preview), **STYLE)
        after = visual.TextStim(win, template.format(item["target"]), **STYLE)
        after.draw()  # a first draw is slow, and must not fall on the frame of the change
        win.clearBuffer()

        start = window.to_units(*stimuli.word_areas(gaze, after)[0].centre_deg)
        dot = visual.Circle(win, radius=0.15, pos=start)
        stimuli.drift_check(win, gaze, start)

        with stimuli.trial(gaze, number):
            words = stimuli.log_words(gaze, after, margin_deg=1)
            target = words[len(template.partition("{}")[0].split())]
            stimuli.log_variables(gaze, {"item": item["item"], "condition": item["condition"]})
            dot.autoDraw = True
            FixationCheck(gaze, words[0]).wait(args.seconds, each=win.flip)
            dot.autoDraw = False
            stimuli.log_variables(gaze, {"target_id": target.id, "text_on_ms": gaze.tracker.trackerTime()})

            boundary = Boundary(
                gaze, target.left_deg, bottom_deg=target.bottom_deg, top_deg=target.top_deg, confidence=0.95
            )
            shown, clock, keys = before, core.Clock(), []
            event.clearEvents()
            while not keys and clock.getTime() < args.seconds:
                if shown is before and boundary.poll():
                    shown = after
                    window.display_change()
                shown.draw()
                win.flip()
                keys = event.getKeys(["space", "escape"])
        win.flip()
        if "escape" in keys:
            break

    print(f"saved {gaze.recording_path()}")
