"""What a compiled Builder experiment calls. Its components share one connection and one calibration."""

import atexit
from functools import cache
from typing import Any

from gazed import stimuli
from gazed.client.client import Client, connect
from gazed.stimuli.base import ON_TOP, GazeStim
from gazed.stimuli.trials import end_trial, start_trial


class _Connection:
    def __init__(self, port: int) -> None:
        self.gaze = connect(port=port)
        self.calibrated = False
        self.trials = 0
        self.recording = False
        atexit.register(self._close)  # Escape leaves a Builder script in mid-routine

    def end_trial(self) -> None:
        if self.recording:
            self.recording = False
            end_trial(self.gaze)

    def _close(self) -> None:
        with self.gaze:
            self.end_trial()


_connection = cache(_Connection)
_by_client: dict[Client, _Connection] = {}


def make(
    kind: str, win: Any, *, port: int, calibrate: bool, place_in_routine: int, **settings: Any
) -> GazeStim:
    connection = _connection(port)
    _by_client[connection.gaze] = connection
    if calibrate and not connection.calibrated:
        connection.calibrated = True
        stimuli.calibrate(win, connection.gaze)
    return getattr(stimuli, kind)(win, connection.gaze, depth=ON_TOP - place_in_routine, **settings)


def start_routine(stimulus: GazeStim, routine: str) -> None:
    connection = _by_client[stimulus.window.gaze]
    if not connection.recording:
        connection.trials += 1
        start_trial(connection.gaze, f"{connection.trials} {routine}")
        connection.recording = True


def end_routine(stimulus: GazeStim) -> None:
    _by_client[stimulus.window.gaze].end_trial()
