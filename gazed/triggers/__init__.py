"""Conditions on gaze for any script, with or without PsychoPy. Degrees count from the centre, y up."""

from gazed.triggers.base import Trigger
from gazed.triggers.boundary import Boundary
from gazed.triggers.fixation import FixationCheck
from gazed.triggers.regions import Circle, Polygon, Rectangle
from gazed.triggers.saccade import SaccadeOnset, WillLand

__all__ = [
    "Boundary",
    "Circle",
    "FixationCheck",
    "Polygon",
    "Rectangle",
    "SaccadeOnset",
    "Trigger",
    "WillLand",
]
