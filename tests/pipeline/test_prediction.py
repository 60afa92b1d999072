import gc
from itertools import chain

import msgspec
import numpy as np
import onnx
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from onnxruntime import InferenceSession
from signals import events, noise, raw_samples, run, saccade, shown_deg, times_ms

from gazed.bundled_files import DEFAULT_MODEL
from gazed.errors import GazedError
from gazed.formats.session.reader import read_session
from gazed.messages import Hint, Prediction
from gazed.pipeline.model import Model
from gazed.pipeline.pipeline import Pipeline
from gazed.pipeline.radius import RadiusScale
from gazed.pipeline.tuning import CURRENT_TUNING
from gazed.placement import Placement
from gazed.reports.prediction_table import COLUMNS
from gazed.samples import NEW_PARTICIPANT, NO_ADAPTATION, RESTART, SUPERSEDED, RawSample
from gazed.settings import PipelineSettings
from gazed.sources.simulator import simulate

SIMULATED = list(simulate(seconds=6, seed=1))
quick = settings(max_examples=25, deadline=None, derandomize=True, database=None, phases=[Phase.generate])


def encoded(samples, pipeline=None, **chosen):
    """As bytes, in which NaN equals NaN."""
    pipeline = pipeline or Pipeline(PipelineSettings(**chosen))
    return [msgspec.msgpack.encode(pipeline.push(sample)) for sample in samples]


@quick
@given(st.integers(1, len(SIMULATED)))
def test_cutting_a_recording_short_changes_no_earlier_row(length):
    whole, cut = run(SIMULATED), run(SIMULATED[:length])
    assert cut.events == [event for event in whole.events if event.t_ms < length]
    for name in COLUMNS:
        np.testing.assert_array_equal(getattr(cut, name), getattr(whole, name)[:length])


MISHAPS = {
    "glitch": lambda each: each._replace(left_x_deg=each.left_x_deg + 3),
    "dropout": lambda each: each._replace(left_x_deg=np.nan),
    "second eye": lambda each: each._replace(right_x_deg=each.left_x_deg + 0.4, right_y_deg=each.left_y_deg),
    "other eye": lambda each: RawSample(each.t_ms, np.nan, np.nan, np.nan, *each[1:4]),
    "repeated time": lambda each: each._replace(t_ms=each.t_ms - 1),
    "late": lambda each: each._replace(t_ms=each.t_ms + 0.3),
    **{
        f"flag {flag}": lambda each, flag=flag: each._replace(flags=flag)
        for flag in (RESTART, NEW_PARTICIPANT, NO_ADAPTATION, SUPERSEDED)
    },
}


@quick
@given(st.integers(0, 1000), st.sampled_from([1, 2, 3]), st.sampled_from([0, 1, 5]))
def test_reading_ahead_changes_no_message(seed, every, update_ms):
    rng, samples = np.random.default_rng(seed), SIMULATED[::every]
    for row in rng.choice(len(samples), 150):
        samples[row] = MISHAPS[rng.choice(list(MISHAPS))](samples[row])
    pipeline = Pipeline(PipelineSettings(update_ms=update_ms))
    assert encoded(pipeline.reading_ahead(samples), pipeline) == encoded(samples, update_ms=update_ms)


def test_reading_ahead_spares_most_runs_of_the_network(monkeypatch):
    runs, run_bound = [], InferenceSession.run_with_iobinding
    monkeypatch.setattr(InferenceSession, "run_with_iobinding", lambda *given: runs.append(run_bound(*given)))
    encoded(SIMULATED)
    one_by_one = len(runs)
    run(SIMULATED)
    assert len(runs) - one_by_one < 0.6 * one_by_one


def test_a_trace_draws_where_a_client_would():
    samples = [each._replace(left_x_deg=np.nan) if each.t_ms % 37 == 0 else each for each in SIMULATED]
    pipeline, placement, drawn = Pipeline(PipelineSettings()), Placement(), []
    for sample in samples:
        for message in pipeline.push(sample):
            placement.observe(message)
        drawn.append(placement.position_deg(sample.t_ms + 20))
    traced = run(samples)
    np.testing.assert_array_equal(np.column_stack([traced.display_x_deg, traced.display_y_deg]), drawn)
    np.testing.assert_array_equal(
        [traced.placement_at(row).position_deg(row + 20) for row in range(6000)], drawn
    )


