"""When gaze is read, with a clock, a display and a frame loop that take no real time."""

import math
import random
from collections import Counter
from itertools import cycle
from statistics import median

import pytest

from gazed.stimuli.pacer import Pacer


class SimulatedClock:
    """Each reading takes 20 microseconds, and a sleep overruns by `oversleep_s()`."""

    def __init__(self, oversleep_s):
        self.now_s, self._oversleep_s = 1000.0, oversleep_s

    def perf_counter(self):
        self.now_s += 2e-5
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds + self._oversleep_s()


def vsync(hz, deadline_ms=0.0):
    """A display that shows a frame at the first refresh at least `deadline_ms` after it is ready."""
    return lambda ready_s, _: math.ceil((ready_s + deadline_ms / 1000) * hz) / hz


def no_vsync(swap_ms):
    return lambda ready_s, _: ready_s + swap_ms / 1000


def compositor(hz):
    """It hands each flip back whenever it gets round to it."""
    chance = random.Random(0)
    return lambda ready_s, _: math.ceil(ready_s * hz) / hz + chance.uniform(0, 0.5 / hz)


def variable_refresh(highest_hz):
    return lambda ready_s, shown_s: max(ready_s + 0.0004, shown_s + 1 / highest_hz)


class Loop:
    """Draws a scene, reads gaze, draws what follows it and flips. Costs are numbers or functions, in ms."""

    def __init__(self, display, nominal_hz=60, late_read=True, oversleep_ms=None, return_ms=None, seed=0):
        self.chance = chance = random.Random(seed)
        self.display = display
        oversleep_ms = oversleep_ms or (lambda: 0.06 + chance.expovariate(1 / 0.04))
        self._return_ms = return_ms or (lambda: 0.1 + chance.expovariate(1 / 0.05))
        self.clock = SimulatedClock(lambda: oversleep_ms() / 1000)
        self.pacer = Pacer(1 / nominal_hz, lambda: None, self.clock)
        self.pacer.enabled = late_read
        self._shown_s = 0.0

    def run(self, frames, scene_ms=0.2, after_ms=0.4, reader="stimulus", changed=False):
        """Returns itself, with the figures of these frames."""
        self.shown_s, self.leads_ms, self.aim_errors_ms, self.timings = [], [], [], []
        for _ in range(frames):
            self._spend(scene_ms)
            if reader:
                self.pacer.wait(reader, lambda: None, may_change=reader == "trigger")
            read_s, expected_s = self.clock.now_s, self.pacer.next_flip_s()
            self._spend(after_ms)
            self.pacer.drawn()
            self.clock.now_s = self._shown_s = self.display(self.clock.now_s, self._shown_s)
            self._spend(self._return_ms)
            self.pacer.flipped(self.clock.now_s, changed)
            self.shown_s.append(self._shown_s)
            self.leads_ms.append((self._shown_s - read_s) * 1000)
            self.aim_errors_ms.append(abs(self._shown_s - expected_s) * 1000)
            self.timings.append(self.pacer.last_frame)
        return self

    @property
    def lead_ms(self):
        return median(self.leads_ms)

    @property
    def states(self):
        return Counter(timing.late_read for timing in self.timings)

    def dropped(self, hz):
        return round((self.shown_s[-1] - self.shown_s[0]) * hz) + 1 - len(self.shown_s)

    def dropped_share(self, hz):
        return self.dropped(hz) / (self.dropped(hz) + len(self.shown_s))

    def _spend(self, cost_ms):
        self.clock.now_s += (cost_ms() if callable(cost_ms) else cost_ms) / 1000


@pytest.mark.parametrize("nominal_hz", [60, 144])
@pytest.mark.parametrize("hz", [50, 59.94, 75, 120, 144, 240])
def test_the_true_refresh_is_found_whatever_psychopy_assumes_and_gaze_is_read_just_before_it(hz, nominal_hz):
    loop = Loop(vsync(hz), nominal_hz).run(40)
    assert loop.dropped(hz) == 0
    loop.run(700)
    assert 1 / loop.pacer.grid.period_s == pytest.approx(hz, rel=1e-4)
    assert loop.dropped(hz) == 0
    assert loop.states["late"] >= 695
    assert loop.lead_ms < 2
    assert max(loop.aim_errors_ms) < 0.3


