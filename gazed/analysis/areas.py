"""Interest areas, from Data Viewer's `!V IAREA` messages and files, or from EyeTrack's letters."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from pathlib import Path, PureWindowsPath

import numpy as np

from gazed.analysis.grid import Indices, Mask
from gazed.analysis.messages import Messages
from gazed.analysis.script_pixels import NUMBER, ScriptPixels
from gazed.analysis.trials import Trial
from gazed.errors import GazedError
from gazed.formats.recording import Floats, warn
from gazed.formats.text.file import TextFile

LARGEST_AREA_FILE_BYTES = 16 * 2**20
_MESSAGE = re.compile(r"!V\s+IAREA\s+(.*)", re.DOTALL)
# In a file, an area may begin with the times at which it appears and goes.
_AREA = re.compile(rf"(?:({NUMBER})\s+({NUMBER})\s+)?([A-Za-z]+)\s+(\d{{1,15}})(?:\.0*)?\s+(.*)", re.DOTALL)
_BOX = re.compile(rf"((?:{NUMBER}(?:[\s,]+|$)){{4}})(.*)", re.DOTALL)
_CORNERS = re.compile(rf"((?:{NUMBER}\s*,\s*{NUMBER}(?:\s+|$)){{3,}})(.*)", re.DOTALL)
# UMass EyeTrack logs a box for each character: its number, its line, itself unless a space, and four edges.
_CHARACTER = re.compile(r"REGION CHAR \d+ \d+(?:\s+(\S))?((?:\s+-?\d{1,9}){4})")
_SHAPES = {"RECTANGLE": "rectangle", "ELLIPSE": "ellipse", "CIRCLE": "ellipse", "FREEHAND": "freehand"}


@dataclass(frozen=True)
class InterestArea:
    """A region of the screen in one trial.

    Attributes:
        id: The script's number for it.
        label: Its name, such as the word that it covers.
        shape: "rectangle", "ellipse" or "freehand".
        points_px: Rows of x and y: a freehand area's corners, else two opposite corners of the box.
        start_ms: When it appeared; minus infinity if it holds from the trial's start.
        end_ms: When it went; infinity if it holds to the trial's end.
    """

    id: int
    label: str
    shape: str
    points_px: Floats
    start_ms: float = -inf
    end_ms: float = inf

    @cached_property
    def box_px(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        xs, ys = self.points_px.T.tolist()
        return min(xs), min(ys), max(xs), max(ys)


def area_at(areas: list[InterestArea], x_px: Floats, y_px: Floats, t_ms: Floats) -> Indices:
    """The index of the area that holds each point, or -1. Where areas overlap, the smallest counts.

    Args:
        areas: Those of one trial; at least one.
        x_px: From the screen's left.
        y_px: From its top.
        t_ms: When gaze was there.
    """
    left, top, right, bottom, start_ms, end_ms = np.array(
        [(*a.box_px, a.start_ms, a.end_ms) for a in areas]
    ).T[..., None]
    # Without their right and bottom edges, neighbouring boxes never overlap.
    inside = (left <= x_px) & (x_px < right) & (top <= y_px) & (y_px < bottom)
    inside &= (start_ms <= t_ms) & (t_ms < end_ms)
    for area, own in zip(areas, inside, strict=True):
        if area.shape != "rectangle" and own.any():
            own[own] = _within_outline(area, np.column_stack([x_px[own], y_px[own]]))
    smallest = np.where(inside, (right - left) * (bottom - top), inf).argmin(axis=0)
    return np.where(inside.any(axis=0), smallest, -1)


def _within_outline(area: InterestArea, points_px: Floats) -> Mask:
    if area.shape == "ellipse":
        first, opposite = area.points_px
        return np.linalg.norm((points_px - first) / (opposite - first) - 0.5, axis=1) <= 0.5
    from matplotlib.path import Path as Polygon  # slow to import, and seldom needed

    return Polygon(area.points_px).contains_points(points_px)


def read_areas(
    path: Path, trials: list[Trial], messages: Messages, pixels: ScriptPixels
) -> list[list[InterestArea]]:
    """Each trial's areas. What cannot be read is left out, with a warning.

    Args:
        path: The recording, from whose folder the files of areas are found.
        trials: Its trials.
        messages: All its messages, to tell whether areas were logged outside trials.
        pixels: Moves the areas to the screen's pixels.
    """
    left_out: dict[str, list[str]] = {}
    by_trial, outside = [], sum(bool(_MESSAGE.match(text)) for _, text in messages)
    for trial in trials:
        areas = []
        for t_ms, text in trial.messages:
            if not (message := _MESSAGE.match(text)):
                continue
            outside -= 1
            lines = [message[1]]
            if message[1].upper().startswith("FILE"):
                name = message[1][len("FILE") :].strip().strip('"')
                try:
                    lines = _lines_of(path.parent, name)
                except (OSError, ValueError, GazedError):
                    left_out.setdefault("files that are missing or unreadable", []).append(name)
                    continue
            for line in lines:
                if area := _parse(line, t_ms):
                    on_screen_px = pixels.on_screen(area.points_px, trial.end_ms - 1)
                    areas.append((t_ms, replace(area, points_px=on_screen_px)))
                else:
                    left_out.setdefault("lines that are no rectangle, ellipse or polygon", []).append(line)
        words = [
            replace(word, points_px=pixels.on_screen(word.points_px, trial.end_ms - 1))
            for word in _eyetrack_words(trial.messages)
        ]
        by_trial.append(_with_moves(areas) or words)
    for kind, texts in left_out.items():
        warn(f"{path}: interest areas are left out for {kind} ({len(texts)}, such as {texts[0][:100]!r})")
    if outside:
        warn(f"{path}: {outside} interest areas are left out, since they lie outside TRIALID to TRIAL_RESULT")
    return by_trial


def _eyetrack_words(messages: Messages) -> list[InterestArea]:
    """A word takes the space before it, as is usual in reading research."""
    words: list[InterestArea] = []
    for character in filter(None, (_CHARACTER.fullmatch(text) for _, text in messages)):
        letter, box_px = character[1] or "", np.array(character[2].split(), float).reshape(2, 2)
        if words and box_px[0, 1] == words[-1].points_px[0, 1] and (letter or not words[-1].label):
            corners_px = np.vstack([words[-1].points_px, box_px])
            box_px = np.array([corners_px.min(axis=0), corners_px.max(axis=0)])
            letter = words.pop().label + letter
        words.append(InterestArea(0, letter, "rectangle", box_px))
    labelled = (word for word in words if word.label)
    return [replace(word, id=number) for number, word in enumerate(labelled, start=1)]


def _lines_of(folder: Path, name: str) -> list[str]:
    written = PureWindowsPath(name)  # takes either kind of slash
    # An absolute path is another PC's, or a network share, so only its last part is used.
    path = folder / written.name if written.anchor else folder.joinpath(*written.parts)
    if not path.is_file() or path.stat().st_size > LARGEST_AREA_FILE_BYTES:
        raise ValueError(name)
    lines = (line.strip() for line in TextFile(path, None).read().splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _parse(line: str, logged_ms: float) -> InterestArea | None:
    area = _AREA.fullmatch(line)
    shape = area and _SHAPES.get(area[3].upper())
    if not area or not shape:
        return None
    place = (_CORNERS if shape == "freehand" else _BOX).fullmatch(area[5])
    if not place:
        return None
    points_px = np.array(re.findall(NUMBER, place[1]), float).reshape(-1, 2)
    span_ms = [-inf, inf]
    if area[1] and (area[1], area[2]) != ("-1", "-1"):
        # A positive time is the tracker's. Any other counts on from the message that named the file.
        span_ms = [t_ms if t_ms > 0 else logged_ms - t_ms for t_ms in map(float, area.group(1, 2))]
    return InterestArea(int(area[4]), place[2].strip(), shape, points_px, *span_ms)


def _with_moves(logged: list[tuple[float, InterestArea]]) -> list[InterestArea]:
    """An area that is logged again, with its id and label, has moved."""
    areas: list[InterestArea] = []
    latest: dict[tuple[int, str], tuple[int, float]] = {}
    for t_ms, area in logged:
        index, earlier_ms = latest.get((area.id, area.label), (0, inf))
        if earlier_ms <= t_ms and np.array_equal(areas[index].points_px, area.points_px):
            if area.start_ms == -inf:
                continue
        elif earlier_ms < t_ms and area.start_ms == -inf:
            areas[index], area = replace(areas[index], end_ms=t_ms), replace(area, start_ms=t_ms)
        latest[area.id, area.label] = len(areas), t_ms
        areas.append(area)
    return areas
