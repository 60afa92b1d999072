"""EyeLink ASC, as edf2asc writes it."""

import re
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazed.errors import GazedError
from gazed.formats.cells import is_number
from gazed.formats.contents import Contents, Track
from gazed.formats.eyelink.asc_geometry import Clues
from gazed.formats.eyelink.blocks import Block, EyeLinkFile, require_gaze
from gazed.formats.options import ReadOptions
from gazed.formats.rows import Layout, is_whole, parse_rows
from gazed.formats.text import Lines, TextFile

_MESSAGE = re.compile(r"MSG\s+(\d+(?:[.,]\d+)?)\s?(.*)")
_RATE = re.compile(r"\sRATE\s+(\d+)")
_RESOLUTION = re.compile(r"\sRES\s+(\d+(?:[.,]\d+)?)\s+(\d+(?:[.,]\d+)?)")
_SAMPLE = re.compile(r"\d+([.,]\d+)?(\s+(\.|-?\d+([.,]\d+)?|nan)(?!\S)){3}", re.IGNORECASE)
_EVENTS = ("SFIX", "EFIX", "SSACC", "SBLINK", "EBLINK", "EVENTS", "INPUT", "BUTTON")
_LINES_TO_FIND_COLUMNS = 12


class _Span(NamedTuple):
    """The lines of one block within a piece of the file."""

    begin: int
    end: int
    block: Block
    layout: Layout
    prescaler: float
    width: int  # cells a row


def read_asc(file: TextFile, options: ReadOptions) -> Contents:
    return _Parser(file, options).parse()


