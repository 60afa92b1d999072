import numpy as np
import pytest
from signals import PROFILES, duration_ms, events, noise, raw_samples, run, saccade, shown_deg, times_ms

from gazed.samples import RESTART

T_MS = times_ms()


@pytest.mark.parametrize("rate_hz", [250, 500, 1000, 2000])
@pytest.mark.parametrize("jump_deg", [2, -8j, -12 + 9j])
@pytest.mark.parametrize("noise_deg", [0, 0.02])
def test_a_saccade_has_one_onset_and_one_landing(rate_hz, jump_deg, noise_deg):
    t_ms = times_ms(rate_hz)
    traced = run(raw_samples(t_ms, saccade(t_ms, 500, jump_deg) + noise(t_ms, noise_deg)))
    (onset,), (landing,) = events(traced, "onset"), events(traced, "landing")
    assert 498 <= onset.began_ms < onset.t_ms <= 516
    assert np.exp(1j * np.radians(onset.direction_deg)) == pytest.approx(jump_deg / abs(jump_deg), abs=0.35)
    assert landing.landed_ms == pytest.approx(500 + duration_ms(jump_deg), abs=10)
    assert complex(landing.x_deg, landing.y_deg) == pytest.approx(jump_deg, abs=0.3)
    assert not events(traced, "blink")
    assert events(traced, "prediction")[0].t_ms == onset.t_ms
    assert traced.in_saccade.sum() == round((landing.t_ms - onset.t_ms) * rate_hz / 1000)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("jump_deg", [3, -10j, 25])
def test_noiseless_movements_unlike_any_eye_are_detected_too(profile, jump_deg):
    traced = run(raw_samples(T_MS, saccade(T_MS, 500, jump_deg, profile)))
    (landing,) = events(traced, "landing")
    assert complex(landing.x_deg, landing.y_deg) == pytest.approx(jump_deg, abs=0.5)
    assert shown_deg(traced)[650:] == pytest.approx(jump_deg, abs=0.01)
    assert np.abs(shown_deg(traced)).max() < 2 * abs(jump_deg) + 5


def test_a_second_saccade_after_a_short_pause_has_its_own_onset():
    gaze = saccade(T_MS, 500, 8) + saccade(T_MS, 498 + duration_ms(8), 5j) + noise(T_MS)
    first, second = events(run(raw_samples(T_MS, gaze)), "landing")
    assert complex(first.x_deg, first.y_deg) == pytest.approx(8, abs=0.3)
    assert complex(second.x_deg, second.y_deg) == pytest.approx(8 + 5j, abs=0.3)


def test_uneven_timestamps():
    t_ms = T_MS[np.random.default_rng(0).random(1000) > 0.35]
    (landing,) = events(run(raw_samples(t_ms, saccade(t_ms, 500, 6) + noise(t_ms))), "landing")
    assert landing.x_deg == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("rate_hz", [250, 1000, 2000])
@pytest.mark.parametrize("glitch_deg", [1, -1j, 0.8, 10])
@pytest.mark.parametrize("noise_deg", [0, 0.03])
def test_one_sample_that_jumps_and_returns_is_no_onset(rate_hz, glitch_deg, noise_deg):
    t_ms = times_ms(rate_hz)
    gaze = noise(t_ms, noise_deg) + (t_ms == 600) * glitch_deg
    traced = run(raw_samples(t_ms, gaze))
    assert traced.events == []
    assert list(t_ms[~traced.valid]) == [600]
    assert np.abs(shown_deg(traced)).max() < 0.15


@pytest.mark.parametrize("noise_deg", [0.01, 0.05, 0.15])
def test_the_detector_adapts_to_noise(noise_deg):
    t_ms = times_ms(seconds=10)
    gaze = noise(t_ms, noise_deg) + saccade(t_ms, 9000, 8)
    traced = run(raw_samples(t_ms, gaze))
    (onset,) = events(traced, "onset")
    assert 9000 < onset.t_ms < 9015
    still = slice(1000, 8900)
    assert np.abs(shown_deg(traced)[still]).mean() < np.abs(gaze[still]).mean()


@pytest.mark.parametrize("seed", range(20))
def test_loud_noise_is_no_saccade_before_its_size_is_known(seed):
    t_ms = times_ms(seconds=0.1)
    assert not events(run(raw_samples(t_ms, noise(t_ms, 0.1, seed))), "onset")


