"""Compiling Builder experiments, and running PsychoPy scripts as a user would."""

import json
import subprocess
import sys
from contextlib import contextmanager

import psutil
from windows import import_visual

TRACKER = "eyetracker.gazed.EyeTracker"

# Runs a script with its dialog filled in, and notes what its eye tracker says.
_RUNNER = """
import json, runpy, sys, time, types
import psychopy
psychopy.gui = sys.modules["psychopy.gui"] = types.ModuleType("psychopy.gui")
def fill_in(dictionary, **_):
    dictionary["participant"] = "P07"
    return types.SimpleNamespace(OK=True)
psychopy.gui.DlgFromDict = fill_in
from psychopy.iohub.client import DeviceRPC
call, notes = DeviceRPC.__call__, open("positions.txt", "w", buffering=1)
def noting(self, *arguments, **options):
    result = call(self, *arguments, **options)
    if self.device_class == "EyeTracker" and "Pos" in self.method_name and result:
        print(json.dumps([time.perf_counter(), *result]), file=notes)
    return result
DeviceRPC.__call__ = noting
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def experiment(path=None):
    """A Builder experiment, new or from a file."""
    import_visual()
    from psychopy import experiment, plugins

    plugins.activatePlugins()
    exp = experiment.Experiment()
    if path:
        exp.loadFromXML(str(path))
    return exp


def choose_gazed(exp, port):
    """What a user does in Experiment Settings."""
    tracker = exp.settings.params["eyetracker"]
    tracker.val = tracker.allowedVals[tracker.allowedLabels.index("gazed")]
    exp.settings.params["gazedPort"].val = port


def compiled(exp, folder):
    """The experiment's script, by way of a saved .psyexp."""
    from psychopy.scripts.psyexpCompile import compileScript

    exp.saveToXML(str(folder / "study.psyexp"))
    compileScript(str(folder / "study.psyexp"), outfile=str(folder / "study.py"))
    return folder / "study.py"


class Run:
    def __init__(self, process, folder):
        self._process, self._folder = process, folder

    @property
    def output(self):
        return (self._folder / "output.txt").read_text(errors="replace")

    def has_ended(self):
        return self._process.poll() is not None

    def wait(self):
        return self._process.wait(200)

    def alive(self):
        """True, for use in a condition that must not be awaited from a script that has crashed."""
        assert not self.has_ended(), self.output
        return True

    def positions(self):
        """The time, x and y of each position that ioHub has given the script."""
        notes = self._folder / "positions.txt"
        return [json.loads(line) for line in notes.read_text().split("\n")[:-1]] if notes.exists() else []


@contextmanager
def running(script, desk, *arguments):
    with (script.parent / "output.txt").open("wb") as output:
        command = [sys.executable, "-u", "-c", _RUNNER, script, *map(str, arguments)]
        process = psutil.Popen(
            command, cwd=script.parent, env=desk.environment, stdout=output, stderr=subprocess.STDOUT
        )
    try:
        yield Run(process, script.parent)
    finally:
        if process.poll() is None:
            for each in [*process.children(), process]:
                each.kill()
            process.wait()
