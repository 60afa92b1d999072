"""What to use in place of the pylink calls that gazed lacks."""

from gazed.errors import GazedError

_INSTEAD = {
    "gaze.latest(), or gaze.at(photon_time) for drawing": "getNewestSample",
    "gaze.events() for saccades and blinks, or gaze.stream() for every sample": (
        "getNextData getFloatData getLastData getDataCount waitForData waitForNextData resetData dataSwitch "
        "startPlayBack stopPlayBack calculateVelocity calculateVelocityXY "
        "STARTSACC ENDSACC ENDFIX FIXUPDATE STARTBLINK ENDBLINK"
    ),
    "startRecording() and stopRecording()": "startData stopData",
    "isRecording()": "getRecordingStatus isInDataBlock",
    "gaze.status": "getSampleRate getModeData getTrackerInfo getTrackerMode inSetup getDummyMode",
    "eyeAvailable()": "getEyeUsed",
    "trackerTime()": "getCurrentTime trackerTimeOffset trackerTimeUsecOffset requestTime readTime",
    "doTrackerSetup() or doDriftCorrect()": (
        "startSetup startDriftCorrect targetModeDisplay imageModeDisplay acceptTrigger drawCalTarget "
        "getTargetPositionAndState"
    ),
    "bitmapBackdrop()": "bitmapSaveAndBackdrop",
    "getButtonStates()": "getLastButtonStates",
    "readKeyButton() for the Host PC's keys, and psychopy.event.getKeys() for this PC's": (
        "getkey getkeyEx readKeyQueue escapePressed flushGetkeyQueue"
    ),
    "gazed.connect(), and [tracker] address in the config": "open dummy_open broadcastOpen setAddress",
    "[tracker] link_filter and file_filter in the daemon's config": (
        "setHeuristicLinkAndFileFilter setHeuristicFilterOn setHeuristicFilterOff getLinkFilter getFileFilter"
    ),
    "openGraphicsEx(gazed.stimuli.WindowCalibration(win, gaze)), and that object's methods": (
        "openGraphics EyeLinkCustomDisplay setCalibrationColors setTargetSize setCalibrationSounds "
        "setDriftCorrectSounds setCameraPosition"
    ),
    "sendCommand(), which waits for the tracker and raises if it refuses": (
        "sendTimedCommand sendTimedCommandEx commandResult getLastMessage"
    ),
}
# In pylink, each of these sends one command.
_COMMANDS = {
    "clearScreen": "clear_screen COLOUR",
    "drawBox": "draw_box LEFT TOP RIGHT BOTTOM COLOUR",
    "drawFilledBox": "draw_filled_box LEFT TOP RIGHT BOTTOM COLOUR",
    "drawCross": "draw_cross X Y COLOUR",
    "drawLine": "draw_line X1 Y1 X2 Y2 COLOUR",
    "drawText": "draw_text X Y COLOUR TEXT",
    "enableAutoCalibration": "enable_automatic_calibration = YES",
    "disableAutoCalibration": "enable_automatic_calibration = NO",
    "setAutoCalibrationPacing": "automatic_calibration_pacing = MS",
    "setAcceptTargetFixationButton": "button_function BUTTON 'accept_target_fixation'",
    "setAccelerationThreshold": "saccade_acceleration_threshold = VALUE",
    "setSaccadeVelocityThreshold": "saccade_velocity_threshold = VALUE",
    "setMotionThreshold": "saccade_motion_threshold = VALUE",
    "setPupilSizeDiameter": "pupil_size_diameter = YES",
    "setFileEventFilter": "file_event_filter = LIST",
    "setFileSampleFilter": "file_sample_data = LIST",
    "setLinkEventFilter": "link_event_filter = LIST",
    "setLinkSampleFilter": "link_sample_data = LIST",
    "writeIOPort": "write_ioport PORT VALUE",
}


class MissingCall(GazedError, AttributeError):
    """A script used a part of pylink that gazed lacks. `except RuntimeError` does not hide it."""


def missing_call(name: str) -> MissingCall:
    """The error for a name that gazed lacks, which says what to use.

    Args:
        name: A method, function or constant of pylink's.
    """
    instead = next((advice for advice, names in _INSTEAD.items() if name in names.split()), None)
    if name in _COMMANDS:
        instead = f'sendCommand("{_COMMANDS[name]}")'
    instead = instead or "sendCommand() for a setting, or one of the calls in docs/tracker-calls.md"
    return MissingCall(f"gazed has no pylink call {name}: use {instead}")
