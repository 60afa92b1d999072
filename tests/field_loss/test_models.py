import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from field_loss_data import QuickForest, QuickSvm, load, table_text, write

from gazed.errors import GazedError
from gazed.field_loss import DISCLAIMER
from gazed.field_loss.evaluation import study
from gazed.field_loss.evaluation.validation import Validator
from gazed.field_loss.inputs.simulated import simulated_trace
from gazed.field_loss.models import lstm
from gazed.field_loss.models.model import Model
from gazed.field_loss.scoring import score_trials
from gazed.field_loss.trials import TrialFeatures
from gazed.sources.simulator import Observer


@pytest.fixture(scope="module")
def strangers():
    return [
        TrialFeatures.of_trace("new", str(size), "1", simulated_trace(20, 77, Observer(scotoma_deg=size)))
        for size in (0, 6)
    ]


@pytest.mark.parametrize(("learner", "window_ms"), [(QuickForest, 1600), (QuickSvm, 1600), (lstm.Lstm, 200)])
def test_an_exported_model_tells_a_strangers_conditions_apart(
    tmp_path, monkeypatch, cohort_trials, strangers, learner, window_ms
):
    monkeypatch.setattr(lstm, "_MOST_EPOCHS", 4)
    study.train(cohort_trials, Validator(learner, jobs=1), window_ms, False, tmp_path / "model.onnx")
    model = Model(tmp_path / "model.onnx")
    control, scotoma = score_trials(model, strangers)
    assert "pupil" not in model.card.names
    assert control.likelihood < 0.2 and scotoma.likelihood > 0.8
    assert not control.seen_in_training


def test_the_lstm_has_the_papers_layers():
    network = lstm.Network(lstm.torch.randn(2, 1600, 4), 1600)
    assert (network.pool.kernel_size, network.first.hidden_size, network.second.hidden_size) == ((3,), 32, 20)
    assert network.dropout.p == 0.5


def test_the_lstm_is_evaluated_on_a_table_but_never_trained_on_one(tmp_path, monkeypatch):
    monkeypatch.setattr(lstm, "_MOST_EPOCHS", 1)
    trials, validator = load(write(tmp_path, table_text(3, 4))), Validator(lstm.Lstm, jobs=1)
    result = study.evaluate(trials, validator, 800, True, [50])
    assert [point.window_ms for point in result.cost_benefit] == [50, 800]
    assert any("sketched" in note for note in result.notes)
    with pytest.raises(GazedError, match="no trial holds 5000 ms"):
        study.evaluate(trials, validator, 5000, True)
    with pytest.raises(GazedError, match="train it on recordings"):
        study.train(trials, validator, 800, True, tmp_path / "model.onnx")


def test_data_that_lack_a_models_features_are_refused(tmp_path, forest_path, strangers):
    with pytest.raises(GazedError, match="needs pupil, saccade_ms"):
        score_trials(Model(forest_path), load(write(tmp_path, table_text())))
    features = {**strangers[0].features, "pupil": strangers[0].features["pupil"] * np.nan}
    with pytest.raises(GazedError, match="--no-pupil"):
        score_trials(Model(forest_path), [replace(strangers[0], features=features)])


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({}, "not a field-loss model"), ({"gazed_field_loss": '{"version": 3}'}, "newer")],
)
def test_other_onnx_files_are_refused(tmp_path, forest_path, metadata, message):
    graph = onnx.load(forest_path)
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, tmp_path / "other.onnx")
    with pytest.raises(GazedError, match=message):
        Model(tmp_path / "other.onnx")


def test_scoring_needs_no_training_library(forest_path, cohort_list):
    code = "import atexit, sys\n"
    code += "atexit.register(lambda: print({'sklearn', 'torch', 'onnx'} & set(sys.modules)))\n"
    code += "from gazed.cli.main import main; main()"
    arguments = ["cfl", "score", cohort_list, "--model", forest_path]
    text = subprocess.check_output([sys.executable, "-c", code, *arguments], encoding="utf-8")
    assert text.count("in the training data") == 8
    assert text.splitlines()[-2:] == [DISCLAIMER, "set()"]