class _Parser:
    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self._file = file
        self._options = options
        self._found = EyeLinkFile(file.path)
        self._clues = Clues()
        self._block: Block | None = None  # from START to END
        self._declared: list[str] = []  # the words of the block's SAMPLES line
        self._prescaler = 1.0
        self._layout: Layout | None = None
        self._width = 0
        self._latest_rows: Lines | None = None

    def parse(self) -> Contents:
        for lines in self._file:
            self._take(lines)
        self._take_tail()
        self._file.judge_damage(self._found.samples.count)
        if not self._found.samples.count:
            raise GazedError(
                f"{self._file.path}: holds no samples, only events or messages: give the EDF file, or "
                "convert it again with samples (edf2asc without -e or -ns; untick 'Output events only')"
            )
        contents = self._found.contents("EyeLink ASC", "pixels per degree on the END lines")
        if not contents.px_per_deg and (estimate := self._clues.px_per_deg()):
            contents.px_per_deg, contents.geometry_source = estimate
        return contents

    def _take(self, lines: Lines) -> None:
        """Samples start with a digit. The few other lines are read first, then the samples in bulk."""
        first_bytes = lines.first_bytes()
        is_sample = (first_bytes >= ord("0")) & (first_bytes <= ord("9"))
        others = np.flatnonzero(~is_sample & (first_bytes != ord("\n")))
        places = zip(
            others.tolist(), lines.bounds[others].tolist(), lines.bounds[others + 1].tolist(), strict=True
        )
        taken, spans = 0, []
        for index, begin, end in places:
            line = lines.data[begin:end].decode()
            if line.endswith("...\n") and line.count("\t") > 4:  # a sample that ran into the line above
                self._file.note_damage(lines, [index])
                continue
            if line.startswith(_EVENTS):
                continue
            if line.startswith(("START", "SAMPLES", "END")):
                spans += self._span(lines, is_sample, taken, index)
                taken = index
                self._take_boundary(line, lines.numbers[index])
            elif (
                not self._take_note(line) and self._block and _was_sample(line, is_sample[max(index - 1, 0)])
            ):
                self._file.note_damage(lines, [index])
        spans += self._span(lines, is_sample, taken, len(lines))
        for _, alike in groupby(spans, lambda span: (span.layout, span.prescaler, span.width)):
            self._take_samples(lines, is_sample, list(alike))

    def _take_tail(self) -> None:
        tail = self._file.tail
        if not tail.strip():
            return
        if tail[0].isdigit():
            whole = bool(
                self._latest_rows and self._layout and is_whole(tail, self._latest_rows, self._layout)
            )
        else:
            resolution = _RESOLUTION.search(tail)
            whole = bool(resolution and re.search(r"[.,]\d\d$", resolution[2]))
        if whole or tail.startswith("MSG"):
            self._take(self._file.tail_lines())
        if not whole:
            self._file.note_cut()

    def _take_note(self, line: str) -> bool:
        if line.startswith("ESACC"):
            self._clues.saccades.append(line)
        elif message := _MESSAGE.match(line):
            self._found.add_message(float(message[1].replace(",", ".")), message[2].strip())
            if "OFFSET" in line:
                self._clues.offsets.append(line)
        elif prescaler := re.match(r"PRESCALER\s+([1-9]\d*)\s", line):
            self._prescaler = float(prescaler[1])
        else:
            return False
        return True

    def _take_boundary(self, line: str, line_number: int) -> None:
        words = line.split()
        if words[0] == "END" and self._block:
            if resolution := _RESOLUTION.search(line):
                x, y = (float(text.replace(",", ".")) / self._prescaler for text in resolution.groups())
                self._block.px_per_deg = (x, y) if x and y else None
            self._block = None
        elif words[0] == "START" and words[1:] and is_number(words[1]):
            self._start_block().eyes = _named_eyes(words)
        elif words[0] == "SAMPLES" and _named_eyes(words):
            require_gaze(f"{self._file.path}, line {line_number}", words[1])
            block = self._block if self._block and not self._layout else self._start_block()
            rate = _RATE.search(line)
            block.eyes, block.rate_hz = _named_eyes(words), float(rate[1]) if rate else None
            self._declared = words

    def _start_block(self) -> Block:
        self._block = self._found.start_block()
        self._declared, self._layout = [], None
        return self._block

    def _span(self, lines: Lines, is_sample: NDArray[np.bool_], begin: int, end: int) -> list[_Span]:
        indices = begin + np.flatnonzero(is_sample[begin:end])
        if not len(indices):
            return []
        if not (self._block and self._layout):
            spread = map(lines.__getitem__, indices[:: len(indices) // _LINES_TO_FIND_COLUMNS + 1].tolist())
            may_be_message = not self._block and self._found.messages
            rows = [
                row.split() for row in spread if _SAMPLE.match(row) and ("\t" in row or not may_be_message)
            ]
            if not rows:
                if self._block:  # outside one, these are the later lines of a message
                    self._file.note_damage(lines, indices.tolist())
                is_sample[begin:end] = False
                return []
            self._layout = self._find_columns(self._block or self._start_block(), rows)
        return [_Span(begin, end, self._found.blocks[-1], self._layout, self._prescaler, self._width)]

    def _take_samples(self, piece: Lines, is_sample: NDArray[np.bool_], spans: list[_Span]) -> None:
        begin, _, _, layout, prescaler, _ = spans[0]
        self._latest_rows = lines = piece.select(is_sample[begin : spans[-1].end], begin)
        parsed = parse_rows(lines, layout)
        self._file.note_damage(lines, parsed.damaged)
        columns = parsed.numbers
        resolution = layout.other_numbers[len(layout.gaze) // 2 :]
        if prescaler != 1:
            columns |= {column: columns[column] / prescaler for column in [*layout.gaze, *resolution]}
        for span in spans:
            rows = slice(*parsed.line_numbers.searchsorted(np.add(piece.numbers[0], (span.begin, span.end))))
            eyes = {
                side: Track(*(columns[first + offset][rows] for offset in range(3)))
                for side, first in zip(span.block.eyes, (1, 4), strict=False)
            }
            self._found.add_samples(span.block, columns[0][rows], eyes)
        if resolution:
            self._clues.add_resolution_columns(*(columns[column] for column in resolution))

    def _find_columns(self, block: Block, rows: list[list[str]]) -> Layout:
        """Time, then x, y and pupil for each eye; velocities, resolution, input and status may follow."""
        row = sorted(rows, key=len)[len(rows) // 2]
        self._width = len(row)
        values = list(takewhile(is_number, row[1:]))
        status = "".join(row[1 + len(values) :][:1])
        if not block.eyes or (block.eyes == "LR" and len(values) < 6):
            block.eyes = self._unnamed_eyes(len(values), status)
        count = len(block.eyes)
        pupils = [3, 6][:count]
        resolution_at = 1 + count * (5 if "VEL" in self._declared else 3)
        has_resolution = "RES" in self._declared and len(values) > resolution_at
        return Layout(
            separator=None,
            time=0,
            gaze=[1, 2, 4, 5][: 2 * count],
            other_numbers=pupils + [resolution_at, resolution_at + 1] * has_resolution,
            decimal_comma=any("," in cell for row in rows for cell in row),
        )

    def _unnamed_eyes(self, value_count: int, status: str) -> str:
        """The status column has three characters for one eye, and five for two."""
        if value_count < 6 or len(status) == 3:
            return "R" if self._options.eyes == "R" else "L"
        if len(status) == 5:
            return "LR"
        if not self._options.eyes:
            raise GazedError(
                f"{self._file.path}: with no SAMPLES line and no status column, {value_count} values a row "
                "could be two eyes, or one with extra columns: give --eyes LR, L or R"
            )
        return self._options.eyes


def _was_sample(line: str, follows_sample: bool) -> bool:
    """Of an unknown line in a block, which may also be the rest of a message."""
    if not line.strip() or re.match(r"[A-Z_]+\s", line):
        return False
    return follows_sample or line.count("\t") >= 3 or line.endswith("...\n")


def _named_eyes(words: list[str]) -> str:
    return "L" * ("LEFT" in words) + "R" * ("RIGHT" in words)
