"""Finding a table's header and separator, and the lines under it. Samples and fixations share this."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from gazed.errors import GazedError
from gazed.formats.text.cells import is_number, split_cells
from gazed.formats.text.file import TextFile

_SEPARATORS = ("\t", ";", ",", "|", None)
_LINES_TO_SEARCH = 500
_ENOUGH_NAMES = 3
_NO_ROW = r'^(#(\D|$)|[\s,;|"]*$)'  # a comment, or nothing but separators


class Header(NamedTuple):
    """A table's first lines.

    Attributes:
        names: The columns' names; their numbers, from 1, if the table has no header.
        separator: One character, or None for any run of white space.
        above: The lines before the first row. The last is the header itself.
        rows: The cells of the first rows.
    """

    names: list[str]
    separator: str | None
    above: list[str]
    rows: list[list[str]]

    def body(self, lines: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The lines that are rows: without comments, empty rows, or the header again where files were joined.

        Args:
            lines: The pieces of the file.
        """
        text, header = pl.col("text"), self.above[-1] if self.above else "\t".join(self.names)
        is_row = (pl.col("line") > len(self.above)) & ~text.str.contains(_NO_ROW) & (text != header)
        return (rows for piece in lines if len(rows := piece.filter(is_row)))

    def too_wide(self, place: str) -> GazedError:
        """The error for rows that have filled cells beyond the header's last.

        Args:
            place: The file and line.
        """
        return GazedError(
            f"{place}: more cells than the header's {len(self.names)}; "
            "look for row names, or for decimal commas in a file that commas separate"
        )


def plain(name: str) -> str:
    """A column's name in lower case, with its words joined by underscores.

    Args:
        name: As the header has it.
    """
    return "_".join(re.findall(r"[^\W_]+|°", name.lower()))


def find_header(file: TextFile, count_known: Callable[[list[str]], int]) -> Header | None:
    """The line, and the separator, that give the most known names; failing that, what precedes the numbers.

    Args:
        file: The table.
        count_known: Given a line's cells, says how many are known names of columns.
    """
    lines = file.head.split("\n")
    best: tuple[tuple[int, bool], int, str | None] = (0, False), 0, None  # a rank, a line and a separator
    first_row = None
    for index, line in enumerate(lines[:_LINES_TO_SEARCH]):
        if first_row and best[0] >= (_ENOUGH_NAMES, True):
            break
        for separator in _SEPARATORS:
            cells = split_cells(line.lstrip("# "), separator)
            if len([*islice(filter(is_number, filter(None, cells)), 2)]) == 2:
                # The lines above a header hold numbers too, as in 1280 x 1024, but not several lines alike.
                if not first_row and len(cells) >= 3 and not line.startswith("#"):
                    is_row = len(next(_rows(lines[index + 1 :], separator), cells)) == len(cells)
                    first_row = (index, separator, len(cells)) if is_row else None
                break
            if len(cells) > 1 and (known := count_known(cells)) >= max(2, best[0][0]):
                # A title may name columns too, as may the words of longer names. Rows follow the header.
                following = next(_rows(lines[index + 1 :], separator), [])
                fits = len(following) >= len(cells) - 1 and any(map(is_number, filter(None, following)))
                if (fits or separator) and (known, fits) > best[0]:
                    best = (known, fits), index, separator
    (known, _), index, separator = best
    if known:
        names = split_cells(lines[index].lstrip("# "), separator)
    elif first_row:
        row_index, separator, width = first_row
        fitting = [at for at in range(row_index) if len(split_cells(lines[at], separator)) == width]
        index = fitting[-1] if fitting else row_index - 1
        names = split_cells(lines[index], separator) if fitting else [str(at + 1) for at in range(width)]
    else:
        return None
    rows = islice(_rows(lines[index + 1 :], separator), _LINES_TO_SEARCH)
    return Header(names, separator, lines[: index + 1], list(rows))


def _rows(lines: list[str], separator: str | None) -> Iterator[list[str]]:
    return (split_cells(line, separator) for line in lines if not re.match(_NO_ROW, line))
