"""The EyeLink as the daemon's source."""

import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Arrival, Caller, Host, Source
from gazed.sources.eyelink.connection import Mode
from gazed.sources.eyelink.edf_files import EdfFiles
from gazed.sources.eyelink.edf_messages import EdfMessages
from gazed.sources.eyelink.library import import_pylink
from gazed.sources.eyelink.link import Link
from gazed.sources.eyelink.script_calls import ARGUMENTS, DRIVING_CALLS, ScriptCalls
from gazed.sources.eyelink.script_settings import ScriptSettings
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.tracker_text import checked_command
from gazed.wire.calibration import Calibration
from gazed.wire.edf_names import tracker_file_name
from gazed.wire.protocol import Marker, SourceTraits

_SHORTEST_RESTART_S = 5.0  # a tracker's start that seems later by less than this is the clocks' drift


class _ScriptState(msgspec.Struct):
    """What a script keeps for the daemon that follows this one."""

    commands: list[str]
    values_before: dict[str, str]
    open_name: str | None
    unfetched: dict[str, str]
    recording: tuple[int, int] | None
    needs_calibration: bool
    booted_at_s: float | None  # by time.time()
    results: list[Calibration]


class EyeLinkSource(Source):
    """Idle until a script starts recording. `Source` explains the methods.

    Args:
        settings: The config's [tracker] section.
        screen: The config's [screen].
        folder: Where fetched EDF files go.

    Raises:
        GazedError: The screen is unknown, or pylink is not usable.
    """

    name = "eyelink"
    traits = SourceTraits(is_live=True, has_tracker_calls=True, description="an EyeLink tracker")
    driving_calls = frozenset(DRIVING_CALLS)

    def __init__(self, settings: TrackerSettings, screen: Screen | None, folder: Path) -> None:
        if screen is None:
            raise GazedError(
                "an EyeLink needs the screen's size and distance, or degrees would be wrong: "
                "write a config with `gazed init` and pass it with --config"
            )
        self.screen = screen
        self._settings, self._folder = settings, folder
        self._pylink = import_pylink()
        self._link: Link | None = None
        self._script_settings = ScriptSettings()
        self._owes_tidying = False  # for a script that ended while the link was down
        self._take_mode(Mode.asked_by(settings))

    @property
    def link(self) -> Link:
        """The link to the tracker, once the source is open."""
        assert self._link, "the source is not open"
        return self._link

    @property
    def problem(self) -> str:  # type: ignore[override]
        """What keeps the tracker from recording now; empty if nothing does."""
        return self._link.problem if self._link else ""

    def open(self, host: Host) -> None:
        """Connect to the tracker and set it up.

        Args:
            host: The daemon.
        """
        self._host = host
        link = self._link = Link(self._pylink, self._settings, self.screen, host, self._take_mode)
        link.on_reconnect = self._carry_on
        self._messages = EdfMessages(link, host)
        self._files = EdfFiles(link, host, self.screen, self._folder)
        self._calls = ScriptCalls(link, host, self.screen, self._files, self._script_settings)
        link.announce("idle")

    def read(self, timeout_s: float) -> Sequence[Arrival]:
        """The samples that have come.

        Args:
            timeout_s: How long to wait for the first.
        """
        self._messages.follow_up()
        return self.link.read(timeout_s)

    def tracker_time_ms(self, host_s: float) -> float:
        """The tracker's time at a moment.

        Args:
            host_s: The moment, by `time.perf_counter()`.
        """
        return self.link.clock.tracker_ms(host_s)

    def mark(self, text: str, stamped_s: float) -> None:
        """Write a script's message into the EDF; while the link is down, when it is back.

        Args:
            text: The message.
            stamped_s: When the script sent it.
        """
        self._messages.send(text, stamped_s)

    def call(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        """Serve a call of a script's `tracker`.

        Args:
            name: pylink's name for it.
            args: As the script sent them.
            caller: The script.
        """
        if name not in ARGUMENTS:
            return super().call(name, args, caller)
        self._messages.catch_up()
        return self._calls.serve(name, args, caller)

    def stop_recording(self) -> None:
        """Stop at once, for a script that has ended."""
        with suppress(RuntimeError):  # the link may be down
            self.link.stop()

    def release(self, participant: str) -> None:
        """Fetch the EDF files that the script left, and undo its settings.

        Args:
            participant: Unused: each file's destination was chosen when it was opened.
        """
        self._calls.forget_results()
        self._owes_tidying = True
        if self.link.connection:
            try:
                self._tidy()
            except (GazedError, RuntimeError) as error:
                if not self.link.turns_out_dead():
                    self._owes_tidying = False
                    self._host.notify(f"cannot tidy up after the script: {error}", error=True)

    def keep_file(self, participant: str) -> None:
        """Open an EDF that is fetched under the participant's name when the script ends.

        Args:
            participant: Any text.
        """
        dest = re.sub(r"[^\w-]+", "_", participant).strip("_")[:100] or time.strftime("%Y-%m-%d_%H%M%S")
        name = f"G{secrets.token_hex(4)[:7].upper()}.EDF"

        def open_file() -> None:
            self._messages.catch_up()
            with self._calls.slow("transferring", "opening an EDF"):
                self._files.save_unfetched()
                self._files.open(name, dest=f"{dest}.edf")

        self._calls.attempt("opening an EDF", open_file)
        # Each file names the other, in case both the script and the daemon die before the EDF is fetched.
        now_s = time.perf_counter()
        self._host.publish(Marker(f"EDF {name}", now_s, self.tracker_time_ms(now_s)))
        self.mark(f"PARTICIPANT {participant}", now_s)

    def script_state(self) -> dict[str, Any]:
        """What `resume` needs to carry on for the script that holds the tracker."""
        settings, files, link = self._script_settings, self._files, self.link
        state = _ScriptState(
            list(settings.commands.values()),
            settings.values_before,
            files.open_name,
            files.unfetched,
            link.recording,
            link.needs_calibration,
            link.clock.booted_at_s,
            self._calls.results,
        )
        return msgspec.to_builtins(state)

    def resume(self, state: dict[str, Any]) -> bool:
        """Carry on where an earlier daemon was cut off.

        Args:
            state: What that daemon's `script_state` last gave.

        Returns:
            Whether the tracker records again.
        """
        earlier = msgspec.convert(state, _ScriptState)
        self._calls.attempt("resuming", lambda: self._resume(earlier))
        return bool(self.link.recording)

    def close(self) -> None:
        """Stop recording, close the EDF and let go of the tracker."""
        if self._link:
            for step in (self._link.stop, self._messages.catch_up, self._files.close, self._link.close):
                with suppress(RuntimeError, GazedError):  # the link may be down
                    step()

    def _resume(self, earlier: _ScriptState) -> None:
        link, connection = self.link, self.link.connected()
        if link.recording:
            return  # another of the script's clients came first
        self._calls.results = earlier.results
        before_s, now_s = earlier.booted_at_s, link.clock.booted_at_s
        if earlier.needs_calibration or (before_s and now_s and now_s > before_s + _SHORTEST_RESTART_S):
            link.demand_calibration()
        for name, value in earlier.values_before.items():
            checked_command(f"{name} = {value}", self.screen)
            self._script_settings.values_before[name] = value
        for command in earlier.commands:
            self._script_settings.send(connection, checked_command(command, self.screen), is_recording=False)
        self._files.unfetched |= {tracker_file_name(name): dest for name, dest in earlier.unfetched.items()}
        self._files.open_name = earlier.open_name and tracker_file_name(earlier.open_name)
        self._files.reopen_if_closed()
        if earlier.recording and not link.needs_calibration:
            link.start(*(int(bool(flag)) for flag in earlier.recording))

    def _carry_on(self) -> None:
        """Runs on each new connection."""
        self._messages.take_back_unconfirmed()
        try:
            if self._owes_tidying:
                self._tidy()
            self._script_settings.send_again(self.link.connected())
            self._files.reopen_if_closed()
            self._messages.catch_up()
        except (GazedError, RuntimeError) as error:
            if not self.link.connected().answers():
                raise
            self._owes_tidying = False
            self._host.notify(f"after reconnecting: {error}", error=True)

    def _tidy(self) -> None:
        self._messages.catch_up()
        if self._files.unfetched:
            with self._calls.slow("transferring", "fetching an EDF"):
                self._files.save_unfetched()
        self._script_settings.undo(self.link.connected())
        self._owes_tidying = False

    def _take_mode(self, mode: Mode) -> None:
        self.rate_hz, self.delay_ms = float(mode.rate_hz), mode.delay_ms
