"""`gazed demo`"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazed.cli.options import ConfigOption
from gazed.cli.service_options import FreePortOption, own_daemon, settings
from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN, USUAL_REFRESH_HZ, Scanout
from gazed.messages import Landing, Sample
from gazed.samples import RawSample

if TYPE_CHECKING:
    from gazed.config import Config
    from gazed.wire.protocol import AnyMessage

_SECONDS_IN_TERMINAL = 10.0
_SECONDS_TO_SCREENSHOT = 3.0
_MOST_SAMPLES_SCORED = 120_000


def command(
    seconds: Annotated[
        float | None, typer.Option(help="How long: 10 s, or in a window until Escape.")
    ] = None,
    paradigm: Annotated[
        str | None, typer.Option(help="Show this in a PsychoPy window, such as scotoma.")
    ] = None,
    screenshot: Annotated[Path | None, typer.Option(help="Save a picture of the window here.")] = None,
    refresh_hz: Annotated[
        float, typer.Option(min=20, max=1000, help="The display that the closing figures are for.")
    ] = USUAL_REFRESH_HZ,
    port: FreePortOption = 0,
    config: ConfigOption = None,
) -> None:
    """Run the whole system on a simulated observer."""
    if seconds is not None and not seconds > 0:
        raise GazedError(f"--seconds must be above 0, not {seconds:g}")
    if paradigm or screenshot:
        from gazed.stimuli.demo import run

        if screenshot and not seconds:
            seconds = _SECONDS_TO_SCREENSHOT
        with own_daemon(config, port, {"source": "simulate"}) as daemon:
            run(paradigm or "scotoma", daemon.port, seconds, screenshot)
        return

    from gazed.latency.tables import outcome_text
    from gazed.latency.trial_run import follow, lead

    seconds = seconds or _SECONDS_IN_TERMINAL
    chosen = settings(config, port)
    samples: list[RawSample] = []
    with own_daemon(config, port, {"source": "simulate", "seconds": seconds, "wait": True}) as daemon:
        print(f"A simulated observer looks around for {seconds:g} s, served on port {daemon.port}.")
        print("Each saccade's mean distance, in flight, from the stimulus to its landing point:\n")
        print(f"{'saccade':>7}{'size':>12}{'predicted':>12}{'newest sample':>16}")
        outcome = follow(_keeping(samples, lead(daemon)), chosen.budget, _print_landing)
        rate_hz = daemon.status.rate_hz
    print(f"\n{outcome_text(outcome)}")
    _print_visible_errors(samples, rate_hz, chosen, refresh_hz)


def _keeping(samples: list[RawSample], messages: Iterable["AnyMessage"]) -> Iterator["AnyMessage"]:
    for message in messages:
        if type(message) is Sample and len(samples) < _MOST_SAMPLES_SCORED:
            samples.append(message.raw)
        yield message


def _print_visible_errors(
    samples: list[RawSample], rate_hz: float, config: "Config", refresh_hz: float
) -> None:
    """The figure that `gazed report --refresh-hz` gives for a recording."""
    import numpy as np

    from gazed.analysis.predictions import fresh_predictions
    from gazed.analysis.timeline import Timeline
    from gazed.analysis.visible import SCORED_MS, visible_errors
    from gazed.formats.recording import Eye, Recording

    if not samples:
        return
    t_ms, x_deg, y_deg, pupil, *_, flags = np.array(samples).T
    recording = Recording(
        Path("demo"), t_ms, {"L": Eye(x_deg, y_deg, pupil)}, flags.astype(np.uint8), rate_hz
    )
    predictions = fresh_predictions(recording, config.pipeline, SCORED_MS, whole=True)
    screen = config.screen.geometry() if config.screen else NOMINAL_SCREEN
    if errors := visible_errors(Timeline(recording), predictions, screen, Scanout.at_rate(refresh_hz)):
        print(f"\nOn a modelled {refresh_hz:g} Hz display, the error in the {SCORED_MS} ms after landing:")
        for name, error_deg, gain in errors.rows():
            print(f"  {name:<20}{error_deg:6.2f} deg" + (f"{gain:7.1f} times smaller" if gain != 1 else ""))
        if errors.gain > 1:
            print(f"Late reading gives {errors.late_share:.0%} of the gain, and prediction the rest.")
        print("Real eyes differ from this one: `gazed report FILE --refresh-hz N` gives the same for yours.")


def _print_landing(landing: Landing, error_deg: float, hold_error_deg: float) -> None:
    errors = f"{error_deg:>8.2f} deg{hold_error_deg:>12.2f} deg"
    print(f"{landing.saccade:>7}{landing.amplitude_deg:>8.1f} deg{errors}")
