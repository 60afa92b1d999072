from pathlib import Path
from typing import Annotated, Literal

import typer

from gazed.cli.file_options import Reader, with_file_options


@with_file_options
def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings in any format that gazed reads.")],
    out: Annotated[Path, typer.Option(help="The folder to write to; for one recording, also NAME.csv.")],
    reader: Reader,
    to: Annotated[Literal["csv", "bids"], typer.Option("--to", "--format", help="The format.")] = "csv",
    task: Annotated[str, typer.Option(help="The task label in BIDS names.")] = "gaze",
) -> None:
    """Write recordings as CSV or BIDS, in degrees."""
    from gazed.errors import GazedError
    from gazed.export import writers as export
    from gazed.formats.outputs import output_paths, refuse_overwriting

    if to == "bids":
        prefixes = export.bids_prefixes(files, out, task)
        for path in (path for prefix in prefixes for path in export.bids_files(prefix)):
            refuse_overwriting(path, files)
        for file, prefix in zip(files, prefixes, strict=True):
            print(*export.write_bids(reader.read(file), out, prefix), sep="\n")
        return
    if out.is_dir() or not out.name.lower().endswith((".csv", ".csv.gz")):
        paths = output_paths(files, out, ".csv")
    elif len(files) == 1:
        refuse_overwriting(out, files)
        paths = [out]
    else:
        raise GazedError(f"--out {out} names one file: give a folder for {len(files)} recordings")
    for file, path in zip(files, paths, strict=True):
        export.write_csv(reader.read(file), path)
        print(path)
