"""A measured visual field, and the tables that hold one.

Positions are degrees from the fixation point as the patient sees them, and as a perimeter prints them:
x to the right and y up, for either eye.
"""

import csv
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from gazed.errors import GazedError

Eye = Literal["left", "right"]
Measure = Literal["sensitivity", "deviation", "defect"]

NORMAL_DB = 30.0
LARGEST_TABLE_MB = 1
MOST_DB = 60  # perimeters reach about 50
_FARTHEST_DEG = 90
_NOT_SEEN_DB = -2  # perimeters write -1 or -2 for a point at which even the brightest light was missed
_LEAST_BEST_DB = 10  # a table with no higher value may well hold deviations
_NEIGHBOURS = 4

# Each pattern's spacing in degrees, and the number of points in each row, from the top.
_PATTERNS = {
    "24-2": (6, (4, 6, 8, 9, 9, 8, 6, 4)),
    "30-2": (6, (4, 6, 8, 10, 10, 10, 10, 8, 6, 4)),
    "10-2": (2, (2, 6, 8, 8, 10, 10, 8, 8, 6, 2)),
}
_NASAL_DEG = 27  # the 24-2 reaches this far on the side of the nose, and to 21 on the other
_BLIND_SPOT_DEG = [(15, 3), (15, -3)]  # of a right eye; some tables leave these two out
_EYES: dict[str, Eye] = {
    "left": "left",
    "l": "left",
    "os": "left",
    "right": "right",
    "r": "right",
    "od": "right",
}
_MEASURES: dict[str, Measure | None] = {
    **dict.fromkeys(["td", "totaldeviation", "deviation"], "deviation"),
    **dict.fromkeys(["defect", "loss"], "defect"),
    **dict.fromkeys(["sensitivity", "sens", "threshold"], "sensitivity"),
    **dict.fromkeys(["db", "value", "l"]),
}
_EMPTY = ("", "na", "n/a", "nan", "null", "none", "-", ".")


@dataclass(frozen=True)
class Perimetry:
    """How much sensitivity is lost at each point of a visual field.

    Attributes:
        x_deg: To the right of fixation.
        y_deg: Above fixation.
        loss_db: Below normal; 0 where vision is intact.
        name: Logged as the trial variable `visual_field`.
    """

    x_deg: Sequence[float]
    y_deg: Sequence[float]
    loss_db: Sequence[float]
    name: str = "field"

    def __post_init__(self) -> None:
        if not len(self.x_deg) == len(self.y_deg) == len(self.loss_db) >= 3:
            raise GazedError(f"{self.name}: a visual field needs x, y and dB for each of at least 3 points")
        if not np.all(np.hypot(self.x_deg, self.y_deg) <= _FARTHEST_DEG):
            raise GazedError(f"{self.name}: x and y must be degrees, within {_FARTHEST_DEG} of fixation")
        if not all(0 <= loss_db <= MOST_DB for loss_db in self.loss_db):
            raise GazedError(f"{self.name}: each loss must be from 0 to {MOST_DB} dB")
        if len(set(zip(self.x_deg, self.y_deg, strict=True))) < len(self.x_deg):
            raise GazedError(f"{self.name}: a point is given twice; keep one test of one eye")

    def mirrored(self) -> "Perimetry":
        """The same field with left and right exchanged, as the other eye would have it."""
        return replace(self, x_deg=[-x_deg for x_deg in self.x_deg])

    def loss_db_at(self, x_deg: ArrayLike, y_deg: ArrayLike) -> NDArray[np.float64]:
        """The loss anywhere: exact at each point, smooth between points, and like the outermost beyond them.

        Args:
            x_deg: To the right of fixation.
            y_deg: Above fixation.
        """
        places = np.stack(np.broadcast_arrays(x_deg, y_deg), axis=-1)
        distances, nearest = KDTree(np.column_stack([self.x_deg, self.y_deg])).query(places, _NEIGHBOURS + 1)
        # Shepard's weights, which reach 0 at the next neighbour, so that nothing jumps as neighbours change.
        nearness = 1 / np.maximum(distances, 1e-9)
        weights = (nearness[..., :-1] - nearness[..., -1:] * (1 - 1e-6)) ** 2
        losses_db = np.append(self.loss_db, 0.0)[nearest[..., :-1]]  # a missing neighbour has no weight
        return (weights * losses_db).sum(axis=-1) / weights.sum(axis=-1)


