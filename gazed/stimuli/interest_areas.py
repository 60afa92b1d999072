"""What a trial showed, logged as EyeLink Data Viewer's messages: interest areas, variables and the target."""

import math
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from gazed.errors import GazedError
from gazed.geometry import Viewport, stimulus_outline_pix, stimulus_positions_deg
from gazed.stimuli.interest_words import Box, word_boxes
from gazed.triggers.regions import Rectangle

if TYPE_CHECKING:
    from gazed.client.client import Client

WORD = r"\S+"
WORD_MARGIN_DEG = 0.5  # about a tracker's error, which would put fixations just off a tight box

# For each client, its latest trial with areas, and how many that trial has.
_logged: "weakref.WeakKeyDictionary[Client, tuple[int, int]]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class Area(Rectangle):
    """An interest area. It is a `Rectangle`, so any trigger takes it as its region.

    Attributes:
        id: Its number in the trial, from 1, as in the column `area_id` of `gazed events`.
        label: The word, or the name of the stimulus.
        box_px: Left, top, right and bottom, in tracker pixels, as logged.
    """

    id: int
    label: str
    box_px: tuple[int, int, int, int]

    @property
    def centre_deg(self) -> tuple[float, float]:
        """Its middle, in degrees from the screen's centre."""
        return (self.left_deg + self.right_deg) / 2, (self.bottom_deg + self.top_deg) / 2

    @property
    def centre_px(self) -> tuple[int, int]:
        """Its middle in tracker pixels, as a drift check takes it."""
        left, top, right, bottom = self.box_px
        return (left + right) // 2, (top + bottom) // 2


def log_areas(
    gaze: "Client", stimuli: Sequence[Any] | Mapping[str, Any], margin_deg: float = 0.0
) -> list[Area]:
    """Log the box around each stimulus as an interest area of the trial that is running.

    Args:
        gaze: The client.
        stimuli: PsychoPy stimuli, labelled by their names, or a dictionary of them by label. An
            `ElementArrayStim` gives an area for each element.
        margin_deg: Added on every side.

    Returns:
        The areas as they were logged, in order, for use with triggers.

    Raises:
        GazedError: No trial is running, or a stimulus has no outline.
    """
    if isinstance(stimuli, Mapping):
        named = list(stimuli.items())
    else:
        listed = stimuli if isinstance(stimuli, Sequence) else [stimuli]
        named = [(getattr(stimulus, "name", ""), stimulus) for stimulus in listed]
    areas: list[Area] = []
    for label, stimulus in named:
        is_array = hasattr(stimulus, "xys")
        outlines = _element_outlines_pix(stimulus) if is_array else [stimulus_outline_pix(stimulus)]
        viewport = Viewport.of_window(stimulus.win, gaze.screen)
        margin = _margin_pix(viewport, margin_deg)
        for outline in outlines:
            xs, ys = zip(*outline, strict=True)
            box = Box(str(label), min(xs) - margin, max(xs) + margin, min(ys) - margin, max(ys) + margin)
            areas.append(_area(viewport, len(areas) + 1, box))
    return _log(gaze, areas)


def word_areas(
    gaze: "Client", text: Any, margin_deg: float = WORD_MARGIN_DEG, pattern: str = WORD
) -> list[Area]:
    """The areas that `log_words` gives, without logging them, as for a drift check on the first word.

    Args:
        gaze: The client.
        text: A `TextStim` or a `TextBox2`.
        margin_deg: Added around the outside of the text.
        pattern: The regular expression that matches one word.
    """
    if not hasattr(text, "win"):
        raise GazedError(f"words can be found in a TextStim or a TextBox2, not in a {type(text).__name__}")
    viewport = Viewport.of_window(text.win, gaze.screen)
    boxes = word_boxes(text, pattern, _margin_pix(viewport, margin_deg))
    return [_area(viewport, number, box) for number, box in enumerate(boxes, 1)]


