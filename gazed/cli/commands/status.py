"""`gazed status`."""

from gazed.cli.options import ConfigOption, JsonOption, PortOption
from gazed.cli.service_options import running_daemon
from gazed.errors import GazedError


def command(port: PortOption = None, config: ConfigOption = None, json: JsonOption = False) -> None:
    """Say what a running daemon is doing; fails where there is none, or something is wrong."""
    import msgspec

    from gazed.wire.calls import DaemonReport

    with running_daemon(config, port) as daemon:
        answer = daemon.call("status")
    report = msgspec.convert(answer, DaemonReport)
    if json:
        from json import dumps

        print(dumps(answer))
    else:
        from gazed.service.report_text import report_text

        print(report_text(report))
    if report.problems:
        raise GazedError("; ".join(report.problems))
