"""`gazed serve --lsl-outlet`: gaze and markers as LSL streams, sent from a process beside the daemon.

Messages reach it in batches, a tenth of a second late. Each is stamped with when it happened.
"""

import socket
import time
from collections.abc import Sequence
from typing import Any

from gazed import __version__
from gazed.bridges.event_time import happened_s
from gazed.client.clock import local_offset_s
from gazed.config import Config
from gazed.geometry import Screen
from gazed.messages import Blink, Landing, Onset, Sample
from gazed.sources.lsl.library import OWN_SOURCE_ID, import_pylsl
from gazed.wire.protocol import AnyMessage, Marker, Status

# Label, eye, type and unit, in XDF's words where it has any.
_CHANNELS = (
    ("x_px", "both", "ScreenX", "pixels"),
    ("y_px", "both", "ScreenY", "pixels"),
    ("x_deg", "both", "AngleX", "degrees"),
    ("y_deg", "both", "AngleY", "degrees"),
    ("valid", "both", "Confidence", "normalized"),
    ("in_saccade", "both", "Saccade", "boolean"),
    ("left_x_px", "left", "ScreenX", "pixels"),
    ("left_y_px", "left", "ScreenY", "pixels"),
    ("left_pupil", "left", "PupilSize", "arbitrary"),
    ("right_x_px", "right", "ScreenX", "pixels"),
    ("right_y_px", "right", "ScreenY", "pixels"),
    ("right_pupil", "right", "PupilSize", "arbitrary"),
)
_LAST_SAMPLES_S = 0.3  # liblsl drops what it has not sent when an outlet is closed


class LslOutlet:
    """A sidecar that publishes two streams: measured gaze, and markers."""

    def __init__(self, config: Config) -> None:
        """Load liblsl. The streams appear with the daemon's first status, which gives the rate and screen.

        Args:
            config: The daemon's settings.
        """
        self._name = config.lsl_outlet.name
        self._pylsl = import_pylsl(use_network=config.lsl_outlet.open_to_network)
        # The same after a restart, so that a recording program picks the streams up again.
        self._source_id = f"{OWN_SOURCE_ID}{socket.gethostname()}:{config.network.port}:{self._name}"
        self._gaze: Any = None
        self._markers: Any = None

    def handle(self, messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
        """Send a batch on.

        Args:
            messages: Everything since the last call.
        """
        offset_s, rows, stamps_s = local_offset_s(self._pylsl.local_clock), [], []
        for message in messages:
            if isinstance(message, Status):
                self._screen = message.screen
                if self._gaze is None:
                    self._open(message)
            elif self._gaze is None:
                continue
            elif isinstance(message, Sample):
                rows.append(_row(message, self._screen))
                stamps_s.append(message.captured_s - offset_s)
            elif marker := _marker(message):
                self._markers.push_sample([marker[0]], marker[1] - offset_s)
        if rows:
            self._gaze.push_chunk(rows, stamps_s)
        return ()

    def close(self) -> None:
        """End the streams, once their last samples have left."""
        if self._gaze is not None and (self._gaze.have_consumers() or self._markers.have_consumers()):
            time.sleep(_LAST_SAMPLES_S)
        self._gaze = self._markers = None

    def _open(self, status: Status) -> None:
        pylsl, name, source_id = self._pylsl, self._name, self._source_id
        gaze = pylsl.StreamInfo(name, "Gaze", len(_CHANNELS), status.rate_hz, "float32", source_id)
        channels = gaze.desc().append_child("channels")
        for values in _CHANNELS:
            _describe(channels, "channel", dict(zip(("label", "eye", "type", "unit"), values, strict=True)))
        _describe(gaze.desc(), "acquisition", {"application": f"gazed {__version__}", "model": status.source})
        size_px = {"width_px": status.screen.width_px, "height_px": status.screen.height_px}
        _describe(gaze.desc(), "display", {key: f"{value:g}" for key, value in size_px.items()})
        # Without this, XDF readers space the samples evenly across the pauses between trials.
        _describe(gaze.desc(), "synchronization", {"can_drop_samples": "true"})
        markers = pylsl.StreamInfo(f"{name}-markers", "Markers", 1, 0.0, "string", f"{source_id}-markers")
        self._gaze, self._markers = pylsl.StreamOutlet(gaze), pylsl.StreamOutlet(markers)


def _describe(parent: Any, name: str, values: dict[str, str]) -> None:
    element = parent.append_child(name)
    for key, value in values.items():
        element.append_child_value(key, value)


def _row(sample: Sample, screen: Screen) -> tuple[float, ...]:
    raw = sample.raw
    return (
        *screen.to_px(sample.x_deg, sample.y_deg),
        sample.x_deg,
        sample.y_deg,
        sample.valid,
        sample.in_saccade,
        *screen.to_px(raw.left_x_deg, raw.left_y_deg),
        raw.left_pupil,
        *screen.to_px(raw.right_x_deg, raw.right_y_deg),
        raw.right_pupil,
    )


def _marker(message: AnyMessage) -> tuple[str, float] | None:
    """The text for a message, and the `perf_counter()` time of what it tells of."""
    if isinstance(message, Marker):
        return message.text, message.stamped_s
    if isinstance(message, Onset):
        return f"SACCADE START {message.saccade}", happened_s(message)
    if isinstance(message, Landing):
        return f"SACCADE END {message.saccade}", happened_s(message)
    if isinstance(message, Blink):
        return "BLINK END" if message.ended else "BLINK START", happened_s(message)
    return None
