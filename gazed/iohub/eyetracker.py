"""ioHub's eye tracker interface, served by the daemon."""

import math
from collections import deque
from pathlib import Path
from time import perf_counter
from typing import Any, Literal

import msgspec
from psychopy.iohub.constants import EventConstants, EyeTrackerConstants
from psychopy.iohub.devices import Computer, DeviceEvent
from psychopy.iohub.devices.eyetracker import EyeTrackerDevice
from psychopy.iohub.errors import print2err

from gazed.client.client import Client, connect
from gazed.client.clock import local_offset_s
from gazed.errors import GazedError
from gazed.geometry import Scanout
from gazed.iohub.events import Event, EventMaker
from gazed.iohub.window import script_viewport
from gazed.messages import Blink, Landing, Message, Onset, Sample
from gazed.wire.tracker_codes import TRIAL_OK

_EVENTS_A_PAGE = 32  # fits one of ioHub's packets
_MESSAGES_A_POLL = 256  # so that the script's calls are answered during a backlog
_RESULTS = {"good": "OK", "poor": "POOR", "failed": "FAILED", "aborted": "ABORTED"}


class _Settings(msgspec.Struct):
    port: int
    host: str
    keys: str | None
    position: Literal["predicted", "measured"]
    eyes: Literal["merged", "both"]
    participant: str | None


