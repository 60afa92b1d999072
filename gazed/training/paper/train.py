"""Training the six models of one approach."""

from functools import partial
from pathlib import Path

from gazed import formats
from gazed.analysis.corpus import find_recordings
from gazed.errors import GazedError
from gazed.formats.outputs import refuse_overwriting
from gazed.training.paper.approaches import EPOCHS, UPDATES_MS, approach_named
from gazed.training.paper.dataset import Reader, load_saccades
from gazed.training.paper.fitting import fit
from gazed.training.paper.store import TrainedApproach, save
from gazed.workers import run_jobs


def train_approach(
    name: str,
    recordings_paths: list[Path],
    out: Path,
    seed: int = 0,
    epochs: int | None = None,
    read: Reader = formats.read,
    workers: int | None = None,
) -> None:
    """Train on every saccade in the recordings, and store the result.

    Args:
        name: The approach's.
        recordings_paths: Recordings, or folders of them.
        out: The .npz file to write.
        seed: Of the first weights and the order of saccades.
        epochs: How often each model sees each saccade.
        read: Reads a recording.
        workers: How many processes to use; None for one a core.
    """
    approach = approach_named(name)
    paths = find_recordings(recordings_paths)
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise GazedError(f"{out}: an approach is stored in a file whose name ends in .npz")
    refuse_overwriting(out, paths)
    out.parent.mkdir(parents=True, exist_ok=True)

    saccades = load_saccades(paths, read, workers)
    longest_first = UPDATES_MS[::-1]
    fit_one = partial(fit, approach, saccades=saccades, seed=seed, epochs=epochs or EPOCHS)
    models = run_jobs(fit_one, longest_first, workers, f"Training {approach.name}")
    by_update = dict(zip(UPDATES_MS, reversed(models), strict=True))
    save(TrainedApproach(approach, by_update, sorted(set(saccades.participant))), out)
