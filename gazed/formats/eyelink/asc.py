"""EyeLink ASC, as edf2asc writes it."""

import re
from itertools import groupby, takewhile
from typing import NamedTuple

import polars as pl

from gazed.errors import GazedError
from gazed.formats.eyelink.asc_geometry import Clues
from gazed.formats.eyelink.blocks import Block, EyeLinkFile, require_gaze
from gazed.formats.options import ReadOptions
from gazed.formats.reading.contents import Contents, Track
from gazed.formats.text.cells import is_number
from gazed.formats.text.file import TextFile
from gazed.formats.text.rows import RowFormat, drop_damaged
from gazed.geometry import Screen

FLAT_SCREEN_LINE = "** SCREEN: flat, with RES at its centre\n"  # in what `gazed export` writes
_MESSAGE = re.compile(r"MSG\s+(\d+(?:[.,]\d+)?)\s?(.*)")
_RATE = re.compile(r"\sRATE\s+(\d+(\.\d+)?)")
_RESOLUTION = re.compile(r"\sRES\s+(\d+(?:[.,]\d+)?)\s+(\d+(?:[.,]\d+)?)")
_SAMPLE = re.compile(r"\d+([.,]\d+)?(\s+(\.|-?\d+([.,]\d+)?|nan)(?!\S)){3}", re.IGNORECASE)
_UNUSED = r"^(SFIX|EFIX|SSACC|SBLINK|EBLINK|INPUT|BUTTON|$)"
_RAN_TOGETHER = r"(\t.*){5}\.\.\.$"  # a sample that ran into the line above
_LINES_TO_FIND_COLUMNS = 12


class _Span(NamedTuple):
    """The sample lines of one block within a piece of the file."""

    lines: pl.DataFrame
    block: Block
    form: RowFormat
    prescaler: float
    width: int  # cells a row


