from itertools import pairwise

import numpy as np
import pytest

from gazed.analysis.events import parse_fixations, trace_of
from gazed.field_loss.inputs.simulated import simulated_trace
from gazed.field_loss.models.features import with_context
from gazed.field_loss.models.windows import normalised, window_starts
from gazed.formats import read
from gazed.sources.simulator import Observer


def scan_path(*places, rest_ms=300, flight_ms=40):
    flight = (1 - np.cos(np.linspace(0, np.pi, flight_ms))) / 2
    parts = [np.full(rest_ms, places[0], complex)]
    for start, end in pairwise(places):
        parts += [start + (end - start) * flight, np.full(rest_ms, end, complex)]
    path = np.concatenate(parts)
    return np.column_stack([path.real, path.imag, np.full(len(path), 900.0)])


def test_features_of_a_known_scan_path():
    fixations, _ = parse_fixations(scan_path(0, 5, 5 + 8j, 0))
    second = {name: values[1] for name, values in fixations.items()}
    assert len(fixations["x_deg"]) == 2  # the first and last are cut off
    assert second == {
        "duration_ms": pytest.approx(300, abs=10),
        "x_deg": pytest.approx(5, abs=0.01),
        "y_deg": pytest.approx(8, abs=0.01),
        "pupil": 900,
        "saccade_ms": pytest.approx(40, abs=10),
        "start_x_deg": pytest.approx(5),
        "start_y_deg": pytest.approx(0, abs=0.05),
        "end_x_deg": pytest.approx(5),
        "end_y_deg": pytest.approx(8, abs=0.05),
        "amplitude_deg": pytest.approx(8, abs=0.1),
        "peak_speed_deg_s": pytest.approx(8 * np.pi / 2 / 0.039, rel=0.02),
        "blink_ms": 0,
    }


@pytest.mark.parametrize(("step_deg", "flight_ms", "count"), [(0.08, 2, 1), (0.5, 12, 2), (2, 400, 1)])
def test_a_saccade_must_be_both_fast_and_far_enough(step_deg, flight_ms, count):
    middle = scan_path(5, 5 + step_deg, flight_ms=flight_ms)
    trace = np.concatenate([scan_path(0, 5), middle, scan_path(5 + step_deg, 0)])
    assert len(parse_fixations(trace)[1]) == count


def test_a_blink_is_no_saccade():
    trace = scan_path(0, 5, 0, rest_ms=800)
    trace[1200:1320] = np.nan
    trace[1180:1200, 1] = -np.linspace(0, 6, 20)  # the lid
    fixations, _ = parse_fixations(trace)
    assert fixations["blink_ms"][1] == 120
    assert np.isnan(fixations["peak_speed_deg_s"][1])
    assert fixations["y_deg"] == pytest.approx([0, 0], abs=0.01)


@pytest.mark.parametrize("rows", [0, 1, 10, 500])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_short_or_lost_traces_hold_no_fixation(rows, value):
    features = with_context(parse_fixations(np.full((rows, 3), value))[0])
    assert {len(values) for values in features.values()} == {0}


@pytest.mark.parametrize("name", ["monoRemote500.asc", "left_eye.asc"])
def test_fixations_end_where_the_eyelink_said(shared, name):
    path = shared / "data" / "formats" / name
    lines = path.read_text(errors="replace").splitlines()
    theirs_ms = np.array([float(line.split()[3]) for line in lines if line.startswith("EFIX")])
    t_ms, trace = trace_of(read(path))
    close = np.abs(t_ms[parse_fixations(trace)[1]][:, None] - theirs_ms) <= 10
    assert close.any(axis=0).mean() > 0.9
    assert close.any(axis=1).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_features_depend_on_neither_the_future_nor_the_distant_past(seed):
    trace = simulated_trace(8, seed, Observer(blinks_per_min=30))
    (whole, whole_ends), (part, part_ends) = parse_fixations(trace), parse_fixations(trace[1500:6500])
    settled = np.flatnonzero(part_ends < 4900)[2:]
    same = whole_ends.searchsorted(part_ends[settled] + 1500)
    assert len(settled) > 5
    for name, values in with_context(part).items():
        np.testing.assert_allclose(values[settled], with_context(whole)[name][same], err_msg=name)


def test_windows_overlap_by_half():
    assert list(window_starts(4100, 1600)) == [0, 800, 1600, 2400]


@pytest.mark.parametrize("angle", [0.3, 2, -1.7])
def test_a_window_is_the_same_wherever_it_lies_and_however_it_is_turned(angle):
    window = simulated_trace(1.6, 0, Observer(blinks_per_min=0))
    moved = (window[:, 0] + 1j * window[:, 1]) * np.exp(1j * angle) + 4 - 2j
    result = normalised(np.column_stack([moved.real, moved.imag, window[:, 2]]))
    np.testing.assert_allclose(result, normalised(window), atol=1e-4)
    assert result[0, :2] == pytest.approx([0, 0])
    assert result[1, 0] == pytest.approx(0, abs=1e-6) and result[1, 1] > 0
    assert result[:, 3] == pytest.approx(window[:, 2])


def test_a_window_with_a_blink_is_kept_unless_most_of_it_is_lost():
    window = simulated_trace(1.6, 0, Observer(blinks_per_min=0))
    window[700:850] = np.nan
    result = normalised(window)
    assert np.isfinite(result).all()
    assert np.flatnonzero(result[:, 2]).tolist() == list(range(650, 900))
    window[:850] = np.nan
    assert normalised(window) is None
