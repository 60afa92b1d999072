"""What every trigger shares."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

from gazed.errors import GazedError

if TYPE_CHECKING:
    from gazed.client.client import Client

_POLL_INTERVAL_S = 0.0005


def require_confidence(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise GazedError(f"confidence must lie between 0 and 1, such as 0.9, not {confidence!r}")
    return confidence


class Trigger(ABC):
    """Watches gaze from when it is made or reset, taking no events from the script or other triggers."""

    def __init__(self, gaze: "Client") -> None:
        self._gaze = gaze
        self._cursor = gaze.listen()
        self.reset()

    def reset(self) -> None:
        """Forget everything so far, as at the start of a trial."""
        self._cursor.events()

    @abstractmethod
    def poll(self) -> bool:
        """Whether the condition is met. Never blocks; call it once a frame, just before drawing."""

    def wait(self, timeout_s: float, each: Callable[[], object] | None = None) -> bool:
        """Poll until the condition is met (True) or time is up (False), calling `each` in between.

        Pass `each=win.flip` to keep a window's autoDraw stimuli, keys and pointer alive.
        """
        if timeout_s is None or not 0 <= timeout_s < math.inf:
            raise GazedError(f"timeout_s must be a finite number of seconds, not {timeout_s!r}")
        deadline_s = time.perf_counter() + timeout_s
        while not self.poll():
            if time.perf_counter() >= deadline_s:
                return False
            if each:
                each()
            else:
                time.sleep(_POLL_INTERVAL_S)
        return True
