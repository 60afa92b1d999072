"""`gazed train`"""

from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from gazed.bundled_files import DEFAULT_MODEL
from gazed.cli.file_options import Reader, with_file_options
from gazed.errors import GazedError, require_extra
from gazed.training.paper.approaches import APPROACHES, EPOCHS

_STEPS, _FINE_TUNING_STEPS = 5000, 300
_LARGEST_WEIGHT = 1000


class Device(str, Enum):
    """Where to train."""

    cpu = "cpu"
    cuda = "cuda"


def _folder_weight(text: str) -> tuple[str, float]:
    folder, _, number = text.rpartition("=")
    with suppress(ValueError):
        if folder and 0 < float(number) <= _LARGEST_WEIGHT:
            return Path(folder).name, float(number)
    raise GazedError(
        f"--weight takes a folder and a number in (0, {_LARGEST_WEIGHT}], such as video=5, not {text!r}"
    )


@with_file_options
def command(
    data: Annotated[
        list[Path], typer.Argument(help="Recordings named PARTICIPANT__NAME, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(help="The model to write: .onnx, or .npz with --approach.")],
    reader: Reader,
    start: Annotated[
        str | None, typer.Option("--from", help="Fine-tune this ONNX model, or 'shipped'.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help=f"[default: {_STEPS}, or {_FINE_TUNING_STEPS} with --from]")
    ] = None,
    sequences: Annotated[int, typer.Option(min=1, help="Sequences of 96 saccades in each step.")] = 4,
    variants: Annotated[
        int, typer.Option(min=1, help="Altered copies of each recording, itself included.")
    ] = 3,
    aside: Annotated[
        float, typer.Option(min=0, max=0.9, help="The share of participants to judge on.")
    ] = 0.2,
    set_aside: Annotated[
        str | None,
        typer.Option(help="The participants to judge on, with commas, in place of a random share."),
    ] = None,
    weight: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER=N", help="Draw from this folder N times as often. May be repeated."),
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-7, max=0.1, help="[default: 0.003, or 0.0002 with --from]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    device: Device = Device.cpu,
    approach: Annotated[
        str | None, typer.Option(help=f"Train a row of the paper's table instead: {', '.join(APPROACHES)}.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help=f"For --approach. [default: {EPOCHS}]")] = None,
) -> None:
    """Train a landing predictor, or fine-tune one on your own recordings."""
    if approach and (start or steps or set_aside or weight or learning_rate):
        raise GazedError(
            "--approach takes --epochs, and not --from, --steps, --set-aside, --weight or --learning-rate"
        )
    if epochs and not approach:
        raise GazedError("--epochs goes with --approach; otherwise use --steps")
    require_extra("train", "torch", "onnx")
    if approach:
        from gazed.training.paper.train import train_approach

        train_approach(approach, data, out, seed, epochs, reader.read)
        print(f"Wrote {out}")
        return

    from gazed.analysis.corpus import find_recordings, naming_warning
    from gazed.training.train import Plan, train_model

    paths = find_recordings(data)
    if warning := naming_warning(paths):
        typer.echo(f"gazed: warning: {warning}", err=True)
    steps = steps or (_FINE_TUNING_STEPS if start else _STEPS)
    named = [name.strip() for name in set_aside.split(",")] if set_aside else []
    weights = dict(map(_folder_weight, weight or []))
    plan = Plan(steps, sequences, variants, aside, seed, device.value, learning_rate, named, weights)
    start_path = None if start is None else DEFAULT_MODEL if start == "shipped" else Path(start)
    outcome = train_model(paths, out, start_path, plan, reader.read)

    print(f"Wrote {out}, trained on {outcome.saccades} saccades.")
    print(f"ONNX and PyTorch agree to {outcome.onnx_difference:.1g}.")
    print(f"Landing error on the {len(outcome.aside)} recordings set aside: {outcome.landing_deg:.3f} deg.")
    if (earlier_deg := outcome.earlier_landing_deg) is not None:
        verdict = "helped" if outcome.landing_deg < earlier_deg else "did not help, so keep the earlier model"
        print(f"It was {earlier_deg:.3f} deg before: fine-tuning {verdict}.")
