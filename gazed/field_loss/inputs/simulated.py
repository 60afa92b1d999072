"""A cohort of simulated observers, for trying the tools where there are no samples under a real scotoma."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazed.formats.recording import Floats
from gazed.sources.simulator import Observer, simulate

SCOTOMA_DEG = 6


def simulated_trace(seconds: float, seed: int, observer: Observer) -> Floats:
    """A row of x, y and pupil for each millisecond.

    Args:
        seconds: How long the observer views.
        seed: Fixes the eye movements.
        observer: Who views.
    """
    return np.array([sample[1:4] for sample in simulate(1000, seconds, seed, observer)])


def write_cohort(folder: Path, participants: int = 5, seconds: float = 60, seed: int = 0) -> Path:
    """Write a recording of each participant with a scotoma, and one without.

    Args:
        folder: Where to write.
        participants: How many.
        seconds: The length of each recording.
        seed: Fixes the people and their eye movements.

    Returns:
        The list that labels the recordings.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["recording,participant,scotoma_deg"]
    for number, (participant, observer) in enumerate(_observers(participants, seed)):
        name = f"{participant}__{observer.scotoma_deg:g}deg.npz"
        x_deg, y_deg, pupil = simulated_trace(seconds, 1000 * seed + number, observer).T.astype(np.float32)
        np.savez(folder / name, t_ms=np.arange(len(x_deg)), x_deg=x_deg, y_deg=y_deg, pupil=pupil)
        lines.append(f"{name},{participant},{observer.scotoma_deg:g}")
    listing = folder / "recordings.csv"
    listing.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return listing


def _observers(participants: int, seed: int) -> Iterator[tuple[str, Observer]]:
    """People differ in noise, blinks and pupil size. The scotoma changes none of these."""
    chance = random.Random(seed)
    for number in range(1, participants + 1):
        noise_deg, pupil, blinks = (
            chance.uniform(0.005, 0.02),
            chance.uniform(700, 1400),
            chance.uniform(6, 20),
        )
        for size_deg in (0, SCOTOMA_DEG):
            yield f"S{number:02}", Observer(noise_deg, pupil, blinks_per_min=blinks, scotoma_deg=size_deg)
