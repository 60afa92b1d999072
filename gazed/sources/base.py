"""What the daemon asks of a source. Every call comes from the one hot thread."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.samples import RawSample
from gazed.wire.protocol import AnyMessage, SourceTraits

# A sample, and the perf_counter() time at which it became available to read.
Arrival = tuple[RawSample, float]


class Host(Protocol):
    """The daemon, as a source sees it."""

    def announce(self, state: str) -> None:
        """Publish a `Status` with this state. It is on its way on return, so a slow call may follow."""

    def notify(self, text: str, *, error: bool = False) -> None:
        """Publish and log a `Notice`; an error also shows in `gazed status`."""

    def publish(self, message: AnyMessage) -> None:
        """Send a message of the source's own to the clients and the session file."""

    def count_dropped(self, samples: int) -> None:
        """Tell the latency monitor of samples that never arrived."""


class Caller(Protocol):
    """The script whose call is being served."""

    def tell(self, name: str, *args: Any) -> None:
        """Run one of the script's callbacks, without waiting."""

    def ask(self, name: str, *args: Any, timeout_s: float) -> Any:
        """Run one and return its answer; raises `GazedError` if none comes in time."""


class Source(ABC):
    name: str
    screen: Screen
    rate_hz: float
    delay_ms: float = 0.0  # from the eye to the sample being available
    traits: SourceTraits = SourceTraits()
    finished: bool = False

    def open(self, host: Host) -> None:  # noqa: B027 (optional)
        """Start, and announce the first state."""

    @abstractmethod
    def read(self, timeout_s: float) -> Sequence[Arrival]:
        """Every sample that is ready, in order, waiting up to `timeout_s` for the first."""

    @abstractmethod
    def tracker_time_ms(self, host_s: float) -> float:
        """The tracker's time at a perf_counter() time."""

    def mark(self, text: str, stamped_s: float) -> None:  # noqa: B027 (optional)
        """Pass a script's message on to the tracker's own file."""

    def call(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        """Serve a control request that the daemon itself does not know."""
        raise GazedError(f"the {self.name} source has no call named {name!r}")

    def close(self) -> None:  # noqa: B027 (optional)
        """Stop the tracker's recording and let go of it."""
