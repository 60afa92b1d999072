from gazed.cli.options import ConfigOption, JsonOption, PortOption
from gazed.cli.service_options import running_daemon


def command(port: PortOption = None, config: ConfigOption = None, json: JsonOption = False) -> None:
    """Say what a running daemon is doing; fails where there is none."""
    import msgspec

    from gazed.wire.calls import DaemonReport

    with running_daemon(config, port) as daemon:
        report = daemon.call("status")
    if json:
        from json import dumps

        print(dumps(report))
    else:
        from gazed.service.report_text import report_text

        print(report_text(msgspec.convert(report, DaemonReport)))
