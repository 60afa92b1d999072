"""The start and end of a trial, as Data Viewer and `gazed report` expect them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazed.client.client import Client


def start_trial(gaze: "Client", name: object) -> None:
    gaze.mark(f"TRIALID {name}")
    gaze.tracker.startRecording(1, 1, 1, 1)


def end_trial(gaze: "Client") -> None:
    gaze.tracker.stopRecording()
    gaze.mark("TRIAL_RESULT 0")


@contextmanager
def trial(gaze: "Client", name: object) -> Iterator[None]:
    """Record for the length of a `with` block. An EyeLink gives gaze only while it records."""
    start_trial(gaze, name)
    try:
        yield
    finally:
        end_trial(gaze)
