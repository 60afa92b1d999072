"""Which EDF names a script may give. The client checks too, so that a bad one shows at the desk."""

import re
from pathlib import PurePosixPath, PureWindowsPath

from gazed.errors import GazedError

_LONGEST_PATH = 200
# Windows takes these for devices, with any extension. No one call tells them on both Python 3.10 and 3.15.
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)", re.IGNORECASE)


def tracker_file_name(name: str) -> str:
    """The name on the tracker's own disk, which ignores case.

    Args:
        name: As a script gives it, with or without ".edf".

    Raises:
        GazedError: The tracker would refuse it.
    """
    match = re.fullmatch(r"([a-z0-9]\w{0,7})(\.edf)?", name, re.ASCII | re.IGNORECASE)
    if not match:
        raise GazedError(
            f"the tracker cannot name a file {name[:40]!r}: use up to eight letters, digits or underscores, "
            "and no underscore first"
        )
    return f"{match[1].upper()}.EDF"


def path_in_data_folder(name: str) -> PurePosixPath:
    """A relative path that stays inside its folder on every system.

    Args:
        name: As a script gives it, with either kind of slash.

    Raises:
        GazedError: It is absolute, leads upward, or is not allowed on Windows.
    """
    path = PureWindowsPath(name)  # knows both separators, and drives
    if (
        path.anchor
        or not path.parts
        or len(name) > _LONGEST_PATH
        or re.search(r'[\x00-\x1f<>:"|?*]', name)
        or any(part.endswith((".", " ")) or _DEVICE_NAME.match(part) for part in path.parts)
    ):
        raise GazedError(
            f"cannot save as {name[:_LONGEST_PATH]!r}: the daemon writes only inside its data folder "
            "([recording] folder), so give a plain name such as 'p01.edf' or 'study/p01.edf'"
        )
    return PurePosixPath(*path.parts)
