"""The config file's [tracker] section."""

from typing import Literal

from gazed.settings import Positive, Section


class TrackerSettings(Section, frozen=True):
    address: str = "100.1.1.1"
    rate_hz: Literal[250, 500, 1000, 2000] = 1000
    link_filter: Literal[0, 1, 2] = 1
    file_filter: Literal[0, 1, 2] = 2
    silence_timeout_ms: Positive = 500.0
