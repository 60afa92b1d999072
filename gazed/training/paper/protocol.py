"""The paper's protocol: train on 80% of the participants, test on the rest, and repeat."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazed import __version__
from gazed.analysis.corpus import held_out_participants
from gazed.analysis.grid import Mask
from gazed.training.paper.approaches import UPDATES_MS, Approach
from gazed.training.paper.dataset import Saccades
from gazed.training.paper.fitting import fit, predict, relative_cost
from gazed.training.paper.scores import Repeat, Result, hold_result
from gazed.training.paper.store import write_arrays
from gazed.training.paper.timing import timed_result
from gazed.workers import run_jobs

_TEST_SHARE = 0.2


class Fit(NamedTuple):
    """One model to train and test."""

    approach: Approach
    update_ms: int
    repeat: int


@dataclass(frozen=True)
class Protocol:
    """Each fit's errors are kept under `out`, so a stopped run resumes, and more repeats can be added."""

    saccades: Saccades
    seed: int
    epochs: int
    out: Path

    def evaluate(self, approaches: list[Approach], repeats: int, workers: int | None) -> list[Result]:
        """Train what is not yet stored, and give a result for hold and for each approach.

        Args:
            approaches: Those to compare.
            repeats: How many random splits to use.
            workers: How many processes to use; None for one a core.
        """
        test_sets = [self.saccades[self.tested(repeat)] for repeat in range(repeats)]
        fits = map(Fit._make, product(approaches, UPDATES_MS, range(repeats)))
        pending = [job for job in fits if not self._path(job).exists()]
        pending.sort(key=lambda job: -relative_cost(job.approach, job.update_ms))
        self._folder.mkdir(parents=True, exist_ok=True)
        run_jobs(self._train_and_test, pending, workers, "Training")
        return [hold_result(test_sets), *(self._result(approach, test_sets) for approach in approaches)]

    def tested(self, repeat: int) -> Mask:
        """Which saccades a repeat tests on. Every approach gets the same split.

        Args:
            repeat: Its number, from 0.
        """
        aside = held_out_participants(self.saccades.participant.tolist(), _TEST_SHARE, self.seed + repeat)
        return np.isin(self.saccades.participant, list(aside))

    @cached_property
    def _folder(self) -> Path:
        """Named after all that the errors depend on, so that those of another run are never taken up."""
        digest = hashlib.sha256(repr((__version__, self.seed, self.epochs)).encode())
        digest.update(self.saccades.participant.tobytes())
        digest.update(self.saccades.landing_deg.tobytes())
        return self.out / "errors" / digest.hexdigest()[:12]

    def _path(self, job: Fit) -> Path:
        return self._folder / f"{job.approach.name}-{job.update_ms}ms-repeat{job.repeat}.npz"

    def _train_and_test(self, job: Fit) -> None:
        tested = self.tested(job.repeat)
        model = fit(job.approach, job.update_ms, self.saccades[~tested], self.seed + job.repeat, self.epochs)
        test = self.saccades[tested]
        errors_deg = test.errors_deg(predict(model, job.update_ms, test)[:, None])
        write_arrays(self._path(job), {"errors_deg": errors_deg.astype(np.float16)})

    def _result(self, approach: Approach, test_sets: list[Saccades]) -> Result:
        repeats = []
        for repeat, test in enumerate(test_sets):
            paths = [self._path(Fit(approach, update_ms, repeat)) for update_ms in UPDATES_MS]
            repeats.append(Repeat.of(test, np.hstack([np.load(path)["errors_deg"] for path in paths])))
        return timed_result(approach.name, approach, repeats)
