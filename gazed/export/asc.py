"""A recording as EyeLink ASC, with its samples, messages and events, for a lab's existing analysis."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazed import __version__
from gazed.analysis.grid import rising_times_ms
from gazed.analysis.messages import dated_messages
from gazed.export.samples import ROWS_AT_ONCE, SIDES, write_pieces
from gazed.formats.eyelink.asc import FLAT_SCREEN_LINE
from gazed.formats.eyelink.blocks import Coords, coords_in, size_px
from gazed.formats.outputs import whole_file
from gazed.formats.reading.contents import GAP_FROM_PERIODS
from gazed.formats.recording import Floats, Recording, warn
from gazed.geometry import Screen
from gazed.samples import RESTART

_SCREEN_FOR_DEGREES = Screen(1920, 1080, 32, 32)  # gives pixels to a recording that has none
_LONGEST_MESSAGE = 60_000  # characters, which keeps a line within the limit for reading
_LOST = "   ."
# Lines that come before the same sample stand in this order.
_EVENT_END, _LAST_MESSAGE, _BLOCK_END, _BETWEEN_BLOCKS, _BLOCK_START, _MESSAGE, _EVENT_START, _SAMPLE = range(
    8
)
_Line = tuple[int, int, str]  # the sample that it precedes, its place in that order, and its text


def write_asc(recording: Recording, path: Path) -> None:
    """Write an ASC file.

    Args:
        recording: What `gazed.read` returned.
        path: NAME.asc or NAME.asc.gz.
    """
    pieces = _Writer(recording).pieces()
    with whole_file(path) as file:
        write_pieces(file, path, pieces)


class _Writer:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._screen = recording, recording.screen or _SCREEN_FOR_DEGREES
        self._t_ms, self._period_ms = rising_times_ms(recording), 1000 / recording.rate_hz
        went_back = (recording.t_ms[1:] < recording.t_ms[:-1]).any()
        messages = dated_messages(recording) if went_back else recording.messages
        if went_back:
            outcome = "so later times carry on from there" + ", and its messages are left out" * (
                messages is None
            )
            warn(f"{recording.path}: its clock goes back, {outcome}")
        self._messages = sorted(messages or [], key=lambda message: message[0])
        self._shift_ms = -np.floor(min([0, self._t_ms[0], *(t_ms for t_ms, _ in self._messages[:1])]))
        if self._shift_ms:
            warn(f"{recording.path}: ASC has no negative times, so {self._shift_ms:g} ms is added to all")
        # Readers take a block to have no gaps.
        begins = np.diff(self._t_ms, prepend=-np.inf) >= GAP_FROM_PERIODS * self._period_ms
        self._firsts = np.flatnonzero(begins | (recording.flags & RESTART > 0))
        self._coords = self._coords_of_blocks()
        edges, sizes = np.array(self._coords), np.array([size_px(coords) for coords in self._coords])
        self._origins_px = edges[:, :2]
        self._scales = (
            np.sign(edges[:, 2:] - edges[:, :2]) * sizes / (self._screen.width_px, self._screen.height_px)
        )
        is_large = any((eye.pupil > 100).any() for eye in recording.eyes.values())
        self._pupil_decimals = 1 if is_large else 3  # other trackers give millimetres

    def pieces(self) -> Iterator[str]:
        schema = {"row": pl.Int64, "order": pl.Int64, "text": pl.String}
        lines = [*self._block_lines(), *self._message_lines(), *self._event_lines()]
        others = pl.DataFrame(lines, schema, orient="row")
        name = " ".join(self._recording.path.name.split())
        yield f"** CONVERTED FROM {name} using gazed {__version__}\n"
        yield f"** RECORDED BY gazed\n{FLAT_SCREEN_LINE * self._screen.measured}**\n\n"
        for start in range(0, len(self._t_ms) + 1, ROWS_AT_ONCE):
            rows = np.arange(start, min(start + ROWS_AT_ONCE, len(self._t_ms)))
            samples = pl.DataFrame(
                {"row": rows, "order": np.full(len(rows), _SAMPLE), "text": self._samples(rows)}, schema
            )
            between = others.filter(pl.col("row").is_between(start, start + ROWS_AT_ONCE, closed="left"))
            texts = pl.concat([between, samples]).sort("row", "order", maintain_order=True)["text"]
            yield texts.str.join("\n").item() + "\n"

    def _coords_of_blocks(self) -> list[Coords]:
        """Gaze goes back into the pixels that the script declared, since its interest areas are in those."""
        found = [(t_ms, *each) for t_ms, text in self._messages if (each := coords_in(text))]
        found = [each for each in found if each[1] == "GAZE"] or found
        if not found:
            return [(0, 0, round(self._screen.width_px) - 1, round(self._screen.height_px) - 1)] * len(
                self._firsts
            )
        latest = np.searchsorted([t_ms for t_ms, _, _ in found], self._t_ms[self._firsts], "right") - 1
        return [found[max(index, 0)][2] for index in latest]

    def _px(self, x_deg: Any, y_deg: Any, rows: Any) -> Floats:
        """A row of x and y for each of the samples `rows`."""
        block = self._firsts.searchsorted(rows, "right") - 1
        return (
            self._origins_px[block]
            + np.column_stack(self._screen.to_px(x_deg, y_deg, np)) * self._scales[block]
        )

    def _time(self, t_ms: float) -> str:
        return f"{t_ms + self._shift_ms:.3f}".rstrip("0").rstrip(".")

    def _samples(self, rows: Any) -> pl.Series:
        def cell(values: Floats, decimals: int, lost: str) -> pl.Series:
            series = pl.Series(values, dtype=pl.Float64, nan_to_null=True).round(decimals)
            return series.cast(pl.String).str.pad_start(7).fill_null(lost)

        cells = [pl.Series(self._t_ms[rows] + self._shift_ms).round(3).cast(pl.String).str.strip_suffix(".0")]
        for eye in self._recording.eyes.values():
            cells += [cell(px, 1, _LOST) for px in self._px(eye.x_deg[rows], eye.y_deg[rows], rows).T]
            cells.append(cell(eye.pupil[rows], self._pupil_decimals, "    0.0"))
        status = pl.lit("..." if len(self._recording.eyes) == 1 else ".....")
        return pl.select(pl.concat_str(*cells, status, separator="\t")).to_series()

    def _block_lines(self) -> Iterator[_Line]:
        recording, screen = self._recording, self._screen
        eyes = "\t".join(SIDES[side].upper() for side in recording.eyes)
        settings = f"GAZE\t{eyes}\tRATE\t{recording.rate_hz:7.2f}\tTRACKING\tCR\tFILTER\t0"
        logged = {text.partition(" ")[0] for _, text in self._messages}
        for block, (first, stop) in enumerate(pairwise([*self._firsts.tolist(), len(self._t_ms)])):
            start = self._time(self._t_ms[first])
            notes = {
                "RECCFG": f"CR {recording.rate_hz:.0f} 0 0 {''.join(recording.eyes)}",
                "GAZE_COORDS": " ".join(f"{edge:.2f}" for edge in self._coords[block]),
            }
            lines = [f"MSG\t{start} {word} {text}" for word, text in notes.items() if word not in logged]
            lines += [
                f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS",
                "PRESCALER\t1",
                "VPRESCALER\t1",
                "PUPIL\tAREA",
            ]
            yield first, _BLOCK_START, "\n".join([*lines, f"EVENTS\t{settings}", f"SAMPLES\t{settings}"])
            x_px, y_px = np.abs(self._scales[block]) * (screen.x_px_per_deg, screen.y_px_per_deg)
            end = self._time(self._t_ms[stop - 1] + self._period_ms)
            yield stop, _BLOCK_END, f"END\t{end} \tSAMPLES\tEVENTS\tRES\t{x_px:7.2f}\t{y_px:7.2f}"

    def _message_lines(self) -> Iterator[_Line]:
        edges = {*self._firsts.tolist(), len(self._t_ms)}
        rows = self._t_ms.searchsorted([t_ms for t_ms, _ in self._messages]).tolist()
        for row, (t_ms, text) in zip(rows, self._messages, strict=True):
            order = _MESSAGE
            if row in edges and (
                row == len(self._t_ms)
                or t_ms < self._t_ms[row]
                or coords_in(text)
                or text.startswith("RECCFG")
            ):
                order = (
                    _LAST_MESSAGE if row and t_ms < self._t_ms[row - 1] + self._period_ms else _BETWEEN_BLOCKS
                )
            if len(text) > _LONGEST_MESSAGE:
                warn(f"{self._recording.path}: a message is cut to {_LONGEST_MESSAGE:,} characters")
            if line := re.sub(r"[\x00-\x1f\x85\u2028\u2029]+", " ", text[:_LONGEST_MESSAGE]).strip():
                yield row, order, f"MSG\t{self._time(t_ms)} {line}"

    def _event_lines(self) -> Iterator[_Line]:
        """Each eye gets the events of the merged gaze. As in the tracker's own, an end is the last sample."""
        events = self._recording.events()
        blinks = events.blinks.select(start_ms="lost_start_ms", end_ms="lost_end_ms")
        for kind, table in (("FIX", events.fixations), ("SACC", events.saccades), ("BLINK", blinks)):
            firsts, stops = (
                self._t_ms.searchsorted(table[name].to_numpy()) for name in ("start_ms", "end_ms")
            )
            # An event may bridge a short gap, but must end in the block that it began in.
            block_stops = np.append(self._firsts, len(self._t_ms))
            stops = np.minimum(stops, block_stops[self._firsts.searchsorted(firsts, "right")])
            for first, stop, measures in zip(firsts, stops, self._measures(kind, table, firsts), strict=True):
                start_ms, end_ms = self._t_ms[min(first, stop - 1)], self._t_ms[stop - 1]
                duration_ms = round(end_ms - start_ms + self._period_ms)
                times = f"{self._time(start_ms)}\t{self._time(end_ms)}\t{duration_ms}"
                for side in self._recording.eyes if first < stop else ():
                    yield first, _EVENT_START, f"{f'S{kind} {side}':8} {self._time(start_ms)}"
                    yield stop, _EVENT_END, f"{f'E{kind} {side}':8} {times}{measures}"

    def _measures(self, kind: str, table: pl.DataFrame, rows: Any) -> list[str]:
        def px(prefix: str) -> Floats:
            return self._px(table[f"{prefix}x_deg"].to_numpy(), table[f"{prefix}y_deg"].to_numpy(), rows)

        if kind == "FIX":
            values = np.c_[px(""), table["pupil"].fill_null(0)]
            decimals = [1, 1, 0 if self._pupil_decimals == 1 else 3]
        elif kind == "SACC":
            values = np.c_[px("start_"), px("end_"), table["amplitude_deg"], table["peak_speed_deg_s"]]
            decimals = [1, 1, 1, 1, 2, 0]
        else:
            return [""] * len(table)
        line = "".join(f"\t{{:7.{places}f}}" for places in decimals)
        return [line.format(*row).replace("nan", "  .") for row in values.tolist()]
