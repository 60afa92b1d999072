"""`gazed monitor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from gazed.cli.options import ConfigOption, PortOption
from gazed.cli.service_options import running_daemon
from gazed.errors import GazedError

if TYPE_CHECKING:
    from gazed.client.client import Client

_REFRESH_S = 0.5
_NOTICES_SHOWN = 5


def command(
    port: PortOption = None,
    config: ConfigOption = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Leave after this long.")] = None,
) -> None:
    """Show a running daemon's latency against its budget, live, until Ctrl-C."""
    import contextlib
    import math
    import time

    from rich.live import Live
    from rich.text import Text

    end_s = time.perf_counter() + (math.inf if seconds is None else seconds)
    with (
        running_daemon(config, port) as daemon,
        Live(auto_refresh=False) as live,
        contextlib.suppress(KeyboardInterrupt),
    ):
        while True:
            text = Text(_describe(daemon))
            text.highlight_regex(r"(?m)^(ERROR|PROBLEM|No answer).*|.*OVER$|\(DOWN\)", "bold red")
            live.update(text, refresh=True)
            if time.perf_counter() >= end_s:
                break
            time.sleep(_REFRESH_S)
    if not live.console.is_terminal:
        print()


def _describe(daemon: "Client") -> str:
    import msgspec

    from gazed.service.report_text import report_text
    from gazed.wire.calls import DaemonReport

    try:
        report = msgspec.convert(daemon.call("status", timeout_s=1), DaemonReport)
    except GazedError:
        return (
            f"No answer on port {daemon.port}; the daemon last said {daemon.status.state!r}. Waiting for it."
        )
    gaze = daemon.latest()
    where = f"{gaze.x_deg:+.1f}, {gaze.y_deg:+.1f} deg" if gaze.valid else "not valid"
    warnings = [
        f"{'warning':<12}{each.origin}: {each.text}" for each in daemon.notices if each.level != "error"
    ]
    return "\n".join(
        [f"{'gaze':<12}{where}", report_text(report, daemon.field_loss), *warnings[-_NOTICES_SHOWN:]]
    )
