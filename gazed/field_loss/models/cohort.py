"""Labelled items, and splitting them so that nobody is on both sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gazed.analysis.grid import Mask
from gazed.errors import GazedError
from gazed.field_loss.inputs.labels import CONTROL
from gazed.field_loss.trials import Integers, Items, TrialFeatures
from gazed.formats.recording import Floats

FEWEST_PARTICIPANTS = 3  # one to test on, one to choose settings by, one to learn from
MOST_GROUPS = 5


@dataclass(frozen=True)
class Cohort:
    """Labelled items.

    Attributes:
        items: The events or windows.
        positive: Whether each was viewed with a scotoma.
        participant: Each one's number for its participant.
        viewer: Each one's number for its participant and condition together.
    """

    items: Items
    positive: Mask
    participant: Integers
    viewer: Integers

    @classmethod
    def of(cls, trials: Sequence[TrialFeatures], items: Items) -> "Cohort":
        """Label items by their trials.

        Args:
            trials: Labelled trials.
            items: What was made of them.

        Raises:
            GazedError: A class is missing, or has too few participants.
        """
        participant = np.unique([trial.participant for trial in trials], return_inverse=True)[1]
        conditions, condition = np.unique([trial.condition for trial in trials], return_inverse=True)
        cohort = cls(
            items,
            np.array([trial.condition != CONTROL for trial in trials])[items.trial],
            participant[items.trial],
            (participant * len(conditions) + condition)[items.trial],
        )
        cohort._check()
        return cohort

    def _check(self) -> None:
        control, scotoma = (len(np.unique(self.participant[self.positive == side])) for side in (False, True))
        if not control or not scotoma:
            absent = "scotoma (scotoma_deg above 0)" if control else "control (scotoma_deg 0)"
            raise GazedError(
                f"the data hold one class only: there are no usable trials of the class {absent}"
            )
        if min(control, scotoma) < FEWEST_PARTICIPANTS:
            raise GazedError(
                f"too few participants: {control} without a scotoma and {scotoma} with one have data, "
                f"and validation on unseen people needs at least {FEWEST_PARTICIPANTS} of each"
            )

    def select(self, rows: np.ndarray) -> "Cohort":
        """A part of the cohort.

        Args:
            rows: A mask, or the places of the items to keep.
        """
        items = self.items
        chosen = Items(
            items.inputs[rows], items.names, items.trial[rows], items.history[rows], items.duration_ms[rows]
        )
        return Cohort(chosen, self.positive[rows], self.participant[rows], self.viewer[rows])

    def weights(self) -> Floats:
        """Balance the classes among items with the same history.

        A trial's first fixations lack predecessors. Were that to count for either class, a trial's mean
        evidence would depend on its number of fixations.
        """
        history = self.items.history
        stratum = 2 * history + self.positive
        counts = np.bincount(stratum, minlength=2 * history.max() + 2)
        shared = (counts[::2] > 0) & (counts[1::2] > 0)
        return shared[history] * np.bincount(history)[history] / (2 * counts[stratum])

    def groups(self) -> Integers:
        """Each item's group. Participants are dealt out in an order that spreads each class evenly."""
        people = np.unique(self.participant)
        # 1 for someone seen only with a scotoma, -1 only without, and 0 for both.
        side = [
            int(self.positive[own].any()) - int((~self.positive[own]).any())
            for own in (self.participant == person for person in people)
        ]
        turn = np.argsort(np.argsort(side, kind="stable"))
        return turn[people.searchsorted(self.participant)] % MOST_GROUPS


def shuffle_labels(trials: Sequence[TrialFeatures], seed: int) -> list[TrialFeatures]:
    """Deal the conditions out at random, after which no model should beat chance.

    Args:
        trials: Labelled trials.
        seed: Fixes the order.
    """
    order = np.random.default_rng(seed).permutation(len(trials)).tolist()
    return [
        replace(trial, condition=trials[other].condition) for trial, other in zip(trials, order, strict=True)
    ]
