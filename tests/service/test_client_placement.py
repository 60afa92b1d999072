"""The client against a publisher that sends just what each test says."""

from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import pytest
import zmq
from daemons import wait_for

import gazed
from gazed.geometry import NOMINAL_SCREEN
from gazed.messages import Onset, Prediction, Sample
from gazed.samples import RawSample
from gazed.service.publisher import Publisher
from gazed.wire.protocol import FieldLoss, Participant, Status
from gazed.wire.sockets import bind, open_socket


class Script:
    def __init__(self, context):
        data, self.control = open_socket(context, zmq.XPUB), open_socket(context, zmq.ROUTER)
        self.publisher, self.control_port = Publisher(data), bind(self.control, "127.0.0.1", 0)
        self.captured_s = perf_counter()
        with ThreadPoolExecutor() as pool:
            connecting = pool.submit(gazed.connect, bind(data, "127.0.0.1", 0), 30, stale_ms=30_000)
            wait_for(lambda: self.publisher.publish(self.status("idle")) or connecting.done())
        self.gaze = connecting.result()
        wait_for(lambda: self.publisher.publish(self.stamped(sample(0), -1)) or self.gaze.latest().x_deg == 0)

    def status(self, state, **fields):
        return Status(state, "script", 1000.0, NOMINAL_SCREEN, 5.0, self.control_port, 1, **fields)

    def stamped(self, message, t_ms):
        message.t_ms = 5000 + t_ms
        message.captured_s = self.captured_s + t_ms / 1000
        message.acquired_s = message.captured_s + 0.003
        return message

    def send(self, t_ms, *messages):
        for message in messages:
            self.publisher.publish(self.stamped(message, t_ms))
            if isinstance(message, Sample):
                wait_for(
                    lambda sent=message: (
                        self.gaze._feed.placement.sample.seq == sent.seq or not self.gaze.status
                    )
                )
            else:
                self.publisher.publish(status := self.status(self.gaze.status.state))
                wait_for(lambda sent=status: self.gaze.status.seq == sent.seq)


def sample(x_deg, in_saccade=False, valid=True):
    raw = RawSample(0, x_deg, 0)
    return Sample(x_deg if valid else float("nan"), 0, 1, valid, in_saccade, x_deg, 0, 0, 0, raw)


def prediction():
    return Prediction(1, 10, 0, 1, 20, 10.0, [2, 0, 6, 0, 9, 0])


@pytest.fixture
def script():
    context = zmq.Context()
    script = Script(context)
    yield script
    script.gaze.close()
    context.destroy()


def test_at_follows_the_path_from_when_the_eye_was_seen(script):
    script.send(0, prediction(), sample(2, in_saccade=True))
    gaze, seen_s = script.gaze, script.captured_s + 0.015
    assert gaze.at(seen_s).x_deg == pytest.approx(7.5)
    assert gaze.at(seen_s).in_saccade
    assert gaze.at(seen_s, "landing").x_deg == 10
    assert gaze.at(seen_s, "hold").x_deg == gaze.latest().x_deg == 2
    script.send(30, sample(9.5))
    assert gaze.at(seen_s + 0.03).x_deg == 9.5


def test_an_old_prediction_is_not_used_for_the_next_saccade(script):
    script.send(0, prediction(), sample(2, in_saccade=True))
    script.send(60, Onset(2, 0, 0, 0, 0), sample(-1, in_saccade=True))
    assert script.gaze.at(script.captured_s + 0.08).x_deg == -1
    script.send(65, prediction())
    script.send(400, sample(-3, in_saccade=True))
    assert script.gaze.at(script.captured_s + 0.42).x_deg == -3


def test_a_blink_holds_the_last_good_position(script):
    script.send(0, sample(4, valid=False))
    for gaze in (script.gaze.latest(), script.gaze.at(perf_counter())):
        assert (gaze.x_deg, gaze.valid) == (4, False)


def test_gaze_is_invalid_once_the_tracker_pauses_or_the_sample_is_old(script):
    script.send(0, sample(1))
    assert script.gaze.latest().valid
    script.publisher.publish(script.status("idle"))
    wait_for(lambda: not script.gaze.latest().valid, timeout_s=10)
    script.send(-40_000, prediction(), sample(3, in_saccade=True))
    old = script.gaze.at(perf_counter())
    assert (old.x_deg, old.valid, old.in_saccade) == (3, False, False)
    assert old.age_ms > 40_000


def test_a_client_learns_of_events_that_never_arrived(script):
    script.publisher.publish(prediction())
    script.publisher.publish(script.status("streaming", events_sent=4))
    wait_for(lambda: script.gaze.status.events_sent)
    assert len(script.gaze.events()) == 1
    assert script.gaze.missed_events == 3


def test_a_field_loss_estimate_does_not_pass_to_the_next_participant(script):
    script.send(0, FieldLoss(0.9, 0.8, 1.0, 5))
    assert script.gaze.field_loss.likelihood == 0.9
    script.send(1, Participant("P02"))
    assert script.gaze.field_loss is None


def test_another_protocol_is_named(script):
    with pytest.raises(gazed.GazedError, match="protocol 2"):
        wait_for(lambda: script.publisher.publish(script.status("idle", version=2)) or not script.gaze.status)
