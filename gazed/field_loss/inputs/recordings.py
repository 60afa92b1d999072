"""Cutting recordings into trials, labelled by Data Viewer's messages or by a list."""

from dataclasses import replace
from typing import NamedTuple

from gazed.analysis.events import trace_of
from gazed.analysis.trials import find_trials
from gazed.field_loss.inputs.labels import condition_of
from gazed.field_loss.trials import TrialFeatures
from gazed.formats.recording import Eye, Recording


class Stretch(NamedTuple):
    """A trial's place in its recording, and what the recording says of it ("" if nothing)."""

    name: str
    rows: slice
    participant: str = ""
    condition: str = ""


def stretches(recording: Recording) -> list[Stretch]:
    """A recording's trials, with the labels that its messages give them.

    Args:
        recording: The samples and messages.
    """
    found = []
    for trial in find_trials(recording):
        variables = {name.lower(): value for name, value in trial.variables.items()}
        size = variables.get("scotoma_deg")
        condition = condition_of(size, f"{recording.path}, trial {trial.label}") if size else ""
        found.append(Stretch(trial.label, trial.rows, variables.get("participant", ""), condition))
    return found


def trial_of(recording: Recording, stretch: Stretch) -> TrialFeatures:
    """Find the fixations of one trial.

    Args:
        recording: The samples.
        stretch: Where the trial lies in them, and its labels.
    """
    rows = stretch.rows
    eyes = {
        side: Eye(eye.x_deg[rows], eye.y_deg[rows], eye.pupil[rows]) for side, eye in recording.eyes.items()
    }
    part = replace(recording, t_ms=recording.t_ms[rows], eyes=eyes, flags=recording.flags[rows])
    name = f"{recording.path.name}: {stretch.name}"
    return TrialFeatures.of_trace(stretch.participant, stretch.condition, name, trace_of(part)[1])
