"""`gazed cfl`: central field loss from gaze."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import JsonOption
from gazed.errors import GazedError, require_extra
from gazed.field_loss import DISCLAIMER

if TYPE_CHECKING:
    from gazed.field_loss.evaluation.validation import Validator
    from gazed.field_loss.models.model import Kind
    from gazed.field_loss.trials import TrialFeatures

group = typer.Typer(
    help=f"Tell from gaze whether someone views with a central scotoma. {DISCLAIMER}",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_WINDOW_MS = 50, 10_000
_FIGURE_SUFFIXES = ".png", ".svg", ".pdf"

Data = Annotated[
    list[Path],
    typer.Argument(help="Tables of fixations, lists of recordings, recordings, or folders of them."),
]
ModelKind = Annotated[Literal["forest", "svm", "lstm"], typer.Option(help="The kind of model.")]
Sizes = Annotated[
    list[str] | None,
    typer.Option(help="The scotoma sizes to set against control, such as 5,8. Default: all."),
]
WindowMs = Annotated[int, typer.Option(min=_WINDOW_MS[0], max=_WINDOW_MS[1], help="The LSTM's window.")]
Pupil = Annotated[bool, typer.Option(help="Use pupil size where the data have it.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For everything random.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes to use. Default: one for each core.")]


@group.command()
@with_file_options
def train(
    data: Data,
    reader: Reader,
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")] = Path("field-loss.onnx"),
    model: ModelKind = "forest",
    sizes: Sizes = None,
    window_ms: WindowMs = 1600,
    pupil: Pupil = True,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Search the settings, train on everyone and write an ONNX model."""
    _check_output(out, (".onnx",), data)
    trials = _labelled_trials(data, reader, sizes)
    validator = _validator(model, seed, jobs)
    from gazed.field_loss.evaluation import study, summary

    card, settings = study.train(trials, validator, window_ms, pupil, out)
    print(f"Wrote {out}: {model}, trained on {len(card.participants)} participants")
    print(f"Inputs: {', '.join(card.names)}")
    if settings:
        print(f"Settings: {summary.settings_text(settings)}")
    if not card.calibration.class_gap:
        print(
            "On people left out it could not tell the conditions apart, so its likelihood will stay at 0.5."
        )
    print(f"`gazed cfl evaluate` measures its accuracy. {DISCLAIMER}")


@group.command()
@with_file_options
def evaluate(
    data: Data,
    reader: Reader,
    model: ModelKind = "forest",
    sizes: Sizes = None,
    window_ms: WindowMs = 1600,
    pupil: Pupil = True,
    figure: Annotated[
        Path | None, typer.Option(help="Draw importances and the cost-benefit curve to this PNG, SVG or PDF.")
    ] = None,
    curve_ms: Annotated[
        list[str] | None,
        typer.Option(help="The curve's windows, such as 400,800,3200. The LSTM is validated anew for each."),
    ] = None,
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="Shuffle labels by trial, as a control.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Nested leave-one-participant-out validation."""
    if figure:
        _check_output(figure, _FIGURE_SUFFIXES, data)
    windows_ms = _numbers("--curve-ms", curve_ms)
    if not all(_WINDOW_MS[0] <= size <= _WINDOW_MS[1] for size in windows_ms):
        raise GazedError(f"--curve-ms: windows must be from {_WINDOW_MS[0]} to {_WINDOW_MS[1]} ms")
    trials = _labelled_trials(data, reader, sizes)
    validator = _validator(model, seed, jobs)
    from gazed.field_loss.evaluation import study, summary
    from gazed.field_loss.models import cohort

    if shuffle:
        trials = cohort.shuffle_labels(trials, seed)
    evaluation = study.evaluate(trials, validator, window_ms, pupil, [round(size) for size in windows_ms])
    if shuffle:
        evaluation.notes.append("Labels were shuffled by trial, so this should be at chance.")
    print(_as_json(evaluation) if json else "\n".join(summary.evaluation_lines(evaluation)))
    if figure:
        from gazed.field_loss.evaluation.figure import draw

        draw(evaluation, figure)


@group.command()
@with_file_options
def score(
    data: Data,
    reader: Reader,
    model: Annotated[Path, typer.Option(help="An ONNX file from `gazed cfl train`.")],
    json: JsonOption = False,
) -> None:
    """The likelihood of a scotoma for each participant and condition; with --json, for each trial too.

    Gaze that is unlike the model's training data gets no verdict, and the reason instead.
    """
    from gazed.field_loss import scoring
    from gazed.field_loss.evaluation import summary
    from gazed.field_loss.inputs import loading as inputs
    from gazed.field_loss.models.model import Model

    trained = Model(model)
    scores = scoring.score_trials(trained, inputs.load_trials(data, reader, need_labels=False))
    as_json = {"scores": scores, "disclaimer": DISCLAIMER}
    print(_as_json(as_json) if json else "\n".join(summary.score_lines(scores)))


def _validator(kind: "Kind", seed: int, jobs: int | None) -> "Validator":
    require_extra("cfl", "sklearn", "skl2onnx")
    from gazed.field_loss.evaluation.validation import Validator, learner_named

    return Validator(learner_named(kind), seed, jobs)


def _labelled_trials(data: list[Path], reader: Reader, sizes: list[str] | None) -> list["TrialFeatures"]:
    from gazed.field_loss.inputs.labels import with_sizes
    from gazed.field_loss.inputs.loading import load_trials

    sizes_deg = _numbers("--sizes", sizes)
    return with_sizes(load_trials(data, reader, need_labels=True), sizes_deg)


def _numbers(option: str, texts: list[str] | None) -> list[float]:
    try:
        return [float(word) for text in texts or [] for word in text.replace(",", " ").split()]
    except ValueError as error:
        raise GazedError(f"{option} takes numbers with commas between them: {error}") from error


def _check_output(path: Path, suffixes: tuple[str, ...], data: list[Path]) -> None:
    """Fail now rather than after minutes of training."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise GazedError(f"{path}: name a file that ends in {' or '.join(suffixes)}")
    if path.resolve() in {each.resolve() for each in data}:
        raise GazedError(f"{path} is an input, and would be overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)


def _as_json(result: object) -> str:
    import msgspec

    return msgspec.json.format(msgspec.json.encode(result)).decode()