class _Point(NamedTuple):
    x_deg: float
    y_deg: float
    db: float


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_perimetry(
    path: str | PathLike[str],
    eye: Eye | None = None,
    *,
    measure: Measure | None = None,
    normal_db: float = NORMAL_DB,
) -> Perimetry:
    """Read a visual field from a text table, such as a CSV file.

    The table has the columns x, y and dB; or is a 24-2, 30-2 or 10-2, either laid out as the perimeter prints
    it, or as one row of numbered columns in the order of a right eye.

    Args:
        path: The file.
        eye: The eye that was tested. It picks the rows of a table with an `eye` column, and is needed
            wherever the table gives no positions and they depend on the eye.
        measure: What the decibels are: "sensitivity", total "deviation" (negative for a loss) or "defect"
            (positive for a loss). By default the column's name says so, or else they are sensitivities.
        normal_db: The sensitivity that counts as no loss.

    Raises:
        GazedError: The table cannot be read, or could be read in more than one way.
    """
    path = Path(path)
    if measure not in (None, "sensitivity", "deviation", "defect"):
        raise GazedError(f"measure must be 'sensitivity', 'deviation' or 'defect', not {measure!r}")
    try:
        points, named = _read_points(_lines(path), None if eye is None else _eye(eye), measure)
        points = [point for point in points if not math.isnan(point.db)]
        losses_db = _losses_db([point.db for point in points], measure or named, normal_db)
    except (GazedError, csv.Error) as error:
        raise GazedError(f"{path}: {error}") from error
    return Perimetry([each.x_deg for each in points], [each.y_deg for each in points], losses_db, path.stem)


def _lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > LARGEST_TABLE_MB * 1e6:
            raise GazedError(f"it is over {LARGEST_TABLE_MB} MB, which is too large for one visual field")
        content = path.read_bytes()
    except OSError as error:
        raise GazedError(f"cannot read it: {error.strerror}") from error
    return content.decode(json.detect_encoding(content), "replace").splitlines()  # UTF-8 or UTF-16


def _read_points(
    lines: list[str], eye: Eye | None, measure: Measure | None
) -> tuple[list[_Point], Measure | None]:
    """The points, and the measure that their column's name gives."""
    for separator in "\t;,| ":
        spaced = [" ".join(line.split()) for line in lines] if separator == " " else lines
        split = enumerate(csv.reader(spaced, delimiter=separator, skipinitialspace=separator != "\t"), 1)
        rows = [
            _Row(line, [cell.strip() for cell in cells]) for line, cells in split if "".join(cells).strip()
        ]
        for place, header in enumerate(rows):
            names = [_plain(cell) for cell in header.cells]
            is_long = "x" in names and "y" in names
            kinds = [name if is_long else name.rstrip("0123456789") for name in names]
            # Numbered columns must have a number; of several measures, the one asked for or the best is used.
            there = [
                kind
                for kind, meaning in _MEASURES.items()
                if kind in kinds
                and (is_long or f"{kind}1" in names)
                and (not measure or meaning in (measure, None))
            ]
            if not there and is_long:
                raise GazedError(f"line {header.line}: no column is named dB or {measure or 'sensitivity'}")
            if there:
                body = [row for row in rows[place + 1 :] if row.cells != header.cells]
                body, tested = _rows_of_eye(body, header, names, eye)
                columns = [column for column, kind in enumerate(kinds) if kind == there[0]]
                points = (
                    _long(body, names, there[0], tested) if is_long else _wide(body, columns, names, tested)
                )
                return points, _MEASURES[there[0]]
        if printed := _printed(rows, eye):
            return printed, None
    raise GazedError(
        "found neither the columns x, y and dB, nor numbered columns (l1, l2...), "
        f"nor the rows of a {' or '.join(_PATTERNS)} as it is printed; save the table as CSV"
    )


def _rows_of_eye(
    rows: list[_Row], header: _Row, names: list[str], eye: Eye | None
) -> tuple[list[_Row], Eye | None]:
    for row in rows:
        if any(row.cells[len(names) :]):
            raise GazedError(f"line {row.line} has more cells than the header: are there decimal commas?")
        row.cells.extend([""] * (len(names) - len(row.cells)))
    if "eye" not in names:
        return rows, eye
    eyes = [_eye(row.cells[names.index("eye")], f"line {row.line}: ") for row in rows]
    if eye is None and len(set(eyes)) > 1:
        raise GazedError("it holds both eyes: pass eye='left' or eye='right'")
    if eye and eye not in eyes:
        raise GazedError(f"it holds nothing of the {eye} eye")
    tested = eye or next(iter(eyes), None)
    return [row for row, own in zip(rows, eyes, strict=True) if own == tested], tested


