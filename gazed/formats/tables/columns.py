"""Which column of a table of samples is which."""

import re
from functools import cache
from pathlib import Path

from gazed.errors import GazedError
from gazed.formats.options import ReadOptions
from gazed.formats.tables.header import plain
from gazed.formats.tables.layouts import ANY_TABLE, LAYOUTS, POSITION_UNITS, TIME_UNITS

_SIDES = {"left": "L", "l": "L", "right": "R", "r": "R"}
_GAZE_WORDS = "gaze|eye|g|p|por|pos|position|point|coord|coordinate|screen|in|average|avg|mean"
_PLACEHOLDERS = {
    "side": f"({'|'.join(_SIDES)})?",
    "axis": "([xy])",
    "words": f"(?:{_GAZE_WORDS}|{'|'.join(POSITION_UNITS)}|({'|'.join(_SIDES)}))*",
    "time_unit": "|".join(TIME_UNITS),
}
_OF_EVENTS = r"current(fix|sac)|ia[a-z]|(fix|fixation|saccade|event)?(dur|start|onset)|fixationpo|fpogd"
FIXATIONS_ADVICE = (
    "seems to be a table of fixations or other events, such as a fixation report, and gazed needs samples: "
    "export a sample report (Data Viewer), raw data (SMI) or all_gaze (Gazepoint). "
    "If its rows are samples after all"
)


class Columns:
    """The columns of a table of samples, by its maker's layout and the user's options.

    Args:
        path: The file, for errors.
        names: Its header.
        options: What the user said of it.

    Attributes:
        sides: The eyes: "L", "R", both, or "" if the names give no side.
        numbers: The place of "time", of "L x", "L y" and "L pupil" for each side, and of "x_resolution".
        texts: The place of "L validity", "message 0" and so on, "eye", and the layout's other columns.
        time_unit: The unit of time, if the names or the options state it. `unit` and `origin` do so for gaze.
        rate_hz: The sampling rate, if a sidecar states it.
        names_events: Whether it has columns that a table of fixations would have.
    """

    def __init__(self, path: Path, names: list[str], options: ReadOptions) -> None:
        self._path, self._names, self._keys = path, names, [_key(name) for name in names]
        self.names_events = any(re.match(_OF_EVENTS, key) for key in self._keys)
        self.layout = layout = next(each for each in LAYOUTS if _has_all(self._keys, each.marks))
        self._knows_gaze = options.x_column or any(_has_all(self._keys, (each,)) for each in layout.gaze)
        self.numbers = {"time": self._one("time", options.time_column, layout.time + ANY_TABLE.time)}
        self.sides = self._choose_sides(options)
        self.rate_hz: float | None = None
        self.texts: dict[str, int] = {}
        for side in self.sides:
            for axis, chosen in (("x", options.x_column), ("y", options.y_column)):
                self.numbers[f"{side} {axis}"] = self._one(axis, chosen, layout.gaze, side, axis)
            if options.pupil_column:
                self.numbers[f"{side} pupil"] = self._one("pupil", options.pupil_column, ())
            for places, role in ((self.numbers, "pupil"), (self.texts, "validity")):
                self._add(places, f"{side} {role}", getattr(layout, role) + getattr(ANY_TABLE, role), side)
        for role in ("row_kind", "event", "held_message", "block", "participant"):
            self._add(self.texts, role, getattr(layout, role) + getattr(ANY_TABLE, role))
        self._add(self.texts, "eye", ("eye", "eyetracked"))
        for axis in "xy":
            self._add(self.numbers, f"{axis}_resolution", (f"resolution{axis}",))
        messages = [place for name in layout.message or ANY_TABLE.message for place in self._find((name,))]
        self.texts |= {f"message {index}": place for index, place in enumerate(messages)}

        time_name = plain(names[self.numbers["time"]])
        unit_word = re.search(rf"(_|time|stamp)({_PLACEHOLDERS['time_unit']})$", time_name)
        plural = time_name.endswith(("times", "stamps"))
        self.time_unit = options.time_unit or (TIME_UNITS[unit_word[2]] if unit_word and not plural else None)
        gaze = [self._keys[place] for name, place in self.numbers.items() if name.endswith((" x", " y"))]
        units = {POSITION_UNITS[word] for key in gaze for word in POSITION_UNITS if word in key}
        if len(units) > 1 and not options.position_unit:
            raise GazedError(f"{path}: {', '.join(gaze)} differ in unit: give --x-column and --y-column")
        as_in_layout = all(any(_meaning(pattern, key) for pattern in layout.gaze) for key in gaze)
        self.unit = options.position_unit or (as_in_layout and layout.unit) or next(iter(units), None)
        self.origin = layout.origin if as_in_layout else None

    def _choose_sides(self, options: ReadOptions) -> list[str]:
        if options.x_column or options.y_column:
            key = self._keys[self._one("x", options.x_column or options.y_column, ())]
            meanings = (_meaning(pattern, key) for pattern in self.layout.gaze + ANY_TABLE.gaze)
            return [next(filter(None, meanings), ("", ""))[0]]
        gaze = self.layout.gaze
        sides = [side for side in ("L", "R", "") if all(self._find(gaze, side, axis) for axis in "xy")]
        if options.eyes in sides:
            return [options.eyes]
        return ["L", "R"] if {"L", "R"} <= set(sides) else sides[-1:] or [""]

    def _find(self, patterns: tuple[str, ...], side: str = "", axis: str = "") -> list[int]:
        """The columns that fit the first pattern that any fits."""
        found = (
            [place for place, key in enumerate(self._keys) if _meaning(pattern, key) == (side, axis)]
            for pattern in patterns
        )
        return next(filter(None, found), [])

    def _add(self, places: dict[str, int], role: str, patterns: tuple[str, ...], side: str = "") -> None:
        if found := self._find(patterns, side) or self._find(patterns):
            places.setdefault(role, found[0])

    def _one(
        self, role: str, chosen: str | None, patterns: tuple[str, ...], side: str = "", axis: str = ""
    ) -> int:
        found = self._find(patterns, side, axis)
        if chosen:
            found = [place for place, key in enumerate(self._keys) if key == _key(chosen)]
            if not found and chosen.isdecimal() and 1 <= int(chosen) <= len(self._keys):
                found = [int(chosen) - 1]
        if len(found) == 1:
            return found[0]
        options = "--x-column and --y-column" if axis else f"--{role}-column"
        if role == "time" and not self._knows_gaze:
            options += ", --x-column and --y-column"
        advice = f"give {options}, with a column's name or its number from 1"
        if found:
            rivals = ", ".join(self._names[place] for place in found)
            raise GazedError(f"{self._path}: several columns could be {role} ({rivals}): {advice}")
        if self.names_events and not chosen:
            raise GazedError(f"{self._path}: {FIXATIONS_ADVICE}, {advice}")
        wanted = f"is named {chosen!r}" if chosen else f"is known to hold {role}"
        among = ", ".join(repr(name[:50]) for name in self._names[:30])
        raise GazedError(f"{self._path}: no column {wanted}, among {among}: {advice}")


