"""What must hold after a chaos run, judged by the files that it left."""

import html
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import gazed
from gazed.errors import GazedError
from gazed.formats.session import Session, read_session
from gazed.reports.findings import Findings
from gazed.reports.page import write_report
from gazed.wire.protocol import TRIAL_START, Marker, Status

# A sample is known by when it came in and by its tracker time, as one complex number.
Samples = NDArray[np.complex128]


class Person(NamedTuple):
    """One script's participant.

    Attributes:
        name: In each of the script's trial markers.
        is_named: The script told the daemon that name.
        seen_path: The samples that the script saw.
    """

    name: str
    is_named: bool
    seen_path: Path

    def seen(self) -> Samples:
        """The samples that the script saw."""
        return np.fromfile(self.seen_path, np.complex128)


def check_files(people: list[Person], folder: Path) -> list[tuple[bool, str]]:
    """Each check: whether it passed, and what was found.

    Args:
        people: All who took part.
        folder: The daemon's data folder.
    """
    seen = {person: person.seen() for person in people}
    files: dict[Person, list[Session]] = {person: [] for person in people}
    misfiled = []
    for path in sorted(folder.glob("*.mcap")):
        try:
            session = read_session(path, ["acquired_s", "t_ms"])
        except GazedError as error:
            misfiled.append(str(error))
            continue
        trials = [each.text for each in session.messages(Marker) if each.text.startswith(TRIAL_START)]
        held, header_name = _samples(session), session.header.participant
        inside = [
            person
            for person in people
            if header_name == person.name
            or f"{TRIAL_START} {person.name}" in trials
            or (_overlap(held, seen[person]) and np.isin(held, seen[person]).any())
        ]
        if len(inside) > 1 or any(header_name != person.name * person.is_named for person in inside):
            misfiled.append(f"{path.name} holds {', '.join(person.name for person in inside)}")
        for person in inside:
            files[person].append(session)

    lost = unstated = 0
    for person, sessions in files.items():
        saved = np.concatenate([np.empty(0, np.complex128), *map(_samples, sessions)])
        missing = seen[person][~np.isin(seen[person], saved)]
        lost += len(missing)
        for session in sessions:
            missing = missing[~_is_stated(missing, session, saved)]
        unstated += len(missing)
    with_gaps = [session for sessions in files.values() for session in sessions if session.gaps]
    silent = [session.path.name for session in with_gaps if not _report_states_gaps(session)]
    total = sum(map(len, seen.values()))
    return [
        (
            total > 0 and not unstated,
            f"{len(people)} scripts saw {total} samples; {lost} are not in their participant's files, "
            f"and {unstated} of those lie outside every stated loss",
        ),
        (not misfiled, f"files that hold two people, or have the wrong name: {misfiled or 'none'}"),
        (not silent, f"{len(with_gaps)} files state losses; reports that leave one out: {silent or 'none'}"),
    ]


def _samples(session: Session) -> Samples:
    return session.columns["acquired_s"] + 1j * session.columns["t_ms"]


def _overlap(first: Samples, second: Samples) -> bool:
    return bool(
        len(first) and len(second) and first[0].real <= second[-1].real and second[0].real <= first[-1].real
    )


def _is_stated(missing: Samples, session: Session, saved: Samples) -> NDArray[np.bool_]:
    stated = np.zeros(len(missing), bool)
    for gap in session.gaps:
        if gap.duration_ms is not None:
            stated |= (gap.began_ms <= missing.imag) & (missing.imag <= gap.began_ms + gap.duration_ms)
        else:  # it lasts from this file's end until the participant's next saved sample
            began_s = max([*session.columns["acquired_s"][-1:], session.messages(Status)[-1].acquired_s])
            ended_s = saved.real[saved.real > began_s].min(initial=math.inf)
            stated |= (began_s <= missing.real) & (missing.real < ended_s)
    return stated


def _report_states_gaps(session: Session) -> bool:
    page = session.path.with_suffix(".html")
    try:
        write_report(Findings(session.path, gazed.read), page)
        said = html.unescape(page.read_text(encoding="utf-8"))
    except GazedError as error:  # a file without samples gets no page, and the error says why it has none
        said = "" if len(session.columns["t_ms"]) else str(error)
    return all(gap.cause in said for gap in session.gaps)
