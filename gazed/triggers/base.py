"""What every trigger shares."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakMethod

from gazed.errors import GazedError

if TYPE_CHECKING:
    from gazed.client.client import Client

_POLL_INTERVAL_S = 0.0005

_frame_waits: "WeakKeyDictionary[Client, WeakMethod[Callable[[Trigger], None]]]" = WeakKeyDictionary()


def pace_triggers(gaze: "Client", wait: Callable[["Trigger"], None]) -> None:
    """Let a window hold a client's triggers until just before its refresh.

    Args:
        gaze: The client.
        wait: A method that such a trigger calls before it decides. It is held weakly.
    """
    _frame_waits[gaze] = WeakMethod(wait)


class Trigger(ABC):
    """Watches gaze from when it is made or reset, taking no events from the script or other triggers.

    Args:
        gaze: The connection to the daemon.
    """

    def __init__(self, gaze: "Client") -> None:
        self._gaze = gaze
        self._cursor = gaze.listen()
        self._in_frame_loop = True
        self.reset()

    def reset(self) -> None:
        """Forget everything so far, as at the start of a trial."""
        self._cursor.events()

    @abstractmethod
    def poll(self) -> bool:
        """Whether the condition is met. Call it once a frame, just before drawing what depends on it."""

    def wait(self, timeout_s: float, each: Callable[[], object] | None = None) -> bool:
        """Poll until the condition is met (True) or time is up (False).

        Args:
            timeout_s: The longest to wait.
            each: Called between polls. Pass `win.flip` to keep autoDraw stimuli, keys and the pointer alive.
        """
        if timeout_s is None or not 0 <= timeout_s < math.inf:
            raise GazedError(f"timeout_s must be a finite number of seconds, not {timeout_s!r}")
        deadline_s = time.perf_counter() + timeout_s
        self._in_frame_loop = each is not None
        try:
            while not self.poll():
                if time.perf_counter() >= deadline_s:
                    return False
                if each:
                    each()
                else:
                    time.sleep(_POLL_INTERVAL_S)
            return True
        finally:
            self._in_frame_loop = True

    def _wait_for_last_moment(self) -> None:
        """If a window is tied to the client, return just before its refresh; at most once a frame."""
        reference = _frame_waits.get(self._gaze)
        if self._in_frame_loop and reference and (wait := reference()):
            wait(self)
