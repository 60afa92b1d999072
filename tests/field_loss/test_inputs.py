import re
from dataclasses import replace

import numpy as np
import pytest
from field_loss_data import HEADER, load, table_text, write

from gazed.errors import GazedError
from gazed.field_loss.inputs.labels import with_sizes
from gazed.field_loss.inputs.recordings import stretches
from gazed.field_loss.trials import known_features
from gazed.formats import read
from gazed.formats.recording import RecordingWarning

SMALL = table_text(participants=2, trials=2, fixations=(3, 3))


def contents(trials):
    return sorted(
        (trial.viewer, trial.name, repr({name: values.tolist() for name, values in trial.features.items()}))
        for trial in trials
    )


def without(text, column):
    place = HEADER.split(",").index(column)
    return "\n".join(",".join(np.delete(line.split(","), place)) for line in text.splitlines())


def with_column(text, name, value_of):
    first, *rows = text.splitlines()
    return "\n".join([f"{first},{name}", *(f"{row},{value_of(row)}" for row in rows)])


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.replace(",", ";").replace(".", ","),
        SMALL.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeffFixations of each participant, by trial\n\n" + SMALL + ",,,,,,\n",
        SMALL.replace(HEADER, HEADER.replace("_", " ").title()),
        SMALL.replace("scotoma_deg", "condition").replace("P1,0,", "P1,Control,").replace("P2,5,", "P2,5.0,"),
        SMALL.replace("P1,5", "p1,5"),
        SMALL.replace("P2,0,1,1,", f"{HEADER}\nP2,0,1,1,").rstrip(),
        "\n".join([HEADER, *reversed(SMALL.splitlines()[1:])]),
        without(SMALL, "fixation"),
    ],
    ids=["european", "tabs", "title", "names", "words", "case", "joined", "reversed", "unnumbered"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    clean = load(write(tmp_path, SMALL))
    assert len(clean) == 8
    assert contents(load(write(tmp_path, saved))) == contents(clean)


@pytest.mark.parametrize("column", ["participant", "scotoma_deg", "trial", "x_deg", "y_deg", "duration_ms"])
def test_a_missing_column_is_named(tmp_path, column):
    with pytest.raises(GazedError, match=f"column {column} is missing"):
        load(write(tmp_path, without(SMALL, column)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no rows"),
        ("P1,0,1,1,left,0,200", "line 2: x_deg is 'left'"),
        ("P1,0,1,1,inf,0,200", "line 2: x_deg is 'inf'"),
        ("P1,0,1,1,0,0,", "line 2: duration_ms is ''"),
        ("P1,0,1,1,0,0,-5", "line 2: duration_ms is '-5'"),
        ("P1,0,1,1,0,0,0.2", "in seconds"),
        ("P1,0,1,1,512,384,200", "in pixels"),
        (",0,1,1,0,0,200", "line 2: participant is empty"),
        ("Total,5,3,3,1,1,900", "line 2: 'Total' is a summary"),
        ("P1,0,1,1,,0,200", "the column x_deg is empty"),
        ("P1,-2,1,1,0,0,200", "line 2: the condition '-2'"),
        ("P1,0,1,1,0,5,0,5,200", "line 2: more cells"),
        ("P1,0,1,1,0,0,200\nP1,0,1,1,1,1,200", "line 3: this trial already has a fixation 1"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    with pytest.raises(GazedError, match=re.escape(message)):
        load(write(tmp_path, f"{HEADER}\n{rows}\n"))


def test_no_saccade_joins_fixations_around_one_that_was_left_out(tmp_path):
    (trial,) = load(write(tmp_path, f"{HEADER}\nA,0,1,1,0,0,200\nA,0,1,2,3,4,200\nA,0,1,4,9,9,200\n"))
    np.testing.assert_equal(trial.features["amplitude_deg"], [np.nan, 5, np.nan])


def test_features_that_a_table_lacks_are_left_out(tmp_path):
    text = "participant,scotoma_deg,trial,duration_ms,amplitude_deg\nA,0,1,200,3\n"
    names = known_features(load(write(tmp_path, text)))
    assert names == ["duration_ms", "amplitude_deg", "previous_amplitude_deg", "previous_duration_ms"]


def test_pupil_size_counts_only_if_everyone_has_it(tmp_path):
    assert "pupil" in known_features(load(write(tmp_path, with_column(SMALL, "pupil", lambda row: 900))))
    partial = with_column(SMALL, "pupil", lambda row: "" if row.startswith("P1,5") else 900)
    assert "pupil" not in known_features(load(write(tmp_path, partial)))


def test_sizes_pick_among_the_scotomas(tmp_path):
    trials = load(write(tmp_path, table_text(1, 1, sizes=(0, 2, 5))))
    assert [trial.condition for trial in with_sizes(trials, [5])] == ["control", "5°"]
    assert len(with_sizes(trials, [])) == 3
    with pytest.raises(GazedError, match="no trial has 6°; the data hold 2°, 5°, control"):
        with_sizes(trials, [6])


def test_a_folder_is_read_through_its_list(cohort_list, cohort_trials):
    assert [trial.viewer for trial in cohort_trials][:2] == [("S01", "control"), ("S01", "6°")]
    assert contents(load(cohort_list.parent)) == contents(cohort_trials)


def test_a_list_must_name_each_recording_once(tmp_path, cohort_list):
    path = cohort_list.parent / "S01__0deg.npz"
    header = "recording,participant,condition\n"
    with pytest.raises(GazedError, match=r"line 3: .* is listed twice"):
        load(write(tmp_path, f"{header}{path},A,control\n{path},B,control\n"))
    with pytest.raises(GazedError, match="line 2: there is no recording"):
        load(write(tmp_path, f"{header}absent.npz,A,control\n"))


def test_a_recording_without_labels_can_be_scored_but_not_learned_from(cohort_list):
    path = cohort_list.parent / "S01__0deg.npz"
    assert [trial.viewer for trial in load(path, need_labels=False)] == [("S01", "")]
    with (
        pytest.warns(RecordingWarning, match="left out"),
        pytest.raises(GazedError, match="no labelled trials"),
    ):
        load(path)


def test_messages_label_each_trial_even_when_they_share_a_millisecond(cohort_list):
    messages = [
        (0, "!V TRIAL_VAR participant Ann Lee"),
        (100, "TRIALID 1"),
        (2000, "TRIAL_RESULT 0"),
        (2000, "!V TRIAL_VAR scotoma_deg 0"),
        (2000, "TRIALID 2"),
        (2000, "!V TRIAL_VAR scotoma_deg 6"),
        (5000, "TRIAL_RESULT 0"),
    ]
    recording = replace(read(cohort_list.parent / "S01__0deg.npz"), messages=messages)
    assert stretches(recording) == [
        ("1", slice(100, 2000), "Ann Lee", "control"),
        ("2", slice(2000, 5000), "Ann Lee", "6°"),
    ]


def test_a_table_past_the_limit_is_refused_before_its_rows_are_parsed(tmp_path):
    with pytest.raises(GazedError, match="more than the limit of 1,000,000 rows"):
        load(write(tmp_path, f"{HEADER}\n" + "no,row,at,all,,,,,,9\n" * 1_000_001))
