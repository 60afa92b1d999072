"""Lines to columns of numbers and text. Polars' CSV parser takes the clean pieces, and is fastest."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from gazed.formats.text.cells import MISSING, number, split_cells
from gazed.formats.text.file import TextFile

_USUAL_MISSING = ["   .", ".", "-", "n/a", "NA"]
_END_MARK = -7777  # the CSV parser fills short rows silently, so each gets this as a last cell to look for
_UNUSED_SEPARATOR = "\x1f"


@dataclass
class RowFormat:
    """Where the wanted cells stand in a row, and how they are written.

    Attributes:
        separator: One character, or None for any run of white space.
        numbers: The place of each column of numbers, from 0, by the name that it is to get.
        texts: The same for columns of text.
        decimal_comma: Whether the decimal mark is a comma.
        missing: The ways of writing a missing number that were met so far. Each one slows the parser.
    """

    separator: str | None
    numbers: dict[str, int]
    texts: dict[str, int] = field(default_factory=dict)
    decimal_comma: bool = False
    missing: list[str] = field(default_factory=list, compare=False)

    def parse(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines with the wanted columns added, and `width`, the number of cells in each.

        A missing number is NaN, and one that cannot be read is null. Missing text is empty.

        Args:
            lines: At least one, from `TextFile.lines`.
        """
        cells = self._parse_clean(lines["text"])
        cells = self._parse_any(lines["text"]) if cells is None else cells
        texts = {name: cells[name].fill_null("").str.strip_chars() for name in self.texts}
        texts = {name: text.set(text.is_in(_USUAL_MISSING), "") for name, text in texts.items()}
        return pl.DataFrame(lines.to_dict() | cells.to_dict() | texts)

    def is_whole(self, last: str, before: list[str]) -> bool:
        """Whether a file's last row, which has no newline, is as complete as the others.

        Args:
            last: That row.
            before: The rows before it.
        """
        cells, rows = split_cells(last, self.separator), [split_cells(row, self.separator) for row in before]
        ends = [row[-1] for row in rows if len(row) == len(cells)]
        if not ends or len(cells) < min(len(row) for row in rows[-2:]):
            return False
        if len(cells) - 1 not in self.numbers.values():
            return True
        if cells[-1].lower() in MISSING:
            return cells[-1] in ends
        decimals = [len(re.sub(r"^[^.,]*[.,]?", "", cell)) for cell in [*ends, cells[-1]]]
        return decimals[-1] >= min(max(decimals), 9) if max(decimals) else len(cells[-1]) >= len(ends[-1])

    def _parse_clean(self, lines: pl.Series) -> pl.DataFrame | None:
        """None unless all rows have the same width, and all numbers are plain."""
        separator = self.separator or "\t"
        width, places = len(split_cells(lines[0], separator)), self.numbers | self.texts
        ending = f"{separator}{_END_MARK}\n"
        data = lines.extend_constant("", 1).str.join(ending).cast(pl.Binary).item()
        # With decimal commas, Polars would read the 1.100 that means 1100 as 1.1.
        if width <= max(places.values()) or (self.decimal_comma and re.search(rb"\.\d", data)):
            return None
        kinds = dict.fromkeys(self.numbers.values(), pl.Float64) | {width: pl.Int32}
        try:
            table = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                quote_char='"' if self.separator and b'"' in data else None,
                schema={str(place): kinds.get(place, pl.String) for place in range(width + 1)},
                columns=sorted({*places.values(), width}),
                null_values=self.missing or None,
                decimal_comma=self.decimal_comma,
            )
        except pl.exceptions.PolarsError:
            unmet = (cell for cell in _USUAL_MISSING if cell not in self.missing)
            new = [cell for cell in unmet if f"{separator}{cell}{separator}".encode() in data]
            self.missing += new
            return self._parse_clean(lines) if new else None
        if (table[str(width)] == _END_MARK).sum() != len(lines):
            return None
        return table.select(
            *(pl.col(str(place)).fill_null(np.nan).alias(name) for name, place in self.numbers.items()),
            *(pl.col(str(place)).cast(pl.String).alias(name) for name, place in self.texts.items()),
            width=pl.lit(width, pl.UInt32),
        )

    def _parse_any(self, lines: pl.Series) -> pl.DataFrame:
        separator = self.separator
        if separator and lines.str.contains('"', literal=True).any():
            lines = pl.Series([_UNUSED_SEPARATOR.join(split_cells(line, separator)) for line in lines])
            separator = _UNUSED_SEPARATOR
        rows = lines.str.split(separator) if separator else lines.str.extract_all(r"\S+")
        places = self.numbers | self.texts
        cells = {name: rows.list.get(at, null_on_oob=True).str.strip_chars() for name, at in places.items()}
        numbers = {name: to_numbers(cells[name].fill_null(""), self.decimal_comma) for name in self.numbers}
        return pl.DataFrame(cells | numbers | {"width": rows.list.len()})


def to_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Each cell's value: NaN if it is missing, and null if it is no number.

    Args:
        cells: Text, without padding.
        decimal_comma: Whether the decimal mark is a comma.
    """
    plain = cells.str.replace(".", "?", literal=True).str.replace(",", ".") if decimal_comma else cells
    values = plain.cast(pl.Float64, strict=False)
    others = values.is_null().arg_true()
    meanings = {cell: number(cell, decimal_comma) for cell in cells.gather(others).unique()}
    return values.scatter(others, cells.gather(others).replace_strict(meanings, return_dtype=pl.Float64))


def drop_damaged(file: TextFile, rows: pl.DataFrame, form: RowFormat, header_width: int = 0) -> pl.DataFrame:
    """The rows that are sound samples. The others are noted as damage.

    Args:
        file: Where they came from.
        rows: Parsed, with a column `time`. The names of gaze columns end in " x" and " y".
        form: How they were parsed.
        header_width: How many columns the header names.
    """
    gaze = [name for name in form.numbers if name.endswith((" x", " y"))]
    t, widths = rows["time"].to_numpy(), rows["width"].to_numpy()
    good = np.isfinite(t) & (widths > max(form.numbers[name] for name in gaze))
    for name in form.numbers:
        good &= rows[name].is_not_null().to_numpy() if rows[name].has_nulls() else True
    if (widths != widths[:1]).any():
        # A cell too many or too few shifts the others. Only rows of a lost eye may end early.
        seen = good & np.isfinite(rows[gaze].to_numpy()).any(axis=1)
        usual = np.bincount(widths[seen if seen.any() else good], minlength=1).argmax()
        good &= (widths == usual) | (widths == header_width) | (~seen & (widths < usual))
    if not (t[1:] >= t[:-1]).all():  # a time may restart, but not differ from both its neighbours
        kept = np.flatnonzero(good)
        before, here, after = t[kept[:-2]], t[kept[1:-1]], t[kept[2:]]
        good[kept[1:-1][(before <= after) & ((here < before) | (here > after))]] = False
    if good.all():
        return rows
    file.note_damage(rows.filter(~good))
    return rows.filter(good)
