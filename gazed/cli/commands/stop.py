"""`gazed stop`."""

from gazed.cli.options import ConfigOption, PortOption
from gazed.cli.service_options import running_daemon
from gazed.errors import GazedError

_PATIENCE_S = 40.0
_EXIT_S = 2.0  # for Python to wind down


def command(port: PortOption = None, config: ConfigOption = None) -> None:
    """End a running daemon, and wait until its files are closed; fails if anything could not be saved."""
    import contextlib
    import time

    import psutil

    from gazed.wire.calls import STOP_ORIGIN
    from gazed.wire.protocol import LAST_STATES, Notice, Status
    from gazed.wire.sockets import is_listening

    with (
        running_daemon(config, port) as daemon,
        contextlib.closing(daemon.subscribe([Notice, Status])) as news,
    ):
        pid = daemon.status.pid
        daemon.call("stop")
        deadline_s = time.perf_counter() + _PATIENCE_S
        while is_listening(daemon.host, daemon.port):  # it lets go of its port last
            if daemon.status.state == "transferring":  # an EDF may take minutes
                deadline_s = time.perf_counter() + _PATIENCE_S
            if time.perf_counter() > deadline_s:
                raise GazedError(
                    f"the daemon (pid {pid}) has not ended {_PATIENCE_S:g} s after being told to"
                )
            time.sleep(0.02)
        with contextlib.suppress(psutil.Error):
            process, deadline_s = psutil.Process(pid), time.perf_counter() + _EXIT_S
            while process.status() != psutil.STATUS_ZOMBIE and time.perf_counter() < deadline_s:
                time.sleep(0.01)
        last_words = news.pending()
    which = f"the daemon on port {daemon.port} (pid {pid})"
    if losses := [
        each.text for each in last_words if isinstance(each, Notice) and each.origin == STOP_ORIGIN
    ]:
        raise GazedError(f"{which} has stopped, but {losses[0]}")
    if not any(isinstance(each, Status) and each.state in LAST_STATES for each in last_words):
        raise GazedError(f"{which} died before it had closed its files; see its log")
    print(f"stopped {which}")