@pytest.mark.parametrize(("scene_ms", "after_ms"), [(8, 0.4), (0.2, 6), (5, 5)])
def test_the_margin_follows_what_is_drawn_after_the_read_and_not_the_scene(scene_ms, after_ms):
    loop = Loop(vsync(60)).run(300, scene_ms, after_ms)
    assert loop.dropped(60) == 0
    assert after_ms < loop.lead_ms < after_ms + 1.6


@pytest.mark.parametrize("hz", [60, 144, 240])
@pytest.mark.parametrize("refreshes", [2, 3])
def test_a_slow_start_does_not_lock_it_to_a_multiple_of_the_period(hz, refreshes):
    loop = Loop(vsync(hz)).run(200, scene_ms=(refreshes - 0.7) * 1000 / hz)
    assert loop.run(300).dropped(hz) == 0
    assert 1 / loop.pacer.grid.period_s == pytest.approx(hz, rel=1e-3)
    assert loop.states["late"] > 200


def test_a_script_that_misses_every_other_refresh_is_told_so():
    loop = Loop(vsync(60)).run(100, scene_ms=20)
    assert [timing.missed for timing in loop.timings[1:]] == [1] * 99


@pytest.mark.parametrize(("before_hz", "after_hz"), [(60, 120), (120, 60), (60, 144)])
def test_it_follows_a_change_of_the_refresh_rate(before_hz, after_hz):
    loop = Loop(vsync(before_hz), before_hz).run(400)
    loop.display = vsync(after_hz)
    loop.run(800).run(200)
    assert loop.dropped(after_hz) == 0
    assert loop.lead_ms < 2


@pytest.mark.parametrize(
    ("display", "scene_ms"),
    [
        (no_vsync(0.1), (0.2, 0.2)),
        (no_vsync(3.5), (0.2, 0.2)),
        (no_vsync(3.5), (0.2, 1.5)),
        (no_vsync(1.5), (14, 15.5)),
        (compositor(60), (0.2, 0.4)),
        (no_vsync(12), (4, 4)),
        (variable_refresh(144), (8, 14)),
    ],
)
def test_it_does_not_wait_where_flips_are_not_tied_to_a_refresh(display, scene_ms):
    loop = Loop(display)
    loop.run(3000, lambda: loop.chance.uniform(*scene_ms))
    assert loop.states["late"] == 0
    assert loop.states["unlocked"] > 2700
    # An even pace looks like a refresh until a few short waits have tested it.
    assert sum(timing.waited_s for timing in loop.timings) < 0.001 * (loop.shown_s[-1] - loop.shown_s[0])


@pytest.mark.parametrize("display", [variable_refresh(144), no_vsync(1.5)])
def test_a_very_even_pace_whose_flips_hardly_block_looks_like_a_full_frame_and_is_not_slowed(display):
    loop = Loop(display).run(3000, scene_ms=14.7)
    assert set(loop.states) <= {"measuring", "no spare time", "unlocked"}
    assert sum(timing.waited_s for timing in loop.timings) < 0.001 * (loop.shown_s[-1] - loop.shown_s[0])


@pytest.mark.parametrize("deadline_ms", [1, 3, 7])
def test_a_deadline_ahead_of_the_refresh_is_learned_from_a_few_misses(deadline_ms):
    loop = Loop(vsync(60, deadline_ms))
    assert loop.run(200).dropped(60) <= 5
    assert loop.run(6000).dropped_share(60) < 0.0015
    assert loop.lead_ms < 2 * deadline_ms + 1.5


def stalls(chance, usual_ms, share, longest_ms):
    return lambda: usual_ms + (chance.uniform(0, longest_ms) if chance.random() < share else 0)


