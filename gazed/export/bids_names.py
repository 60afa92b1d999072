"""Which subject, session and run of a BIDS data set each recording becomes."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from gazed.errors import GazedError
from gazed.formats.outputs import distinct_names, numbered_apart
from gazed.formats.reading.loading import holds_session

_ENTITIES = ("sub", "ses", "task", "acq", "run")


def bids_prefixes(
    inputs: Sequence[Path], root: Path, task: str, subject: str | None = None, session: str | None = None
) -> list[Path]:
    """The path of each input's files, up to `_recording-`. Several recordings of one subject become runs.

    Args:
        inputs: The recordings. A name that is BIDS already keeps its entities.
        root: The data set's folder.
        task: The task's label.
        subject: The subject's label, in place of the participant that a file or its name gives.
        session: The session's label, if the data set has sessions.
    """
    given = {
        key: _checked(key, label) for key, label in (("sub", subject), ("ses", session)) if label is not None
    }
    own = [dict(re.findall(rf"(?:^|_)({'|'.join(_ENTITIES)})-([A-Za-z0-9]+)", path.name)) for path in inputs]
    wanted = [
        {"sub": label, "task": _label(task)} | found | given
        for label, found in zip(_subject_labels(inputs), own, strict=True)
    ]
    counts = Counter(_prefix(root, entities) for entities in wanted)
    prefixes: list[Path] = []
    for path, entities, found in zip(inputs, wanted, own, strict=True):
        alone = counts[_prefix(root, entities)] == 1
        runs = (entities | {"run": str(run)} for run in count(2 if alone else 1))
        free = (
            prefix
            for prefix in (_prefix(root, each) for each in chain([entities] * alone, runs))
            if prefix not in prefixes and ("sub" in found or not _holds_another(prefix, path))
        )
        prefixes.append(next(free))
    return prefixes


def bids_path(prefix: Path, eye: int, ending: str) -> Path:
    """One of a recording's files.

    Args:
        prefix: From `bids_prefixes`.
        eye: 1 or 2.
        ending: The suffix and extension, such as "physio.json".
    """
    return prefix.with_name(f"{prefix.name}_recording-eye{eye}_{ending}")


def source_id(path: Path) -> str:
    """What a sidecar keeps of the file that it was made from. The name itself could identify the participant.

    Args:
        path: That file.
    """
    return hashlib.sha256(bytes(Path(path.name))).hexdigest()[:8]


def _holds_another(prefix: Path, path: Path) -> bool:
    """Whether an earlier export put another recording there, which must not be replaced."""
    sidecar = bids_path(prefix, 1, "physio.json")
    return sidecar.exists() and source_id(path).encode() not in sidecar.read_bytes()


def _subject_labels(inputs: Sequence[Path]) -> list[str]:
    """The same label for the same participant, and different ones for different participants."""
    people = [_participant(path) or name for path, name in zip(inputs, distinct_names(inputs), strict=True)]
    spellings = {person.casefold(): person for person in reversed(people)}
    distinct = list(dict.fromkeys(person.casefold() for person in people))
    labels = dict(
        zip(distinct, numbered_apart([_label(spellings[each]) for each in distinct], "x"), strict=True)
    )
    return [labels[person.casefold()] for person in people]


def _participant(path: Path) -> str:
    if holds_session(path):
        from gazed.formats.session.reader import read_header

        if named := read_header(path).participant:
            return named
    return path.name.partition("__")[0] if "__" in path.name else ""


def _prefix(root: Path, entities: dict[str, str]) -> Path:
    parts = [f"{key}-{entities[key]}" for key in _ENTITIES if key in entities]
    return root.joinpath(
        *(part for part in parts if part.startswith(("sub-", "ses-"))), "beh", "_".join(parts)
    )


def _label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text)) or "unnamed"


def _checked(key: str, label: str) -> str:
    label = label.removeprefix(f"{key}-")
    if not re.fullmatch("[A-Za-z0-9]+", label):
        option = {"sub": "--subject", "ses": "--session"}[key]
        raise GazedError(
            f"{option} {label!r}: a BIDS label has only letters and digits, as in {_label(label)}"
        )
    return label
