"""The beeps of a calibration."""

import warnings
from pathlib import Path
from typing import Any

from gazed.errors import GazedError
from gazed.wire import tracker_codes as codes

# For the target, success and failure: pylink's codes, and the plain tone's pitch in Hz and length in seconds
_KINDS = (
    ((codes.CAL_TARG_BEEP, codes.DC_TARG_BEEP), 800, 0.06),
    ((codes.CAL_GOOD_BEEP, codes.DC_GOOD_BEEP), 1200, 0.15),
    ((codes.CAL_ERR_BEEP, codes.DC_ERR_BEEP), 300, 0.4),
)


class Beeps:
    """Three sounds, each a sound file, "" for a plain tone, or "off". Without audio, a warning says so.

    Args:
        target: When a target appears.
        done: When a procedure succeeds.
        error: When it fails.

    Raises:
        GazedError: A file is missing.
    """

    def __init__(self, target: str = "off", done: str = "off", error: str = "off") -> None:
        self._sounds: dict[int, Any] = {}
        for choice, (beeps, pitch_hz, length_s) in zip(map(str, (target, done, error)), _KINDS, strict=True):
            if choice == "off":
                continue
            if choice and not Path(choice).is_file():
                raise GazedError(f"no sound file {choice}: give a file, '' for a plain tone, or 'off'")
            try:
                from psychopy.sound import Sound  # only now, since it opens the audio device

                sound = Sound(choice) if choice else Sound(pitch_hz, secs=length_s)
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as failure:  # PsychoPy's errors for a missing device are no `Exception`
                warnings.warn(f"calibration goes on without sound: {failure!r}", stacklevel=3)
                return
            self._sounds |= dict.fromkeys(beeps, sound)

    def play(self, beep: int) -> None:
        """Start a sound, if one was chosen.

        Args:
            beep: One of pylink's `..._BEEP` codes.
        """
        if sound := self._sounds.get(beep):
            sound.stop()  # rewinds it
            sound.play()
