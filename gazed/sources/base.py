"""What the daemon asks of a source. Every call comes from the one thread that also reads the samples."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.messages import Hint
from gazed.samples import RawSample
from gazed.wire.protocol import AnyMessage, SourceTraits

# A sample, and the perf_counter() time at which it became available to read.
Arrival = tuple[RawSample, float]


class Host(Protocol):
    """The daemon, as a source sees it."""

    def announce(self, state: str) -> None:
        """Publish a `Status`. It is on its way on return, so a slow call may follow.

        Args:
            state: One of those that `Status.state` lists.
        """

    def notify(self, text: str, *, error: bool = False) -> None:
        """Publish and log a `Notice`.

        Args:
            text: What happened.
            error: It is more than a warning, and `gazed status` lists it.
        """

    def publish(self, message: AnyMessage) -> None:
        """Send a message of the source's own to the clients and the session file.

        Args:
            message: The daemon fills in the fields that all messages share.
        """

    def count_dropped(self, samples: int) -> None:
        """Tell the latency monitor of samples that never arrived.

        Args:
            samples: How many, since the last call.
        """

    def report_gap(self, began_ms: float, duration_ms: float, cause: str) -> None:
        """State in the session file that gaze was wanted and none came. Call it when that is over.

        Args:
            began_ms: The tracker time of the last sample before it.
            duration_ms: How long it lasted.
            cause: Why, in words for the report.
        """

    def expect(self, hint: Hint) -> None:
        """Put a recorded hint in force from the next sample that `read` returns.

        Args:
            hint: As it was stored.
        """


class Caller(Protocol):
    """The script whose call is being served."""

    def tell(self, name: str, *args: Any) -> None:
        """Run one of the script's callbacks, without waiting.

        Args:
            name: The callback.
            *args: Its arguments.
        """

    def ask(self, name: str, *args: Any, timeout_s: float) -> Any:
        """Run one of the script's callbacks, and return its answer.

        Args:
            name: The callback.
            *args: Its arguments.
            timeout_s: How long the script may take.

        Raises:
            GazedError: The callback failed or took too long, or the script has ended.
        """


class Source(ABC):
    """Where gaze comes from. Only `read` and `tracker_time_ms` have to be written.

    Attributes:
        name: For people to read.
        screen: What converts between degrees and pixels.
        rate_hz: The sampling rate.
        delay_ms: From the eye to the sample being available.
        traits: What it is and can do.
        driving_calls: Those of its calls that change something, and so are for one script at a time.
        problem: What is wrong now, or empty. `gazed status` fails on it.
        finished: It has no more samples, so the daemon ends.
    """

    name: str
    screen: Screen
    rate_hz: float
    delay_ms: float = 0.0
    traits: SourceTraits = SourceTraits()
    driving_calls: frozenset[str] = frozenset()
    problem: str = ""
    finished: bool = False

    def open(self, host: Host) -> None:  # noqa: B027 (optional)
        """Start, and announce the first state.

        Args:
            host: The daemon.
        """

    @abstractmethod
    def read(self, timeout_s: float) -> Sequence[Arrival]:
        """Every sample that is ready, in order.

        Args:
            timeout_s: How long to wait for the first.
        """

    @abstractmethod
    def tracker_time_ms(self, host_s: float) -> float:
        """The tracker's time at one moment.

        Args:
            host_s: That moment's `perf_counter()` time.
        """

    def mark(self, text: str, stamped_s: float) -> None:  # noqa: B027 (optional)
        """Pass a script's message on to the tracker's own file.

        Args:
            text: The message.
            stamped_s: When the script sent it.
        """

    def call(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        """Serve a control call that the daemon itself does not know, and return its result.

        Args:
            name: The call.
            args: Its arguments, not yet checked.
            caller: The script, for callbacks.
        """
        raise GazedError(f"the {self.name} source has no call named {name!r}")

    def keep_file(self, participant: str) -> None:  # noqa: B027 (optional)
        """Open the tracker's own file under an unused name, for `release` to fetch.

        Args:
            participant: Whose it is; it may be empty.
        """

    def stop_recording(self) -> None:  # noqa: B027 (optional)
        """The driving script has ended: stop at once. The daemon then reads the last samples."""

    def release(self, participant: str) -> None:  # noqa: B027 (optional)
        """After `stop_recording`: make the tracker's own file safe, and forget the script's settings.

        Args:
            participant: The last that the script named; it may be empty.
        """

    def script_state(self) -> dict[str, Any]:
        """What the driving script has set up here, as plain data. Its client keeps it for `resume`."""
        return {}

    def resume(self, state: dict[str, Any]) -> bool:
        """Carry on for a script that outlived the last daemon, and return whether recording goes on.

        Args:
            state: What that daemon's `script_state` last gave. It comes from a client, so check it.
        """
        return False

    def close(self) -> None:  # noqa: B027 (optional)
        """Stop the tracker's recording and let go of it."""
