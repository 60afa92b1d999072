"""What a compiled Builder experiment calls. Its components share one connection and one calibration."""

from collections.abc import Sequence
from typing import Any

from gazed import stimuli
from gazed.client.client import connect
from gazed.errors import GazedError
from gazed.stimuli.base import ON_TOP
from gazed.stimuli.calibration import calibrate as run_calibration
from gazed.stimuli.calibration import drift_check
from gazed.stimuli.trials import end_trial, start_trial
from gazed.stimuli.window import gaze_window

_OFF_SCREEN_DEG = 80.0, 0.0  # PsychoPy would draw a position of NaN in the window's corner


class GazeAlone:
    """The component's kind "gaze alone": it draws nothing, and tells other components where gaze is.

    Attributes:
        window: The tie to the daemon; `window.gaze` is the client.
        units: Those of `pos`.
    """

    def __init__(self, window: Any, name: str, units: str | None) -> None:
        """Builder makes this.

        Args:
            window: The window's `GazeWindow`.
            name: The component's name.
            units: Those of `pos`; None for the window's.
        """
        self.window, self.name, self.units = window, name, units or window.win.units
        self.status = 0  # Builder keeps a component's progress here

    @property
    def pos(self) -> tuple[float, float]:
        """Where gaze will be when the coming frame is seen; far off the screen while gaze is not `valid`."""
        spot = self.window.spot(wait=False)
        x_deg, y_deg = (spot.x_deg, spot.y_deg) if spot.valid else _OFF_SCREEN_DEG
        return self.window.to_units(x_deg, y_deg, self.units)

    @property
    def valid(self) -> bool:
        """False in a blink, between trials, and when gaze is stale."""
        return self.window.gaze.latest().valid

    def setAutoDraw(self, value: bool) -> None:
        """Builder calls this on every visual component.

        Args:
            value: Ignored.
        """


class Connection:
    """An experiment's one client of a daemon.

    Attributes:
        gaze: The client.
    """

    def __init__(self, port: int, win: Any, tracker: Any) -> None:
        """Connect.

        Args:
            port: The daemon's.
            win: The experiment's window.
            tracker: ioHub's gazed device, if Experiment Settings chose it. Recording then goes through it.
        """
        self.gaze = connect(port=port)
        self._window = gaze_window(win, self.gaze)
        self._tracker = tracker
        self._is_named = self._is_calibrated = self._is_in_trial = self._was_recording = False
        self._trials = 0

    def make(self, kind: str, name: str, place: int, late_read: bool, settings: dict[str, Any]) -> Any:
        """A component's stimulus.

        Args:
            kind: Its class.
            name: The component's name.
            place: Of the component in its routine; a later one lies on top.
            late_read: False turns late reading off for the window.
            settings: For the class.
        """
        if not late_read:
            self._window.late_read = False
        if kind == "GazeAlone":
            return GazeAlone(self._window, name, **settings)
        return getattr(stimuli, kind)(
            self._window.win, self.gaze, name=name, depth=ON_TOP - place, **settings
        )

    def _prepare(self, participant: object, calibrate: bool) -> None:
        if participant is not None and not self._is_named:
            self._is_named = True
            self.gaze.new_participant(str(participant), edf=True)
        if calibrate and not self._is_calibrated:
            self._is_calibrated = True
            run_calibration(self._window.win, self.gaze)

    def _check_drift(self, pos: Sequence[float], units: str) -> None:
        # ioHub records from the start of an experiment, and a tracker cannot check drift meanwhile.
        pauses = (
            self._tracker and self.gaze.status.traits.has_tracker_calls and self._tracker.isRecordingEnabled()
        )
        if pauses:
            self._tracker.setRecordingState(False)
        drift_check(self._window.win, self.gaze, pos, units)
        if pauses:
            self._tracker.setRecordingState(True)

    def _start_trial(self, routine: str) -> None:
        self._trials += 1
        if self._tracker:
            self._was_recording = self._tracker.isRecordingEnabled()
            self.gaze.mark(f"TRIALID {self._trials} {routine}")
            self._tracker.setRecordingState(True)
        else:
            start_trial(self.gaze, f"{self._trials} {routine}")
        self._is_in_trial = True

    def _end_trial(self) -> None:
        """A trial that Escape cuts short is ended by the daemon, with an error code."""
        if not self._is_in_trial:
            return
        self._is_in_trial = False
        if not self._tracker:
            end_trial(self.gaze)
            return
        if not self._was_recording:
            self._tracker.setRecordingState(False)
        self.gaze.mark("TRIAL_RESULT 0")


_connections: dict[int, Connection] = {}


def connection(
    port: int, win: Any, *, participant: object, calibrate: bool, tracker: Any, has_regions: bool
) -> Connection:
    """The experiment's connection, with the participant named and calibrated if no component has yet.

    Args:
        port: The daemon's.
        win: The experiment's window.
        participant: Names the session file and the EDF; None leaves that to other code.
        calibrate: Whether to calibrate.
        tracker: ioHub's gazed device, or None if Experiment Settings chose another or none.
        has_regions: Whether the experiment has a Region of Interest component.

    Raises:
        GazedError: There is no daemon, or regions of interest would not follow gaze.
    """
    if port not in _connections:
        _connections[port] = Connection(port, win, tracker)
    shared = _connections[port]
    if has_regions and tracker is None and not shared.gaze.status.traits.follows_pointer:
        raise GazedError(
            "this experiment's regions of interest would not follow gazed's gaze: "
            "in Experiment Settings, under Eyetracking, choose the device gazed"
        )
    shared._prepare(participant, calibrate)
    return shared


def check_drift(component: Any, pos: Sequence[float]) -> None:
    """A drift check before a routine.

    Args:
        component: What `Connection.make` gave.
        pos: Of the target, in the component's units.
    """
    _connections[component.window.gaze.port]._check_drift(pos, component.units)


def start_routine(component: Any, routine: str) -> None:
    """Start a trial, named by its number and its routine.

    Args:
        component: What `Connection.make` gave.
        routine: The routine's name.
    """
    _connections[component.window.gaze.port]._start_trial(routine)


def end_routine(component: Any) -> None:
    """End the trial, if another component has not.

    Args:
        component: What `Connection.make` gave.
    """
    _connections[component.window.gaze.port]._end_trial()
