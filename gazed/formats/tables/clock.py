"""The unit of a table's times, and whether they are a clock of samples at all."""

from pathlib import Path

import numpy as np

from gazed.errors import GazedError
from gazed.formats.options import ReadOptions, TimeUnit
from gazed.formats.reading.contents import measured_rate_hz
from gazed.formats.reading.sense import POSSIBLE_RATES_HZ
from gazed.formats.recording import Floats
from gazed.formats.tables.columns import FIXATIONS_ADVICE, Columns

_MS_PER_UNIT: dict[TimeUnit, float] = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
_TRACKER_RATES_HZ = (20, 2500)  # the units are 1000 times apart, so at most one gives such a rate


def to_ms(times: Floats, unit: TimeUnit) -> Floats:
    """Times in milliseconds, rounded so that 1.001 s is exactly 1001 ms.

    Args:
        times: As a file has them.
        unit: Their unit.
    """
    return times if unit == "ms" else np.round(times * _MS_PER_UNIT[unit], 6)


def time_unit(path: Path, times: Floats, columns: Columns, options: ReadOptions) -> TimeUnit:
    """The unit that the table or the user states, or else the one that gives an eye tracker's rate.

    Args:
        path: The table, for errors.
        times: Its first times.
        columns: What its header or sidecar states.
        options: What the user said of it.
    """
    stated, stated_hz = columns.time_unit, columns.rate_hz
    if stated and (options.as_is or (stated_hz and len(times) == 1)):
        return stated
    rate_if_ms = measured_rate_hz(path, times)
    likely_hz = (stated_hz / 3, stated_hz * 3) if stated_hz else _TRACKER_RATES_HZ
    rates_hz = {unit: rate_if_ms / ms for unit, ms in _MS_PER_UNIT.items()}
    likely, possible = (
        [unit for unit, rate_hz in rates_hz.items() if low_hz <= rate_hz <= high_hz]
        for low_hz, high_hz in (likely_hz, POSSIBLE_RATES_HZ)
    )
    if columns.names_events and not stated_hz and _are_fixations(times, stated, likely, rates_hz):
        raise GazedError(f"{path}: {FIXATIONS_ADVICE}, give --time-unit and --as-is")
    if stated in (likely if stated_hz and not options.time_unit else possible) or (likely and not stated):
        return stated or likely[0]
    meaning = f"in {stated} would mean {rates_hz[stated]:g} Hz" if stated else "is no tracker's rate"
    advice = [f"for {rates_hz[unit]:g} Hz, give --time-unit {unit}; or " for unit in likely or possible]
    raise GazedError(
        f"{path}: its times step by {1000 / rate_if_ms:g}, which {meaning}: "
        f"{''.join(advice[:1])}choose the samples' clock with --time-column"
    )


def _are_fixations(
    times: Floats, stated: TimeUnit | None, likely: list[TimeUnit], rates_hz: dict[TimeUnit, float]
) -> bool:
    """A few come each second. In a unit 1000 times too small that is a tracker's rate, but an uneven one."""
    if stated or not likely:
        return not stated or rates_hz[stated] < _TRACKER_RATES_HZ[0]
    steps = np.diff(times)
    short, long = np.quantile(steps[steps > 0], [0.25, 0.75])
    return bool(rates_hz[likely[0]] > 500 and long > 1.2 * short and short != 1)  # 1 and 2 are rounded ms
