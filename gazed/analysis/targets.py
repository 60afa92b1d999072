"""Where the target was that the participant had to look at."""

import re

import numpy as np

from gazed.analysis.areas import InterestArea
from gazed.analysis.script_pixels import NUMBER, ScriptPixels
from gazed.analysis.trials import Trial
from gazed.formats.recording import Floats

TARGET_LABEL = "target"
_POSITION = re.compile(rf"!V\s+TARGET_POS\s+(\S+)\s+\(?\s*({NUMBER})\s*,\s*({NUMBER})\s*\)?\s*(\d)?")


def target_px(trial: Trial, areas: list[InterestArea], pixels: ScriptPixels, t_ms: Floats) -> Floats:
    """A row of x and y for each time, NaN where no target was shown.

    The place is that of the latest `!V TARGET_POS` for the trial's first target. In a trial without such
    messages it is the centre of the interest area labelled "target".

    Args:
        trial: Gives the messages.
        areas: The trial's interest areas.
        pixels: Moves the places to the screen's pixels.
        t_ms: Times in the trial.
    """
    logged = [(at_ms, match) for at_ms, text in trial.messages if (match := _POSITION.match(text))]
    if logged:
        moves = np.array(
            [
                (at_ms, np.nan, np.nan) if match[4] == "0" else (at_ms, float(match[2]), float(match[3]))
                for at_ms, match in logged
                if match[1] == logged[0][1][1]
            ]
        )
        places_px = np.vstack([[np.nan, np.nan], pixels.on_screen(moves[:, 1:], trial.end_ms - 1)])
        return places_px[moves[:, 0].searchsorted(t_ms, "right")]
    places_px = np.full((len(t_ms), 2), np.nan)
    for area in areas:
        if area.label.casefold() == TARGET_LABEL:
            places_px[(area.start_ms <= t_ms) & (t_ms < area.end_ms)] = np.reshape(area.box_px, (2, 2)).mean(
                0
            )
    return places_px
