"""From recordings to a checked ONNX model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch

from gazed.analysis.corpus import count_aside, participant_of, split_by_participant
from gazed.errors import GazedError
from gazed.formats.outputs import refuse_overwriting
from gazed.settings import PipelineSettings
from gazed.training.batches import Batches
from gazed.training.fit import fit
from gazed.training.model_file import load_network, save_network
from gazed.training.network import Network
from gazed.training.paper.dataset import Reader
from gazed.training.paper.online import evaluate_pipeline
from gazed.training.tape import Tape, join, make_tapes
from gazed.workers import run_jobs, with_progress

_LEARNING_RATE = 3e-3
_FINE_TUNING_RATE = 2e-4
_FEWEST_SACCADES = 50


@dataclass(frozen=True)
class Plan:
    """How much to train, and on what."""

    steps: int
    sequences: int  # in each step
    variants: int  # of each recording, itself included
    aside_share: float
    seed: int
    device: str
    learning_rate: float | None = None  # by default, one that suits training anew or fine-tuning
    aside_participants: Sequence[str] = ()  # in place of a random share
    weights: Mapping[str, float] = field(default_factory=dict)  # how often each folder is drawn, by its name


@dataclass(frozen=True)
class Outcome:
    """Landing errors are the pipeline's, on the recordings set aside."""

    saccades: int
    aside: list[Path]
    onnx_difference: float
    landing_deg: float
    earlier_landing_deg: float | None  # of the model that was fine-tuned


def train_model(paths: list[Path], out: Path, start: Path | None, plan: Plan, read: Reader) -> Outcome:
    """Train a new predictor, or fine-tune one.

    Args:
        paths: The recordings.
        out: The ONNX file to write.
        start: The model to go on from, if any.
        plan: How to train.
        read: Reads a recording.
    """
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise GazedError(f"{out}: a model is stored in a file whose name ends in .onnx")
    refuse_overwriting(out, [*paths, start] if start else paths)
    if plan.device == "cuda" and not torch.cuda.is_available():
        raise GazedError("PyTorch finds no CUDA device here; use --device cpu")
    folders = {path.absolute().parent.name for path in paths}
    if unknown := set(plan.weights) - folders:
        raise GazedError(f"--weight names {min(unknown)!r}, but the folders are {', '.join(sorted(folders))}")
    out.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(plan.seed)
    torch.set_float32_matmul_precision("high" if plan.device == "cuda" else "highest")
    network, participants = load_network(start) if start else (Network(), [])

    kept, aside = _split(paths, plan, by_recording=start is not None)
    # Before training, so that unusable recordings cost no time.
    _require_saccades(aside, _tapes(aside, read, 1, plan), 1, "set aside")
    tapes = _tapes(kept, read, plan.variants, plan)
    saccades = _require_saccades(kept, tapes[:: plan.variants], _FEWEST_SACCADES, "left to train on")
    batches = Batches(join(tapes), torch.device(plan.device))
    del tapes

    rate = plan.learning_rate or (_FINE_TUNING_RATE if start else _LEARNING_RATE)
    track = partial(with_progress, description="Training", total=plan.steps)
    fit(network.to(plan.device), batches, plan.steps, plan.sequences, rate, track)
    difference = save_network(network, [*participants, *map(participant_of, kept)], out)
    earlier_deg = _landing_error_deg(start, aside, read) if start else None
    return Outcome(saccades, aside, difference, _landing_error_deg(out, aside, read), earlier_deg)


def _split(paths: list[Path], plan: Plan, by_recording: bool) -> tuple[list[Path], list[Path]]:
    """By participant; but a model tuned to one person is judged on that person's last recordings."""
    if named := set(plan.aside_participants):
        everyone = set(map(participant_of, paths))
        if not named < everyone:
            raise GazedError(
                f"cannot set aside {min(named - everyone)!r}: participants are named like {min(everyone)!r}"
                if named - everyone
                else "every participant is set aside, which leaves nobody to train on"
            )
        aside = [path for path in paths if participant_of(path) in named]
        return [path for path in paths if path not in aside], aside
    if not by_recording or len(set(map(participant_of, paths))) > 1:
        return split_by_participant(paths, plan.aside_share, plan.seed)
    if len(paths) < 2:
        raise GazedError("fine-tuning needs at least two recordings, so that one can show whether it helped")
    count = count_aside(len(paths), plan.aside_share)
    return paths[:-count], paths[-count:]


def _tapes(paths: list[Path], read: Reader, variants: int, plan: Plan) -> list[Tape]:
    by_recording = run_jobs(
        partial(make_tapes, read, variants, plan.seed, plan.weights), paths, None, "Reading"
    )
    return [tape for tapes in by_recording for tape in tapes]


def _require_saccades(paths: list[Path], tapes: list[Tape], fewest: int, role: str) -> int:
    saccades = sum(int(tape.is_reference.sum()) for tape in tapes)
    if saccades < fewest:
        raise GazedError(
            f"the {len(paths)} recordings {role}, such as {paths[0].name}, hold {saccades} saccades; "
            f"at least {fewest} are needed"
        )
    return saccades


def _landing_error_deg(model: Path, paths: list[Path], read: Reader) -> float:
    _, result, _ = evaluate_pipeline(PipelineSettings(model=str(model)), paths, read, None)
    error = result.error()
    return error.mean_deg if error else float("nan")
