"""The tables of events, on gaze whose saccades are at known times."""

import csv
import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from gazed.analysis.tables import csv_text, find_events
from gazed.formats.recording import Eye, Recording, RecordingWarning
from gazed.geometry import Screen
from gazed.samples import RESTART

STARTED, COMPLETED = "DISPLAY CHANGE STARTED", "DISPLAY CHANGE COMPLETED"
SCREEN = Screen(1000, 800, 40, 40)  # 0°, 5° and 10° to the right are at 500, 700 and 900 pixels
ROWS = np.arange(4000.0)


def recording(messages=(), t_ms=ROWS, restarts=(), x_deg=None, y_deg=0.0, path=Path("P07__run.npz"), **more):
    """5° saccades over rows 1000 to 1040 and 2000 to 2040, a blink at 2500 and a long loss at 3000."""
    if x_deg is None:
        x_deg = np.interp(ROWS, [1000, 1040, 2000, 2040], [0, 5, 5, 10])
        x_deg[2500:2600] = x_deg[3000:3700] = np.nan
    flags = np.zeros(len(t_ms), np.uint8)
    flags[list(restarts)] = RESTART
    eyes = {"L": Eye(x_deg, x_deg * 0 + y_deg, x_deg * 0 + 900)}
    return Recording(
        path, t_ms, eyes, flags, **{"rate_hz": 1000, "screen": SCREEN, **more}, messages=list(messages)
    )


def events(*messages, **more):
    return find_events(recording(messages, **more))


def test_events_of_a_known_scan_path():
    found = events()
    spans = found.fixations.select("start_ms", "end_ms").to_numpy()
    np.testing.assert_allclose(
        spans, [[0, 1000], [1040, 2000], [2040, 2500], [2600, 3000], [3700, 4000]], atol=4
    )
    assert found.fixations["x_px"].to_list() == pytest.approx([500, 700, 900, 900, 900], abs=0.1)
    assert found.fixations["complete"].to_list() == [False, True, True, True, False]
    assert found.saccades["amplitude_deg"].to_list() == pytest.approx([5, 5])
    assert found.saccades["landing_ms"].to_list() == pytest.approx([1040, 2040], abs=2)
    assert found.blinks.select("lost_start_ms", "lost_end_ms").rows() == [(2500, 2600), (3000, 3700)]
    assert found.trials.select("participant", "trial_label", "fixations", "saccades", "blinks").rows() == [
        ("P07", "block 1", 5, 2, 2)
    ]


@pytest.mark.parametrize("step_ms", [0.5, 4, 1000 / 120, 1000 / 60, 1000 / 30])
def test_events_are_found_at_any_rate(step_ms):
    t_ms = np.arange(0, 3000, step_ms)
    x_deg = np.interp(t_ms, [1000, 1040, 2000, 2040], [0, 5, 5, 10])
    found = events(t_ms=t_ms, x_deg=x_deg, rate_hz=1000 / step_ms)
    assert found.fixations["x_deg"].to_list() == pytest.approx([0, 5, 10], abs=0.05)
    assert found.trials["lost_share"].to_list() == [0]


def test_noise_is_not_taken_for_saccades():
    x_deg = np.interp(ROWS, [1000, 1040, 2000, 2040], [0, 8, 8, 0]) + np.random.default_rng(0).normal(
        0, 0.2, 4000
    )
    assert len(events(x_deg=x_deg, y_deg=np.random.default_rng(1).normal(0, 0.2, 4000)).saccades) == 2


@pytest.mark.parametrize("samples", [1, 2, 30, 500])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_every_table_keeps_its_columns_when_there_is_little_to_find(samples, value):
    found = events(t_ms=ROWS[:samples] + 0.5, x_deg=np.full(samples, value), screen=None)
    assert {name: table.schema for name, table in vars(found).items()} == {
        name: table.schema for name, table in vars(events()).items()
    }


def test_each_row_has_its_trials_variables():
    found = events(
        (0, "!V TRIAL_VAR list A"),
        (1, "TRIALID one"),
        (1800, "TRIAL_RESULT 0"),
        (1801, "!V TRIAL_VAR word two words"),
        (1802, "!V TRIAL_VAR trial 17"),
        (1900, "TRIALID two"),
        (2000, "!V TRIAL_VAR * -5"),
        (2900, "TRIAL_RESULT -1"),
    )
    assert found.fixations.columns[-4:] == ["list", "word", "var_trial", "*"]
    rows = [(row["trial"], row["list"], row["word"], row["*"]) for row in found.fixations.to_dicts()]
    assert rows == [(1, "A", "two words", None)] * 2 + [(2, "A", None, "-5")] * 2 + [(None,) * 4]
    assert found.trials["result"].to_list() == ["0", "-1"]
    assert found.fixations["participant"].to_list() == ["P07"] * 5


