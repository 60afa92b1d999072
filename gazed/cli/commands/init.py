"""`gazed init`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from gazed.errors import GazedError

_TEMPLATE = """\
# gazed's settings. docs/configuration.md lists the others.
version = 1

[screen]
width_px = {width_px}
height_px = {height_px}
width_cm = {width_cm}  # of the lit picture, without the bezel
height_cm = {height_cm}
distance_cm = {distance_cm}  # from the eye to the centre of the screen

[display]
# lag_ms = 11.0  # from the flip to light at mid-height, by a photodiode; estimated if unset

[tracker]
address = "{tracker.address}"
rate_hz = {tracker.rate_hz}  # 250, 500, 1000 or 2000
link_filter = {tracker.link_filter}  # 0 to 2: each level smooths more and delays gaze by a sample
file_filter = {tracker.file_filter}  # the same, for the EDF only

[recording]
# folder = 'D:\\data'  # for recordings and fetched EDF files; your data folder if unset
"""
_PLAUSIBLE_DEG = (8, 140)
_UNEVEN_PIXELS = 0.1


def _new(path: Path) -> Path:
    if path.exists():
        raise GazedError(f"{path} exists: edit it, or give another name")
    return path


def command(
    width_px: Annotated[int, typer.Option(min=1, max=32_000, prompt="Screen width in pixels")],
    height_px: Annotated[int, typer.Option(min=1, max=32_000, prompt="Screen height in pixels")],
    width_cm: Annotated[float, typer.Option(prompt="Width of the lit picture in cm")],
    height_cm: Annotated[float, typer.Option(prompt="Height of the lit picture in cm")],
    distance_cm: Annotated[float, typer.Option(prompt="Distance from the eye to its centre in cm")],
    path: Annotated[Path, typer.Argument(callback=_new, is_eager=True)] = Path("gazed.toml"),
) -> None:
    """Write a config for your lab, asking for what no option gives."""
    from gazed.sources.eyelink.settings import TrackerSettings

    if not all(0 < size_cm < math.inf for size_cm in (width_cm, height_cm, distance_cm)):
        raise GazedError("the width, height and distance must be positive numbers of centimetres")
    width_deg, height_deg = (
        2 * math.degrees(math.atan(cm / 2 / distance_cm)) for cm in (width_cm, height_cm)
    )
    if not _PLAUSIBLE_DEG[0] < width_deg < _PLAUSIBLE_DEG[1]:
        raise GazedError(
            f"a picture {width_cm:g} cm wide at {distance_cm:g} cm spans {width_deg:.0f}°; "
            "are both in centimetres?"
        )
    text = _TEMPLATE.format(
        width_px=width_px,
        height_px=height_px,
        width_cm=width_cm,
        height_cm=height_cm,
        distance_cm=distance_cm,
        tracker=TrackerSettings(),
    )
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    typer.echo(f"Wrote {path}. The screen spans {width_deg:.1f}° by {height_deg:.1f}°.")
    if abs(width_cm / width_px * height_px / height_cm - 1) > _UNEVEN_PIXELS:
        typer.echo(
            "These sizes give pixels that are not square; check them, unless the picture is stretched.",
            err=True,
        )
    typer.echo(f'Next: gazed doctor --config "{path}", then gazed serve --source eyelink --config "{path}"')
