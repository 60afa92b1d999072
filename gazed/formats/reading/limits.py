"""How large a file may be."""

from pathlib import Path

from gazed.errors import GazedError

MAX_LINE_CHARACTERS = 1 << 18
MAX_UNPACKED_BYTES = 16 << 30  # ten hours of two eyes at 2000 Hz with every column come to 10 GiB
MAX_UNPACKING_RATIO = 200  # real recordings unpack to under 20 times their size
_ANY_RATIO_BELOW_BYTES = 32 << 20


def check_size(path: Path, stored_bytes: int, unpacked_bytes: int) -> None:
    """Raise `GazedError` if a file is past a limit.

    Args:
        path: The file.
        stored_bytes: Its size on disk, or as much as has been read.
        unpacked_bytes: What that unpacks to.
    """
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        raise GazedError(f"{path}: larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB unpacked")
    if unpacked_bytes > max(_ANY_RATIO_BELOW_BYTES, MAX_UNPACKING_RATIO * stored_bytes):
        raise GazedError(
            f"{path}: unpacks to over {MAX_UNPACKING_RATIO} times its size, which is the limit; "
            "if it is a recording, unpack it first"
        )
