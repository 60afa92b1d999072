"""A model gives no verdict on gaze that is unlike its training data, and still gives one on the rest."""

from dataclasses import replace

import numpy as np
import pytest
from field_loss_data import QuickForest, feed, load, monitor_of, table_text, viewing, write

from gazed.errors import GazedError
from gazed.field_loss.evaluation import study, summary
from gazed.field_loss.evaluation.validation import Validator
from gazed.field_loss.inputs.labels import with_sizes
from gazed.field_loss.inputs.simulated import write_cohort
from gazed.field_loss.models.model import NO_PROFILE_CAUTION, Model
from gazed.field_loss.scoring import score_trials
from gazed.samples import RawSample


def trained(trials, folder):
    study.train(trials, Validator(QuickForest, jobs=1), 1600, True, folder / "model.onnx")
    return Model(folder / "model.onnx")


def one_file_each(shared, task, people):
    files = {path.name.split("__")[0]: path for path in sorted((shared / "data/train" / task).glob("*.npz"))}
    return list(files.values())[-people:]


@pytest.fixture(scope="module")
def model_without_pupil(cohort_trials, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.onnx"
    study.train(cohort_trials, Validator(QuickForest, jobs=1), 1600, False, path)
    return path


@pytest.mark.parametrize("task", ["reading", "movies-250hz", "targets-250hz"])
def test_a_model_of_simulated_observers_gives_no_verdict_on_real_people(shared, model_without_pupil, task):
    trials = load(*one_file_each(shared, task, 15), need_labels=False)
    scores = score_trials(Model(model_without_pupil), trials)
    refused = [score for score in scores if score.likelihood is None]
    assert len(scores) == 15 and len(refused) >= 14
    assert all("unlike the model's training data, most in" in score.reason for score in refused)
    assert {(trial.likelihood, trial.low, trial.high) for trial in refused[0].trials} == {(None, None, None)}
    assert f"no verdict  {refused[0].reason}" in "\n".join(summary.score_lines(scores))


def test_nor_does_it_live(shared, model_without_pupil):
    for path in one_file_each(shared, "reading", 3):
        data = np.load(path)
        rows = np.column_stack([data[name] for name in ("t_ms", "x_deg", "y_deg", "pupil")])[:20_000]
        answers = feed(monitor_of(model_without_pupil), [RawSample(*row) for row in rows.tolist()])
        assert len(answers) > 10
        assert all(answer.likelihood is None and "unlike" in answer.reason for answer in answers)


def test_new_people_from_the_training_task_get_a_verdict(forest_path, tmp_path):
    scores = score_trials(Model(forest_path), load(write_cohort(tmp_path, 5, 12, seed=7)))
    assert sum(score.likelihood is not None for score in scores) >= 9
    assert not any(score.caution for score in scores)


def test_a_model_of_the_real_table_knows_its_task(shared, tmp_path):
    trials = with_sizes(load(shared / "data/cfl/blindspot-fixations.csv"), [5])
    model = trained([trial for trial in trials if trial.participant <= "P15"], tmp_path)
    scores = score_trials(model, [trial for trial in trials if trial.participant > "P15"])
    right = [(each.likelihood > 0.5) == (each.condition == "5°") for each in scores if not each.reason]
    assert len(right) >= 0.9 * len(scores) == 27
    assert np.mean(right) >= 0.85
    readers = score_trials(model, load(*one_file_each(shared, "reading", 15), need_labels=False))
    assert sum(score.likelihood is not None for score in readers) <= 1


def test_pupil_size_in_other_units_gets_no_verdict(forest_path, cohort_trials):
    trial = cohort_trials[0]
    scaled = replace(trial, features={**trial.features, "pupil": trial.features["pupil"] / 200})
    (score,) = score_trials(Model(forest_path), [scaled])
    assert score.likelihood is None and "most in pupil size" in score.reason


def test_too_little_viewing_gets_no_verdict_and_trains_no_model(tmp_path):
    model = trained(load(write(tmp_path, table_text())), tmp_path)
    brief = load(write(tmp_path, table_text(trials=1, seed=1)))
    assert all("6 fixations are too few" in score.reason for score in score_trials(model, brief))
    with pytest.raises(GazedError, match="too little viewing"):
        trained(brief, tmp_path)


def test_evaluation_says_how_many_would_get_a_verdict(tmp_path):
    trials = load(write(tmp_path, table_text(participants=5)))
    for trial in trials:
        if trial.participant == "P2":
            trial.features["y_deg"] += 20
    assert study.evaluate(trials, Validator(QuickForest, jobs=1), 1600, True).verdict_share == 0.8


def test_the_released_model_scores_and_says_that_it_cannot_tell(shared, cohort_trials):
    path = shared / "released/b545721/field-loss.onnx"
    scores = score_trials(Model(path), cohort_trials)
    assert [score.likelihood > 0.5 for score in scores] == [False, True] * 4
    live = feed(monitor_of(path), viewing(4))
    estimates = [*scores, *scores[0].trials, *live]
    assert live and {each.caution for each in estimates} == {NO_PROFILE_CAUTION}
    lines = list(summary.score_lines(scores))
    assert NO_PROFILE_CAUTION in lines and all("cannot tell" in line for line in lines[1:-1])
