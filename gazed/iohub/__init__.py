"""gazed as an eye tracker of PsychoPy's ioHub, named `eyetracker.gazed.EyeTracker`.

ioHub finds this package through an entry point, and takes the device, its event classes and the two settings
files from here. The device runs in ioHub's own process.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from psychopy.iohub.devices.eyetracker import (
    BinocularEyeSampleEvent,
    BlinkEndEvent,
    BlinkStartEvent,
    FixationEndEvent,
    FixationStartEvent,
    MonocularEyeSampleEvent,
    SaccadeEndEvent,
    SaccadeStartEvent,
)

if TYPE_CHECKING:
    from gazed.iohub.eyetracker import EyeTracker

# Compiling an experiment from the command line loads no plugin but this one.
if "psychopy.experiment.components.settings" in sys.modules:
    import_module("gazed.stimuli.builder_settings")

__all__ = [
    "BinocularEyeSampleEvent",
    "BlinkEndEvent",
    "BlinkStartEvent",
    "EyeTracker",
    "FixationEndEvent",
    "FixationStartEvent",
    "MonocularEyeSampleEvent",
    "SaccadeEndEvent",
    "SaccadeStartEvent",
]


def __getattr__(name: str) -> Any:
    # PsychoPy imports this package for every Builder experiment. Only one that uses gazed gets this far.
    if name != "EyeTracker":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gazed.iohub.eyetracker import EyeTracker
    from gazed.iohub.script_calls import route_script_calls

    route_script_calls()
    return EyeTracker
