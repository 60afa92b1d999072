import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazed.latency.histogram import Histogram
from gazed.latency.monitor import LatencyMonitor, broken_budgets
from gazed.latency.trial_run import follow
from gazed.messages import Landing, Onset, Prediction, Sample
from gazed.samples import RawSample
from gazed.settings import BudgetSettings
from gazed.wire.protocol import Frame, Notice

QUICK = [0.002, 0.0001, 0.00001, 0.0, 0.00002]
SLOW_TO_PUBLISH = [*QUICK[:4], 0.005]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.floats(0.001, 50_000), min_size=1, max_size=300))
def test_percentiles_are_at_most_two_percent_high(durations_ms):
    histogram = Histogram(1.0)
    for duration_ms in durations_ms:
        histogram.add(duration_ms)
    stage = histogram.summary()
    for found, share in [(stage.p50_ms, 0.5), (stage.p99_ms, 0.99)]:
        exact = np.quantile(durations_ms, share, method="inverted_cdf")
        assert exact <= found <= exact * 1.0201
    assert (stage.max_ms, stage.overruns) == (max(durations_ms), sum(ms > 1 for ms in durations_ms))


def warnings(monitor, now_s):
    return [message.text for message in monitor.due(now_s) if isinstance(message, Notice)]


def test_a_bad_spell_is_told_once_however_good_the_day_was():
    monitor = LatencyMonitor(BudgetSettings())
    monitor.add_timings(QUICK * 50_000 + SLOW_TO_PUBLISH, 0)
    assert warnings(monitor, 0) == []
    monitor.add_timings(QUICK * 900 + SLOW_TO_PUBLISH * 100, 0)
    assert warnings(monitor, 5) == ["publish was over its budget of 0.5 ms in 100 of 1000 cases"]
    assert broken_budgets(monitor.summary()) == []
    monitor.add_timings(SLOW_TO_PUBLISH * 1000, 0)
    assert warnings(monitor, 10) == []
    assert broken_budgets(monitor.summary()) == ["publish"]
    assert monitor.summary().stages["infer"].count == 0


def test_dropped_samples_and_frames_are_counted():
    monitor = LatencyMonitor(BudgetSettings())
    monitor.add_timings(QUICK, 7)
    monitor.add_frames([Frame(0, 0, 0, 0, 30.0, 2), Frame(0, 0, 0, 0, math.inf, 1)])
    assert warnings(monitor, 0) == ["7 samples never arrived"]
    assert warnings(monitor, 2) == []
    summary = monitor.summary()
    assert (summary.samples_dropped, summary.frames_dropped) == (7, 3)
    assert summary.stages["sample_to_flip"].max_ms == 30


def test_a_subscriber_scores_predictions_beside_hold_and_counts_what_it_missed():
    def sample(x_deg, seq):
        return Sample(x_deg, 0, 1, True, True, x_deg, 0, 0, 0, RawSample(0, x_deg, 0), seq=seq)

    messages = [
        Onset(1, 0, 0, 0, 0, seq=11),
        Prediction(1, 9, 0, 1, 10, 5, [], seq=12),
        sample(2, 13),
        sample(5, 16),
        Landing(1, 0, 40, 10, 0, 10, seq=17),
    ]
    outcome = follow(messages, BudgetSettings())
    assert (outcome.samples, outcome.samples_dropped, outcome.saccades, outcome.predictions) == (2, 2, 1, 1)
    assert (outcome.landing_error_deg, outcome.hold_error_deg) == pytest.approx((1, 8))
