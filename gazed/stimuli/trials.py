"""The start and end of a trial, as Data Viewer and `gazed report` expect them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gazed.errors import GazedError
from gazed.wire.protocol import TRIAL_END, TRIAL_START
from gazed.wire.tracker_codes import TRIAL_ERROR, TRIAL_OK

if TYPE_CHECKING:
    from gazed.client.client import Client


@dataclass
class RunningTrial:
    """What `with trial(...) as running:` gives.

    Attributes:
        result: The code to write as TRIAL_RESULT; 0 means success. Set it inside the block.
    """

    result: int = TRIAL_OK


def start_trial(gaze: "Client", name: object) -> None:
    """Mark a trial's start, and have the tracker record.

    Args:
        gaze: The connection to the daemon.
        name: The trial's number or label.

    Raises:
        GazedError: The trial could not be recorded, or another script holds the tracker.
    """
    gaze.begin_trial()  # first, so that a refused trial leaves no mark in another script's file
    gaze.mark(f"{TRIAL_START} {name}")
    try:
        gaze.tracker.startRecording(1, 1, 1, 1)
    except GazedError:
        gaze.mark(f"{TRIAL_END} {TRIAL_ERROR}")
        raise


def end_trial(gaze: "Client", result: int = TRIAL_OK) -> None:
    """Stop the tracker's recording, and mark the trial's end.

    Args:
        gaze: The connection to the daemon.
        result: The code to write as TRIAL_RESULT; 0 means success.
    """
    try:
        gaze.tracker.stopRecording()
    finally:
        gaze.mark(f"{TRIAL_END} {result}")


@contextmanager
def trial(gaze: "Client", name: object) -> Iterator[RunningTrial]:
    """Record for the length of a `with` block. An EyeLink gives gaze only while it records.

    The trial's result is 0 unless the block sets another. If the block raises, it is an error code: the
    one that the block has set, or else -1.

    Args:
        gaze: The connection to the daemon.
        name: The trial's number or label.

    Raises:
        GazedError: The trial could not be recorded, or another script holds the tracker.
    """
    start_trial(gaze, name)
    running = RunningTrial()
    try:
        yield running
    except BaseException:
        with suppress(GazedError):  # it would hide the block's own exception
            end_trial(gaze, running.result or TRIAL_ERROR)
        raise
    end_trial(gaze, running.result)
