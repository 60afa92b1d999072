"""A table whose columns are found by name: fixations, a list of recordings, or hints."""

from collections.abc import Collection

import polars as pl

from gazed.errors import GazedError
from gazed.formats.recording import Floats, warn
from gazed.formats.tables.header import Header, plain
from gazed.formats.text.cells import has_decimal_comma, split_cells
from gazed.formats.text.file import TextFile
from gazed.formats.text.rows import RowFormat, to_numbers

MOST_ROWS = 1_000_000
_LARGEST_NUMBER = 1e9


class Sheet:
    """Every row counts here, so a fault is an error that names its line.

    Args:
        file: The table.
        header: Its first lines.
        known: The names of the columns to keep, if they are there.

    Attributes:
        columns: Their cells, as text.
    """

    def __init__(self, file: TextFile, header: Header, known: Collection[str]) -> None:
        self.path, names = file.path, [plain(name) for name in header.names]
        if repeated := [name for name in known if names.count(name) > 1]:
            raise GazedError(f"{self.path}, line {len(header.above)}: two columns are named {repeated[0]}")
        pieces = []
        for piece in header.body(file.lines()):
            pieces.append(piece)
            if sum(map(len, pieces)) > MOST_ROWS:
                raise GazedError(f"{self.path}: more than the limit of {MOST_ROWS:,} rows")
        if not pieces:
            raise GazedError(f"{self.path}: there are no rows under the header")
        places = {name: names.index(name) for name in known if name in names}
        self._rows = pl.concat(map(RowFormat(header.separator, {}, places).parse, pieces))
        self.columns = self._rows[list(places)].to_dict()
        for line, text in self._rows.filter(pl.col("width") > len(names))["line", "text"].iter_rows():
            if any(split_cells(text, header.separator)[len(names) :]):
                raise header.too_wide(f"{self.path}, line {line}")
        for text in file.warnings.values():
            warn(text)

    def __len__(self) -> int:
        return len(self._rows)

    def where(self, row: int) -> str:
        """The file and line of a row, for an error.

        Args:
            row: From 0.
        """
        return f"{self.path}, line {self._rows['line'][int(row)]}"

    def require(self, *names: str) -> None:
        """Raise `GazedError` if a column is missing.

        Args:
            *names: The columns.
        """
        if missing := [name for name in names if name not in self.columns]:
            raise GazedError(f"{self.path}: the column {' and the column '.join(missing)} is missing")

    def texts(self, name: str) -> pl.Series:
        """A column that must have no empty cell.

        Args:
            name: The column.
        """
        self.require(name)
        if len(empty := (self.columns[name] == "").arg_true()):
            raise GazedError(f"{self.where(empty[0])}: {name} is empty")
        return self.columns[name]

    def numbers(self, names: Collection[str]) -> dict[str, Floats]:
        """Columns of numbers, with NaN where one is missing. Together they settle the decimal mark.

        Args:
            names: The columns, of which those that are there are returned.
        """
        columns = {name: self.columns[name] for name in names if name in self.columns}
        first_cells = [cell for each in columns.values() for cell in each[:2000]]
        decimal_comma = has_decimal_comma(self.path, first_cells)
        numbers = {name: to_numbers(cells, decimal_comma) for name, cells in columns.items()}
        for name, values in numbers.items():
            if len(wrong := (values.abs().fill_nan(0) >= _LARGEST_NUMBER).fill_null(True).arg_true()):
                cell = columns[name][wrong[0]]
                raise GazedError(f"{self.where(wrong[0])}: {name} is {cell!r}, which is no usable number")
        return {name: values.to_numpy() for name, values in numbers.items()}
