"""What the exports share: each sample's trial and block, and writing long tables."""

import gzip
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from gazed.analysis.messages import dated_messages
from gazed.analysis.trials import Trial, trials_in
from gazed.formats.recording import Recording
from gazed.samples import RESTART

SIDES = {"L": "left", "R": "right"}
ROWS_AT_ONCE = 1 << 18


def block_numbers(recording: Recording) -> pl.Series:
    """Each sample's block, from 1.

    Args:
        recording: The samples.
    """
    starts = np.cumsum(recording.flags & RESTART, dtype=np.int32)
    return pl.Series("block", starts + 1 - starts[:1])


def trials_of(recording: Recording) -> tuple[list[Trial], pl.Series]:
    """The trials that `gazed events` finds, and each sample's trial: from 1, and null between trials.

    Args:
        recording: The samples and messages.
    """
    trials = trials_in(recording, dated_messages(recording) or [])
    numbers = np.zeros(len(recording.t_ms), np.int64)
    for trial in trials:
        numbers[trial.rows] = trial.number
    return trials, pl.Series("trial", numbers).replace(0, None)


def table_pieces(columns: Mapping[str, np.ndarray | pl.Series]) -> Iterator[pl.DataFrame]:
    """A long table in pieces, with null for NaN. Single precision is widened, so that it reads back exactly.

    Args:
        columns: All of one length.
    """
    for start in range(0, len(next(iter(columns.values()))), ROWS_AT_ONCE):
        piece = pl.DataFrame({name: values[start : start + ROWS_AT_ONCE] for name, values in columns.items()})
        yield piece.cast({pl.Float32: pl.Float64}).fill_nan(None)


def write_pieces(file: BinaryIO, path: Path, texts: Iterable[str]) -> None:
    """Write text as UTF-8, gzipped if the file's name ends in .gz.

    Args:
        file: Open for writing.
        path: The name that it will have.
        texts: Its contents.
    """
    if path.suffix.lower() != ".gz":
        file.writelines(text.encode() for text in texts)
        return
    with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
        packed.writelines(text.encode() for text in texts)
