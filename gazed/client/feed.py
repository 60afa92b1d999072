"""What a client knows: the newest sample, and the events and status around it."""

import math
import threading
from collections import deque
from collections.abc import Mapping
from itertools import islice
from time import perf_counter
from typing import Any, get_args

import msgspec
import zmq

from gazed.errors import GazedError
from gazed.messages import Event, Message, Onset, Prediction, Sample
from gazed.placement import Placement
from gazed.wire.protocol import AnyMessage, FieldLoss, Notice, Participant, Status
from gazed.wire.sockets import readable
from gazed.wire.subscriber import decode, subscribe

EVENTS_KEPT = 10_000
_DRAIN_S = 0.001  # the longest that one refresh spends on a backlog
_SUSPENDED_S = 0.5  # if not even the background reader has read for this long, the whole process was held
_RECONNECT_MS = 5
_PREDICTION_LIFE_S = 0.15  # longer than any saccade


def to_local_clock(message: Message, offset_s: float) -> None:
    for name in message.__struct_fields__:
        if name.endswith("_s") and not name.endswith("_deg_s"):
            setattr(message, name, getattr(message, name) - offset_s)


class Feed:
    """Samples come on a socket that keeps only the newest, so a read costs the same after any pause.

    Everything else comes in order on a second socket. Times are the daemon's.
    """

    def __init__(self, host: str, port: int, options: Mapping[int, Any], follows_gaze: bool) -> None:
        self.follows_gaze = follows_gaze  # else it takes no samples or events
        self.endpoint, self._host, self._options = f"tcp://{host}:{port}", host, options
        self._samples = self._subscribe_to_samples()
        events = get_args(Event) if follows_gaze else ()
        self._others = subscribe(self.endpoint, options, (*events, Notice, FieldLoss, Participant, Status))
        self.lock = threading.Lock()  # held by whoever uses the sockets or the state
        self.placement = Placement()
        self.status: Status | None = None
        self.field_loss: FieldLoss | None = None
        self.notices: deque[Notice] = deque(maxlen=100)
        self.unlogged: deque[Notice] = deque(maxlen=100)
        self.events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self.events_received = 0
        self.events_lost = 0  # sent by the daemon, and never received
        self.refreshed_s = perf_counter()
        self.clock_offset_s = 0.0  # the daemon's clock minus ours
        self._closed = False
        self._received_at_status = 0
        self._prediction: Prediction | None = None

    def refresh(self) -> bool:
        """Returns whether it left some of a backlog unread."""
        if self._closed:
            raise GazedError("this client is closed")
        before_s, self.refreshed_s = self.refreshed_s, perf_counter()
        if self.refreshed_s - before_s > _SUSPENDED_S:
            self._skip_backlog()
        while (behind := readable(self._others)) and self._take(decode(self._others.recv())):
            pass
        self._read_sample()
        return behind

    def require_gaze(self) -> None:
        if not self.follows_gaze:
            raise GazedError("this client was made with stream_only=True, so only stream() gives it gaze")

    def control_endpoint(self) -> str:
        assert self.status
        return f"tcp://{self._host}:{self.status.control_port}"

    def newest_events(self, count: int) -> list[Event]:
        return list(islice(reversed(self.events), count))[::-1]

    def close(self) -> None:
        self._closed = True
        self._samples.close()
        self._others.close()

    def _skip_backlog(self) -> None:
        """Samples pile up in the network while a process is suspended; a new connection has none."""
        self._read_sample()
        sample = self.placement.sample
        if sample and self.refreshed_s + self.clock_offset_s - sample.sent_s > _SUSPENDED_S / 10:
            self._samples.close()
            self._samples = self._subscribe_to_samples()
            self._samples.poll(_RECONNECT_MS)

    def _read_sample(self) -> None:
        if readable(self._samples):
            sample, prediction = decode(self._samples.recv()), self._prediction
            self.placement.observe(sample)
            if prediction is None:
                return
            # Either socket can run ahead of the other.
            if abs(sample.acquired_s - prediction.acquired_s) > _PREDICTION_LIFE_S:
                self._prediction = self.placement.prediction = None
            elif prediction.seq > sample.seq:
                self.placement.observe(prediction)

    def _subscribe_to_samples(self) -> zmq.Socket:
        kinds = [Sample] if self.follows_gaze else []
        return subscribe(self.endpoint, {**self._options, zmq.CONFLATE: 1}, kinds)

    def _take(self, message: AnyMessage) -> bool:
        """Returns whether there is time for another."""
        if isinstance(message, Status):
            self._take_status(message)
        elif isinstance(message, Notice):
            self.notices.append(message)
            self.unlogged.append(message)
        elif isinstance(message, FieldLoss):
            self.field_loss = message
        elif isinstance(message, Participant):
            self.field_loss = None
        elif isinstance(message, Event):
            self.events.append(message)
            self.events_received += 1
            self._take_event(message)
        return perf_counter() - self.refreshed_s < _DRAIN_S

    def _take_event(self, event: Event) -> None:
        sample = self.placement.sample
        overtaken = (
            sample is not None
            and sample.seq > event.seq
            and (not sample.in_saccade or sample.acquired_s - event.acquired_s > _PREDICTION_LIFE_S)
        )
        self._prediction = event if isinstance(event, Prediction) else None
        if isinstance(event, Onset):  # the samples that ended the last saccade may have been skipped
            self.placement.prediction = None
        if not overtaken:
            self.placement.observe(event)

    def _take_status(self, status: Status) -> None:
        if previous := self.status:
            restarted = status.pid != previous.pid or status.seq < previous.seq
            if restarted:
                self.field_loss = None
            sent = status.events_sent - (0 if restarted else previous.events_sent)
            self.events_lost += max(0, sent - (self.events_received - self._received_at_status))
        self.status, self._received_at_status = status, self.events_received


class Listener:
    """A place in the events, of its own."""

    def __init__(self, feed: Feed, client: object = None) -> None:
        self._feed, self._client = feed, client  # which would close if nothing held it
        with feed.lock:
            feed.refresh()
            self._received, self._lost = feed.events_received, feed.events_lost
        # A backlog that is still arriving lies before a further listener's start.
        self._since_s = perf_counter() + feed.clock_offset_s if client else -math.inf
        self.missed_events = 0  # so far: the backlog overflowed, or the connection was down

    def events(self) -> list[Event]:
        """Onsets, predictions, landings and blinks since the last call, oldest first."""
        feed = self._feed
        feed.require_gaze()
        with feed.lock:
            feed.refresh()
            due = feed.events_received - self._received
            events = feed.newest_events(due)
            missed = due - len(events) + feed.events_lost - self._lost
            self._received, self._lost = feed.events_received, feed.events_lost
        self.missed_events += missed
        if events and events[0].sent_s < self._since_s:
            events = [event for event in events if event.sent_s >= self._since_s]
        if offset_s := feed.clock_offset_s:
            events = [msgspec.structs.replace(event) for event in events]  # other listeners share them
            for event in events:
                to_local_clock(event, offset_s)
        return events
