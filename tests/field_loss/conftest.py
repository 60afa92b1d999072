import pytest
from field_loss_data import QuickForest, load

from gazed.field_loss.evaluation import study
from gazed.field_loss.evaluation.validation import Validator
from gazed.field_loss.inputs.simulated import write_cohort


@pytest.fixture(scope="session")
def cohort_list(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohort"), participants=4, seconds=15)


@pytest.fixture(scope="session")
def cohort_trials(cohort_list):
    return load(cohort_list)


@pytest.fixture(scope="session")
def forest_path(cohort_trials, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "forest.onnx"
    study.train(cohort_trials, Validator(QuickForest, jobs=1), 1600, True, path)
    return path
