"""Trials from whatever the user names: tables of fixations, lists of recordings, recordings and folders."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from gazed.analysis.corpus import find_recordings, participant_of
from gazed.errors import GazedError
from gazed.field_loss.inputs.fixation_table import COLUMNS, table_trials
from gazed.field_loss.inputs.labels import CONTROL, conditions_in
from gazed.field_loss.inputs.recordings import Stretch, stretches, trial_of
from gazed.field_loss.trials import TrialFeatures
from gazed.formats import ReadOptions, Recording
from gazed.formats.recording import warn
from gazed.formats.tables.header import find_header, plain
from gazed.formats.tables.sheet import Sheet
from gazed.formats.text.file import TextFile

_NEVER_TABLES = (".npz", ".edf", ".mcap", ".asc")
_ONLY_IN_TABLES = {"duration_ms", "scotoma_deg"}
_SAME_START_MS = 50


class Reader(Protocol):
    """Reads recordings as the user asked."""

    @property
    def options(self) -> ReadOptions:
        """What the user said of the files."""

    def read(self, path: Path) -> Recording:
        """Read one recording.

        Args:
            path: The file.
        """


def load_trials(paths: Sequence[Path], reader: Reader, need_labels: bool) -> list[TrialFeatures]:
    """Every trial in the files and folders.

    Args:
        paths: Tables of fixations, lists of recordings, recordings, or folders of these.
        reader: Reads the recordings.
        need_labels: Whether to leave out the trials whose participant or condition is unknown.
    """
    trials: list[TrialFeatures] = []
    listed: dict[Path, tuple[str, str]] = {}
    unlisted = []
    for path in find_recordings(paths):
        if (sheet := _sheet(path, reader.options)) is None:
            unlisted.append(path)
        elif "recording" in sheet.columns and "duration_ms" not in sheet.columns:
            _extend_list(listed, sheet, need_labels)
        else:
            trials += table_trials(sheet, need_labels)

    cutter = _Cutter(reader)
    for path, labels in listed.items():
        trials += cutter.listed_trials(path, *labels)
    for path in unlisted:
        if path.resolve() not in listed:
            trials += cutter.marked_trials(path, need_labels)
    if not trials:
        raise GazedError(
            "no labelled trials were found: give a table of fixations, a list with the columns recording, "
            "participant and scotoma_deg, or recordings with those two as `!V TRIAL_VAR` messages"
        )
    # Were p01 and P01 two people, one person could be on both sides of a split.
    spelling = {trial.participant.casefold(): trial.participant for trial in reversed(trials)}
    return [replace(trial, participant=spelling[trial.participant.casefold()]) for trial in trials]


def _sheet(path: Path, options: ReadOptions) -> Sheet | None:
    """None for a recording."""
    if path.suffix.lower() in _NEVER_TABLES:
        return None
    file = TextFile(path, options.encoding)
    known = ["recording", "t_ms", *COLUMNS]
    if not (header := find_header(file, lambda cells: len({*map(plain, cells)}.intersection(known)))):
        return None
    names = {*map(plain, header.names)}
    is_list = "recording" in names and names & {"participant", "condition"} and "x_deg" not in names
    has_samples = "t_ms" in names and "duration_ms" not in names
    return Sheet(file, header, known) if is_list or (names & _ONLY_IN_TABLES and not has_samples) else None


def _extend_list(listed: dict[Path, tuple[str, str]], sheet: Sheet, need_labels: bool) -> None:
    rows = zip(
        sheet.texts("recording"), sheet.texts("participant"), conditions_in(sheet, need_labels), strict=True
    )
    for row, (name, participant, condition) in enumerate(rows):
        path = (sheet.path.parent / Path(name.replace("\\", "/")).expanduser()).resolve()
        if not path.is_file():
            raise GazedError(f"{sheet.where(row)}: there is no recording {path}")
        if path in listed:
            raise GazedError(f"{sheet.where(row)}: {name} is listed twice")
        listed[path] = participant, condition


class _Cutter:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._starts_ms: dict[tuple[str, str, str], list[float]] = {}

    def listed_trials(self, path: Path, participant: str, condition: str) -> Iterator[TrialFeatures]:
        recording = self._reader.read(path)
        for stretch in stretches(recording):
            if stretch.condition and condition and (stretch.condition == CONTROL) != (condition == CONTROL):
                raise GazedError(
                    f"{path} is listed as {condition}, but trial {stretch.name} says {stretch.condition}"
                )
            yield trial_of(recording, stretch._replace(participant=participant, condition=condition))

    def marked_trials(self, path: Path, need_labels: bool) -> Iterator[TrialFeatures]:
        recording = self._reader.read(path)
        every = stretches(recording)
        labelled = [
            stretch for stretch in every if (stretch.participant and stretch.condition) or not need_labels
        ]
        if len(labelled) < len(every):
            warn(
                f"{path}: {len(every) - len(labelled)} of {len(every)} trials are left out, "
                "since no list or message gives their participant and scotoma_deg"
            )
        new = [stretch for stretch in labelled if not self._seen_before(recording, stretch)]
        if len(new) < len(labelled):
            warn(f"{path}: {len(labelled) - len(new)} trials are left out, since another file holds them too")
        for stretch in new:
            yield trial_of(
                recording, stretch._replace(participant=stretch.participant or participant_of(path))
            )

    def _seen_before(self, recording: Recording, stretch: Stretch) -> bool:
        """A session's EDF lies beside gazed's own recording of it."""
        start_ms = recording.t_ms[stretch.rows][:1]
        if not stretch.participant or not len(start_ms):
            return False
        earlier_ms = self._starts_ms.setdefault((stretch.participant, stretch.condition, stretch.name), [])
        seen = any(abs(start_ms[0] - other_ms) < _SAME_START_MS for other_ms in earlier_ms)
        earlier_ms.append(start_ms[0])
        return seen
