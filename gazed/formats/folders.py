"""Which files of a folder are recordings."""

from pathlib import Path

from gazed.formats import SUFFIXES

_BIDS_TABLES = (
    "participants",
    "_events",
    "_physioevents",
    "_scans",
    "_sessions",
    "_channels",
    "_beh",
    "_stim",
)
# What `gazed events`, `report` and `export` write beside a recording, as NAME.fixations.csv and so on.
_OWN_TABLES = ("fixations", "saccades", "blinks", "trials", "areas", "changes", "participants", "messages")


def is_recording(path: Path) -> bool:
    """Whether a file's name is a recording's. A BIDS pair counts once, since either file gives both eyes.

    Args:
        path: A file that was found in a folder.
    """
    name = path.name.lower()
    if name.startswith(".") or not name.endswith(SUFFIXES) or not path.is_file():
        return False
    if name.removesuffix(".gz").endswith(tuple(f"{table}.tsv" for table in _BIDS_TABLES)):
        return False
    if name.removesuffix(".gz").endswith(tuple(f".{table}.csv" for table in _OWN_TABLES)):
        return False
    first_eye = path.with_name(path.name.replace("_recording-eye2_", "_recording-eye1_"))
    return first_eye == path or not first_eye.exists()