@pytest.mark.parametrize(
    ("update_ms", "rate_hz", "gap_ms"), [(5, 1000, 5), (1, 2000, 1), (0, 2000, 0.5), (1, 250, 4)]
)
def test_predictions_come_at_the_set_interval(update_ms, rate_hz, gap_ms):
    t_ms = times_ms(rate_hz)
    traced = run(raw_samples(t_ms, saccade(t_ms, 500, 15) + noise(t_ms)), update_ms=update_ms)
    assert set(np.diff([prediction.t_ms for prediction in events(traced, "prediction")])) == {gap_ms}


@pytest.mark.parametrize("latency_ms", [10, 20, 35])
def test_the_first_frames_after_a_landing_beat_hold(latency_ms):
    truth = []
    traced = run(simulate(seconds=20, truth=truth), latency_ms)
    gaze = traced.x_deg + 1j * traced.y_deg
    landings = [round(start_ms + shape.duration_ms) for start_ms, shape in truth[:-1]]
    seen = np.add.outer(landings, range(latency_ms)).ravel()
    ours, hold = (
        np.nanmean(abs(drawn[seen - latency_ms] - gaze[seen])) for drawn in (shown_deg(traced), gaze)
    )
    assert ours < hold


def test_no_look_ahead_draws_where_the_eye_is():
    traced = run(SIMULATED, latency_ms=0)
    error_deg = abs(shown_deg(traced) - (traced.x_deg + 1j * traced.y_deg))
    assert error_deg[traced.in_saccade].mean() < 0.15


def test_keeping_warm_changes_nothing():
    warm, cold = Pipeline(PipelineSettings()), Pipeline(PipelineSettings())
    for pipeline in (warm, cold):
        pipeline.expect(Hint([(0, 0), (5, 3), (-6, 1)]))
    rehearsed = [warm.keep_warm() or msgspec.msgpack.encode(warm.push(sample)) for sample in SIMULATED]
    assert rehearsed == encoded(SIMULATED, cold)


def test_a_new_participant_starts_afresh():
    used = Pipeline(PipelineSettings())
    encoded(simulate(seconds=5, seed=2), used)
    samples = [SIMULATED[0]._replace(flags=NEW_PARTICIPANT), *SIMULATED[1:]]
    assert encoded(samples, used) == encoded(samples)


def test_adaptation_learns_a_repeated_amplitude_and_can_be_turned_off():
    t_ms = times_ms(seconds=12)
    onsets_ms = range(300, 11_800, 400)
    gaze = sum(saccade(t_ms, onset_ms, 9 * 1j**turn) for turn, onset_ms in enumerate(onsets_ms)) + noise(t_ms)

    def early_error_deg(traced):
        rows = np.array(onsets_ms[10:]) + 10
        return abs(traced.landing_x_deg[rows] + 1j * traced.landing_y_deg[rows] - gaze[rows + 100]).mean()

    adapted, switched_off = run(raw_samples(t_ms, gaze)), run(raw_samples(t_ms, gaze), adapt=False)
    assert early_error_deg(adapted) < 0.6 * early_error_deg(switched_off)
    assert run(raw_samples(t_ms, gaze, flags=NO_ADAPTATION)).events == switched_off.events


coordinates = st.floats(-30, 30) | st.sampled_from([np.nan, np.inf, -32768.0, 1e8])
stretches = st.tuples(
    st.sampled_from([-9.0, 0.0, 1e-9, 0.5, 1.0, 1.0, 4.0, 40.0, 1e6]),
    st.integers(1, 40),
    st.tuples(coordinates, coordinates, st.floats(), coordinates, coordinates, st.floats()),
    st.integers(0, 7),
)


@settings(quick, max_examples=200)
@given(st.lists(stretches, max_size=25))
def test_any_input_gives_finite_positions_and_orderly_events(parts):
    pipeline, t_ms, flying = Pipeline(PipelineSettings()), 0.0, None
    for step_ms, count, eyes, flags in parts:
        for index in range(count):
            t_ms += step_ms
            *happened, sample = pipeline.push(RawSample(t_ms, *eyes, 0 if index else flags))
            assert not sample.valid or abs(complex(sample.steady_x_deg, sample.steady_y_deg)) < 1000
            for event in happened:
                if event.kind == "onset":
                    flying = event.saccade
                elif event.kind in ("prediction", "landing"):
                    assert event.saccade == flying
                    assert np.isfinite([event.x_deg, event.y_deg, *getattr(event, "path_deg", [])]).all()


