import math
import time
from types import SimpleNamespace

import numpy as np
import pytest
from daemons import running_daemon, wait_for
from looking import interrupted_fixation, look_at_deg

from gazed import GazedError
from gazed.geometry import NOMINAL_SCREEN
from gazed.messages import Prediction
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import RawSample
from gazed.settings import PipelineSettings
from gazed.triggers import Boundary, Circle, FixationCheck, Rectangle, SaccadeOnset, WillLand


def fires_during(gaze, trigger, start_deg, end_deg):
    """Poll through one saccade. It is repeated if this process was held up for part of the flight."""
    for _ in range(100):
        look_at_deg(gaze, *start_deg)
        trigger.reset()
        assert not trigger.poll()
        cursor, thirds_polled = gaze.listen(), set()
        gaze.move_pointer(*gaze.screen.to_px(*end_deg))
        while not any(event.kind == "landing" for event in cursor.events()):
            if trigger.poll():
                return True
            if (now := gaze.latest()).in_saccade:
                thirds_polled.add(
                    min(int(3 * math.dist(now[:2], start_deg) / math.dist(start_deg, end_deg)), 2)
                )
            time.sleep(0.001)
        if len(thirds_polled) == 3:
            return False
    pytest.fail("no saccade could be watched")


@pytest.mark.parametrize(
    ("settings", "end_deg", "fires"),
    [
        ({}, (0, 12), True),
        ({"direction_deg": 90}, (0, 12), True),
        ({"direction_deg": 0}, (0, 12), False),
        ({"direction_deg": 180, "tolerance_deg": 30}, (-14, -3), True),
        ({"start": Circle(5, 0, 2)}, (14, 0), False),
        ({"min_amplitude_deg": 6}, (14, 0), True),
        ({"min_amplitude_deg": 16}, (12, 0), False),
    ],
)
def test_saccade_onset_is_gated(gaze, settings, end_deg, fires):
    assert fires_during(gaze, SaccadeOnset(gaze, **settings), (0, 0), end_deg) == fires


def test_will_land_fires_in_flight_for_the_region_that_is_reached_only(gaze):
    reached = WillLand(gaze, Circle(7, 0, 5), confidence=0.8)
    assert fires_during(gaze, reached, (-7, 0), (7, 0))
    assert reached.chance >= 0.8
    assert not fires_during(gaze, WillLand(gaze, Circle(7, 10, 3)), (-7, 0), (7, 0))


def test_a_saccade_that_has_landed_unpolled_triggers_no_change_and_the_script_keeps_its_events(gaze):
    look_at_deg(gaze, -5, 0)
    gaze.events()
    onset, landing = SaccadeOnset(gaze), WillLand(gaze, Circle(5, 0, 5))
    look_at_deg(gaze, 5, 0)
    assert not onset.poll()
    assert not landing.poll()
    assert {"onset", "landing"} <= {event.kind for event in gaze.events()}


def test_a_boundary_fires_on_crossing_or_earlier_by_prediction(gaze):
    def fires_early(boundary):
        assert fires_during(gaze, boundary, (-12, 0), (12, 0)) or boundary.poll()
        return boundary.fired_by == "prediction" and boundary.in_saccade

    plain = Boundary(gaze, 5)
    assert not fires_early(plain)
    assert plain.fired_by == "crossing"
    wait_for(lambda: fires_early(Boundary(gaze, 5, confidence=0.9)))
    assert not fires_during(gaze, Boundary(gaze, 10, confidence=0.9), (-12, 0), (2, 0))


def test_a_boundary_needs_gaze_before_it_first_and_sees_a_crossing_between_polls(gaze):
    look_at_deg(gaze, 5, 0)
    rightward, leftward = Boundary(gaze, 0), Boundary(gaze, 0, "left")
    other_line = Boundary(gaze, 0, bottom_deg=2, top_deg=4)
    assert not rightward.poll()
    look_at_deg(gaze, -5, 0)
    assert not rightward.poll()
    assert leftward.poll()
    look_at_deg(gaze, 5, 0)
    look_at_deg(gaze, -5, 0)
    assert rightward.poll()
    assert not rightward.in_saccade
    assert not other_line.poll()


class SteppedClient:
    """The real pipeline, moved on by hand so that a trigger is polled at every sample."""

    screen = NOMINAL_SCREEN

    def __init__(self):
        self._pipeline, self._listeners = Pipeline(PipelineSettings()), []

    def push(self, *raw):
        *events, self._sample = self._pipeline.push(RawSample(*raw))
        for waiting in self._listeners:
            waiting += events

    def listen(self):
        self._listeners.append(waiting := [])
        return SimpleNamespace(events=lambda: [waiting.pop(0) for _ in tuple(waiting)])

    def latest(self):
        return self._sample

    def mark(self, text):
        self.marked = text