def read_asc(file: TextFile, options: ReadOptions) -> Contents:
    """Read an ASC file.

    Args:
        file: The file.
        options: What the user said of it.
    """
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
        self._form: RowFormat | None = None
        self._width = 0

    def parse(self) -> Contents:
        for lines in self._file.lines(_is_whole):
            self._take(lines)
        self._file.judge_damage(self._found.samples.count)
        if not self._found.samples.count:
            raise GazedError(
                f"{self._file.path}: holds no samples, only events or messages: give the EDF file, or "
                "convert it again with samples (edf2asc without -e or -ns; untick 'Output events only')"
            )
        contents = self._found.contents("EyeLink ASC", "pixels per degree on the END lines")
        if not contents.px_per_deg and (estimate := self._clues.px_per_deg()):
            contents.px_per_deg, contents.geometry_source = estimate
        if FLAT_SCREEN_LINE in self._file.head and contents.size_px and contents.px_per_deg:
            contents.screen = Screen(*contents.size_px, *contents.px_per_deg, measured=True)
        return contents

    def _take(self, lines: pl.DataFrame) -> None:
        """Samples start with a digit. The few other lines are read first, then the samples in bulk."""
        is_sample, text = (lines["text"] >= "0") & (lines["text"] < ":"), pl.col("text")
        samples, others = lines.filter(is_sample), lines.filter(~is_sample)
        numbers = samples["line"].to_numpy()
        others = others.with_columns(samples_before=numbers.searchsorted(others["line"].to_numpy()))
        self._file.note_damage(others.filter(text.str.contains(_RAN_TOGETHER)))
        others = others.filter(~text.str.contains(f"{_UNUSED}|{_RAN_TOGETHER}"))
        taken, spans = 0, []
        for index, (number, line, before) in enumerate(others.iter_rows()):
            if line.startswith(("START", "SAMPLES", "END")):
                spans += self._span(samples[taken:before])
                taken = before
                self._take_boundary(line, number)
            elif (
                not self._take_note(line)
                and self._block
                and _was_sample(line, number - 1 in numbers[before - 1 : before])
            ):
                self._file.note_damage(others[index])
        spans += self._span(samples[taken:])
        for _, alike in groupby(spans, lambda span: (span.form, span.prescaler, span.width)):
            self._take_samples(list(alike))

    def _take_note(self, line: str) -> bool:
        if line.startswith("ESACC"):
            self._clues.saccades.append(line)
        elif message := _MESSAGE.match(line):
            self._found.add_message(float(message[1].replace(",", ".")), message[2].strip())
            if "OFFSET" in line:
                self._clues.offsets.append(line)
        elif line.startswith("EVENTS"):
            self._clues.events_in_href = "HREF" in line
        elif prescaler := re.match(r"PRESCALER\s+([1-9]\d*)\b", line):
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
            block = self._block if self._block and not self._form else self._start_block()
            rate = _RATE.search(line)
            block.eyes, block.rate_hz = _named_eyes(words), float(rate[1]) if rate else None
            self._declared = words

    def _start_block(self) -> Block:
        self._block = self._found.start_block()
        self._declared, self._form = [], None
        return self._block

    def _span(self, lines: pl.DataFrame) -> list[_Span]:
        if not len(lines):
            return []
        if not (self._block and self._form):
            spread = lines["text"].gather_every(len(lines) // _LINES_TO_FIND_COLUMNS + 1).to_list()
            may_be_message = not self._block and self._found.messages
            rows = [
                row.split() for row in spread if _SAMPLE.match(row) and ("\t" in row or not may_be_message)
            ]
            if not rows:
                if self._block:  # outside one, these are the later lines of a message
                    self._file.note_damage(lines)
                return []
            self._form = self._find_columns(self._block or self._start_block(), rows)
        return [_Span(lines, self._found.blocks[-1], self._form, self._prescaler, self._width)]

    def _take_samples(self, spans: list[_Span]) -> None:
        _, _, form, prescaler, _ = spans[0]
        rows = drop_damaged(self._file, form.parse(pl.concat(span.lines for span in spans)), form)
        columns = {name: rows[name].to_numpy() for name in ("line", *form.numbers)}
        if prescaler != 1:
            columns |= {name: columns[name] / prescaler for name in columns if name.endswith(("x", "y"))}
        begin = 0
        for span in spans:
            part = slice(begin, begin := columns["line"].searchsorted(span.lines["line"][-1], "right"))
            eyes = {
                side: Track(*(columns[f"{index} {name}"][part] for name in Track._fields))
                for index, side in enumerate(span.block.eyes)
            }
            self._found.add_samples(span.block, columns["time"][part], eyes)
        if "resolution_x" in columns:
            self._clues.add_resolution_columns(columns["resolution_x"], columns["resolution_y"])

    def _find_columns(self, block: Block, rows: list[list[str]]) -> RowFormat:
        """Time, then x, y and pupil for each eye; velocities, resolution, input and status may follow."""
        row = sorted(rows, key=len)[len(rows) // 2]
        self._width = len(row)
        values = list(takewhile(is_number, row[1:]))
        status = "".join(row[1 + len(values) :][:1])
        if not block.eyes or (block.eyes == "LR" and len(values) < 6):
            block.eyes = self._unnamed_eyes(len(values), status)
        count = len(block.eyes)
        names = ["time", *(f"{index} {name}" for index in range(count) for name in Track._fields)]
        places = {name: place for place, name in enumerate(names)}
        resolution_at = 1 + count * (5 if "VEL" in self._declared else 3)
        if "RES" in self._declared and len(values) > resolution_at:
            places |= {"resolution_x": resolution_at, "resolution_y": resolution_at + 1}
        return RowFormat(None, places, {}, any("," in cell for row in rows for cell in row), ["   ."])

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


def _is_whole(last: str, before: list[str]) -> bool:
    """Of a last line that has no newline."""
    if last[0].isdigit():
        samples = [line for line in before if line[:1].isdigit()]
        return RowFormat(
            None, {"last": len(last.split()) - 1} if is_number(last.split()[-1]) else {}
        ).is_whole(last, samples)
    resolution = _RESOLUTION.search(last)
    return bool(re.search(r"[.,]\d\d$", resolution[2]) if resolution else _MESSAGE.match(last))


def _was_sample(line: str, follows_sample: bool) -> bool:
    """Of an unknown line in a block, which may also be the rest of a message."""
    if not line.strip() or re.match(r"[A-Z_]+(\s|$)", line):
        return False
    return follows_sample or line.count("\t") >= 3 or line.endswith("...")


def _named_eyes(words: list[str]) -> str:
    return "L" * ("LEFT" in words) + "R" * ("RIGHT" in words)
