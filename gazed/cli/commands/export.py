"""`gazed export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gazed.cli.file_options import Reader, with_file_options


@with_file_options
def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings in any format that gazed reads.")],
    out: Annotated[
        Path, typer.Option(help="The folder to write to; for one recording, also NAME.csv or NAME.asc.")
    ],
    reader: Reader,
    to: Annotated[
        Literal["csv", "bids", "asc"] | None,
        typer.Option("--to", "--format", help="The format.", show_default="csv"),
    ] = None,
    task: Annotated[str, typer.Option(help="The task label in BIDS names.")] = "gaze",
    subject: Annotated[
        str | None, typer.Option(help="The BIDS subject label, in place of the file's participant.")
    ] = None,
    session: Annotated[str | None, typer.Option(help="The BIDS session label.")] = None,
) -> None:
    """Write recordings as CSV or BIDS, in degrees, or as EyeLink ASC with fixations, saccades and blinks."""
    from gazed.errors import GazedError
    from gazed.export.asc import write_asc
    from gazed.export.bids import bids_files, write_bids
    from gazed.export.bids_names import bids_prefixes
    from gazed.export.csv import messages_path, write_csv
    from gazed.formats.outputs import output_paths, refuse_overwriting

    if to == "bids":
        prefixes = bids_prefixes(files, out, task, subject, session)
        for path in (path for prefix in prefixes for path in bids_files(prefix)):
            refuse_overwriting(path, files)
        for file, prefix in zip(files, prefixes, strict=True):
            print(*write_bids(reader.read(file), out, prefix), sep="\n")
        return
    if subject is not None or session is not None:
        raise GazedError("--subject and --session name BIDS files: add --to bids")
    ending = "" if out.is_dir() else Path(out.name.lower().removesuffix(".gz")).suffix
    suffix = f".{to}" if to else ".asc" if ending == ".asc" else ".csv"
    if ending not in (".csv", ".asc"):
        paths = output_paths(files, out, suffix)
    elif ending != suffix:
        raise GazedError(f"--out {out} does not fit --to {to}: give a folder, or NAME{suffix}")
    elif len(files) == 1:
        refuse_overwriting(out, files)
        paths = [out]
    else:
        raise GazedError(f"--out {out} names one file: give a folder for {len(files)} recordings")
    for path in paths if suffix == ".csv" else ():
        refuse_overwriting(messages_path(path), files)
    for file, path in zip(files, paths, strict=True):
        (write_csv if suffix == ".csv" else write_asc)(reader.read(file), path)
        print(path)
