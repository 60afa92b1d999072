"""Trials, as scripts mark them for EyeLink Data Viewer."""

import re

_OFFSET = re.compile(r"([+-]?\d{1,9})\s+(.*)", re.DOTALL)


def dated_messages(messages: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """In order of time. As in Data Viewer, a leading integer says how many milliseconds ago it happened."""
    dated = []
    for t_ms, text in messages:
        offset = _OFFSET.fullmatch(text.strip())
        dated.append((t_ms - int(offset[1]), offset[2]) if offset else (t_ms, text.strip()))
    return sorted(dated, key=lambda message: message[0])


def marked_spans(messages: list[tuple[float, str]], end_ms: float) -> list[tuple[str, float, float]]:
    """The label, start and end of each trial: from TRIALID to TRIAL_RESULT, or else to the next TRIALID."""
    spans = []
    label, start_ms = None, 0.0
    for t_ms, text in messages:
        begins = text.startswith("TRIALID")
        if label is not None and (begins or text.startswith("TRIAL_RESULT")):
            spans.append((label, start_ms, t_ms))
            label = None
        if begins:
            label, start_ms = text.removeprefix("TRIALID").strip(), t_ms
    if label is not None:
        spans.append((label, start_ms, max(end_ms, start_ms)))
    return spans
