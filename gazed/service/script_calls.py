"""The calls with which scripts drive the daemon or tell it things. docs/protocol.md lists them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Annotated, Any

import msgspec

from gazed.config import Config
from gazed.errors import GazedError
from gazed.messages import Hint
from gazed.service.announcer import Announcer
from gazed.service.arguments import checked
from gazed.service.control_server import RemoteCaller
from gazed.service.driving_script import DrivingScript, ParticipantName, Setup
from gazed.sources.base import Source
from gazed.wire.calls import ClientId
from gazed.wire.protocol import TRIAL_START, Frame

Seconds = Annotated[float, msgspec.Meta(gt=-1e12, lt=1e12)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**6)]
_DRIVING_CALLS = ("new_participant", "set_adaptation", "expect")
_TRIAL_CALLS = ("begin_trial", "startRecording")
_STOPPING_CALLS = ("stopRecording", "setOfflineMode")


class ScriptCalls:
    """Serves a script's call with the method `_call_NAME`, or else passes it to the source.

    Args:
        config: The daemon's settings.
        source: The daemon's.
        script: Decides who may drive.
        announcer: Publishes.
        why_not_recording: Asks the recorder whether it can save, and returns why not; None without one.
    """

    def __init__(
        self,
        config: Config,
        source: Source,
        script: DrivingScript,
        announcer: Announcer,
        why_not_recording: Callable[[], str] | None,
    ) -> None:
        self._config, self._source, self._script, self._announcer = config, source, script, announcer
        self._why_not_recording = why_not_recording
        # At a desk with nothing recorded there is nothing to spoil, so scripts may run trials side by side.
        self._trials_take_hold = why_not_recording is not None or source.traits.is_live
        self._driving_calls = {*_DRIVING_CALLS, *source.driving_calls}
        if self._trials_take_hold:
            self._driving_calls.add("begin_trial")
        names = [name.removeprefix("_call_") for name in dir(self) if name.startswith("_call_")]
        self._methods = {name: checked(name, getattr(self, f"_call_{name}")) for name in names}
        self._client: ClientId | None = None  # whose call is being served

    def would_refuse(self, name: str, client: ClientId | None) -> bool:
        """Whether a call needs the hold, and another script has that.

        Args:
            name: The call.
            client: Who makes it.
        """
        ownership = self._script.ownership
        if name not in self._driving_calls or not ownership.holder or ownership.is_holder(client):
            return False
        return not ownership.has_ended(is_wanted=True)  # it may have died this moment, in mid-call

    def serve(self, name: str, args: Sequence[Any], caller: RemoteCaller) -> Any:
        """Run a call, and return its result.

        Args:
            name: The call.
            args: Its arguments, not yet checked.
            caller: Who makes it.
        """
        self._client = caller.client
        if drives := name in self._driving_calls:
            self._script.admit(caller.client, name)
        try:
            if name in _TRIAL_CALLS and self._why_not_recording and (cause := self._why_not_recording()):
                raise GazedError(f"the trial was not started, because it could not be recorded: {cause}")
            method = self._methods.get(name)
            result = method(args) if method else self._source.call(name, args, caller)
            if drives and name in (*_TRIAL_CALLS, *_STOPPING_CALLS):
                self._script.setup.is_recording = name in _TRIAL_CALLS
            return result
        finally:
            if drives and caller.client and caller.awaits_reply:
                caller.setup = self._script.copy_of_setup()

    def _call_mark(self, text: str, stamped_s: Seconds) -> None:
        script, client = self._script, self._client
        # A pylink script marks its trial before it starts recording, and the mark belongs in its own file.
        if client and self._trials_take_hold and text.startswith(TRIAL_START):
            with suppress(GazedError):  # a mark is never refused
                script.admit(client, "mark")
        script.mark(text, stamped_s, is_own=script.ownership.is_holder(client))

    def _call_frame(
        self,
        flip_s: Seconds,
        x_deg: float,
        y_deg: float,
        sample_age_ms: float,
        frames_dropped: Count,
        refresh_ms: float | None = None,
        lag_ms: float | None = None,
        lit_after_ms: float | None = None,
        late_read: str = "",
    ) -> None:
        shown = flip_s, self._source.tracker_time_ms(flip_s), x_deg, y_deg, sample_age_ms, frames_dropped
        self._announcer.publish(Frame(*shown, refresh_ms, lag_ms, lit_after_ms, late_read))

    def _call_tracker_time(self) -> float:
        return self._source.tracker_time_ms(perf_counter())

    def _call_begin_trial(self) -> None:
        """`serve` has done all that this asks for."""

    def _call_new_participant(self, name: ParticipantName, keeps_edf: bool = False) -> None:
        self._script.new_participant(name, keeps_edf)
        if self._why_not_recording:
            self._why_not_recording()  # only to wait, so that the script may read the last file at once

    def _call_set_adaptation(self, on: bool) -> None:
        if on and not self._config.pipeline.adapt:
            raise GazedError("adaptation is turned off by pipeline.adapt in the daemon's config")
        self._script.set_adaptation(on)

    def _call_expect(self, hint: Hint) -> None:
        self._script.expect(hint)

    def _call_resume(self, setup: Setup, last_sample_ms: float | None) -> None:
        if self._client is None:
            raise GazedError("resume is for a client that says who it is")
        self._script.resume(self._client, setup, last_sample_ms)

    def _call_release(self) -> None:
        if self._client:
            self._script.ownership.remove(self._client)
