"""A text file, plain or gzipped, in pieces of whole lines."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import charset_normalizer
import polars as pl

from gazed.errors import GazedError
from gazed.formats.reading.limits import MAX_LINE_CHARACTERS, check_size

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # likeliest first; the last fits any bytes
_PIECE_CHARACTERS = 1 << 22  # enough for Polars to use several cores, yet its memory stays small
_LINES_TO_COMPARE = 50


class TextFile:
    """Keeps the warnings about its lines, too.

    Args:
        path: The file.
        encoding: Its encoding, or None to go by its first bytes.

    Attributes:
        head: The start of its text.
    """

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.warnings: dict[str, str] = {}  # by their kind, so that each is given once
        self._damaged_count = 0
        self._first_damage = ""
        with self._open_bytes() as file:
            start = file.read1(MAX_LINE_CHARACTERS)
        while len(start) > 4096 and start[-1] > 127:  # do not end inside a character
            start = start[:-4]
        # No threshold, since a table of numbers looks like noise to the library.
        found = charset_normalizer.from_bytes(start, threshold=float("inf"), cp_isolation=_ENCODINGS)
        self._encoding = encoding or min((each.encoding for each in found), key=_ENCODINGS.index)
        self.head = next(self._pieces(MAX_LINE_CHARACTERS), "")

    def read(self) -> str:
        """All its text, however long the lines."""
        return "".join(self._pieces(_PIECE_CHARACTERS))

    def lines(self, is_whole: Callable[[str, list[str]], bool] | None = None) -> Iterator[pl.DataFrame]:
        """The file, piece by piece: each line's number in the column `line`, and its `text`.

        Args:
            is_whole: Given a last line that has no newline, and the lines before it, says whether to keep it.
        """
        pieces = self._split(is_whole)
        with ThreadPoolExecutor(1) as thread:  # splits the next piece while the caller parses this one
            ahead = thread.submit(next, pieces, None)
            while (piece := ahead.result()) is not None:
                ahead = thread.submit(next, pieces, None)
                yield piece

    def _split(self, is_whole: Callable[[str, list[str]], bool] | None) -> Iterator[pl.DataFrame]:
        number, recent = 1, list[str]()
        for piece in self._pieces(_PIECE_CHARACTERS):
            texts = pl.Series("text", [piece]).str.split("\n").explode()
            if len(too_long := (texts.str.len_bytes() > MAX_LINE_CHARACTERS).arg_true()):
                raise GazedError(
                    f"{self.path}, line {number + too_long[0]}: "
                    f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
                )
            *recent, last = (recent + texts.tail(_LINES_TO_COMPARE).to_list())[-_LINES_TO_COMPARE:]
            if cut := last.strip() and is_whole and not is_whole(last, recent):
                self.warnings["cut"] = (
                    f"{self.path}, line {number + len(texts) - 1}: "
                    "the file seems cut off in mid-line; read up to the cut"
                )
            yield (texts[:-1] if cut or not last else texts).to_frame().with_row_index("line", number)
            number += len(texts) - 1

    def note_damage(self, lines: pl.DataFrame) -> None:
        """Count lines that were left out.

        Args:
            lines: Some of what `lines()` gave.
        """
        if len(lines) and not self._damaged_count:
            line, text = lines["line", "text"].row(0)
            self._first_damage = f"{self.path}, line {line}: cannot read {text[:80]!r}"
        self._damaged_count += len(lines)

    def judge_damage(self, good_count: int, advice: str = "") -> None:
        """A few damaged lines give a warning. Many mean that the file is not what it seems, and raise.

        Args:
            good_count: How many samples were read.
            advice: The end of the error's message.
        """
        if self._damaged_count > (max(10, good_count // 10) if good_count else 0):
            raise GazedError(f"{self._first_damage}, and too many lines are like it{advice}")
        if self._damaged_count:
            self.warnings["damage"] = f"{self._first_damage}; damaged lines left out: {self._damaged_count}"

    def _pieces(self, characters: int) -> Iterator[str]:
        try:
            with self._open_bytes() as stored, io.TextIOWrapper(stored, self._encoding, "replace") as file:
                while text := file.read(characters) + file.readline(MAX_LINE_CHARACTERS + 1):
                    yield text.replace("\ufeff", "")  # files that were joined have several byte-order marks
        except (LookupError, UnicodeError) as error:
            raise GazedError(f"{self.path}: --encoding {self._encoding} does not fit: {error}") from error

    def _open_bytes(self) -> Any:
        with self.path.open("rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
        return _Gunzip(self.path, self.warnings) if packed else self.path.open("rb")


class _Gunzip(gzip.GzipFile):
    """Unpacks within the limits, and gives all there is of a file that was cut short."""

    def __init__(self, path: Path, warnings: dict[str, str]) -> None:
        super().__init__(path)
        self._path, self._warnings, self._unpacked_bytes = path, warnings, 0

    def read1(self, size: int = -1) -> bytes:
        try:
            data = super().read1(size)
        except EOFError:
            self._warnings["gzip"] = f"{self._path}: the gzip data is cut off; read up to the cut"
            return b""
        except (gzip.BadGzipFile, zlib.error) as error:
            raise GazedError(f"{self._path}: the gzip data is damaged: {error}") from error
        self._unpacked_bytes += len(data)
        check_size(self._path, self.fileobj.tell(), self._unpacked_bytes)  # type: ignore[union-attr]
        return data
