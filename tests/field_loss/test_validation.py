import numpy as np
import pytest
from field_loss_data import QuickForest, QuickSvm, load, table_text, write

from gazed.errors import GazedError
from gazed.field_loss.evaluation import metrics, study
from gazed.field_loss.evaluation.cost_benefit import Point, best_trade_ms, cost_ms
from gazed.field_loss.evaluation.validation import Validator
from gazed.field_loss.inputs.labels import with_sizes
from gazed.field_loss.models.cohort import Cohort, shuffle_labels
from gazed.field_loss.models.evidence import Calibration
from gazed.field_loss.trials import event_items, known_features


def evaluate(trials, learner=QuickForest):
    return study.evaluate(trials, Validator(learner, jobs=1), 1600, True)


def cohort_of(trials):
    return Cohort.of(trials, event_items(trials, known_features(trials)))


@pytest.mark.parametrize("learner", [QuickForest, QuickSvm])
def test_pooling_beats_single_events_and_shuffled_labels_fall_to_chance(tmp_path, learner):
    trials = load(write(tmp_path, table_text(trials=25)))
    result = evaluate(trials, learner)
    assert 0.7 < result.event.accuracy < result.trial.accuracy == result.accuracy
    assert (result.event.count, result.trial.count, result.participant.count) == (1200, 200, 8)
    assert sum(result.importances.values()) == pytest.approx(1)
    assert "duration" not in next(iter(result.importances))
    assert result.cost_benefit[0].pr_auc < result.cost_benefit[-1].pr_auc
    assert evaluate(shuffle_labels(trials, 0), learner).accuracy == pytest.approx(0.5, abs=0.11)


@pytest.mark.parametrize("learner", [QuickForest, QuickSvm])
def test_the_number_of_fixations_gives_nothing_away(tmp_path, learner):
    trials = load(write(tmp_path, table_text(trials=30, spread_deg=(2, 2), fixations=(3, 12))))
    assert evaluate(trials, learner).trial.balanced_accuracy == pytest.approx(0.5, abs=0.11)


def test_a_participants_own_labels_never_reach_the_model_that_scores_them(tmp_path):
    cohort = cohort_of(load(write(tmp_path, table_text(participants=7, trials=3))))
    own = cohort.participant == 5
    flipped = Cohort(cohort.items, cohort.positive ^ own, cohort.participant, cohort.viewer)
    before, after = (Validator(QuickSvm, jobs=1).leave_each_out(each) for each in (cohort, flipped))
    assert before.settings[5] == after.settings[5]
    np.testing.assert_array_equal(before.evidence[own], after.evidence[own])
    assert (before.evidence[~own] != after.evidence[~own]).all()


def test_the_search_picks_the_settings_that_work(tmp_path):
    class Choosy(QuickSvm):
        candidates = ({"kernel": "rbf", "gamma": 1000}, {"kernel": "rbf", "gamma": 0.05})

    cohort = cohort_of(load(write(tmp_path, table_text())))
    assert Validator(Choosy, jobs=1).leave_each_out(cohort).settings == [Choosy.candidates[1]] * 4


def test_each_person_may_have_one_condition_only(tmp_path):
    trials = load(write(tmp_path, table_text(participants=6)))
    between = [
        trial for trial in trials if (trial.participant in ("P1", "P3", "P6")) == (trial.condition == "5°")
    ]
    assert evaluate(between).participant.accuracy == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [0]}, "one class only.* scotoma"),
        ({"sizes": [2, 5]}, "one class only.* control"),
        ({"participants": 2}, "too few participants: 2 without a scotoma and 2 with"),
    ],
)
def test_data_that_cannot_be_validated_are_refused(tmp_path, options, message):
    with pytest.raises(GazedError, match=message):
        evaluate(load(write(tmp_path, table_text(**options))))


def test_results_come_with_and_without_pupil_size(tmp_path):
    trials = load(write(tmp_path, table_text(trials=15, spread_deg=(2, 2))))
    for trial in trials:
        trial.features["pupil"] = np.full(6, 900.0 if trial.condition == "control" else 1200.0)
    result = evaluate(trials)
    assert result.accuracy == 1
    assert next(iter(result.importances)) == "pupil"
    assert result.without_pupil.trial.accuracy < 0.65


def test_metrics_by_hand():
    evidence = np.array([3.0, -1, -1, 2, -2, -3, 0.5])
    result = metrics.score(evidence, np.array([1, 1, 1, 0, 0, 0, 0], bool), np.array([0, 0, 1, 2, 3, 4, 5]))
    assert (result.accuracy, result.precision, result.recall, result.f1) == pytest.approx(
        (0.5, 1 / 3, 0.5, 0.4)
    )
    assert result.pr_auc == pytest.approx(0.5)
    assert (result.chance.accuracy, result.chance.pr_auc) == pytest.approx((4 / 6, 2 / 6))


def test_cost_doubles_once_scoring_cannot_keep_up():
    assert [cost_ms(49, 50), cost_ms(50, 50)] == [49, 100]


def test_the_best_trade_is_where_the_gain_levels_off():
    gains = {400: 0.6, 1600: 0.88, 5000: 0.9}
    assert best_trade_ms([Point(size, pr_auc, 0.5, 1) for size, pr_auc in gains.items()]) == 1600


def test_pooled_likelihoods_are_calibrated_and_never_certain():
    random = np.random.default_rng(0)
    positive = np.arange(2000) % 2 == 1
    habits = np.where(positive, 0.3, -0.3) + random.normal(0, 0.3, 2000)
    evidence = habits[:, None] + random.normal(0, 1, (2000, 40))
    calibration = Calibration.fit(
        evidence[:200].ravel(), positive[:200].repeat(40), np.arange(200).repeat(40)
    )
    for count in (4, 40):
        estimates = [calibration.estimate(mean, count) for mean in evidence[:, :count].mean(axis=1)]
        likelihood = np.array([estimate[0] for estimate in estimates])
        assert positive[likelihood > 0.6].mean() == pytest.approx(
            likelihood[likelihood > 0.6].mean(), abs=0.05
        )
    (short, short_low, short_high), (long, low, high) = (calibration.estimate(0.3, n) for n in (10, 1e6))
    assert short_low < low < long < high < short_high
    assert short < long < 0.95


def test_real_fixations_under_a_5_degree_mask(shared):
    """With small forests; docs/field-loss.md has the figures of the full ones."""

    class Small(QuickForest):
        candidates = ({"min_samples_split": 20},)
        _TREES = 12

    result = evaluate(with_sizes(load(shared / "data/cfl/blindspot-fixations.csv"), [5]), Small)
    assert (result.event.count, result.trial.count, result.participant.count) == (9084, 1138, 60)
    assert result.accuracy > 0.78
    assert result.participant.accuracy >= 0.93
