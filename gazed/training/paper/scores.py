"""Errors, averaged as the paper does: by participant, then over participants, then over repeats."""

from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

from gazed.formats.recording import Floats
from gazed.training.paper.approaches import UPDATES_MS
from gazed.training.paper.dataset import Saccades

# The table's columns, by amplitude in degrees.
COLUMNS = {"under_5": (0, 5), "under_15": (0, 15), "over_15": (15, inf), "all": (0, inf)}
ALL_UPDATES = slice(None)


@dataclass(frozen=True)
class Repeat:
    """One repeat's test saccades, a row each."""

    participant: NDArray[np.str_]
    amplitude_deg: Floats
    errors_deg: Floats  # a column for each of UPDATES_MS

    @classmethod
    def of(cls, saccades: Saccades, errors_deg: Floats) -> "Repeat":
        """Pair saccades with their errors.

        Args:
            saccades: Those tested.
            errors_deg: A row for each, with a column for each of UPDATES_MS.
        """
        return cls(saccades.participant, saccades.amplitude_deg, errors_deg.astype(float))

    def within(self, amplitudes_deg: tuple[float, float], updates: slice) -> "Repeat":
        """A part of the errors.

        Args:
            amplitudes_deg: The least amplitude that counts, and the first that does not.
            updates: Which of UPDATES_MS count.
        """
        rows = (self.amplitude_deg >= amplitudes_deg[0]) & (self.amplitude_deg < amplitudes_deg[1])
        return Repeat(self.participant[rows], self.amplitude_deg[rows], self.errors_deg[rows, updates])

    def participant_means_deg(self) -> Floats:
        """Each participant's mean error, in the order of their names."""
        _, person = np.unique(self.participant, return_inverse=True)
        return np.bincount(person, self.errors_deg.mean(axis=1)) / np.bincount(person)


@dataclass(frozen=True)
class Error:
    """One cell of the table."""

    mean_deg: float
    sd_deg: float | None  # over repeats, if there were several
    p95_deg: float  # of single predictions, whoever's they were


@dataclass(frozen=True)
class Result:
    """One row of the table."""

    name: str
    repeats: list[Repeat]
    parameters: int | None = None
    execution_ms: float | None = None

    def error(
        self, amplitudes_deg: tuple[float, float] = COLUMNS["all"], updates: slice = ALL_UPDATES
    ) -> Error | None:
        """The error on some of the saccades; None where there were none.

        Args:
            amplitudes_deg: The least amplitude that counts, and the first that does not.
            updates: Which of UPDATES_MS count.
        """
        repeats = [repeat.within(amplitudes_deg, updates) for repeat in self.repeats]
        repeats = [repeat for repeat in repeats if len(repeat.errors_deg)]
        if not repeats:
            return None
        means = [repeat.participant_means_deg().mean() for repeat in repeats]
        return Error(
            mean_deg=float(np.mean(means)),
            sd_deg=float(np.std(means, ddof=1)) if len(means) > 1 else None,
            p95_deg=float(np.mean([np.percentile(repeat.errors_deg, 95) for repeat in repeats])),
        )

    def errors_by_update(self, amplitudes_deg: tuple[float, float] = COLUMNS["all"]) -> list[Error | None]:
        """The error at each of UPDATES_MS.

        Args:
            amplitudes_deg: The least amplitude that counts, and the first that does not.
        """
        return [self.error(amplitudes_deg, slice(index, index + 1)) for index in range(len(UPDATES_MS))]

    def by_participant(self) -> list["Result"]:
        """A result for each participant, from every repeat in which they were tested."""
        people: dict[str, list[Repeat]] = {}
        for repeat in self.repeats:
            for name in np.unique(repeat.participant):
                rows = repeat.participant == name
                own = Repeat(repeat.participant[rows], repeat.amplitude_deg[rows], repeat.errors_deg[rows])
                people.setdefault(str(name), []).append(own)
        return [Result(name, repeats) for name, repeats in sorted(people.items())]


def hold_result(test_sets: list[Saccades]) -> Result:
    """No prediction: the newest sample stands for the landing point.

    Args:
        test_sets: The saccades of each repeat.
    """
    return Result("hold", [Repeat.of(test, test.errors_deg(test.held_deg)) for test in test_sets], 0)
