"""Flash the photodiode patch, to measure the display's lag as docs/frame-timing.md describes."""

import argparse

from psychopy import parallel

import gazed
from gazed.config import DEFAULT_PORT
from gazed.stimuli import PhotodiodePatch, gaze_window, open_window, trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--port", type=int, default=DEFAULT_PORT)
parser.add_argument("--flashes", type=int, default=50)
parser.add_argument("--parallel", help="a parallel port to pulse at each flip: 0x378 or /dev/parport0")
args = parser.parse_args()

pins = None
if args.parallel:
    pins = parallel.ParallelPort(int(args.parallel, 16) if args.parallel.startswith("0x") else args.parallel)

with (
    gazed.connect(port=args.port) as gaze,
    open_window(gaze, color="black") as win,
    trial(gaze, "photodiode"),
):
    PhotodiodePatch(win, gaze, autoDraw=True)
    for frame in range(20 * args.flashes):
        flash = frame % 20 == 10
        if flash:
            gaze_window(win, gaze).display_change()
        if pins:
            win.callOnFlip(pins.setData, 255 if flash else 0)
        win.flip()
print(f"flashed {args.flashes} times")