def test_the_older_way_to_log_variables():
    found = events((0, "TRIAL_VAR_LABELS side size"), (1, "TRIALID 1"), (9, "!V TRIAL_VAR_DATA left 8"))
    assert found.trials.select("side", "size").rows() == [("left", "8")]


def test_a_logged_participant_comes_before_the_files():
    assert events(participant="Ann").blinks["participant"][0] == "Ann"
    assert events((5, "!V TRIAL_VAR participant Bo"), participant="Ann").blinks["participant"][0] == "Bo"


@pytest.mark.parametrize(
    ("area", "inside"),
    [
        ("RECTANGLE 4 650 380 750 420 the cat", True),
        ("RECTANGLE 4 750.5 420 650.5 380 the cat", True),
        ("RECTANGLE 4 601 380 699 420 the cat", False),
        ("ELLIPSE 4 650 380 750 420 the cat", True),
        ("ELLIPSE 4 695 395 795 495 the cat", False),
        ("FREEHAND 4 650,450 700,350 750,450 the cat", True),
        ("FREEHAND 4 650, 450 700, 350 750, 450 the cat", True),
        ("FREEHAND 4 650,450 650,300 750,300 the cat", False),
    ],
)
def test_a_fixation_is_in_an_area_of_any_shape(area, inside):
    found = events((0, "TRIALID 1"), (3900, f"!V IAREA {area}"))
    assert found.fixations.select("area_id", "area").row(1) == ((4, "the cat") if inside else (None, None))
    assert found.saccades["area"][0] == found.saccades["start_area"][1] == found.fixations["area"][1]
    assert found.areas["area"].to_list() == ["the cat"]


def test_the_smallest_area_counts_and_areas_can_move():
    found = events(
        (0, "TRIALID 1"),
        (1, "!V IAREA RECTANGLE 1 450 350 550 450 target"),
        (1, "!V IAREA RECTANGLE 2 0 0 1000 800 page"),
        (2020, "!V IAREA RECTANGLE 1 850 310 950 410 target"),
    )
    assert found.fixations["area"].to_list() == ["target", "page", "target", "target", "target"]
    assert found.fixations["target_y_deg"].to_list() == [0, 0, 1, 1, 1]
    assert found.blinks["area"].to_list() == ["target", "target"]


def test_areas_follow_the_scripts_coordinates():
    coords = (0, "GAZE_COORDS -1000.00 800.00 1000.00 -800.00")  # from the centre, y up, twice the pixels
    found = events(coords, (0, "TRIALID 1"), (1, "!V IAREA RECTANGLE 1 300 200 500 -20 a"))
    assert found.areas.select("left_px", "top_px", "right_px", "bottom_px").row(0) == (650, 300, 750, 410)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_areas_in_a_file_beside_the_recording(tmp_path, encoding):
    lines = [
        "# EyeLink interest area set",
        "RECTANGLE\t1\t450\t350\t550\t450\tGröße",
        "",
        "0 -1900 ELLIPSE 2 850 350 950 450 early",
        "-2400 -2900 ELLIPSE 3 850 350 950 450 late",
    ]
    (tmp_path / "aoi").mkdir()
    (tmp_path / "aoi" / "IA 1.ias").write_bytes("\r\n".join(lines).encode(encoding))
    found = events((0, "TRIALID 1"), (86, r"-14 !V IAREA FILE .\aoi\IA 1.ias"), path=tmp_path / "a.edf")
    assert found.fixations["area"].to_list() == ["Größe", None, None, "late", None]


@pytest.mark.parametrize(
    ("t_ms", "text", "warning"),
    [
        (5, "!V IAREA FILE gone.ias", "missing or unreadable .1, such as 'gone.ias'"),
        (5, "!V IAREA RECTANGLE 1 0 0 wide", "no rectangle"),
        (200, "!V IAREA RECTANGLE 1 0 0 9 9", "outside TRIALID"),
    ],
)
def test_an_area_that_is_left_out_is_named(t_ms, text, warning):
    with pytest.warns(RecordingWarning, match=warning):
        assert events((0, "TRIALID 1"), (100, "TRIAL_RESULT 0"), (t_ms, text)).areas.is_empty()


