"""Display changes, trials and loss, on gaze whose saccades are at known times."""

from pathlib import Path

import numpy as np
import pytest

from gazed.config import Config
from gazed.formats.recording import Eye, Recording
from gazed.reports.findings import Findings
from gazed.samples import RESTART
from gazed.settings import DisplaySettings

STARTED, COMPLETED = "DISPLAY CHANGE STARTED", "DISPLAY CHANGE COMPLETED"


def findings(messages=(), t_ms=None, restarts=(), config=None):
    """5° saccades over rows 1000 to 1040 and 2000 to 2040, a blink at 2500 and a long loss at 3000."""
    rows = np.arange(4000.0)
    x_deg = np.interp(rows, [1000, 1040, 2000, 2040], [0, 5, 5, 10])
    x_deg[2500:2600] = x_deg[3000:3700] = np.nan
    flags = np.zeros(len(rows), np.uint8)
    flags[list(restarts)] = RESTART
    eyes = {"L": Eye(x_deg, x_deg * 0, x_deg * 0 + 900)}
    recording = Recording(
        Path(__file__), rows if t_ms is None else t_ms, eyes, flags, 1000, None, list(messages)
    )
    return Findings(Path(__file__), lambda _: recording, config)


@pytest.mark.parametrize(
    ("messages", "verdict", "after_ms"),
    [
        ([(1010, STARTED), (1025, COMPLETED)], "on time", -15),
        ([(1035, STARTED), (1052, COMPLETED)], "late", 12),
        ([(1060, STARTED), (1075, COMPLETED)], "late", 35),
        ([(1030, STARTED), (2020, COMPLETED)], "late", 980),
        ([(1025, COMPLETED)], "on time", -15),
        ([(1010, STARTED), (1060, f"35 {COMPLETED}")], "on time", -15),
        ([(1500, STARTED), (1515, COMPLETED)], "in fixation", None),
        ([(2520, STARTED), (2535, COMPLETED)], "unclear", None),
        ([(9000, STARTED), (9015, COMPLETED)], "unclear", None),
    ],
)
def test_a_change_is_timed_from_its_saccades_landing(messages, verdict, after_ms):
    (change,) = findings(messages).changes
    assert change.verdict == verdict
    assert change.after_fixation_start_ms == pytest.approx(after_ms, abs=2)


def test_the_display_lag_can_make_a_change_late():
    config = Config(display=DisplaySettings(lag_ms=20))
    (change,) = findings([(1010, STARTED), (1025, COMPLETED)], config=config).changes
    assert (change.verdict, change.after_fixation_start_ms) == ("late", pytest.approx(5, abs=2))


def test_each_trial_counts_its_own():
    times_ms = [1020, 1500, 2050, 2550]
    marks = [(0, "TRIALID a"), (1800, "TRIAL_RESULT 0"), (1900, "TRIALID b")]
    first, second = findings(marks + [(t_ms, COMPLETED) for t_ms in times_ms]).trials
    assert (first.label, first.samples, first.saccades, first.lost_share) == ("a", 1800, 1, 0)
    assert (first.display_changes, first.late_changes, first.late_share) == (2, 1, 0.5)
    assert (second.label, second.duration_ms, second.lost_share) == ("b", 2100, 800 / 2100)
    assert (second.late_changes, second.unclear_changes, second.late_share) == (1, 1, 1)
    assert second.latest_change_ms == pytest.approx(10, abs=2)


@pytest.mark.parametrize("jump_ms", [30 * 86_400_000, -50_000], ids=["a month's pause", "a clock reset"])
def test_a_jump_in_time_between_blocks_moves_no_change(jump_ms):
    t_ms = 100_000 + np.arange(4000.0)
    t_ms[1500:] += jump_ms
    found = findings([(t_ms[1025], COMPLETED), (t_ms[2025], COMPLETED)], t_ms, [0, 1500])
    assert [trial.label for trial in found.trials] == ["block 1", "block 2"]
    assert [trial.first_change_ms for trial in found.trials] == pytest.approx([-15, -15], abs=2)
    assert (found.loss.recorded_s, found.loss.skipped_samples) == (4, 0)


def test_messages_that_could_be_on_either_side_of_a_clock_reset_are_not_guessed():
    found = findings([(1025, COMPLETED)], np.arange(4000.0) % 2200, [0, 2200])
    assert not found.changes
    assert "clock went back" in found.warnings[0]


def test_loss_tells_blinks_from_long_losses_and_skipped_samples():
    t_ms = np.arange(4000.0)
    t_ms[500:] += 6
    loss = findings(t_ms=t_ms).loss
    assert (loss.lost_share, loss.brief_losses, loss.long_losses, loss.longest_ms) == (0.2, 1, 1, 700)
    assert loss.skipped_samples == 6
