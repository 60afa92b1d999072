import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from gazed.analysis.corpus import find_recordings
from gazed.errors import GazedError
from gazed.formats import read
from gazed.training.losses import fine_grained_loss
from gazed.training.paper import store
from gazed.training.paper.approaches import APPROACHES
from gazed.training.paper.dataset import load_saccades
from gazed.training.paper.fitting import fit, predict
from gazed.training.paper.networks import build_model, count_parameters
from gazed.training.paper.train import train_approach


@pytest.fixture(scope="module")
def saccades(corpus):
    return load_saccades(find_recordings([corpus]), read, workers=1)


@pytest.mark.parametrize("name", APPROACHES)
def test_each_approach_learns_to_beat_holding_on_someone_new(saccades, name):
    new = saccades.participant == "sim0"
    model = fit(APPROACHES[name], 10, saccades[~new], seed=0, epochs=15)
    test = saccades[new]
    error_deg = test.errors_deg(predict(model, 10, test)[:, None]).mean()
    assert error_deg < 0.5 * test.errors_deg(test.held_deg)[:, 0].mean()


@pytest.mark.parametrize("name", APPROACHES)
def test_predictions_use_nothing_after_the_update_or_the_landing(saccades, name):
    model = fit(APPROACHES[name], 30, saccades[:40], seed=0, epochs=1)
    assert (saccades.samples < 30).any()
    unseen = np.arange(35) >= np.minimum(saccades.samples, 30)[:, None]
    altered = replace(
        saccades,
        path_deg=saccades.path_deg + unseen[..., None],
        samples=np.where(saccades.samples >= 30, 99, saccades.samples),
        landing_deg=-saccades.landing_deg,
    )
    np.testing.assert_array_equal(predict(model, 30, altered), predict(model, 30, saccades))


@pytest.mark.parametrize(("name", "thousands"), [("C", 13), ("E", 15), ("F", 54), ("G", 207)])
def test_sizes_are_the_papers(name, thousands):
    assert count_parameters(build_model(APPROACHES[name], 10)) == pytest.approx(1000 * thousands, rel=0.04)


def test_fine_grained_loss_is_equation_3():
    logits = torch.zeros(2, 3, 64)
    logits[1, :, 5] = 100
    loss = fine_grained_loss(torch.full((2, 3), 1.5), logits, torch.full((2, 3), 5))
    np.testing.assert_allclose(loss, [[1.5 + 0.7 * math.log(64)] * 3, [1.5] * 3], rtol=1e-6)


@pytest.mark.parametrize("name", ["polynomial", "A", "D", "H"])
def test_a_stored_approach_is_the_one_that_its_seed_gives(corpus, saccades, tmp_path, name):
    train_approach(name.lower(), [corpus], tmp_path / "new" / "model.npz", seed=3, epochs=1, workers=1)
    stored = store.load(tmp_path / "new" / "model.npz")
    assert stored.participants == [f"sim{index}" for index in range(5)]
    expected = predict(fit(APPROACHES[name], 15, saccades, seed=3, epochs=1), 15, saccades)
    np.testing.assert_array_equal(stored.predict(saccades)[:, 1], expected)


def test_training_refuses_to_overwrite_a_recording(corpus):
    with pytest.raises(GazedError, match="is an input"):
        train_approach("A", [corpus], corpus / "sim0__run0.npz")


def test_files_that_are_no_stored_approach_are_refused(corpus, tmp_path):
    path = tmp_path / "model.npz"
    train_approach("polynomial", [corpus], path, workers=1)
    whole = path.read_bytes()
    for content in (b"", b"text", whole[: len(whole) // 2], (corpus / "sim0__run0.npz").read_bytes()):
        path.write_bytes(content)
        with pytest.raises(GazedError, match="damaged, or was not written by"):
            store.load(path)
    np.savez(path, version=2)
    with pytest.raises(GazedError, match="newer gazed"):
        store.load(path)
