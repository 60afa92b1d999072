"""Which channels of a stream hold gaze, and in what unit.

Streams describe their channels as XDF's Gaze Meta-Data page lays out. Two makers' apps depart from it:
Tobii Pro's calls its normalized positions "screencoords", and Gazepoint's gives only its API's labels.
"""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple
from xml.etree import ElementTree

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.lsl.settings import Channel, EyeChannels, LslSettings, Unit

_UNITS: dict[str, Unit] = {
    **dict.fromkeys(("pixels", "pixel", "px"), "pixels"),
    **dict.fromkeys(("normalized", "normalised"), "normalized"),
}
# By manufacturer and unit. Gazepoint's "percent" runs from 0 to 1.
_MAKERS_UNITS: dict[tuple[str, str], Unit] = {
    ("tobiipro", "screencoords"): "normalized",
    ("gazepoint", "percent"): "normalized",
}
_GAZEPOINT_EYES = [
    EyeChannels("LPOGX", "LPOGY", "LPD", "LPOGV"),
    EyeChannels("RPOGX", "RPOGY", "RPD", "RPOGV"),
]
_PUPIL_TYPES = ("diameter", "pupilsize", "radius", "diameterx", "radiusx")
_NOT_A_SCREEN = ("world", "camera", "scene")  # how such coordinate systems' names begin
_LOST_CODES = (0.0, -1.0)  # apps without NaN send one of these as both x and y
_FURTHEST_SCREENS = 2.0  # from the centre; beyond lie codes such as -32768
_LOST = nan, nan, nan


class _Described(NamedTuple):
    """What a stream says of one channel; all but the label in lower case."""

    label: str = ""
    eye: str = ""
    type: str = ""
    unit: str = ""
    coordinate_system: str = ""


class _Places(NamedTuple):
    """Where one eye's values lie in a sample."""

    x: int
    y: int
    pupil: int | None
    confidence: int | None