class EyeTracker(EyeTrackerDevice):
    """The device `eyetracker.gazed.EyeTracker`. A script gets it as `io.devices.tracker`.

    A call that fails raises `GazedError` in the script.
    """

    DEVICE_TIMEBASE_TO_SEC = 0.001
    EVENT_CLASS_NAMES = [  # noqa: RUF012 (ioHub wants a list)
        "MonocularEyeSampleEvent",
        "BinocularEyeSampleEvent",
        "FixationStartEvent",
        "FixationEndEvent",
        "SaccadeStartEvent",
        "SaccadeEndEvent",
        "BlinkStartEvent",
        "BlinkEndEvent",
    ]

    def __init__(self, dconfig: dict[str, Any]) -> None:
        """Connect, and start the participant's files.

        Args:
            dconfig: The device's settings, with the defaults filled in by ioHub.
        """
        self._gaze: Client | None = None
        self._maker: EventMaker | None = None  # while recording
        self._records_after_setup = False
        self._problem = "the tracker is disconnected: call setConnectionState(True)"
        self._pointer = None
        self._backlog: deque[Message] = deque()
        self._unsent: list[Event] = []
        each_eye = dconfig["eyes"] == "both"
        self._sample_kind = (
            EventConstants.BINOCULAR_EYE_SAMPLE if each_eye else EventConstants.MONOCULAR_EYE_SAMPLE
        )
        super().__init__(dconfig=dconfig)
        # ioHub would go on without a device that raised here, and Builder's regions would follow the mouse.
        try:
            self.setConnectionState(True)
        except GazedError as error:
            self._problem = str(error)
            print2err(f"gazed: {error}")

    def setConnectionState(self, enable: bool) -> bool:
        """Connect to the daemon; or disconnect, which closes the participant's files.

        Args:
            enable: Whether to be connected.
        """
        if enable and not self._gaze:
            self._connect()
        elif not enable and (gaze := self._gaze):
            with gaze:
                try:
                    self.setRecordingState(False)
                finally:
                    self._subscription.close()
                    self._gaze = None
        return self.isConnected()

    def isConnected(self) -> bool:
        """Whether this device is connected to a daemon that has its tracker."""
        return self._gaze is not None and self._gaze.status.state not in ("reconnecting", "stopping")

    def setRecordingState(self, recording: bool) -> bool:
        """Start or stop recording. Gaze and events are given only in between.

        Args:
            recording: Whether to record.
        """
        self._records_after_setup = False
        if recording:
            self._start_recording()
        elif maker := self._maker:
            try:
                self._client().tracker.stopRecording()
            finally:
                self._poll(math.inf)
                self._store(maker.finish())
                self._maker, self._is_reporting_events = None, False
        return self.isRecordingEnabled()

    def isRecordingEnabled(self) -> bool:
        """Whether the script has started recording and not stopped it."""
        return self._maker is not None

    def enableEventReporting(self, enabled: bool = True) -> bool:
        """The same as `setRecordingState`, but a tracker that must first be calibrated starts after that.

        Builder calls this before an experiment's first routine.

        Args:
            enabled: Whether to record.
        """
        self.clearEvents()
        if not enabled:
            return self.setRecordingState(False)
        script_viewport(self._iohub_server, self._client().status)
        try:
            return self.setRecordingState(True)
        except GazedError as error:
            self._records_after_setup, self._problem = True, str(error)
            return False

    def getLastGazePosition(self) -> tuple[float, float] | None:
        """Where to draw, in the window's units; None while not recording, in a blink, or if gaze is stale."""
        gaze = self._client()
        if self._records_after_setup:  # no calibration came, so the script must hear why it has no gaze
            raise GazedError(self._problem)
        if not self._maker:
            return None
        if self._settings.position == "predicted":
            spot = gaze.at(perf_counter() + self._until_seen_s)
        else:
            spot = gaze.latest()
        return self._viewport.to_units(spot.x_px, spot.y_px, self._units) if spot.valid else None

    def getLastSample(self) -> Event | None:
        """The newest measured sample, as ioHub's list of values; None while not recording."""
        self._poll(math.inf)
        return self._maker.last_sample if self._maker else None

    def sendMessage(self, message_contents: str, time_offset: float | None = None) -> int:
        """Put a message into the session file and the EDF.

        Args:
            message_contents: Its text.
            time_offset: How many seconds ago the thing that it tells of happened.
        """
        self._client().mark(message_contents, perf_counter() - (time_offset or 0.0))
        return EyeTrackerConstants.EYETRACKER_OK

    def sendCommand(self, key: str, value: object = None) -> int:
        """Send a command to an EyeLink's Host PC.

        Args:
            key: The command, or the name of a setting.
            value: The setting's value.
        """
        self._client().tracker.sendCommand(key if value is None else f"{key} = {value}")
        return EyeTrackerConstants.EYETRACKER_OK

    def runSetupProcedure(self, calibration_args: dict[str, Any] | None = None) -> dict[str, str]:
        """An EyeLink's camera set-up, calibration and validation. Other sources have none.

        Args:
            calibration_args: Settings that outrank the device's own `calibration`.

        Returns:
            `RESULT`, such as "CALIBRATION_OK", and `message`, the tracker's words on its last procedure.
        """
        gaze = self._client()
        if not gaze.status.traits.has_tracker_calls:
            return {"RESULT": "CALIBRATION_SKIPPED", "message": "this source is not calibrated through gazed"}
        from gazed.iohub.calibration import run_setup  # needs a display

        was_recording = self.isRecordingEnabled() or self._records_after_setup
        self.setRecordingState(False)
        before = gaze.tracker.last_result()
        run_setup(gaze, self._iohub_server, self.getConfiguration()["calibration"] | (calibration_args or {}))
        result = gaze.tracker.last_result()
        self.setRecordingState(was_recording)
        if result is None or result == before:
            return {"RESULT": "CALIBRATION_ABORTED", "message": "the operator left without calibrating"}
        return {"RESULT": f"CALIBRATION_{_RESULTS.get(result.outcome, 'UNKNOWN')}", "message": result.text}

    def trackerTime(self) -> float:
        """The tracker's time in milliseconds."""
        return self._client().call("tracker_time")

    def trackerSec(self) -> float:
        """The tracker's time in seconds, as in an event's `device_time`."""
        return self.trackerTime() * self.DEVICE_TIMEBASE_TO_SEC

    def callForScript(
        self, name: str | None, arguments: list[Any], keywords: dict[str, Any]
    ) -> dict[str, Any]:
        """How the script's calls arrive; `script_calls` says why.

        Args:
            name: The method; None for the next page of the last `getEvents`.
            arguments: Its arguments.
            keywords: Its keyword arguments.
        """
        try:
            result = getattr(self, name)(*arguments, **keywords) if name else self._unsent
        except GazedError as error:
            return {"failure": str(error)}
        self._unsent = []
        if name in ("getEvents", None):
            result, self._unsent = result[:_EVENTS_A_PAGE], result[_EVENTS_A_PAGE:]
        return {"result": result, "has_more": bool(self._unsent)}

    def _client(self) -> Client:
        if self._gaze is None:
            raise GazedError(self._problem)
        return self._gaze

    def _connect(self) -> None:
        try:
            self._settings = settings = msgspec.convert(self.getConfiguration(), _Settings)
        except msgspec.ValidationError as error:
            raise GazedError(
                f"{error}; position is 'predicted' or 'measured', and eyes 'merged' or 'both'"
            ) from None
        script_pid = Computer.psychopy_process.pid if Computer.psychopy_process else None
        gaze = connect(settings.port, host=settings.host, keys=settings.keys or None, script_pid=script_pid)
        try:
            gaze.new_participant(settings.participant or self._data_file_name(), edf=True)
        except GazedError:
            gaze.close()
            raise
        self._subscription = gaze.subscribe((Sample, Onset, Landing, Blink))
        self._gaze = gaze

    def _data_file_name(self) -> str:
        """What Builder's data file, or else the HDF5 file, is called."""
        config = self._iohub_server.config
        names = [device.get("Experiment", {}).get("filename") for device in config["monitor_devices"]]
        if config["data_store"].get("enable"):
            names.append(config["data_store"].get("filename"))
        return next((Path(name).name for name in names if name), "")

    def _start_recording(self) -> None:
        gaze = self._client()
        if self._maker and gaze.tracker.isRecording() == TRIAL_OK:
            return
        status, display = gaze.status, self._display_device
        self._viewport, self._units = script_viewport(self._iohub_server, status), display.getCoordinateType()
        lag_ms = status.display_lag_ms if status.display_lag_is_set else None
        scanout = Scanout.at_rate(1 / display.getRetraceInterval(), lag_ms)
        # A script asks just after one flip, and draws for the next.
        self._until_seen_s = (scanout.refresh_ms + scanout.seen_after_ms(0.5)) / 1000
        self._poll()  # what came before now is no part of this recording
        gaze.tracker.startRecording()
        self._maker = self._maker or EventMaker(self._viewport, self._units, self._settings.eyes == "both")
        self._is_reporting_events = True

    def _poll(self, most: float = _MESSAGES_A_POLL) -> None:
        """ioHub calls this every few milliseconds."""
        backlog = self._backlog
        backlog += self._subscription.pending() if self._gaze else ()
        if not (backlog and self._gaze and self._maker):
            backlog.clear()
            return
        offset_s = local_offset_s(Computer.getTime)  # each time, since Builder resets ioHub's clock
        now_s = perf_counter() - offset_s
        messages = [backlog.popleft() for _ in range(int(min(most, len(backlog))))]
        convert = self._maker.convert
        self._store(
            [event for each in messages for event in convert(each, each.captured_s - offset_s, now_s)]
        )
        if self._gaze.status.traits.follows_pointer:
            self._move_pointer(self._gaze)

    def _store(self, events: list[Event]) -> None:
        waiting, kind = self._getNativeEventBuffer(), self._sample_kind
        for event in events:
            waiting.append(event)
            if len(waiting) == waiting.maxlen:  # one more would push the oldest out
                self._iohub_server.processDeviceEvents()
        samples = [event for event in events if event[DeviceEvent.EVENT_TYPE_ID_INDEX] == kind]
        if samples and self._saves_samples_itself():
            self._iohub_server.dsfile._handleEvents(samples)

    def _saves_samples_itself(self) -> bool:
        """ioHub writes its HDF5 file a row at a time, which at 1000 Hz keeps a script's calls waiting."""
        file = self._iohub_server.dsfile
        return not self._filters and file in super()._getEventListeners(self._sample_kind)

    def _getEventListeners(self, forEventType: int) -> list[Any]:
        listeners = super()._getEventListeners(forEventType)
        if forEventType == self._sample_kind and self._saves_samples_itself():
            return [listener for listener in listeners if listener is not self._iohub_server.dsfile]
        return listeners

    def _move_pointer(self, gaze: Client) -> None:
        position = self._iohub_server.deviceDict["Mouse"].getPosition()
        # It is in the units of ioHub's display, whose monitor need not be the window's.
        left, top, right, bottom = self._display_device.getCoordBounds()
        if position != self._pointer and left != right:
            self._pointer = position
            across, down = (position[0] - left) / (right - left), (position[1] - top) / (bottom - top)
            gaze.move_pointer(across * gaze.screen.width_px, down * gaze.screen.height_px)

    def _close(self) -> None:
        try:
            self.setConnectionState(False)
        except GazedError as error:
            print2err(f"gazed: {error}")
        super()._close()
