"""One line to cells, and one cell to a number."""

import csv
import math
import re
from collections.abc import Iterable
from pathlib import Path

from gazed.errors import GazedError

MISSING = frozenset(
    {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none", "-1.#ind", "-1.#ind0", "1.#qnan"}
)

_SPACES = " '\u00a0\u202f"  # all of which group thousands somewhere
_NUMBER = r"[-+]?(((\d+|[1-9]\d?\d?([{group}]\d\d\d)+)([{point}]\d*)?|[{point}]\d+)(e[-+]?\d+)?|inf)"
# By whether the decimal mark is a comma.
_PATTERNS = {
    point == ",": re.compile(_NUMBER.format(point=point, group=group + _SPACES), re.IGNORECASE | re.ASCII)
    for point, group in (".,", ",.")
}
_TO_PLAIN = {False: str.maketrans("", "", "," + _SPACES), True: str.maketrans(",", ".", "." + _SPACES)}


def split_cells(line: str, separator: str | None) -> list[str]:
    """The cells of a line, without their quotes and padding.

    Args:
        line: Without its newline.
        separator: One character, or None for any run of white space.
    """
    if not (separator and '"' in line):
        return [*map(str.strip, line.split(separator))]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # a quote that does not enclose its cell is text, as in a sentence that was read
        found = re.findall(rf'(?: *"((?:[^"]|"")*)" *|([^{separator}]*))[{separator}]', line + separator)
        cells = [quoted.replace('""', '"') or bare for quoted, bare in found]
    return [*map(str.strip, cells)]


def number(cell: str, decimal_comma: bool) -> float | None:
    """A cell's value: NaN if it is missing, and None if it is no number.

    Args:
        cell: Without padding. It may have thousands marks.
        decimal_comma: Whether the decimal mark is a comma.
    """
    cell = cell.replace("\u2212", "-")
    if _PATTERNS[decimal_comma].fullmatch(cell):
        return float(cell.translate(_TO_PLAIN[decimal_comma]))
    return math.nan if cell.lower() in MISSING else None


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark, or a missing one.

    Args:
        cell: Without padding.
    """
    return number(cell, False) is not None or number(cell, True) is not None


def has_decimal_comma(path: Path, cells: list[str], others: Iterable[str] = ()) -> bool:
    """Whether a file's decimal mark is a comma. Raises `GazedError` if that cannot be told, as in 1,234.

    Args:
        path: The file.
        cells: Some of the cells that are to be read as numbers.
        others: Cells of other columns, which decide where those do not.
    """
    for evidence in (cells, () if any("." in cell for cell in cells) else others):
        votes = ((number(cell, False) is None) - (number(cell, True) is None) for cell in evidence)
        if any("," in cell for cell in evidence) and (lead := sum(votes)):
            return lead > 0
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    # Thousands marks appear only in large values; decimal marks in all.
    if commas and len(commas) <= sum(cell.lstrip("-").isdigit() for cell in cells):
        raise GazedError(
            f"{path}: the comma in {commas[0]} could mark decimals or thousands: "
            "save the file without thousands marks, or with decimal points"
        )
    return bool(commas)
