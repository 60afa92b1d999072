"""pylink's return codes, which the daemon passes on to scripts."""

TRIAL_OK, TRIAL_ERROR = 0, -1
