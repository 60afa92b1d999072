"""`gazed evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import ConfigOption, JsonOption
from gazed.errors import GazedError, require_extra
from gazed.training.paper.approaches import APPROACHES, EPOCHS, REPEATS, approach_named


@with_file_options
def command(
    data: Annotated[
        list[Path], typer.Argument(help="Recordings named PARTICIPANT__NAME, or folders of them.")
    ],
    reader: Reader,
    approach: Annotated[
        list[str] | None,
        typer.Option(
            help=f"Train and test {', '.join(APPROACHES)} or all, split by participant. May be repeated."
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="Test a stored approach (.npz), an ONNX model, or 'shipped' on everyone. May be repeated."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the table and figures. --approach resumes from it.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Random splits, for --approach.")] = REPEATS,
    epochs: Annotated[int, typer.Option(min=1, help="For --approach.")] = EPOCHS,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For --approach.")] = 0,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes. [default: one a core, up to 8]")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Measure landing errors as Morales et al. (2021) do; by default, those of the daemon's model."""
    import json

    from rich.console import Console

    from gazed.analysis.corpus import find_recordings, naming_warning
    from gazed.config import load_config
    from gazed.training.paper.dataset import load_saccades
    from gazed.training.paper.evaluate import SHIPPED, evaluate_models
    from gazed.training.paper.table import as_rows, as_table

    if approach and model:
        raise GazedError("--approach tests on a fifth of the participants and --model on all: run them apart")
    if approach and not out:
        raise GazedError("--approach needs --out, a folder in which to keep its progress")
    names = [each for name in approach or [] for each in (APPROACHES if name.lower() == "all" else [name])]
    approaches = list(dict.fromkeys(map(approach_named, names)))
    paths = find_recordings(data)
    if out:
        if approach and any(out.resolve().is_relative_to(folder.resolve()) for folder in data):
            raise GazedError(f"{out} is among the recordings: choose an --out folder elsewhere")
        out.mkdir(parents=True, exist_ok=True)

    warnings = [warning] if (warning := naming_warning(paths)) else []
    if approaches and out:
        require_extra("train", "torch")
        from gazed.training.paper.protocol import Protocol

        protocol = Protocol(load_saccades(paths, reader.read, workers), seed, epochs, out)
        results = protocol.evaluate(approaches, repeats, workers)
    else:
        settings = load_config(config).pipeline
        models = model or [settings.model or SHIPPED]
        results, overlaps = evaluate_models(models, paths, settings, reader.read, workers)
        warnings += overlaps

    report = json.dumps({"rows": as_rows(results), "warnings": warnings}, indent=1)
    if as_json:
        print(report)
    else:
        Console().print(as_table(results))
    for warning in warnings:
        typer.echo(f"gazed: warning: {warning}", err=True)
    if out:
        from gazed.training.paper.figures import draw_figures

        (out / "table.json").write_text(report, encoding="utf-8")
        draw_figures(results, out)