def count_known(options: ReadOptions, cells: list[str]) -> int:
    """How many of time, x and y a line names. A maker's header counts as more than all three.

    Args:
        options: What the user said of the table.
        cells: The line.
    """
    keys = [_key(cell) for cell in cells]
    if any(_has_all(keys, layout.marks) for layout in LAYOUTS[:-1]):
        return 4
    meanings = (_meaning(pattern, key) for key in keys for pattern in ANY_TABLE.time + ANY_TABLE.gaze)
    axes = {axis for _, axis in filter(None, meanings)}
    chosen = {"": options.time_column, "x": options.x_column, "y": options.y_column}
    return len(axes | {axis for axis, name in chosen.items() if name and _key(name) in keys})


def _key(name: str) -> str:
    return plain(name).replace("_", "")


def _has_all(keys: list[str], patterns: tuple[str, ...]) -> bool:
    return all(any(_meaning(pattern, key) for key in keys) for pattern in patterns)


def _meaning(pattern: str, key: str) -> tuple[str, str] | None:
    """The side and the axis that a name gives, each empty if it gives none. None if it does not fit."""
    if not (match := _compiled(pattern).fullmatch(key[:60])):
        return None
    side = next((_SIDES[word] for word in match.groups() if word in _SIDES), "")
    return side, "".join(axis for axis in "xy" if axis in match.groups())


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.format(**_PLACEHOLDERS))