class Layout:
    """Turns a stream's samples into degrees."""

    def __init__(self, stream_xml: str, settings: LslSettings, screen: Screen) -> None:
        """Work the layout out from the stream's description and the config.

        Args:
            stream_xml: The stream's full description.
            settings: What the config says, which outranks it.
            screen: The screen that the tracker was calibrated on.

        Raises:
            GazedError: The channels or their unit are unclear, or gaze is not on a screen.
        """
        stream = ElementTree.fromstring(stream_xml)
        self._name, count = stream.findtext("name"), int(stream.findtext("channel_count", "0"))
        if stream.findtext("channel_format") == "string":
            raise self._error("holds text, not gaze: name another in lsl.stream")
        described = [_describe(channel) for channel in stream.iterfind("desc/channels/channel")]
        self._channels = (described + [_Described()] * count)[:count]
        self._screen, self._min_confidence = screen, settings.min_confidence

        is_configured = bool(settings.left or settings.right)
        eyes = [settings.left, settings.right] if is_configured else self._described_eyes()
        self._eyes = [self._places(eye) if eye else None for eye in eyes]
        positions = [self._channels[place] for eye in self._eyes if eye for place in (eye.x, eye.y)]
        if not is_configured:
            self._require_screen(positions)
        maker = (stream.findtext("desc//manufacturer") or "").strip().lower()
        unit = settings.unit or self._described_unit(positions, maker)
        origin = settings.origin or "top-left"

        width_px, height_px = screen.width_px, screen.height_px
        across_px, down_px = (width_px, height_px) if unit == "normalized" else (1.0, 1.0)
        self._step_px = across_px, down_px if origin == "top-left" else -down_px
        origins_px = {"top-left": (0.0, 0.0), "bottom-left": (0.0, height_px)}
        self._origin_px = origins_px.get(origin, (width_px / 2, height_px / 2))
        self._lost_codes = () if origin == "center" else _LOST_CODES

    def eyes(self, sample: Sequence[float]) -> tuple[float, float, float, float, float, float]:
        """The left eye's x_deg, y_deg and pupil, then the right eye's; NaN for an eye that is lost.

        Args:
            sample: One value for each channel.
        """
        left, right = self._eyes
        return self._eye(sample, left) + self._eye(sample, right)

    def _eye(self, sample: Sequence[float], eye: _Places | None) -> tuple[float, float, float]:
        if eye is None or (eye.confidence is not None and not sample[eye.confidence] >= self._min_confidence):
            return _LOST
        x, y, screen = sample[eye.x], sample[eye.y], self._screen
        x_px, y_px = self._origin_px[0] + x * self._step_px[0], self._origin_px[1] + y * self._step_px[1]
        screens_away = abs(x_px / screen.width_px - 0.5) + abs(y_px / screen.height_px - 0.5)
        if not screens_away < _FURTHEST_SCREENS or (x == y and x in self._lost_codes):
            return _LOST
        pupil = nan if eye.pupil is None else float(sample[eye.pupil])
        return (*screen.to_deg(x_px, y_px), pupil if pupil > 0 else nan)

    def _described_eyes(self) -> Sequence[EyeChannels | None]:
        labels = {channel.label for channel in self._channels}
        if all({eye.x, eye.y, eye.pupil, eye.confidence} <= labels for eye in _GAZEPOINT_EYES):
            return _GAZEPOINT_EYES
        eyes = [self._described_eye("left"), self._described_eye("right")]
        if not any(eyes):
            eyes[0] = self._described_eye("both", "")
        if not any(eyes):
            raise self._channels_error("does not say which channels are ScreenX and ScreenY")
        return eyes

    def _described_eye(self, *sides: str) -> EyeChannels | None:
        def numbers(types: Sequence[str], eyes: Sequence[str] = sides) -> list[int]:
            return [
                number
                for number, channel in enumerate(self._channels, 1)
                if channel.type in types and channel.eye in eyes
            ]

        xs, ys = numbers(["screenx"]), numbers(["screeny"])
        if not (xs and ys):
            return None
        if len(xs) > 1 or len(ys) > 1:
            raise self._channels_error(f"has several ScreenX and ScreenY channels for the eye {sides[0]!r}")
        pupils = numbers(_PUPIL_TYPES)
        confidences = numbers(["confidence"]) or numbers(["confidence"], ["both", ""])
        return EyeChannels(xs[0], ys[0], min(pupils, default=None), min(confidences, default=None))

    def _places(self, eye: EyeChannels) -> _Places:
        extras = [None if each is None else self._place(each) for each in (eye.pupil, eye.confidence)]
        return _Places(self._place(eye.x), self._place(eye.y), *extras)

    def _place(self, channel: Channel) -> int:
        labels = [described.label for described in self._channels]
        if isinstance(channel, int) and channel <= len(labels):
            return channel - 1
        if isinstance(channel, str) and labels.count(channel) == 1:
            return labels.index(channel)
        raise self._channels_error(
            f"has {'several channels' if channel in labels else 'no channel'} {channel!r}"
        )

    def _require_screen(self, positions: Sequence[_Described]) -> None:
        for channel in positions:
            if channel.coordinate_system.startswith(_NOT_A_SCREEN):
                raise self._error(
                    f"gives gaze in the coordinates {channel.coordinate_system!r}, as glasses do for their "
                    "scene camera, and not on a screen. Name a stream of gaze mapped to the screen in "
                    "lsl.stream; or, if these are screen positions after all, name the channels in lsl.left"
                )

    def _described_unit(self, positions: Sequence[_Described], maker: str) -> Unit:
        stated = sorted({channel.unit for channel in positions})
        units = {_UNITS.get(unit) or _MAKERS_UNITS.get((maker, unit)) for unit in stated}
        if len(units) == 1 and (unit := units.pop()):
            return unit
        said = f"gives gaze in {' and '.join(map(repr, stated))}" if any(stated) else "states no unit"
        raise self._error(f'{said}: set lsl.unit to "pixels" or "normalized" (0 to 1), whichever it is')

    def _channels_error(self, why: str) -> GazedError:
        listed = ", ".join(f"{number} {each.label}".strip() for number, each in enumerate(self._channels, 1))
        return self._error(
            f"{why}: name them under [lsl], as in left = {{ x = 1, y = 2 }}. Its channels are {listed}"
        )

    def _error(self, why: str) -> GazedError:
        return GazedError(f"the LSL stream {self._name!r} {why}")


def _describe(channel: ElementTree.Element) -> _Described:
    label, *others = ((channel.findtext(field) or "").strip() for field in _Described._fields)
    return _Described(label, *(text.lower() for text in others))
