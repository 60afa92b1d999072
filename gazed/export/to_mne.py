"""A recording as an MNE `Raw`, laid out as `mne.io.read_raw_eyelink` lays out its own."""

from typing import TYPE_CHECKING

import numpy as np

from gazed.analysis.grid import rising_times_ms, runs
from gazed.analysis.messages import dated_messages
from gazed.errors import GazedError, require_extra
from gazed.export.samples import SIDES
from gazed.formats.reading.contents import GAP_FROM_PERIODS
from gazed.formats.recording import Floats, Recording

if TYPE_CHECKING:
    import mne

_MOST_FILLED_SAMPLES = 30_000_000  # eight hours of pauses at 1000 Hz


def to_mne(recording: Recording) -> "mne.io.RawArray":
    """Hand a recording to MNE. `recording.to_mne()` is the short way to call this.

    Args:
        recording: What `gazed.read` returned.

    Returns:
        The channels `xpos_left`, `ypos_left`, `pupil_left` and so on, in pixels if the screen is known and
        else in radians, with y down. Time 0 is the first sample. The annotations are the messages,
        `fixation`, `saccade`, `BAD_blink`, and `BAD_ACQ_SKIP` for the pauses, which hold NaN.

    Raises:
        GazedError: The pauses are too long to fill.
    """
    require_extra("mne", "mne")
    import mne

    t_ms, period_ms, screen = rising_times_ms(recording), 1000 / recording.rate_hz, recording.screen
    count = round((t_ms[-1] - t_ms[0]) / period_ms) + 1
    if count - len(t_ms) > _MOST_FILLED_SAMPLES:
        raise GazedError(
            f"{recording.path} spans {(t_ms[-1] - t_ms[0]) / 3.6e6:.1f} hours, and MNE needs "
            f"its pauses filled: the limit is {_MOST_FILLED_SAMPLES:,} filled samples"
        )
    grid_ms = t_ms[0] + period_ms * np.arange(count)
    nearest = ((t_ms[1:] + t_ms[:-1]) / 2).searchsorted(grid_ms)
    in_gap = (
        np.diff(t_ms, append=t_ms[-1])[t_ms.searchsorted(grid_ms, "right") - 1]
        >= GAP_FROM_PERIODS * period_ms
    )
    skipped = in_gap & (np.abs(t_ms[nearest] - grid_ms) > period_ms / 2)

    channels: dict[str, Floats] = {}
    kinds: dict[str, tuple[str, ...]] = {}
    for side, eye in recording.eyes.items():
        name, unit = SIDES[side], "px" if screen else "rad"
        x, y = screen.to_px(eye.x_deg, eye.y_deg, np) if screen else np.radians([eye.x_deg, -eye.y_deg])
        channels |= {f"xpos_{name}": x, f"ypos_{name}": y, f"pupil_{name}": eye.pupil}
        kinds |= {f"{axis}pos_{name}": ("eyegaze", unit, name, axis) for axis in "xy"}
        kinds[f"pupil_{name}"] = ("pupil", "au", name)
    data = np.array([values[nearest] for values in channels.values()], np.float64)
    data[:, skipped] = np.nan
    raw = mne.io.RawArray(data, mne.create_info(list(channels), recording.rate_hz, "misc"), verbose="error")
    mne.preprocessing.eyetracking.set_channel_types_eyetrack(raw, kinds)

    events = recording.events()
    notes = [
        (start_ms, duration_ms, name, list(channels))
        for name, table in (
            ("fixation", events.fixations),
            ("saccade", events.saccades),
            ("BAD_blink", events.blinks),
        )
        for start_ms, duration_ms in table["start_ms", "duration_ms"].iter_rows()
    ]
    notes += [
        (grid_ms[first], (stop - first) * period_ms, "BAD_ACQ_SKIP", []) for first, stop in runs(skipped)
    ]
    # MNE drops what lies outside the samples, and a trial's first and last messages often do.
    notes += [
        (min(max(at_ms, t_ms[0]), grid_ms[-1]), 0, text, [])
        for at_ms, text in dated_messages(recording) or []
    ]
    if notes:
        starts_ms, durations_ms, names, own_channels = zip(*notes, strict=True)
        times_s = (np.array(starts_ms) - t_ms[0]) / 1000, np.array(durations_ms) / 1000
        raw.set_annotations(mne.Annotations(*times_s, names, ch_names=own_channels), emit_warning=False)
    return raw
