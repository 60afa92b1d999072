"""gazed as an eye tracker of PsychoPy's ioHub, named `eyetracker.gazed.EyeTracker`.

ioHub finds this package through an entry point, and takes the device, its event classes and the two settings
files from here. The device runs in ioHub's own process.
"""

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

from gazed.iohub.eyetracker import EyeTracker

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