@pytest.mark.parametrize("rate_hz", [250, 1000, 2000])
@pytest.mark.parametrize("glitch_deg", [0.2, 0.4, 0.55, 1, 8])
def test_a_glitch_of_one_sample_fires_no_boundary_but_a_slow_drift_does(glitch_deg, rate_hz):
    gaze, noise = SteppedClient(), np.random.default_rng(0)
    boundary = Boundary(gaze, 0.75 * glitch_deg, confidence=0.9)
    for number, t_ms in enumerate(np.arange(0, 4000, 1000 / rate_hz)):
        x_deg, y_deg = noise.normal(0, 0.01, 2)
        drift_deg = glitch_deg * max(t_ms - 2000, 0) / 2000
        gaze.push(t_ms, x_deg + (drift_deg or glitch_deg * (number % 97 == 96)), y_deg)
        assert not (boundary.poll() | boundary.poll()) or t_ms > 3000
    assert boundary.fired_by == "crossing"
    assert gaze.marked.startswith("BOUNDARY FIRED x_px=")


def test_a_fixation_check_takes_its_dwell_and_sees_a_glance_between_polls(gaze):
    look_at_deg(gaze, 3, 3)
    first_sample_s = time.perf_counter() - gaze.latest().age_ms / 1000
    check = FixationCheck(gaze, Circle(3, 3, 1), dwell_ms=150)
    assert check.wait(30)
    assert time.perf_counter() - first_sample_s >= 0.149
    look_at_deg(gaze, 8, 3)
    look_at_deg(gaze, 3, 3)
    assert not check.poll()
    assert check.breaks == 1


def test_a_wait_times_out(gaze):
    look_at_deg(gaze, 0, 0)
    calls, began_s = [], time.perf_counter()
    assert not FixationCheck(gaze, Circle(9, 9, 1), dwell_ms=0).wait(0.05, each=lambda: calls.append(1))
    assert calls
    assert time.perf_counter() - began_s >= 0.05


def test_a_fixation_check_holds_through_blinks_of_100_ms(blinking_daemon):
    with blinking_daemon.connect() as gaze:
        check, blinks = FixationCheck(gaze, Circle(6, 3, 1), dwell_ms=200), []
        assert check.wait(30)
        gaze.events()
        while len(blinks) < 2:
            assert check.poll()
            blinks += [event for event in gaze.events() if event.kind == "blink" and event.ended]
            time.sleep(0.002)
        assert check.breaks == 0


@pytest.mark.parametrize("during_gap", [(np.nan, np.nan), (35, 0)], ids=["lost", "tracked"])
def test_500_ms_off_screen_breaks_a_fixation_check(tmp_path, during_gap):
    path = interrupted_fixation(tmp_path / "away.npz", (6, 3), 500, during_gap)
    with running_daemon(tmp_path, source=path) as daemon, daemon.connect() as gaze:
        check = FixationCheck(gaze, Circle(6, 3, 1), dwell_ms=100)
        assert check.wait(30)
        wait_for(lambda: not check.poll())
        assert check.breaks == 1
        assert check.wait(30)
        daemon.kill()
        wait_for(lambda: not check.poll())


def test_the_chance_of_a_region_matches_random_landings():
    chance = np.random.default_rng(0)
    for _ in range(40):
        x_deg, y_deg = chance.uniform(-3, 3, 2)
        radius_deg, size_deg = np.exp(chance.uniform(-3, 2, 2))
        prediction = Prediction(1, x_deg, y_deg, radius_deg, 10, 2, [])
        x, y = chance.normal([[x_deg], [y_deg]], radius_deg / 2.146, (2, 40_000))
        circle, strip = Circle(0, 0, size_deg), Rectangle(left_deg=0, bottom_deg=-1, top_deg=size_deg)
        assert circle.chance_of(prediction) == pytest.approx(np.mean(np.hypot(x, y) < size_deg), abs=0.012)
        assert strip.chance_of(prediction) == pytest.approx(
            np.mean((x > 0) & (y > -1) & (y < size_deg)), abs=0.012
        )
        assert Circle(x_deg, y_deg, radius_deg).chance_of(prediction) == pytest.approx(0.9, abs=0.002)


def test_bad_settings_are_refused_by_name(gaze):
    here = Circle(0, 0, 1)
    for make, cause in [
        (lambda: Circle(0, 0, 0), "radius"),
        (lambda: Rectangle(bottom_deg=1, top_deg=-1), "y is up"),
        (lambda: WillLand(gaze, here, confidence=95), "confidence"),
        (lambda: Boundary(gaze, 0, "up"), "direction"),
        (lambda: SaccadeOnset(gaze, 0, tolerance_deg=0), "tolerance_deg"),
        (lambda: SaccadeOnset(gaze, min_amplitude_deg=-1), "min_amplitude_deg"),
        (lambda: FixationCheck(gaze, here, dwell_ms=-1), "dwell_ms"),
        (lambda: FixationCheck(gaze, here).wait(math.inf), "timeout_s"),
        (lambda: FixationCheck(gaze, here).wait(None), "timeout_s"),
    ]:
        with pytest.raises(GazedError, match=cause):
            make()
