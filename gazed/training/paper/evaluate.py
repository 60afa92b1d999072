"""Scoring models that are already trained, on everyone in the recordings."""

from pathlib import Path

from msgspec.structs import replace

from gazed.errors import require_extra
from gazed.settings import PipelineSettings
from gazed.training.paper.dataset import Reader, Saccades, load_saccades
from gazed.training.paper.scores import Repeat, Result, hold_result

SHIPPED = "shipped"


def evaluate_models(
    models: list[str], paths: list[Path], settings: PipelineSettings, read: Reader, workers: int | None
) -> tuple[list[Result], list[str]]:
    """A result for holding the newest sample and one for each model, and any warnings about them.

    Args:
        models: Each is a stored approach, an ONNX model or SHIPPED.
        paths: The recordings.
        settings: The pipeline's, for ONNX models.
        read: Reads a recording.
        workers: How many processes to use; None for one a core.
    """
    results, warnings = [], []
    for model in models:
        if Path(model).suffix.lower() == ".npz":
            saccades, result, learned_from = _evaluate_stored(Path(model), paths, read, workers)
        else:
            from gazed.training.paper.online import evaluate_pipeline

            chosen = replace(settings, model=None if model == SHIPPED else model)
            saccades, result, learned_from = evaluate_pipeline(chosen, paths, read, workers)
        results.append(result)
        if warning := _overlap_warning(model, learned_from, set(saccades.participant)):
            warnings.append(warning)
    return [hold_result([saccades]), *results], warnings


def _evaluate_stored(
    model: Path, paths: list[Path], read: Reader, workers: int | None
) -> tuple[Saccades, Result, list[str] | None]:
    require_extra("train", "torch")
    from gazed.training.paper.store import load
    from gazed.training.paper.timing import timed_result

    trained = load(model)
    saccades = load_saccades(paths, read, workers)
    repeat = Repeat.of(saccades, saccades.errors_deg(trained.predict(saccades)))
    return saccades, timed_result(model.stem, trained.approach, [repeat]), trained.participants


def _overlap_warning(model: str, learned_from: list[str] | None, tested: set[str]) -> str | None:
    if learned_from is None:
        return f"{model} does not say whom it was trained on: its errors are too low if they are among these"
    if both := tested.intersection(learned_from):
        return (
            f"{model} was trained on participants with the same ids as {len(both)} of these {len(tested)}, "
            f"such as {min(both)}: its errors are too low if they are the same people"
        )
    return None
