"""A recording as CSV: its samples in degrees, with every value exact, and a table of its messages."""

from pathlib import Path

import polars as pl

from gazed.analysis.tables import csv_text
from gazed.export.samples import SIDES, block_numbers, table_pieces, trials_of, write_pieces
from gazed.formats.outputs import stem, whole_files
from gazed.formats.recording import Recording


def messages_path(path: Path) -> Path:
    """Where the messages of an export go.

    Args:
        path: The file of its samples.
    """
    return path.with_name(f"{stem(path)}.messages.csv")


def write_csv(recording: Recording, path: Path) -> None:
    """Write the samples, and NAME.messages.csv beside them.

    Args:
        recording: What `gazed.read` returned.
        path: The file for the samples: NAME.csv or NAME.csv.gz.
    """
    trials, trial = trials_of(recording)
    columns = {"t_ms": recording.t_ms}
    for side, eye in recording.eyes.items():
        name = SIDES[side]
        columns |= {f"{name}_x_deg": eye.x_deg, f"{name}_y_deg": eye.y_deg, f"{name}_pupil": eye.pupil}
    pieces = table_pieces({**columns, "block": block_numbers(recording), "trial": trial})

    messages = pl.DataFrame(recording.messages, {"t_ms": pl.Float64, "text": pl.String}, orient="row")
    # A trial's variables are often logged after its end, so a message counts until the next trial.
    starts_ms = pl.Series([each.start_ms for each in trials], dtype=pl.Float64)
    placed = (recording.t_ms[1:] >= recording.t_ms[:-1]).all()  # not if the clock went back
    number = starts_ms.search_sorted(messages["t_ms"], "right").replace(0, None) if placed else None
    messages = messages.select("t_ms", trial=number, text="text")
    with whole_files() as create:
        with create(path) as file:
            texts = (piece.write_csv(include_header=not index) for index, piece in enumerate(pieces))
            write_pieces(file, path, texts)
        with create(messages_path(path)) as file:
            file.write(csv_text(messages).encode())