def _long(rows: list[_Row], names: list[str], kind: str, eye: Eye | None) -> list[_Point]:
    if repeated := [name for name in ("x", "y", kind) if names.count(name) > 1]:
        raise GazedError(f"two columns are named {repeated[0]}")
    points = []
    for row in rows:
        points.append(_Point(*(_number(row, names.index(name)) for name in ("x", "y", kind))))
        if math.isnan(points[-1].x_deg + points[-1].y_deg):
            raise GazedError(f"line {row.line}: x or y is missing")
    # A 24-2 shows by its shape whose it is. Many databases store a left eye as if it were a right one.
    places = {(point.x_deg, point.y_deg) for point in points}
    for shown, sign in ("right", 1), ("left", -1):
        pattern = {(sign * x_deg, y_deg) for x_deg, y_deg in _places("24-2")}
        if eye not in (None, shown) and places <= pattern and (-sign * _NASAL_DEG, 3) in places:
            if eye == "right":
                raise GazedError("its points are those of a left eye's 24-2, not a right eye's")
            return [point._replace(x_deg=-point.x_deg) for point in points]
    return points


def _wide(rows: list[_Row], columns: list[int], names: list[str], eye: Eye | None) -> list[_Point]:
    if len(rows) != 1:
        raise GazedError(f"it holds {len(rows)} tests: keep the row of one")
    if eye is None:
        raise GazedError("numbered points lie differently in each eye: pass eye='left' or eye='right'")
    columns = sorted(columns, key=lambda column: int(re.sub(r"\D", "", names[column]) or 0))
    layouts = [_places(pattern) for pattern in _PATTERNS]
    layouts += [[place for place in places if place not in _BLIND_SPOT_DEG] for places in layouts]
    for places in layouts:
        if len(places) == len(columns):
            sign = 1 if eye == "right" else -1
            return [
                _Point(sign * x_deg, y_deg, _number(rows[0], column))
                for (x_deg, y_deg), column in zip(places, columns, strict=True)
            ]
    raise GazedError(
        f"{len(columns)} numbered columns fit no pattern: a 24-2 has 54, a 30-2 76 and a 10-2 68"
    )


def _printed(rows: list[_Row], eye: Eye | None) -> list[_Point]:
    """Empty, unless the rows that start with a number have the shape of a pattern."""
    filled = [_Row(row.line, [cell for cell in row.cells if cell]) for row in rows]
    filled = [row for row in filled if row.cells and re.fullmatch(r"[<\d\s.,+−-]+", row.cells[0])]
    for pattern, (_, lengths) in _PATTERNS.items():
        if tuple(len(row.cells) for row in filled) == lengths:
            if pattern == "24-2" and eye is None:
                raise GazedError("a 24-2 lies differently in each eye: pass eye='left' or eye='right'")
            values = [_number(row, column) for row in filled for column in range(len(row.cells))]
            return [_Point(*place, db) for place, db in zip(_places(pattern, eye), values, strict=True)]
    return []


def _places(pattern: str, eye: Eye | None = "right") -> list[tuple[float, float]]:
    """Row by row from the top left. A row of odd length has its extra point on the side of the nose."""
    spacing_deg, lengths = _PATTERNS[pattern]
    places = []
    for row, length in enumerate(lengths):
        first = -(length // 2) + 0.5 - (length % 2 and eye != "left")
        y_deg = spacing_deg * ((len(lengths) - 1) / 2 - row)
        places += [(spacing_deg * (first + column), y_deg) for column in range(length)]
    return places


def _losses_db(values_db: list[float], measure: Measure | None, normal_db: float) -> list[float]:
    if not values_db:
        raise GazedError("it holds no values")
    lowest, highest = min(values_db), max(values_db)
    if max(highest, -lowest) > MOST_DB:
        raise GazedError(
            f"its values run from {lowest:g} to {highest:g}, which are no decibels of a perimeter"
        )
    if measure is None and (lowest < _NOT_SEEN_DB or highest < _LEAST_BEST_DB):
        raise GazedError(
            f"values from {lowest:g} to {highest:g} dB need not be sensitivities: "
            "pass measure='deviation', 'defect' or 'sensitivity'"
        )
    if measure == "defect":
        return [max(db, 0.0) for db in values_db]
    if measure == "deviation":
        return [max(-db, 0.0) for db in values_db]
    return [max(normal_db - max(db, 0.0), 0.0) for db in values_db]


def _plain(name: str) -> str:
    """A column's name without its case, spacing and unit."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower())
    return re.sub(r"(?<=.)(deg|degrees|db)$", "", letters)


def _eye(text: str, where: str = "") -> Eye:
    if (eye := _EYES.get(str(text).lower())) is None:
        raise GazedError(f"{where}the eye must be left (OS) or right (OD), not {text!r}")
    return eye


def _number(row: _Row, column: int) -> float:
    """NaN for an empty cell. "<0" is a point that was not seen."""
    cell = row.cells[column]
    if cell.lower() in _EMPTY:
        return math.nan
    text = re.sub(r"^<\s*(?=0$)|\s*([°\ufffd]|dB)$", "", cell).replace("−", "-").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", text, re.IGNORECASE):
        raise GazedError(f"line {row.line}: {cell!r} is no number")
    return float(text)
