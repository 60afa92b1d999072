"""pylink's familiar calls, served by the daemon, which owns the tracker's one connection."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazed.errors import GazedError
from gazed.wire.calibration_display import CalibrationDisplay
from gazed.wire.edf_names import path_in_data_folder, tracker_file_name
from gazed.wire.tracker_codes import TRIAL_ERROR, TRIAL_OK

if TYPE_CHECKING:
    from gazed.client.client import Client


_QUICK_S = 15.0  # outlasts an attempt to reconnect, during which the daemon cannot answer
_TRANSFER_S = 1800.0
_OPERATOR_S = 4 * 3600.0  # the call ends when a person says so


class TrackerProxy:
    """Failures raise `GazedError`. On any source but an EyeLink, the calls succeed and do nothing."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._display: CalibrationDisplay | None = None
        self._file_name = ""
        self._pretends_to_record = False

    def sendMessage(self, message_text: str) -> None:
        """Stamped now, and never blocks. The same as `Client.mark`."""
        self._client.mark(str(message_text))

    def sendCommand(self, command_text: str) -> int:
        self._call("sendCommand", command_text)
        return 0

    def setCalibrationType(self, calibration_type: str) -> None:
        """H3, HV3, HV5, HV9 or HV13."""
        self.sendCommand(f"calibration_type = {calibration_type}")

    def startRecording(
        self, file_samples: int = 1, file_events: int = 1, link_samples: int = 1, link_events: int = 1
    ) -> int:
        """Gaze flows from here to `stopRecording`, whatever `link_samples` and `link_events` say."""
        self._call("startRecording", int(file_samples), int(file_events))
        self._pretends_to_record = True
        return TRIAL_OK

    def stopRecording(self) -> None:
        self._call("stopRecording")
        self._pretends_to_record = False

    def setOfflineMode(self) -> None:
        self._call("setOfflineMode")
        self._pretends_to_record = False

    def isRecording(self) -> int:
        """As in pylink, 0 *while* recording; else -1, or the operator's 1 (repeat), 2 (skip) or 3 (abort)."""
        pretended = TRIAL_OK if self._pretends_to_record else TRIAL_ERROR
        return self._call("isRecording", timeout_s=_OPERATOR_S, without_tracker=pretended)

    def isConnected(self) -> int:
        """1, or 0 while the link is down; -1, as in pylink's dummy mode, without an EyeLink."""
        return self._call("isConnected", without_tracker=-1)

    def getTrackerVersionString(self) -> str:
        return self._call("getTrackerVersionString", without_tracker="")

    def eyeAvailable(self) -> int:
        """While recording: 0 left, 1 right, 2 both."""
        return self._call("eyeAvailable", without_tracker=2)

    def openDataFile(self, name: str) -> int:
        tracker_file_name(name)
        self._call("openDataFile", name, timeout_s=_TRANSFER_S)
        self._file_name = name
        return 0

    def closeDataFile(self) -> int:
        self._call("closeDataFile", timeout_s=_TRANSFER_S)
        return 0

    def receiveDataFile(self, src: str = "", dest: "str | os.PathLike[str]" = "") -> Path | None:
        """Fetch an EDF, by default the last one opened, into the daemon's data folder.

        Returns where it is, which is under a numbered name if `dest` exists; None without an EyeLink.
        """
        src = src or self._file_name
        if not src:
            raise GazedError("this script opened no EDF: give receiveDataFile the name of one")
        dest = os.fspath(dest) or f"{Path(src).stem}.edf"
        tracker_file_name(src)
        path_in_data_folder(dest)
        saved = self._call("receiveDataFile", src, dest, timeout_s=_TRANSFER_S)
        return Path(saved) if saved else None

    def openGraphicsEx(self, display: CalibrationDisplay) -> None:
        """Say where calibration and drift checks are drawn."""
        self._display = display

    def doTrackerSetup(self) -> None:
        """Camera set-up, calibration and validation, until the operator leaves with Escape or O."""
        self._require_display()
        self._call("doTrackerSetup", timeout_s=_OPERATOR_S)

    def doDriftCorrect(self, x_px: float, y_px: float, draw: int = 1, allow_setup: int = 1) -> int:
        """In tracker pixels. Returns 0, or 27 if the operator pressed Escape."""
        self._require_display()
        arguments = round(x_px), round(y_px), int(draw), int(allow_setup)
        return self._call("doDriftCorrect", *arguments, timeout_s=_OPERATOR_S, without_tracker=0)

    def close(self) -> None:
        """Leave the tracker idle. The daemon keeps its connection for the next script."""
        self.stopRecording()

    def _require_display(self) -> None:
        if self._display is None:
            raise GazedError("calibration needs a window: call tracker.openGraphicsEx(display) first")

    def _call(self, name: str, *args: Any, timeout_s: float = _QUICK_S, without_tracker: Any = None) -> Any:
        if not self._client.status.traits.has_tracker_calls:
            return without_tracker
        return self._client.call(name, *args, timeout_s=timeout_s, callbacks=self._display)
