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
from gazed.wire.calibration import Calibration
from gazed.wire.protocol import FieldLoss, Notice, Participant, Status, topic, topics
from gazed.wire.sockets import readable
from gazed.wire.subscriber import decode, subscribe

EVENTS_KEPT = 10_000
_DRAIN_S = 0.001  # the longest that one refresh spends on a backlog
_SUSPENDED_S = 0.5  # if not even the background reader has read for this long, the whole process was held
_RECONNECT_MS = 5
_PREDICTION_LIFE_S = 0.15  # longer than any saccade


def to_local_clock(message: Message, offset_s: float) -> None:
    """Change a message's times in seconds from the daemon's clock to this PC's.

    Args:
        message: It is changed in place.
        offset_s: The daemon's clock minus this PC's.
    """
    for name in message.__struct_fields__:
        if name.endswith("_s") and not name.endswith("_deg_s"):
            setattr(message, name, getattr(message, name) - offset_s)


class Feed:
    """Samples come on a socket that keeps only the newest, so a read costs the same after any pause.

    Everything else comes in order on a second socket. Times are the daemon's.

    Args:
        host: The daemon's PC.
        port: Its data socket's port.
        options: ZeroMQ's socket options, such as keys.
        follows_gaze: Whether to take samples and events at all.
    """

    def __init__(self, host: str, port: int, options: Mapping[int, Any], follows_gaze: bool) -> None:
        self.follows_gaze = follows_gaze
        self.host, self.port, self.endpoint, self.options = host, port, f"tcp://{host}:{port}", options
        self._sample_topic = topic(Sample)[:-1]
        self._samples = self._subscribe_to_samples()
        events = get_args(Event) if follows_gaze else ()
        kinds = (*events, Notice, FieldLoss, Participant, Calibration, Status)
        self._others = subscribe(self.endpoint, options, kinds)
        for prefix in topics(Sample) if follows_gaze else ():  # see `_adopt_sample_topic`
            if prefix != self._sample_topic:
                self._others.set(zmq.SUBSCRIBE, prefix)
        self.lock = threading.Lock()  # held by whoever uses the sockets or the state
        self.placement = Placement()
        self.status: Status | None = None
        self.field_loss: FieldLoss | None = None
        self.calibration: Calibration | None = None
        self.notices: deque[Notice] = deque(maxlen=100)
        self.unlogged: deque[Notice] = deque(maxlen=100)
        self.events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self.events_received = 0
        self.events_lost = 0  # sent by the daemon, and never received
        self.refreshed_s = perf_counter()
        self.clock_offset_s = 0.0  # the daemon's clock minus ours
        self.closed = False
        self._received_at_status = 0
        self._prediction: Prediction | None = None

    def refresh(self) -> bool:
        """Read what has come, holding `lock`, and return whether some of a backlog is left."""
        if self.closed:
            raise GazedError("this client is closed")
        before_s, self.refreshed_s = self.refreshed_s, perf_counter()
        if self.refreshed_s - before_s > _SUSPENDED_S:
            self._skip_backlog()
        while (behind := readable(self._others)) and self._take(self._others.recv()):
            pass
        self._read_sample()
        return behind

    def refreshed(self) -> "Feed":
        """This feed, after taking `lock` and reading what has come."""
        with self.lock:
            self.refresh()
        return self

    def add_notice(self, notice: Notice) -> None:
        """Keep a notice for the script, and for the log.

        Args:
            notice: The daemon's, or the client's own.
        """
        self.notices.append(notice)
        self.unlogged.append(notice)

    def require_gaze(self) -> None:
        """Raise `GazedError` if this feed takes no samples or events."""
        if not self.follows_gaze:
            raise GazedError("this client was made with stream_only=True, so only stream() gives it gaze")

    def control_endpoint(self) -> str:
        """The control socket's address, by the newest status."""
        assert self.status
        return f"tcp://{self.host}:{self.status.control_port}"

    def close(self) -> None:
        """Close both sockets."""
        self.closed = True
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
            assert sample is not None
            self.placement.observe(sample)
            if prediction is None:
                return
            # Either socket can run ahead of the other.
            if abs(sample.acquired_s - prediction.acquired_s) > _PREDICTION_LIFE_S:
                self._prediction = self.placement.prediction = None
            elif prediction.seq > sample.seq:
                self.placement.observe(prediction)

    def _subscribe_to_samples(self) -> zmq.Socket:
        wanted: dict[int, bytes] = {zmq.SUBSCRIBE: self._sample_topic} if self.follows_gaze else {}
        return subscribe(self.endpoint, {**self.options, zmq.CONFLATE: 1, **wanted}, ())

    def _adopt_sample_topic(self, encoded: bytes) -> None:
        """This daemon's samples have another number of fields than ours, and so another prefix.

        A socket that keeps only the newest message can have only one subscription. So the other socket
        listens for all the other prefixes, and the first sample that it gets shows which one to use.
        """
        if not encoded.startswith(self._sample_topic):
            self._others.set(zmq.SUBSCRIBE, self._sample_topic)
            self._sample_topic = next(filter(encoded.startswith, topics(Sample)))
            self._others.set(zmq.UNSUBSCRIBE, self._sample_topic)
            self._samples.close()
            self._samples = self._subscribe_to_samples()

    def _take(self, encoded: bytes) -> bool:
        """Returns whether there is time for another."""
        message = decode(encoded)
        if isinstance(message, Status):
            self._take_status(message)
        elif isinstance(message, Notice):
            self.add_notice(message)
        elif isinstance(message, FieldLoss):
            self.field_loss = message
        elif isinstance(message, Participant):
            self.field_loss = None
        elif isinstance(message, Event):
            self.events.append(message)
            self.events_received += 1
            self._take_event(message)
        elif isinstance(message, Calibration):
            self.calibration = message
        elif isinstance(message, Sample):
            self._adopt_sample_topic(encoded)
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
                self.add_notice(Notice("warning", "client", "the daemon was restarted"))
            sent = status.events_sent - (0 if restarted else previous.events_sent)
            self.events_lost += max(0, sent - (self.events_received - self._received_at_status))
        self.status, self._received_at_status = status, self.events_received


class Listener:
    """An independent reader of events. `Client.listen` makes one.

    Args:
        feed: The client's.
        client: Kept from closing for as long as this lives; None for the client's own listener.

    Attributes:
        missed_events: How many were left out so far, because too many waited or the connection was down.
    """

    def __init__(self, feed: Feed, client: object = None) -> None:
        self._feed, self._client = feed, client
        with feed.lock:
            feed.refresh()
            self._received, self._lost = feed.events_received, feed.events_lost
        # Events that were sent earlier and are still on their way are not this listener's.
        self._since_s = perf_counter() + feed.clock_offset_s if client else -math.inf
        self.missed_events = 0

    def events(self) -> list[Event]:
        """Onsets, predictions, landings and blinks since the last call, oldest first."""
        feed = self._feed
        feed.require_gaze()
        with feed.lock:
            feed.refresh()
            due = feed.events_received - self._received
            events = list(islice(reversed(feed.events), due))[::-1]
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
