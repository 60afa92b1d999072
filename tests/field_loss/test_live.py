import numpy as np
import pytest
from field_loss_data import feed, monitor_of, viewing

from gazed.errors import GazedError
from gazed.field_loss import live
from gazed.field_loss.models import lstm
from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.evidence import Calibration
from gazed.field_loss.models.model import Card, Model
from gazed.field_loss.scoring import score_trials
from gazed.field_loss.trials import TrialFeatures, window_items
from gazed.samples import NEW_PARTICIPANT


@pytest.mark.parametrize(
    ("scotoma_deg", "rate_hz", "binocular"), [(0, 1000, False), (6, 500, True), (6, 2000, False)]
)
def test_the_likelihood_settles_on_the_truth(forest_path, scotoma_deg, rate_hz, binocular):
    answers = feed(monitor_of(forest_path), viewing(16, scotoma_deg, rate_hz, binocular=binocular))
    assert [answer.windows for answer in answers] == list(range(answers[0].windows, 19))
    assert np.diff([answer.t_ms for answer in answers]) == pytest.approx(800)
    assert answers[-1].likelihood == pytest.approx(scotoma_deg / 6, abs=0.3)
    assert all(answer.low < answer.likelihood < answer.high for answer in answers)


def test_each_event_is_scored_twice_and_as_it_is_offline(forest_path, monkeypatch):
    fed, evidence = [], Model.evidence
    monkeypatch.setattr(Model, "evidence", lambda self, inputs: fed.append(inputs) or evidence(self, inputs))
    samples = viewing(20, blinks_per_min=30)
    feed(monitor_of(forest_path), samples)
    score_trials(Model(forest_path), [TrialFeatures.of_trace("", "", "", np.array(samples)[:, 1:4])])
    *windows, offline = (np.nan_to_num(inputs, nan=-99) for inputs in fed)
    matches = np.isclose(offline[:, None], np.concatenate(windows), atol=1e-4).all(axis=2)
    assert matches.any(axis=0).all()
    assert set(matches.sum(axis=1)[4:-6]) == {2}


def test_the_lstm_gives_the_same_live_and_offline(tmp_path, cohort_trials, monkeypatch):
    monkeypatch.setattr(lstm, "_MOST_EPOCHS", 1)
    cohort, path = Cohort.of(cohort_trials, window_items(cohort_trials, 400, True)), tmp_path / "lstm.onnx"
    card = Card("lstm", cohort.items.names, 400, Calibration(1, 1, 1), [])
    lstm.Lstm(cohort, {}, 0, False).export(card, cohort.items.inputs, path)
    samples = viewing(10.1, blinks_per_min=40)
    last = feed(monitor_of(path, 400), samples)[-1]
    (offline,) = score_trials(Model(path), [TrialFeatures.of_trace("", "", "", np.array(samples)[:, 1:4])])
    assert (last.windows, last.likelihood) == (offline.count, pytest.approx(offline.likelihood, abs=1e-5))
    with pytest.raises(GazedError, match="trained on 400 ms windows"):
        monitor_of(path)


def test_evidence_outlasts_a_pause_but_not_a_participant(forest_path):
    monitor = monitor_of(forest_path)
    before = feed(monitor, viewing(10, 6))[-1]
    assert feed(monitor, viewing(2, 6))[0].windows == before.windows + 1
    assert (
        feed(monitor, viewing(12, flags=NEW_PARTICIPANT)) == feed(monitor_of(forest_path), viewing(12)) != []
    )


def test_old_evidence_is_forgotten(forest_path, monkeypatch):
    monkeypatch.setattr(live, "MEMORY_MS", 12_000)
    monitor = monitor_of(forest_path)
    assert feed(monitor, viewing(20, 6))[-1].likelihood > 0.5
    last = feed(monitor, viewing(14))[-1]
    assert last.likelihood < 0.5
    assert last.windows == 15


def test_too_few_fixations_are_no_news_at_first(forest_path):
    samples = viewing(24)
    rarely_seen = [raw for raw in samples if raw.t_ms < 2000 or raw.t_ms > 22_000]
    assert feed(monitor_of(forest_path), rarely_seen) == []
    staring = [
        raw if raw.t_ms < 2000 or raw.t_ms > 22_000 else samples[2000]._replace(t_ms=raw.t_ms)
        for raw in samples
    ]
    last = feed(monitor_of(forest_path), staring)[-1]
    assert last.likelihood is None and "too few" in last.reason


def test_nothing_is_published_while_the_eye_is_lost(forest_path):
    lost = [raw._replace(left_x_deg=np.nan, left_y_deg=np.nan) for raw in viewing(4)]
    assert feed(monitor_of(forest_path), lost) == []


def test_a_source_without_pupil_size_gets_one_notice_and_no_likelihood(forest_path):
    (notice,) = feed(monitor_of(forest_path), [raw._replace(left_pupil=np.nan) for raw in viewing(4)])
    assert "--no-pupil" in notice.text