@pytest.mark.parametrize("hz", [60, 144])
@pytest.mark.parametrize(
    "trouble", ["full scene", "jumping scene", "jumping stimulus", "busy", "coarse sleep"]
)
def test_it_drops_hardly_more_frames_than_reading_at_once(trouble, hz):
    def dropped_share(late_read):
        chance, period_ms = random.Random(1), 1000 / hz
        options, costs = {}, {}
        if trouble == "full scene":
            costs = {"scene_ms": lambda: chance.gauss(0.9 * period_ms, 0.1)}
        elif trouble == "jumping scene":
            costs = {"scene_ms": lambda: chance.uniform(0, 1.2 * period_ms)}
        elif trouble == "jumping stimulus":
            costs = {"after_ms": stalls(chance, 0.4, 0.05, 0.7 * period_ms)}
        elif trouble == "busy":
            options = {name: stalls(chance, 0.1, 0.1, 4) for name in ("oversleep_ms", "return_ms")}
            costs = {"after_ms": stalls(chance, 0.4, 0.03, 4)}
        else:
            options = {"oversleep_ms": lambda: chance.uniform(5, 15.6)}
        loop = Loop(vsync(hz), late_read=late_read, **options)
        return loop.run(2 * hz, **costs).run(2000, **costs).dropped_share(hz)

    assert dropped_share(True) < dropped_share(False) + 0.004


def test_a_jumping_scene_is_still_read_late():
    loop = Loop(vsync(60))
    loop.run(1000, scene_ms=lambda: loop.chance.uniform(0, 20))
    assert loop.states["late"] > 800


@pytest.mark.parametrize("hz", [60, 360])
def test_a_steady_pc_earns_a_shorter_margin(hz):
    loop = Loop(vsync(hz)).run(2200)
    assert loop.dropped(hz) == 0
    assert loop.run(100).lead_ms < 1.1
    assert loop.states["late"] >= 99


def test_a_rare_long_stall_does_not_cost_every_later_frame():
    loop = Loop(vsync(60)).run(80).run(1, after_ms=9).run(30)
    assert loop.lead_ms < 2


def test_it_stops_waiting_where_a_wait_often_loses_the_processor_for_whole_frames():
    chance = random.Random(0)
    loop = Loop(vsync(60), oversleep_ms=lambda: 30 if chance.random() < 0.2 else 0.1).run(100)
    assert loop.run(3000).dropped_share(60) < 0.004


def test_a_script_that_pauses_after_its_last_read_of_each_trial_is_still_read_late():
    loop = Loop(vsync(60))
    for _ in range(10):
        loop.run(1, after_ms=40).run(60)
    assert loop.states["late"] > 45


def test_a_cost_that_recurs_is_soon_covered():
    costs_ms = cycle([0.4] * 29 + [4])
    loop = Loop(vsync(60)).run(600, after_ms=lambda: next(costs_ms))
    assert loop.dropped(60) <= 3  # two may be chance, and the third is taken for a pattern
    assert loop.run(600, after_ms=lambda: next(costs_ms)).dropped(60) == 0


def test_another_reader_is_timed_before_it_is_held():
    loop = Loop(vsync(60)).run(100)
    assert loop.run(100, after_ms=9, reader="trigger").dropped(60) == 0
    assert loop.states["late"] >= 95


def test_room_is_kept_for_a_display_change_that_was_slow_before():
    loop = Loop(vsync(60)).run(100, reader="trigger").run(1, after_ms=4, reader="trigger", changed=True)
    loop.run(100, reader="trigger").run(1, after_ms=4, reader="trigger", changed=True)
    assert loop.timings[0].waited_s > 0
    assert loop.timings[0].missed == 0
    assert loop.run(50).lead_ms < 2


@pytest.mark.parametrize("pause_s", [0.5, 120])
def test_after_a_pause_the_first_frame_is_not_held_and_the_next_ones_are(pause_s):
    loop = Loop(vsync(60)).run(300)
    loop.clock.now_s += pause_s
    loop.run(60)
    assert loop.timings[0].waited_s == 0
    assert loop.dropped(60) == 0
    assert loop.states["late"] > (55 if pause_s < 10 else 30)


def test_it_says_why_it_did_not_wait():
    assert set(Loop(vsync(60), late_read=False).run(100).states) == {"off"}
    assert set(Loop(vsync(60)).run(100).run(100, scene_ms=15.6).states) == {"no spare time"}
    assert set(Loop(vsync(60)).run(100, reader=None).states) == {None}
