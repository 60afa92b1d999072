"""Cutting recordings into trials, labelled by Data Viewer's messages or by a list."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazed.analysis.events import trace_of
from gazed.analysis.trials import dated_messages, marked_spans
from gazed.errors import GazedError
from gazed.field_loss.inputs.labels import condition_of
from gazed.field_loss.trials import Trial
from gazed.formats.recording import Eye, Recording
from gazed.samples import RESTART


class Stretch(NamedTuple):
    """A trial's place in its recording, and what the recording says of it ("" if nothing)."""

    name: str
    rows: slice
    participant: str = ""
    condition: str = ""


def stretches(recording: Recording) -> list[Stretch]:
    """From each TRIALID to its TRIAL_RESULT; without such messages, each block."""
    messages = dated_messages(recording.messages)
    general, *own = _variables(messages)
    if not own:
        starts = np.union1d([0], np.flatnonzero(recording.flags & RESTART)).tolist()
        blocks = zip(starts, [*starts[1:], len(recording.t_ms)], strict=True)
        labels = _labels(general, str(recording.path))
        return [Stretch(f"block {number}", slice(*rows), *labels) for number, rows in enumerate(blocks, 1)]
    if (np.diff(recording.t_ms) < 0).any():
        raise GazedError(
            f"{recording.path}: its clock goes back, so its trials cannot be placed: split the file"
        )
    return [
        Stretch(
            name,
            slice(*recording.t_ms.searchsorted(span_ms).tolist()),
            *_labels(general | variables, f"{recording.path}, trial {name}"),
        )
        for (name, *span_ms), variables in zip(marked_spans(messages, np.inf), own, strict=True)
    ]


def trial_of(recording: Recording, stretch: Stretch) -> Trial:
    rows = stretch.rows
    eyes = {
        side: Eye(eye.x_deg[rows], eye.y_deg[rows], eye.pupil[rows]) for side, eye in recording.eyes.items()
    }
    part = replace(recording, t_ms=recording.t_ms[rows], eyes=eyes, flags=recording.flags[rows])
    name = f"{recording.path.name}: {stretch.name}"
    return Trial.of_trace(stretch.participant, stretch.condition, name, trace_of(part)[1])


def _variables(messages: list[tuple[float, str]]) -> list[dict[str, str]]:
    """The `!V TRIAL_VAR name value` before any trial, then those that follow each TRIALID."""
    found: list[dict[str, str]] = [{}]
    for _, text in messages:
        words = text.split(maxsplit=3)
        if text.startswith("TRIALID"):
            found.append({})
        elif words[:2] == ["!V", "TRIAL_VAR"] and len(words) == 4:
            found[-1][words[2].lower()] = words[3]
    return found


def _labels(variables: dict[str, str], where: str) -> tuple[str, str]:
    size = variables.get("scotoma_deg")
    return variables.get("participant", ""), condition_of(size, where) if size else ""
