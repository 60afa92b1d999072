import msgspec
import numpy as np
import pytest
from signals import events, noise, raw_samples, saccade, times_ms

from gazed.messages import Hint
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import NEW_PARTICIPANT
from gazed.settings import PipelineSettings

CHANCE = np.random.default_rng(0)
T_MS = times_ms(500, seconds=16)
ONSETS_MS = np.arange(300, 15_800, 400)
TARGETS = CHANCE.uniform(-12, 12, len(ONSETS_MS)) + 1j * CHANCE.uniform(-8, 8, len(ONSETS_MS))
DECOYS = CHANCE.uniform(-14, 14, (len(ONSETS_MS), 7)) + 1j * CHANCE.uniform(-9, 9, (len(ONSETS_MS), 7))
GAZE = noise(T_MS) + sum(map(saccade, [T_MS] * len(TARGETS), ONSETS_MS, np.diff(TARGETS, prepend=0)))
SAMPLES = raw_samples(T_MS, GAZE)
EARLY_ROWS = (ONSETS_MS + 14) // 2


def hinted(candidates, weights=(), samples=SAMPLES, resets_at=None):
    """Each row of `candidates` is announced 200 ms before its saccade."""
    hints = {
        (onset_ms - 200) // 2: Hint(
            [(z.real, z.imag) for z in np.atleast_1d(row)], list(weights), number, number == resets_at
        )
        for number, (onset_ms, row) in enumerate(zip(ONSETS_MS, candidates, strict=False), 1)
    }
    return trace(samples, Pipeline(PipelineSettings()), 20, hints)


def early_errors_deg(traced):
    return abs(traced.landing_x_deg[EARLY_ROWS] + 1j * traced.landing_y_deg[EARLY_ROWS] - TARGETS)


@pytest.fixture(scope="module")
def unhinted():
    return hinted([])


def test_the_true_target_sharpens_the_landing_point_the_radius_and_the_path(unhinted):
    traced = hinted(TARGETS)
    assert np.nanmean(early_errors_deg(traced)) < 0.5 * np.nanmean(early_errors_deg(unhinted))
    assert np.nanmean(traced.radius_deg[EARLY_ROWS]) < 0.7 * np.nanmean(unhinted.radius_deg[EARLY_ROWS])

    def last_path_error_deg(each):
        early = [p for p in events(each, "prediction") if p.t_ms - 14 in ONSETS_MS]
        return np.mean([abs(complex(*p.path_deg[-2:]) - GAZE[int(p.t_ms) // 2 + 60]) for p in early])

    assert last_path_error_deg(traced) < last_path_error_deg(unhinted)


def test_the_candidate_is_named_with_an_honest_probability():
    traced = hinted(np.insert(DECOYS, 3, TARGETS, axis=1))
    rows = EARLY_ROWS + 5
    named, probability = (
        traced.of_predictions(name)[rows] for name in ("candidate", "candidate_probability")
    )
    assert (named == 3).mean() > 0.75
    assert (named[probability > 0.8] == 3).mean() > 0.8
    numbers = traced.of_predictions("hint")[rows]
    assert all(np.isnan(numbers) | (numbers == np.arange(1, len(rows) + 1)))


def test_weights_choose_between_candidates_in_one_direction():
    origins = np.append(0, TARGETS[:-1])
    pairs = np.column_stack([TARGETS, origins + 1.15 * (TARGETS - origins)])
    named = [hinted(pairs, weights).of_predictions("candidate")[EARLY_ROWS] for weights in ([1, 0], [0, 5])]
    assert 1 not in named[0]
    assert 0 not in named[1]


@pytest.mark.parametrize("count", [1, 7])
def test_wrong_hints_do_no_harm(unhinted, count):
    errors_deg = early_errors_deg(hinted(DECOYS[:, :count]))
    assert np.nanmean(errors_deg) < 1.03 * np.nanmean(early_errors_deg(unhinted))


def test_a_calibration_that_is_off_is_learned():
    errors_deg = early_errors_deg(hinted(1.05 * TARGETS + 1 - 1j))
    assert np.nanmean(errors_deg[20:]) < 0.7


def test_a_new_script_does_not_inherit_distrust():
    candidates = np.append(DECOYS[:30, 0], TARGETS[30:])
    inherited, afresh = (early_errors_deg(hinted(candidates, resets_at=at))[30:33] for at in (None, 31))
    assert np.nanmean(afresh) < np.nanmean(inherited)


def test_an_empty_hint_ends_the_last(unhinted):
    traced = hinted([TARGETS[0], []])
    np.testing.assert_array_equal(traced.landing_x_deg[300:], unhinted.landing_x_deg[300:])
    assert {each.hint for each in events(traced, "prediction") if each.t_ms > 600} == {0}


def test_a_saccade_keeps_the_hint_that_it_began_with():
    hints = {0: Hint([(0, 0)], number=1), int(EARLY_ROWS[0]): Hint([(1, 1)], number=2)}
    traced = trace(SAMPLES[:500], Pipeline(PipelineSettings()), 20, hints)
    assert {(each.saccade, each.hint) for each in events(traced, "prediction")} == {(1, 1), (2, 2)}


def test_a_new_participant_keeps_the_hint_and_replays_from_their_own_messages():
    live, samples = Pipeline(PipelineSettings()), SAMPLES[:1000]
    live.expect(Hint([(z.real, z.imag) for z in TARGETS[:5].tolist()], number=7))
    trace(samples, live, 20)
    samples[0] = samples[0]._replace(flags=NEW_PARTICIPANT)
    published = [live.push(sample) for sample in samples]
    assert published[0][0].number == 7
    replay = Pipeline(PipelineSettings())
    replay.expect(published[0][0])
    assert msgspec.msgpack.encode([replay.push(each) for each in samples]) == msgspec.msgpack.encode(
        published
    )


@pytest.mark.parametrize(
    ("points", "weights", "cause"),
    [
        ([(np.nan, 0)], [], "not a place in degrees"),
        ([(960, 540)], [], "not a place in degrees"),
        ([(0, 0)] * 1001, [], "at most 1000"),
        ([(0, 0)], [1, 1], "1 points and 2 weights"),
        ([(0, 0), (1, 1)], [1, -1], "not negative"),
        ([(0, 0), (1, 1)], [1, np.nan], "finite"),
        ([(0, 0)], [0], "above 0"),
    ],
)
def test_a_bad_hint_is_refused(points, weights, cause):
    with pytest.raises(ValueError, match=cause):
        Hint(points, weights)
