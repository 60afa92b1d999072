"""Conditions, as people write them."""

import math
from collections.abc import Sequence

from gazed.errors import GazedError
from gazed.field_loss.trials import TrialFeatures
from gazed.formats.tables.sheet import Sheet
from gazed.formats.text.cells import number

CONTROL = "control"
_WORDS = {CONTROL: CONTROL, "baseline": CONTROL, "scotoma": "scotoma", "cfl": "scotoma"}


def condition_of(text: str, where: str) -> str:
    """CONTROL, a size such as "6°", or "scotoma" where no size is given.

    Args:
        text: The condition as it was written.
        where: Its place, for an error.
    """
    word = text.strip().lower()
    if word in _WORDS:
        return _WORDS[word]
    size_deg = number(word.removesuffix("°").removesuffix("deg").strip(), decimal_comma="," in word)
    if size_deg is None or not 0 <= size_deg < math.inf:
        raise GazedError(
            f"{where}: the condition {text!r} is neither a scotoma's size in degrees (0 for none) "
            f"nor one of {', '.join(_WORDS)}"
        )
    return f"{size_deg:g}°" if size_deg else CONTROL


def conditions_in(sheet: Sheet, required: bool) -> list[str]:
    """Each row's, from the column scotoma_deg or else condition.

    Args:
        sheet: The table.
        required: Whether a table with neither column is an error. If not, its conditions are empty.
    """
    name = (
        "condition" if "condition" in sheet.columns and "scotoma_deg" not in sheet.columns else "scotoma_deg"
    )
    if name not in sheet.columns and not required:
        return [""] * len(sheet)
    texts = sheet.texts(name)
    conditions = {texts[row]: condition_of(texts[row], sheet.where(row)) for row in texts.arg_unique()}
    return texts.replace_strict(conditions).to_list()


def with_sizes(trials: Sequence[TrialFeatures], sizes_deg: Sequence[float]) -> list[TrialFeatures]:
    """The control trials and those of these sizes; all, if no size is given.

    Args:
        trials: To choose from.
        sizes_deg: The scotomas' sizes.
    """
    wanted = {condition_of(str(size), "--sizes") for size in sizes_deg}
    present = {trial.condition for trial in trials}
    if absent := wanted - present:
        raise GazedError(
            f"--sizes: no trial has {', '.join(sorted(absent))}; the data hold {', '.join(sorted(present))}"
        )
    return [trial for trial in trials if not wanted or trial.condition in (CONTROL, *wanted)]