def test_the_hot_path_leaves_nothing_for_the_garbage_collector():
    pipeline = Pipeline(PipelineSettings())
    gc.collect()
    gc.disable()
    try:
        for sample in chain(SIMULATED, [SIMULATED[0]._replace(flags=NEW_PARTICIPANT)]):
            pipeline.push(sample)
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("key", "value"),
    [("version", "3"), ("rate_hz", "500"), ("inputs", "x"), ("kind", None), ("tuning", None)],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, key, value):
    with pytest.raises(GazedError, match=f"does not fit: its {key} is"):
        Pipeline(PipelineSettings(model=with_metadata(tmp_path, **{key: value})))


@pytest.mark.parametrize("length", [0, 5000])
def test_a_cut_off_model_is_refused(tmp_path, length):
    (tmp_path / "cut.onnx").write_bytes(DEFAULT_MODEL.read_bytes()[:length])
    with pytest.raises(GazedError, match="not a usable ONNX model"):
        Pipeline(PipelineSettings(model=str(tmp_path / "cut.onnx")))


@pytest.mark.parametrize("spread", [0.55, 0.9])
def test_a_radius_that_is_too_narrow_widens_until_it_holds(spread):
    scale, held = RadiusScale(0.93), []
    for miss_deg in np.random.default_rng(0).rayleigh(spread * 0.8, 1000):
        held.append(miss_deg <= scale.factor)
        scale.claims[:] = [(0, miss_deg, scale.factor), (30, 99, 0)]  # the second came after the landing
        scale.learn(20, 0)
    assert np.mean(held[100:]) == pytest.approx(0.93, abs=0.02)


def test_a_burst_gives_one_prediction_and_much_the_same_one():
    in_bursts = [each._replace(flags=SUPERSEDED * (each.t_ms % 10 > 0)) for each in SIMULATED]
    usual, bursty = (
        {each.t_ms: complex(each.x_deg, each.y_deg) for each in events(run(samples), "prediction")}
        for samples in (SIMULATED, in_bursts)
    )
    assert {t_ms % 10 for t_ms in bursty} == {0}
    due = [t_ms for t_ms in usual if t_ms % 10 == 0]
    assert np.median([abs(usual[t_ms] - bursty.get(t_ms, 99)) for t_ms in due]) < 0.05


def with_metadata(folder, **changes):
    model = onnx.load(DEFAULT_MODEL)
    metadata = {entry.key: entry.value for entry in model.metadata_props} | changes
    onnx.helper.set_model_props(model, {name: text for name, text in metadata.items() if text})
    onnx.save(model, folder / "other.onnx")
    return str(folder / "other.onnx")


def test_a_model_runs_with_its_own_thresholds(tmp_path):
    tuning = msgspec.structs.replace(CURRENT_TUNING, least_stir_deg_ms=99.0)
    deaf = with_metadata(tmp_path, tuning=msgspec.json.encode(tuning).decode())
    assert not events(run(SIMULATED, model=deaf), "onset")


def test_the_shipped_model_has_the_thresholds_that_training_writes():
    assert Model(DEFAULT_MODEL).tuning == CURRENT_TUNING


def test_a_version_1_model_predicts_as_it_did(shared):
    released = shared / "released" / "b545721"
    session = read_session(released / "session.mcap")
    traced = run(session.recording().samples(), model=str(released / "landing.onnx"))
    stored, again = (
        [(each.t_ms, each.x_deg, each.y_deg, each.radius_deg, *each.path_deg) for each in predictions]
        for predictions in (session.messages(Prediction), events(traced, "prediction"))
    )
    assert stored
    np.testing.assert_allclose(again, stored, atol=1e-3)
    np.testing.assert_allclose(
        traced.placement_at(-1).sample.steady_x_deg, session.columns["steady_x_deg"][-1]
    )
