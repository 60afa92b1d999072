"""Watch a movie that is sharp only where you look. Escape ends it."""

import argparse

from psychopy import core, event, visual

import gazed
from gazed.config import DEFAULT_PORT
from gazed.stimuli import FoveatedBlur, calibrate, gaze_window, open_window, trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("movie", nargs="?", default="default.mp4", help="PsychoPy's own clip if left out")
parser.add_argument("--participant", default="pilot", help="names the session file and the EDF")
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--seconds", type=float, default=20)
args = parser.parse_args()

with gazed.connect(port=args.port) as gaze, open_window(gaze) as win:
    gaze.new_participant(args.participant, edf=True)
    calibrate(win, gaze)
    movie = visual.MovieStim(win, args.movie, units="height", size=(None, 1), loop=True)
    blur = FoveatedBlur(win, gaze, size=5)
    with trial(gaze, 1):
        clock = core.Clock()
        while clock.getTime() < args.seconds and not event.getKeys(["escape"]):
            movie.draw()
            blur.draw()
            win.flip()
    movie.unload()
    print(f"trial 1: {gaze_window(win, gaze).frames_dropped} frames dropped")
