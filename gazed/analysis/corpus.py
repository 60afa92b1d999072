"""Finding recordings, and splitting them so that nobody is on both sides."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gazed.errors import GazedError
from gazed.formats import SUFFIXES
from gazed.formats.folders import is_recording
from gazed.formats.outputs import stem

_PARTICIPANT = re.compile(r".+?(?=__)|sub-[^\W_]+")  # our own naming, or that of BIDS


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the recordings anywhere under the folders named, each once, in a fixed order.

    Args:
        paths: Files and folders.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise GazedError(f"{path}: no such file or folder")
        files = [path] if path.is_file() else [file for file in path.rglob("*") if is_recording(file)]
        if not files:
            raise GazedError(f"{path} holds no recordings ({', '.join(SUFFIXES)})")
        found |= {file.resolve(): file for file in files}
    return [found[key] for key in sorted(found)]


def participant_of(path: Path) -> str:
    """The name up to `__`, or BIDS's `sub-ID`. Equal ids in different folders count as one person.

    Args:
        path: A recording.
    """
    named = _PARTICIPANT.match(path.name)
    return named[0] if named else stem(path)


def naming_warning(paths: list[Path]) -> str | None:
    """What to tell a user whose file names do not say who was recorded.

    Args:
        paths: The recordings.
    """
    unnamed = [path for path in paths if not _PARTICIPANT.match(path.name)]
    if not unnamed or len(paths) == 1:
        return None
    return (
        f"{len(unnamed)} of the recordings, such as {unnamed[0].name}, are not named PARTICIPANT__RECORDING, "
        "so each name counts as a different participant"
    )


def count_aside(total: int, share: float) -> int:
    """How many to set aside, leaving at least one on each side.

    Args:
        total: How many there are.
        share: The share wanted.
    """
    return min(max(round(share * total), 1), total - 1)


def held_out_participants(participants: Iterable[str], share: float, seed: int) -> set[str]:
    """Draw participants to set aside.

    Args:
        participants: Everyone, with repeats or without.
        share: The share to draw.
        seed: Fixes the draw.
    """
    everyone = sorted(set(participants))
    if len(everyone) < 2:
        raise GazedError(
            "splitting by participant needs recordings of at least two, named PARTICIPANT__RECORDING"
        )
    count = count_aside(len(everyone), share)
    return {everyone[index] for index in np.random.default_rng(seed).permutation(len(everyone))[:count]}


def split_by_participant(paths: list[Path], share: float, seed: int) -> tuple[list[Path], list[Path]]:
    """The recordings to train on, and those of the participants set aside.

    Args:
        paths: The recordings.
        share: The share of participants to set aside.
        seed: Fixes the draw.
    """
    aside = held_out_participants(map(participant_of, paths), share, seed)
    return (
        [path for path in paths if participant_of(path) not in aside],
        [path for path in paths if participant_of(path) in aside],
    )
