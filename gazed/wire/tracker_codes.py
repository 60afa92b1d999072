"""pylink's constants, for the daemon and for scripts that have no pylink installed."""

# What `isRecording` and `startRecording` return
TRIAL_OK = DONE_TRIAL = 0
REPEAT_TRIAL, SKIP_TRIAL, ABORT_EXPT, TRIAL_ERROR = 1, 2, 3, -1

# Keys and buttons
JUNK_KEY, ENTER_KEY, ESC_KEY, TERMINATE_KEY = 1, 0x0D, 0x1B, 0x7FFF
KB_PRESS, KB_RELEASE, KB_REPEAT, KB_BUTTON = 10, -1, 1, 0xFF00

# Calibration (CAL) and drift check (DC) sounds
CAL_TARG_BEEP, CAL_GOOD_BEEP, CAL_ERR_BEEP = 1, 0, -1
DC_TARG_BEEP, DC_GOOD_BEEP, DC_ERR_BEEP = 3, 2, -2

# The flags of `getCurrentMode`
IN_UNKNOWN_MODE, IN_IDLE_MODE, IN_SETUP_MODE, IN_RECORD_MODE, IN_DISCONNECT_MODE = 0, 1, 2, 4, 16384

# What `getTrackerMode` returns
EL_IDLE_MODE, EL_CALIBRATE_MODE, EL_VALIDATE_MODE, EL_DRIFT_CORR_MODE = 1, 11, 12, 13

# What `getNextData` returns
STARTFIX, MESSAGEEVENT, LOSTDATAEVENT, SAMPLE_TYPE = 7, 24, 63, 200

# How the Host PC draws a backdrop
BX_AVERAGE, BX_DARKEN, BX_LIGHTEN, BX_MAXCONTRAST, BX_NODITHER, BX_GRAYSCALE = 0, 1, 2, 4, 8, 16

MISSING_DATA = -32768
RECORD_LINK_EVENTS = 8  # for `dataSwitch`
DFILE_IS_OPEN = 128  # among the link's flags