def test_the_target_is_where_it_was_last_shown():
    found = events(
        (0, "TRIALID 1"),
        (1100, "!V TARGET_POS TARG1 (580, 320) 1 0"),
        (2550, "!V TARGET_POS TARG1 (0, 0) 0 0"),
    )
    targets = found.fixations.select("target_x_deg", "target_y_deg").rows()
    assert targets == [(None, None), (2, 2), (2, 2), (None, None), (None, None)]


@pytest.mark.parametrize(
    ("messages", "verdict", "after_ms"),
    [
        ([(1010, STARTED), (1025, COMPLETED)], "on time", -15),
        ([(1035, STARTED), (1052, COMPLETED)], "late", 12),
        ([(1060, STARTED), (1075, COMPLETED)], "late", 35),
        ([(990, STARTED), (1020, COMPLETED)], "on time", -20),
        ([(1030, STARTED), (2020, COMPLETED)], "late", 980),
        ([(1060, STARTED), (2020, COMPLETED)], "late", 980),
        ([(1500, STARTED), (2020, COMPLETED)], "in fixation", None),
        ([(500, STARTED), (1020, COMPLETED)], "in fixation", None),
        ([(1030, STARTED), (1820, COMPLETED)], "late", 780),
        ([(1025, COMPLETED)], "on time", -15),
        ([(1010, STARTED), (1060, f"35 {COMPLETED}")], "on time", -15),
        ([(1010, STARTED), (1025, "DISPLAY LAG row_ms=20.0"), (1025, COMPLETED)], "late", 5),
        ([(1500, STARTED), (1515, COMPLETED)], "in fixation", None),
        ([(2520, STARTED), (2535, COMPLETED)], "unclear", None),
        ([(9000, STARTED), (9015, COMPLETED)], "unclear", None),
    ],
)
def test_a_change_is_timed_from_its_saccades_landing(messages, verdict, after_ms):
    (change,) = events(*messages).changes.to_dicts()
    assert change["verdict"] == verdict
    assert change["after_fixation_start_ms"] == pytest.approx(after_ms, abs=2)


@pytest.mark.parametrize(("y_deg", "lit_after_ms"), [(10, 2), (0, 12), (-5, 17)])
def test_a_change_is_seen_when_the_row_at_gaze_lights_up(y_deg, lit_after_ms):
    changes = find_events(recording([(1025, COMPLETED)], y_deg=y_deg), 12, 50).changes
    assert changes["end_ms"][0] == pytest.approx(1025 + lit_after_ms)


@pytest.mark.parametrize("amplitude_deg", [0.5, 1, 1.5])
def test_a_change_in_a_small_saccade_is_timed(amplitude_deg):
    x_deg = amplitude_deg * (1 - np.cos(np.pi * np.clip((ROWS - 1000) / 15, 0, 1))) / 2
    (change,) = events((1008, STARTED), (1025, COMPLETED), x_deg=x_deg).changes.to_dicts()
    assert change["after_fixation_start_ms"] == pytest.approx(10, abs=3)


@pytest.mark.parametrize(
    ("rest_deg", "direction", "hook"), [(4.9, "right", False), (4.4, "right", True), (4.4, "left", False)]
)
def test_a_hook_is_flagged(rest_deg, direction, hook):
    x_deg = np.interp(ROWS, [1000, 1040, 1055], [0, 5, rest_deg])
    fired = (1037, f"BOUNDARY FIRED x_px=680.0 direction={direction}")
    (trial,) = events(fired, (1037, STARTED), (1038, COMPLETED), x_deg=x_deg).trials.to_dicts()
    assert (trial["late_changes"], trial["hooks"], trial["good_changes"]) == (0, hook, not hook)


def test_the_wobble_after_landing_hides_no_change():
    x_deg = np.interp(ROWS, [1000, 1040, 1048, 1060], [0, 6, 6, 5.2])
    found = events((1050, STARTED), (1055, COMPLETED), x_deg=x_deg)
    assert found.changes["after_fixation_start_ms"].to_list() == pytest.approx([15], abs=2)
    assert found.saccades.select("landing_ms", "end_ms").rows() == [pytest.approx((1040, 1060), abs=5)]


def test_what_is_unknown_is_never_zero():
    marks = [(0, "TRIALID a"), (1800, "TRIALID b"), (2400, "TRIALID c")]
    trials = events(*marks, *((t_ms, COMPLETED) for t_ms in (1020, 1500, 2020, 2550))).trials
    assert trials.select(
        "display_changes", "late_changes", "unclear_changes", "late_share", "hooks"
    ).rows() == [
        (2, 1, 0, 0.5, None),
        (1, 0, 0, 0, None),
        (1, None, 1, None, None),
    ]


