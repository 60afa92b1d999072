"""A small table whose columns are found by name: fixations, or a list of recordings."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazed.errors import GazedError
from gazed.formats.cells import has_decimal_comma, number, split_cells
from gazed.formats.columns import plain
from gazed.formats.recording import Floats, warn
from gazed.formats.text import TextFile

MOST_ROWS = 1_000_000
_LINES_TO_SEARCH = 100
_LARGEST_NUMBER = 1e9


@dataclass(frozen=True)
class Header:
    places: dict[str, list[int]]  # of each known column that is there
    width: int
    separator: str | None
    line_number: int


def find_header(file: TextFile, known: Collection[str]) -> Header:
    """The line, and the separator, that give the most of the known names. Case and spacing don't matter."""
    spellings = {plain(name): name for name in known}
    best = Header({}, 0, None, 0)
    for line_number, line in enumerate(file.head().split("\n")[:_LINES_TO_SEARCH], 1):
        for separator in ("\t", ";", ",", "|", None):
            cells, places = split_cells(line, separator), dict[str, list[int]]()
            for place, cell in enumerate(cells):
                if name := spellings.get(plain(cell)):
                    places.setdefault(name, []).append(place)
            if len(places) > len(best.places):
                best = Header(places, len(cells), separator, line_number)
    return best


class Sheet:
    def __init__(self, file: TextFile, header: Header) -> None:
        self.path: Path = file.path
        if repeated := [name for name, places in header.places.items() if len(places) > 1]:
            raise GazedError(f"{self.path}, line {header.line_number}: two columns are named {repeated[0]}")
        self.columns: dict[str, list[str]] = {name: [] for name in header.places}
        self._line_numbers: list[int] = []
        for line_number, cells in _rows(file, header):
            self._line_numbers.append(line_number)
            for name, (place,) in header.places.items():
                self.columns[name].append(cells[place])
            if len(self._line_numbers) > MOST_ROWS:
                raise GazedError(f"{self.path}: more than the limit of {MOST_ROWS:,} rows")
        if not self._line_numbers:
            raise GazedError(f"{self.path}: there are no rows under the header")
        for text in file.warnings:
            warn(text)

    def __len__(self) -> int:
        return len(self._line_numbers)

    def where(self, row: int) -> str:
        return f"{self.path}, line {self._line_numbers[row]}"

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.columns]:
            raise GazedError(f"{self.path}: the column {' and the column '.join(missing)} is missing")

    def texts(self, name: str) -> list[str]:
        self.require(name)
        if "" in self.columns[name]:
            raise GazedError(f"{self.where(self.columns[name].index(''))}: {name} is empty")
        return self.columns[name]

    def numbers(self, names: Collection[str]) -> dict[str, Floats]:
        """Those of `names` that are there, NaN where missing. Together they settle the decimal mark."""
        columns = {name: self.columns[name] for name in names if name in self.columns}
        decimal_comma = has_decimal_comma([cell for cells in columns.values() for cell in cells[:2000]])
        if decimal_comma is None:
            raise GazedError(
                f"{self.path}: its commas could mark decimals or thousands: save it without thousands marks"
            )
        numbers = {}
        for name, cells in columns.items():
            values = [number(cell, decimal_comma) for cell in cells]
            for row, value in enumerate(values):
                if value is None or not (abs(value) < _LARGEST_NUMBER or math.isnan(value)):
                    raise GazedError(
                        f"{self.where(row)}: {name} is {cells[row]!r}, which is no usable number"
                    )
            numbers[name] = np.array(values)
        return numbers


def _rows(file: TextFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    for line_number, line in enumerate(_lines(file), 1):
        cells = split_cells(line, header.separator)
        if line_number <= header.line_number or not any(cells) or line.startswith("# "):
            continue
        if any(cells[header.width :]):
            raise GazedError(
                f"{file.path}, line {line_number}: more cells than the header's {header.width}; "
                "look for row names, or for decimal commas in a file that commas separate"
            )
        cells += [""] * (header.width - len(cells))
        # Files that were joined end to end repeat their header.
        if not all(plain(cells[place]) == plain(name) for name, (place,) in header.places.items()):
            yield line_number, cells


def _lines(file: TextFile) -> Iterator[str]:
    for lines in file:
        yield from (lines[index] for index in range(len(lines)))
    yield file.tail
