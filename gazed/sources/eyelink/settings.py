"""The config file's [tracker] section."""

from typing import Literal

from gazed.settings import Positive, Section


class TrackerSettings(Section, frozen=True):
    """How the daemon reaches the EyeLink and sets it up.

    Attributes:
        address: The Host PC's address.
        rate_hz: Samples a second.
        link_filter: Smoothing of live gaze. Each level delays it by one sample.
        file_filter: Smoothing of the gaze in the EDF.
        silence_timeout_ms: After this long without a sample in a trial, the link counts as lost.
    """

    address: str = "100.1.1.1"
    rate_hz: Literal[250, 500, 1000, 2000] = 1000
    link_filter: Literal[0, 1, 2] = 1
    file_filter: Literal[0, 1, 2] = 2
    silence_timeout_ms: Positive = 500.0