def log_words(
    gaze: "Client", text: Any, margin_deg: float = WORD_MARGIN_DEG, pattern: str = WORD
) -> list[Area]:
    r"""Log each word of a text as an interest area of the trial that is running.

    A word's area holds the space before it, and lines meet halfway, so the areas leave no gaps.

    Args:
        gaze: The client.
        text: A `TextStim` or a `TextBox2`, of any number of lines.
        margin_deg: Added around the outside of the text.
        pattern: The regular expression that matches one word. `r"\S"` gives an area for each character.

    Returns:
        The areas as they were logged, in reading order, for use with triggers.

    Raises:
        GazedError: No trial is running, or the text is turned.
    """
    return _log(gaze, word_areas(gaze, text, margin_deg, pattern))


def log_variables(gaze: "Client", variables: Mapping[str, object]) -> None:
    """Log the conditions or the results of a trial. Each becomes a column in `gazed events`.

    They belong to the latest trial, even if it has ended. Before the first trial, they hold for all.

    Args:
        gaze: The client.
        variables: Values by name, such as a row of a conditions file. Spaces in a name become underscores,
            and a value of None is left out.
    """
    for name, value in variables.items():
        if value is not None:
            gaze.mark(f"!V TRIAL_VAR {_one_word(name)} {' '.join(str(value).split())}")


def log_target(gaze: "Client", stimulus: Any) -> None:
    """Log that from now on the participant is to look at this stimulus, where it is now.

    The report then shows where the target lay relative to the fovea.

    Args:
        gaze: The client.
        stimulus: A PsychoPy stimulus.

    Raises:
        GazedError: No trial is running.
    """
    _open_trial(gaze)
    x_px, y_px = gaze.screen.to_px(*stimulus_positions_deg(stimulus, gaze.screen)[0])
    gaze.mark(f"!V TARGET_POS TARG1 ({x_px:.0f}, {y_px:.0f}) 1 0")  # visible, and not interpolated


def _element_outlines_pix(array: Any) -> list[list[list[float]]]:
    array._updateVertices()  # otherwise they are brought up to date only by the next draw
    return array.verticesPix[:, :, :2].tolist()


def _margin_pix(viewport: Viewport, margin_deg: float) -> float:
    if not 0 <= margin_deg < math.inf:
        raise GazedError(f"margin_deg must be 0 or more, not {margin_deg!r}")
    return margin_deg * viewport.screen.x_px_per_deg * viewport.width_pix / viewport.screen.width_px


def _area(viewport: Viewport, number: int, box: Box) -> Area:
    """Triggers get the box as it is logged, in whole pixels."""
    left, top = map(round, viewport.to_px(box.left, box.top, "pix"))
    right, bottom = map(round, viewport.to_px(box.right, box.bottom, "pix"))
    right, bottom = max(right, left + 1), max(bottom, top + 1)  # a line has no thickness
    left_deg, top_deg = viewport.screen.to_deg(left, top)
    right_deg, bottom_deg = viewport.screen.to_deg(right, bottom)
    return Area(
        left_deg=left_deg,
        right_deg=right_deg,
        bottom_deg=bottom_deg,
        top_deg=top_deg,
        id=number,
        label=_one_word(box.label),
        box_px=(left, top, right, bottom),
    )


def _log(gaze: "Client", areas: list[Area]) -> list[Area]:
    """The ids go on from those that the trial already has."""
    trial = _open_trial(gaze)
    last_trial, count = _logged.get(gaze, (trial, 0))
    earlier = count if last_trial == trial else 0
    _logged[gaze] = trial, earlier + len(areas)
    areas = [replace(area, id=earlier + area.id) for area in areas]
    for area in areas:
        gaze.mark(f"!V IAREA RECTANGLE {area.id} {' '.join(map(str, area.box_px))} {area.label}")
    return areas


def _open_trial(gaze: "Client") -> int:
    if gaze.open_trial is None:
        raise GazedError(
            "no trial is running, so this would be lost: log it inside `with trial(gaze, name):`"
        )
    return gaze.open_trial


def _one_word(text: object) -> str:
    return "_".join(str(text).split()) or "unnamed"
