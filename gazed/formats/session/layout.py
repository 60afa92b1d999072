"""What a session file holds; docs/session-files.md describes it. Every version must stay readable."""

from typing import Any

import msgspec
import numpy as np

SESSION_VERSION = 1
SESSION_SUFFIX = ".mcap"
MAGIC = b"\x89MCAP0\r\n"
PROFILE = "gazed"

# The other topics are named for the kind of message that they hold.
HEADER_TOPIC = "header"
SAMPLE_TOPIC = "sample"
GAP_TOPIC = "gap"  # a count of messages that the recorder had to leave out

SAMPLE_COLUMNS = np.dtype(
    [
        # The pipeline's input, in the order of RawSample and at full precision, so that a replay is exact.
        ("raw_t_ms", "<f8"),
        ("left_x_deg", "<f8"),
        ("left_y_deg", "<f8"),
        ("left_pupil", "<f8"),
        ("right_x_deg", "<f8"),
        ("right_y_deg", "<f8"),
        ("right_pupil", "<f8"),
        ("flags", "u1"),
        # What was published.
        ("seq", "<u8"),
        ("t_ms", "<f8"),
        ("x_deg", "<f4"),
        ("y_deg", "<f4"),
        ("steady_x_deg", "<f4"),
        ("steady_y_deg", "<f4"),
        ("pursuit_x_deg_s", "<f4"),
        ("pursuit_y_deg_s", "<f4"),
        ("valid", "?"),
        ("in_saccade", "?"),
        ("acquired_s", "<f8"),
        ("captured_to_acquired_ms", "<f4"),
        ("acquired_to_sent_ms", "<f4"),
    ]
)


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """A session file's first message.

    Attributes:
        version: Of the file's layout.
        gazed_version: The release that wrote it.
        started: When, in ISO 8601 with the offset from UTC.
        participant: The name that the script gave, or empty.
        model_sha256: The hash of the landing model.
        config: All settings. It is no `Config`, whose keys may differ in the release that reads this.
    """

    version: int = SESSION_VERSION
    gazed_version: str
    started: str
    participant: str
    model_sha256: str
    config: dict[str, Any]
