"""For a lab's own PsychoPy: `python in_a_lab.py PORT`, with a daemon whose gaze rests at (6, 3) degrees."""

import faulthandler
import importlib
import pkgutil
import runpy
import sys
from pathlib import Path

import numpy as np
from psychopy import experiment, plugins, visual

import gazed
from gazed.stimuli import FoveatedBlur, Scotoma, gaze_window, open_window
from gazed.triggers import Circle, FixationCheck

PORT = int(sys.argv[1])
SCRIPTS = Path(__file__).parents[2] / "scripts"
faulthandler.dump_traceback_later(300, exit=True)  # a window that hangs says where

assert "site-packages" in gazed.__file__
for module in pkgutil.walk_packages(gazed.__path__, "gazed."):
    importlib.import_module(module.name)
assert not hasattr(gazed, "read")

with gazed.connect(PORT, 30, stale_ms=5000) as gaze, open_window(gaze, color="black") as win:
    assert FixationCheck(gaze, Circle(6, 3, 1), 50).wait(60, each=win.flip)
    scotoma = Scotoma(win, gaze, size=6, units="deg", color="white")
    for _ in range(20):
        scotoma.draw()
        win.flip()
    scotoma.draw()
    rows, columns = np.nonzero(np.asarray(win.getMovieFrame(buffer="back"))[..., 0] > 127)
    drawn_pix = columns.mean() + 0.5 - win.size[0] / 2, win.size[1] / 2 - rows.mean() - 0.5
    np.testing.assert_allclose(drawn_pix, gaze_window(win, gaze).to_units(6, 3, "pix"), atol=2)

    visual.GratingStim(win, size=20, sf=2).draw()
    FoveatedBlur(win, gaze, 4).draw()
    win.flip()

for name in ("scotoma_search.py", "moving_window_reading.py", "boundary_reading.py"):
    sys.argv = [name, "--port", str(PORT), "--trials", "1", "--seconds", "0.05"]
    runpy.run_path(str(SCRIPTS / name), run_name="__main__")

plugins.activatePlugins()
study = experiment.Experiment()
routine = study.addRoutine("trial")
study.flow.addRoutine(routine, 0)
routine.addComponent(experiment.getAllComponents()["GazedComponent"](study, "trial"))
script = study.writeScript(target="PsychoPy")
assert "gazed" in script
compile(script, "study.py", "exec")
print("all is well")