@pytest.mark.parametrize("jump_ms", [30 * 86_400_000, -50_000], ids=["a month's pause", "a clock reset"])
def test_a_jump_in_time_between_blocks_moves_no_change(jump_ms):
    t_ms = 100_000 + ROWS + jump_ms * (ROWS >= 1500)
    found = events((t_ms[1025], COMPLETED), (t_ms[2025], COMPLETED), t_ms=t_ms, restarts=[0, 1500])
    assert found.trials.select("trial_label", "lost_share", "blinks").rows() == [
        ("block 1", 0, 0),
        ("block 2", 0.32, 2),
    ]
    assert found.trials["first_change_ms"].to_list() == pytest.approx([-15, -15], abs=2)


def test_messages_that_could_be_on_either_side_of_a_clock_reset_are_not_guessed():
    with pytest.warns(RecordingWarning, match="clock went back"):
        assert events((1025, COMPLETED), t_ms=ROWS % 2200, restarts=[0, 2200]).changes.is_empty()


@pytest.mark.parametrize(
    ("ends", "gaps", "shares"),
    [
        ([(7000, "TRIAL_RESULT 0")], [], [3 / 7]),
        ([(7000, "TRIAL_RESULT 0")], [(1999, 5000, "link"), (2500, 6000, "disk")], [3 / 7]),
        ([(2000, "TRIAL_RESULT 0"), (5000, "TRIALID b")], [], [0, 0]),
        ([(5010, "TRIALID b")], [], [0, 0]),
        ([(3000, "TRIALID b"), (4000, "TRIALID c")], [(1999, 5000, "link")], [1 / 3, 1, 1 / 3]),
        ([(14000, "TRIAL_RESULT -1")], [(6999, np.inf, "killed")], [10 / 14]),
    ],
    ids=["a hole", "stated twice", "between trials", "no results", "a whole trial", "to the end"],
)
def test_time_without_samples_counts_as_lost(ends, gaps, shares):
    t_ms = ROWS + 3000 * (ROWS >= 2000)
    found = events((0, "TRIALID a"), *ends, t_ms=t_ms, restarts=[0, 2000], x_deg=ROWS * 0, gaps=gaps)
    assert found.trials["lost_share"].to_list() == pytest.approx(shares)


@pytest.mark.parametrize("records_again", [True, False])
def test_trials_keep_their_order_and_losses_when_the_tracker_restarts(records_again):
    """It is restarted 2 s into a 5 s trial, and its clock then begins at zero."""
    t_ms = np.append(900_000 + ROWS[:2000], 20_000 + ROWS[: 2000 * records_again])
    messages = [
        (900_000, "TRIALID a"),
        (3000, "TRIAL_RESULT 0"),
        (20_000, "TRIALID b"),
        (24_000, "TRIAL_RESULT 0"),
    ]
    gaps = [(901_999, 905_000, "restarted"), (21_999, 24_000, "link")][: 1 + records_again]
    found = events(*messages, t_ms=t_ms, restarts=[0, 2000][: 1 + records_again], x_deg=t_ms * 0, gaps=gaps)
    assert found.trials["trial_label"].to_list() == ["a", "b"]
    assert found.trials["lost_share"].to_list() == pytest.approx(
        [0.6, 0.5 if records_again else None], abs=0.001
    )


def test_text_stays_text_in_a_spreadsheet():
    table = pl.DataFrame(
        {"=name": ["=1+1", "-5", "Größe,\n2", None], "x": [1e-5, 123456789012.5, None, -1.0]}
    )
    rows = list(csv.reader(io.StringIO(csv_text(table).removeprefix("\ufeff"), newline="")))
    assert rows == [["'=name", "x"], ["'=1+1", "0"], ["-5", "123456789012.5"], ["Größe,\n2", ""], ["", "-1"]]


def test_eyetracks_letters_are_joined_into_words():
    lines = {380: "go 2 it", 480: "on"}
    letters = [
        (1, f"REGION CHAR {place} 1 {letter} {400 + 80 * place} {top} {480 + 80 * place} {top + 50}")
        for top, line in lines.items()
        for place, letter in enumerate(line)
    ]
    found = events((0, "TRIALID 1"), *letters)
    assert found.areas.select("area_id", "area", "left_px", "right_px").rows() == [
        (1, "go", 400, 560),
        (2, "2", 560, 720),
        (3, "it", 720, 960),
        (4, "on", 400, 560),
    ]
    assert found.fixations["area"].to_list()[:3] == ["go", "2", "it"]
