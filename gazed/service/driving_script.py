"""What the script that drives the daemon has set up: it ends with that script, and outlives the daemon."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Annotated, Any

import msgspec

from gazed.errors import GazedError
from gazed.messages import Hint
from gazed.samples import NEW_PARTICIPANT, NO_ADAPTATION
from gazed.service.announcer import Announcer
from gazed.service.hot_path import HotPath
from gazed.service.ownership import Ownership
from gazed.sources.base import Source
from gazed.wire.calls import ClientId
from gazed.wire.protocol import TRIAL_END, TRIAL_START, Gap, Marker, Participant
from gazed.wire.tracker_codes import TRIAL_ERROR

ParticipantName = Annotated[str, msgspec.Meta(max_length=200)]
_MOST_WAITING = 32


class Setup(msgspec.Struct):
    """All that a script has set up. Its client keeps a copy, for a restarted daemon.

    Attributes:
        participant: The name that it gave last, or None if it gave none.
        keeps_edf: That participant has an EDF which the daemon looks after.
        adapts: Predictions adapt to the participant.
        is_recording: It has started a trial's recording, and not ended it.
        open_trial: The marker that began the trial under way.
        source: The name of the source that `source_state` is from.
        source_state: See `Source.script_state`.
        copied_at: The wall-clock time of this copy, to tell the newer of two.
    """

    participant: ParticipantName | None = None
    keeps_edf: bool = False
    adapts: bool = True
    is_recording: bool = False
    open_trial: str | None = None
    source: str = ""
    source_state: dict[str, Any] = {}
    copied_at: float = 0.0


class DrivingScript:
    """Lets one script at a time change things, and undoes what it changed when it ends.

    A caller that does not say who it is may drive while no script does, and holds nothing.

    Args:
        ownership: Knows who holds the daemon.
        source: The daemon's.
        hot_path: Takes the participant's flags and hints.
        announcer: Publishes.
        send_batch: Sends the recorder what has been published.

    Attributes:
        setup: What the script has set up so far.
    """

    def __init__(
        self,
        ownership: Ownership,
        source: Source,
        hot_path: HotPath,
        announcer: Announcer,
        send_batch: Callable[[], object],
    ) -> None:
        self.ownership, self.setup = ownership, Setup()
        self._source, self._hot_path, self._announcer = source, hot_path, announcer
        self._send_batch = send_batch
        self._has_hinted = self._is_driven = False
        self._samples_before_participant = 0
        # Setups to carry on with as soon as their clients get the hold, each with its newest sample's time.
        self._waiting: dict[ClientId, tuple[Setup, float | None]] = {}

    def admit(self, client: ClientId | None, call: str) -> None:
        """Let a client change something, and give its script the hold if that is free.

        Args:
            client: None for a caller that has not said who it is.
            call: What it wants to do, for the error.

        Raises:
            GazedError: Another script holds the daemon.
        """
        ownership = self.ownership
        if not ownership.keeps_hold(client):
            if ownership.has_ended(is_wanted=True) or (client and self._is_driven and not ownership.holder):
                self.end()
            if ownership.holder and not ownership.is_holder(client):
                raise self.refusal(call)
            if client and not ownership.holder:
                self._announcer.log.write("info", f"{client} holds the daemon")
                if self._source.traits.is_live and self._hot_path.samples > self._samples_before_participant:
                    self._introduce(None)  # the gaze from before this script may be somebody else's
        self._is_driven = True
        if client and ownership.add(client) and client in self._waiting:
            self._carry_on(client, *self._waiting.pop(client))

    def refusal(self, call: str) -> GazedError:
        """The error for a call from a script that does not hold the daemon.

        Args:
            call: What it wanted to do.
        """
        return GazedError(
            f"{call} is refused: the tracker and the participant are held by another script, "
            f"{self.ownership.holder}, until it ends"
        )

    def copy_of_setup(self) -> Setup:
        """The setup as it is now, for the script's client to keep."""
        self.setup.source, self.setup.source_state = self._source.name, self._source.script_state()
        self.setup.copied_at = time.time()
        return self.setup

    def resume(self, client: ClientId, setup: Setup, last_sample_ms: float | None) -> None:
        """Carry on for a script whose connection was broken, now or once the hold is free.

        Args:
            client: The one that kept the setup.
            setup: What it kept.
            last_sample_ms: The tracker time of the newest sample that it had seen.
        """
        self._keep_waiting(client, setup, last_sample_ms)
        self.admit(client, "carrying on after the daemon's restart")
        self._waiting.pop(client, None)  # still there if it never lost the hold

    def new_participant(self, name: str, keeps_edf: bool) -> None:
        """Begin a new session file, and forget what was learned.

        Args:
            name: The participant's.
            keeps_edf: Also have the source open its own file.
        """
        if keeps_edf and self.setup.keeps_edf and name and name == self.setup.participant:
            return
        had_edf, self.setup.keeps_edf = self.setup.keeps_edf, False  # so that a failed call can be repeated
        self._introduce(name)  # first, since the source names its file in a marker
        if keeps_edf or had_edf:  # else this person's gaze would go into the last one's EDF
            self._source.keep_file(name)
            self.setup.keeps_edf = True

    def set_adaptation(self, on: bool) -> None:
        """Choose whether predictions adapt to the participant.

        Args:
            on: Whether they do.
        """
        self.setup.adapts = on
        self._hot_path.flags = self._hot_path.flags & ~NO_ADAPTATION | NO_ADAPTATION * (not on)

    def expect(self, hint: Hint) -> None:
        """Put a hint in force.

        Args:
            hint: Where the eye is likely to go.
        """
        self._hot_path.pipeline.expect(hint)
        self._has_hinted = True

    def mark(self, text: str, stamped_s: float, *, is_own: bool = True) -> None:
        """Publish a marker, and pass it to the source.

        Args:
            text: What it says.
            stamped_s: When it was sent.
            is_own: It comes from the driving script, and so may begin or end that script's trial.
        """
        self._announcer.publish(Marker(text, stamped_s, self._source.tracker_time_ms(stamped_s)))
        self._source.mark(text, stamped_s)
        if is_own and text.startswith(TRIAL_START):
            self.setup.open_trial = text
        elif is_own and text.startswith(TRIAL_END):
            self.setup.open_trial, self.setup.is_recording = None, False

    def end_with_daemon(self) -> None:
        """The daemon is stopping: stop recording, and fetch the EDF."""
        self._stop_trial("the daemon was stopped")
        if self._is_driven:
            self._release_source(self.setup.participant)

    def end(self) -> None:
        """The script has ended: stop recording, close its file, undo its settings and fetch its EDF."""
        participant, who = self.setup.participant, self.ownership.holder or "a program"
        for client in self.ownership.cut_off:  # if it is alive after all, its next call carries on
            self._keep_waiting(client, self.copy_of_setup(), self._announcer.t_ms)
        self._stop_trial(f"{who} ended")
        self._announcer.log.write("info", f"{who} has let go of the daemon")
        self.ownership.clear()
        self.setup, self._is_driven = Setup(), False
        self._introduce(None)
        self.set_adaptation(True)
        if self._has_hinted:
            self._hot_path.pipeline.expect(Hint([], resets_trust=True))
            self._has_hinted = False
        self._release_source(participant)

    def _stop_trial(self, cause: str) -> None:
        with self._reporting_failure("stop recording"):
            self._source.stop_recording()
        self._read_last_samples()
        if self.setup.is_recording and self.setup.open_trial is not None:
            self.mark(f"{TRIAL_END} {TRIAL_ERROR}", perf_counter())
            self._announcer.notify(f"{cause} in mid-trial", "daemon")

    def _release_source(self, participant: str | None) -> None:
        self._send_batch()  # so that the session file does not wait for the EDF
        with self._reporting_failure("save the tracker's own file"):
            self._source.release(participant or "")

    def _introduce(self, name: str | None) -> None:
        self._read_last_samples()
        self.setup.participant = name
        self._samples_before_participant = self._hot_path.samples
        self._hot_path.flags |= NEW_PARTICIPANT
        self._announcer.publish(Participant(name or "", named_by_script=name is not None))

    def _read_last_samples(self) -> None:
        """A tracker may still hold samples, which must not go into the next participant's file."""
        if self._source.traits.is_live and self._hot_path.is_open:
            self._hot_path.step(0.0)

    def _keep_waiting(self, client: ClientId, setup: Setup, last_sample_ms: float | None) -> None:
        self._waiting[client] = setup, last_sample_ms
        if len(self._waiting) > _MOST_WAITING:
            del self._waiting[next(iter(self._waiting))]

    def _carry_on(self, client: ClientId, kept: Setup, last_sample_ms: float | None) -> None:
        setup, source = self.setup, self._source
        if kept.copied_at <= setup.copied_at:  # another client of this script has brought a newer one
            return
        if kept.participant != setup.participant:
            self._introduce(kept.participant)
        setup.keeps_edf, setup.copied_at = kept.keeps_edf, kept.copied_at
        self.set_adaptation(kept.adapts)
        records = False
        if kept.source == source.name:
            with self._reporting_failure("restore the tracker's settings"):
                records = source.resume(kept.source_state)
        setup.is_recording = records
        if records and kept.open_trial is not None and setup.open_trial is None:
            now_s = perf_counter()
            now_ms = source.tracker_time_ms(now_s)
            lost_ms = 0.0 if last_sample_ms is None else max(now_ms - last_sample_ms, 0.0)
            self.mark(kept.open_trial, now_s - lost_ms / 1000)  # so that this file knows the trial too
            self._announcer.publish(Gap(now_ms - lost_ms, lost_ms, "the daemon was restarted"))
        whose = f"participant {kept.participant}" if kept.participant else "its participant"
        self._announcer.notify(
            f"the daemon was restarted, or the connection to it broke, and gaze was lost meanwhile; {client} "
            f"carries on with {whose} and its settings, in a new session file",
            "daemon",
            error=True,
        )

    @contextmanager
    def _reporting_failure(self, task: str) -> Iterator[None]:
        """No caller waits for these tasks, and their failure must not end the daemon."""
        try:
            yield
        except Exception as error:
            self._announcer.notify(f"could not {task}: {error}", self._source.name, error=True)
            self._announcer.log.write("debug", traceback.format_exc())
