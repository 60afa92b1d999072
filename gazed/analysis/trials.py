"""Trials, as scripts mark them for EyeLink Data Viewer."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from gazed.analysis.grid import Indices, rising_times_ms
from gazed.analysis.messages import Messages, dated_messages
from gazed.errors import GazedError
from gazed.formats.recording import Recording
from gazed.samples import RESTART

_VARIABLE = re.compile(r"!V\s+TRIAL_VAR\s+(\S+)\s*(.*)", re.DOTALL)
# The older way: the names once, then each trial's values in the same order.
_VARIABLE_NAMES = re.compile(r"(?:!V\s+)?TRIAL_VAR_LABELS\s+(.*)")
_VARIABLE_VALUES = re.compile(r"!V\s+TRIAL_VAR_DATA\s+(.*)")


@dataclass(frozen=True)
class Trial:
    """From a TRIALID message to TRIAL_RESULT, or else to the next TRIALID.

    Attributes:
        number: Counts from 1.
        label: The text after TRIALID, or "block N" in a recording without such messages.
        start_ms: In tracker time, which goes on rising where the tracker's clock went back.
        end_ms: The first moment after the trial.
        rows: Its samples.
        variables: Its `!V TRIAL_VAR` values, with those logged before the first trial.
        result: The text after TRIAL_RESULT; None if the trial has no such message.
        messages: Those from its start to its end.
        is_marked: False for a block that stands in for a trial.
    """

    number: int
    label: str
    start_ms: float
    end_ms: float
    rows: slice
    variables: dict[str, str] = field(default_factory=dict)
    result: str | None = None
    messages: Messages = field(default_factory=list)
    is_marked: bool = True


def blocks(recording: Recording) -> Indices:
    """The first and last sample of each block of recording.

    Args:
        recording: The samples.
    """
    firsts = np.union1d([0], np.flatnonzero(recording.flags & RESTART)).astype(np.intp)
    return np.column_stack([firsts, np.append(firsts[1:], len(recording.t_ms)) - 1])


def find_trials(recording: Recording) -> list[Trial]:
    """A recording's trials. Without TRIALID messages, each block of recording is one.

    Args:
        recording: The samples and messages.

    Raises:
        GazedError: The tracker's clock went back, and the trials could lie on either side of that.
    """
    messages = dated_messages(recording)
    if messages is None and any("TRIALID" in text for _, text in recording.messages):
        raise GazedError(
            f"{recording.path}: its clock goes back, so its trials cannot be placed: split the file"
        )
    return trials_in(recording, messages or [])


def trials_in(recording: Recording, messages: Messages) -> list[Trial]:
    """Like `find_trials`, from messages that are already dated.

    Args:
        recording: The samples.
        messages: In order of time.
    """
    t_ms, period_ms = rising_times_ms(recording), 1000 / recording.rate_hz
    firsts = [index for index, (_, text) in enumerate(messages) if text.startswith("TRIALID")]
    is_marked = bool(firsts)
    if is_marked:
        starts_ms = [messages[first][0] for first in firsts]
        ends_ms = [*starts_ms[1:], max(float(t_ms[-1]) + period_ms, starts_ms[-1])]
    else:
        starts_ms, ends_ms = (t_ms[blocks(recording)] + [0, period_ms]).T.tolist()
        firsts = [bisect_left(messages, (start_ms, "")) for start_ms in starts_ms]
    names: list[str] = []
    shared = _variables(messages[: firsts[0]], names)
    trials = []
    for index, (first, stop) in enumerate(zip(firsts, [*firsts[1:], len(messages)], strict=True)):
        # Scripts log variables after TRIAL_RESULT too, so those count until the next trial.
        own = messages[first:stop]
        variables = shared | _variables(own, names)
        label, result, end_ms = f"block {index + 1}", None, ends_ms[index]
        if is_marked:
            label = own[0][1].removeprefix("TRIALID").strip()
            for place, (message_ms, text) in enumerate(own):
                if text.startswith("TRIAL_RESULT"):
                    result, end_ms, own = text.removeprefix("TRIAL_RESULT").strip(), message_ms, own[:place]
                    break
        rows = slice(*t_ms.searchsorted([starts_ms[index], end_ms]).tolist())
        trials.append(
            Trial(index + 1, label, starts_ms[index], end_ms, rows, variables, result, own, is_marked)
        )
    return trials


def _variables(messages: Messages, names: list[str]) -> dict[str, str]:
    """`names` holds the latest TRIAL_VAR_LABELS, and is updated in place."""
    found = {}
    for _, text in messages:
        if "TRIAL_VAR" not in text:
            continue
        if match := _VARIABLE.match(text):
            found[match[1]] = match[2]
        elif match := _VARIABLE_NAMES.match(text):
            names[:] = match[1].split()
        elif match := _VARIABLE_VALUES.match(text):
            found.update(zip(names, match[1].split(maxsplit=len(names) - 1), strict=False))
    return found
