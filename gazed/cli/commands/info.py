"""`gazed info`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import JsonOption

if TYPE_CHECKING:
    from gazed.formats.reading.summary import Summary


@with_file_options
def command(
    file: Annotated[Path, typer.Argument(help="A recording in any format that gazed reads.")],
    reader: Reader,
    as_json: JsonOption = False,
) -> None:
    """Show what a recording holds."""
    import json

    import msgspec

    from gazed.formats.reading.loading import load
    from gazed.formats.reading.summary import summarise

    summary = summarise(load(file, reader.options), reader.screen)
    if as_json:
        print(json.dumps(msgspec.to_builtins(summary), indent=2))
    else:
        for label, text in _describe(summary).items():
            print(f"{label:<9} {text}")


def _describe(summary: "Summary") -> dict[str, str]:
    unit = summary.noise_unit or "(unit unknown)"
    lost = (
        f"{side} {count / summary.samples:.1%} ({count:,})" for side, count in summary.lost_samples.items()
    )
    noise = (f"{side} {rms:g} {unit}" for side, rms in summary.noise_rms.items() if rms is not None)
    lines = {
        "format": summary.format,
        "samples": f"{summary.samples:,}",
        "rate": f"{summary.rate_hz:g} Hz",
        "eyes": summary.eyes,
        "blocks": f"{summary.blocks}"
        + f" ({summary.empty_blocks} without samples)" * bool(summary.empty_blocks),
        "gaps": f"{summary.gaps:,} inside blocks",
        "duration": f"{summary.duration_s:,.1f} s",
        "lost": ", ".join(lost),
        "noise": f"{', '.join(noise) or 'unknown'} (RMS, sample to sample)",
        "messages": f"{summary.messages:,}",
        "geometry": summary.geometry,
    }
    if summary.validations:
        results = (
            f"{each.eye} {each.mean_deg:.2f}° mean, {each.max_deg:.2f}° max" for each in summary.validations
        )
        lines["accuracy"] = "; ".join(results)
    if screen := summary.screen:
        lines["screen"] = (
            f"{screen.width_px:g} x {screen.height_px:g} px, "
            f"{screen.x_px_per_deg:.2f} x {screen.y_px_per_deg:.2f} px/deg"
        )
    return lines
