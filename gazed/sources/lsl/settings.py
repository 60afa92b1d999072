"""The config file's [lsl] and [lsl_outlet] sections."""

from typing import Annotated, Literal

from msgspec import Meta

from gazed.settings import Positive, Section

# A channel's label, or its place in the sample, counted from 1.
Channel = str | Annotated[int, Meta(ge=1)]
Unit = Literal["pixels", "normalized"]
Origin = Literal["top-left", "bottom-left", "center"]


class EyeChannels(Section, frozen=True):
    """Which channels hold one eye.

    Attributes:
        x: Gaze across the screen.
        y: Gaze up or down the screen.
        pupil: The pupil's size, in any unit.
        confidence: From 0 for a lost eye to 1 for a sure one.
    """

    x: Channel
    y: Channel
    pupil: Channel | None = None
    confidence: Channel | None = None


class LslSettings(Section, frozen=True):
    """For `gazed serve --source lsl`. What is set here outranks the stream's own description.

    Attributes:
        stream: The stream's name or source id. If unset, the one stream of type Gaze.
        search_network: Also look on other PCs, as the lab's own `lsl_api.cfg` says.
        left: The left eye's channels, or those of a lone gaze point.
        right: The right eye's channels.
        unit: Of x and y; "normalized" runs from 0 to 1 over the screen.
        origin: Where x and y are 0. From "top-left" y grows downwards, and from the others upwards.
        min_confidence: An eye whose confidence is below this is lost.
        rate_hz: The tracker's rate, if the stream states none or a wrong one.
        delay_ms: From the eye to the stream's timestamp, for an app that stamps samples as they reach it.
        silence_timeout_ms: A stream that is silent for this long counts as lost.
    """

    stream: str | None = None
    search_network: bool = False
    left: EyeChannels | None = None
    right: EyeChannels | None = None
    unit: Unit | None = None
    origin: Origin | None = None
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.6
    rate_hz: Annotated[float, Meta(ge=20, le=4000)] | None = None
    delay_ms: Annotated[float, Meta(ge=0, le=100)] = 0.0
    silence_timeout_ms: Positive = 500.0


class LslOutletSettings(Section, frozen=True):
    """For `gazed serve --lsl-outlet`.

    Attributes:
        name: Of the gaze stream. The marker stream has "-markers" after it.
        open_to_network: Let other PCs find the streams, as the lab's own `lsl_api.cfg` says.
    """

    name: Annotated[str, Meta(min_length=1)] = "gazed"
    open_to_network: bool = False
