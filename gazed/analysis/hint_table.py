"""A table that says where the eye was expected to go in each recording, for `gazed predict --expect`."""

from collections import defaultdict
from collections.abc import Sequence
from math import isnan
from pathlib import Path

import numpy as np

from gazed.errors import GazedError
from gazed.formats.outputs import stem
from gazed.formats.recording import Recording, warn
from gazed.formats.tables.header import find_header, plain
from gazed.formats.tables.sheet import Sheet
from gazed.formats.text.file import TextFile
from gazed.messages import Hint

_NUMBERS = ("t_ms", "x_deg", "y_deg", "weight")
_COLUMNS = ("recording", *_NUMBERS)


def read_hint_table(path: Path, recordings: Sequence[Path], encoding: str | None) -> list[list[Hint]]:
    """The hints of each recording in order of time, each with the `t_ms` from which it holds.

    Rows with one recording and time are one set of candidates. A row with no x and y expects nothing.

    Args:
        path: A table with the columns recording, t_ms, x_deg, y_deg and, if wanted, weight.
        recordings: The files, which the table names with or without their suffix.
        encoding: The table's, if the user named one.

    Raises:
        GazedError: If a row cannot be used, or the table names none of the recordings.
    """
    file = TextFile(path, encoding)
    header = find_header(file, lambda cells: len({*map(plain, cells)}.intersection(_COLUMNS)))
    if header is None:
        raise GazedError(f"{path}: expected a first line with the columns recording, t_ms, x_deg and y_deg")
    sheet = Sheet(file, header, _COLUMNS)
    sheet.require("recording", "t_ms", "x_deg", "y_deg")
    numbers = sheet.numbers(_NUMBERS)
    if len(undated := np.flatnonzero(np.isnan(numbers["t_ms"]))):
        raise GazedError(f"{sheet.where(int(undated[0]))}: t_ms is empty")

    stems = {name: stem(each) for each in recordings for name in (each.name, stem(each))}
    sets: dict[str, dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (name, t_ms) in enumerate(zip(sheet.texts("recording"), numbers["t_ms"].tolist(), strict=True)):
        if name in stems:
            sets[stems[name]][t_ms].append(row)
    if unnamed := [each for each in recordings if stem(each) not in sets]:
        if not sets:
            raise GazedError(
                f"{path} has no row for {stem(unnamed[0])}"
                f"{' or any other of these recordings' if len(unnamed) > 1 else ''}; "
                f"it names recordings such as {sheet.texts('recording')[0]}"
            )
        warn(f"{path} has no row for {len(unnamed)} of the recordings, such as {stem(unnamed[0])}")

    def hint_of(number: int, t_ms: float, rows: list[int]) -> Hint:
        points_deg = list(zip(numbers["x_deg"][rows].tolist(), numbers["y_deg"][rows].tolist(), strict=True))
        weights = numbers["weight"][rows].tolist() if "weight" in numbers else []
        if all(isnan(x_deg) and isnan(y_deg) for x_deg, y_deg in points_deg):
            return Hint([], number=number, t_ms=t_ms)
        try:
            return Hint(points_deg, [] if all(map(isnan, weights)) else weights, number, t_ms=t_ms)
        except ValueError as error:
            raise GazedError(f"{sheet.where(rows[0])} and the others of its time: {error}") from None

    return [
        [hint_of(number, *found) for number, found in enumerate(sorted(sets[stem(each)].items()), 1)]
        for each in recordings
    ]


def hints_by_row(hints: Sequence[Hint], recording: Recording) -> dict[int, Hint]:
    """Each hint under the index of the first sample that is no earlier than it.

    Args:
        hints: In order of time.
        recording: The samples.
    """
    reached_ms = np.maximum.accumulate(recording.t_ms)
    times_ms = [hint.t_ms for hint in hints]
    if hints and (times_ms[0] > reached_ms[-1] or (len(hints) > 1 and times_ms[-1] < reached_ms[0])):
        warn(
            f"{recording.path} runs from {reached_ms[0]:.0f} to {reached_ms[-1]:.0f} ms, and its hints from "
            f"{times_ms[0]:.0f} to {times_ms[-1]:.0f} ms: they should be in the tracker's time"
        )
    return dict(zip(reached_ms.searchsorted(times_ms).tolist(), hints, strict=True))