def test_pursuit_is_no_saccade_and_is_drawn_ahead():
    gaze = 0.012 * T_MS + noise(T_MS)
    traced = run(raw_samples(T_MS, gaze))
    assert traced.events == []
    assert np.abs(shown_deg(traced)[400:-20] - gaze[420:]).mean() < 0.5 * 0.012 * 20


@pytest.mark.parametrize("missing", [np.nan, -32768, 1e8, np.inf])
def test_missing_gaze_is_invalid_and_never_drawn(missing):
    gaze = 2 + noise(T_MS)
    gaze[400:500] = complex(missing, missing)
    traced = run(raw_samples(T_MS, gaze))
    assert not traced.valid[400:500].any()
    assert traced.valid[:400].all()
    assert traced.valid[515:].all()
    assert shown_deg(traced) == pytest.approx(2, abs=0.1)
    assert [(event.kind, event.began_ms, event.ended) for event in traced.events] == [
        ("blink", 400, False),
        ("blink", 400, True),
    ]


def test_the_stimulus_stays_put_while_the_lid_drags_gaze_down():
    lid = np.interp(T_MS, [400, 430, 530, 580], [0, 1, 1, 0]) ** 2
    gaze = np.where(lid == 1, np.nan, -12j * lid + noise(T_MS))
    traced = run(raw_samples(T_MS, gaze, pupil=2000 * (1 - 0.7 * lid)))
    assert np.abs(shown_deg(traced)).max() < 3
    assert not events(traced, "landing")
    assert traced.valid[620:].all()


def test_a_dropout_in_flight_does_not_end_the_saccade():
    gaze = saccade(T_MS, 500, 12) + noise(T_MS)
    gaze[520:523] = np.nan
    traced = run(raw_samples(T_MS, gaze))
    assert len(events(traced, "onset")) == len(events(traced, "landing")) == 1
    assert not traced.valid[520:523].any()


@pytest.mark.parametrize(("shift_ms", "flag"), [(-5000, 0), (3000, 0), (0, RESTART)])
def test_a_break_in_time_is_no_saccade(shift_ms, flag):
    after = T_MS >= 500
    samples = raw_samples(T_MS + shift_ms * after, 9 * after + noise(T_MS), flags=flag * (T_MS == 500))
    traced = run(samples)
    assert traced.events == []
    assert shown_deg(traced)[500:] == pytest.approx(9, abs=0.1)


def test_each_timestamp_twice_is_read_as_half_milliseconds():
    t_ms = times_ms(2000)
    gaze = saccade(t_ms, 500, 7) + noise(t_ms)
    doubled, exact = run(raw_samples(np.floor(t_ms), gaze)), run(raw_samples(t_ms, gaze))
    assert doubled.events == exact.events != []


@pytest.mark.parametrize("flag", [0, RESTART])
def test_a_change_of_eye_is_no_saccade(flag):
    after = T_MS >= 500
    left, right = np.where(after, np.nan, noise(T_MS)), np.where(after, 2 + noise(T_MS), np.nan)
    assert run(raw_samples(T_MS, left, right, flags=flag * (T_MS == 500))).events == []


@pytest.mark.parametrize("late_eye", [0, 1])
@pytest.mark.parametrize("lost_from_ms", [0, 400])
def test_one_eye_reopening_late_is_no_saccade_and_no_jump(late_eye, lost_from_ms):
    eyes = [noise(T_MS, seed=1) - 0.5, noise(T_MS, seed=2) + 0.5]
    eyes[late_eye][lost_from_ms:520] = np.nan
    eyes[1 - late_eye][400:500] = np.nan
    traced = run(raw_samples(T_MS, *eyes))
    assert not events(traced, "onset")
    assert np.abs(np.diff(shown_deg(traced))).max() < 0.1
    assert shown_deg(traced)[-1] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("glitch_ms", [510, 525, 545])
def test_a_glitch_in_or_just_after_a_saccade_is_not_valid_and_moves_nothing(glitch_ms):
    gaze = saccade(T_MS, 500, 8) + noise(T_MS)
    traced = run(raw_samples(T_MS, gaze + 10j * (glitch_ms == T_MS)))
    assert list(T_MS[~traced.valid]) == [glitch_ms]
    assert len(events(traced, "onset")) == len(events(traced, "landing")) == 1
    assert np.abs(shown_deg(traced).imag).max() < 1
