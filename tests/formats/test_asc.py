import gzip

import numpy as np
import pytest
from recording_files import (
    COUNT,
    T_MS,
    X_DEG,
    X_PX,
    Y_PX,
    asc_block,
    asc_rows,
    asc_text,
    assert_same,
    assert_standard,
    write,
)

from gazed import GazedError, read
from gazed.formats import ReadOptions
from gazed.formats.recording import RecordingWarning
from gazed.formats.text import file as text
from gazed.geometry import Screen
from gazed.samples import RESTART

pytestmark = pytest.mark.filterwarnings("error")

SCREEN = Screen(1280, 1024, 40, 50)
CLEAN = asc_text()
UMLAUT = CLEAN.replace("PRESCALER", "MSG\t1000 Größe\nPRESCALER")
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "empty block": asc_text(asc_block([], end="   .\t   ."), asc_block()),
    "promised columns absent": asc_text(asc_block(promises="\tVEL\tRES\tHTARGET\tINPUT")),
    "velocity": asc_text(asc_block(asc_rows("\t   12.0\t   -3.0\t..."), promises="\tVEL")),
    "velocity, resolution, input": asc_text(
        asc_block(asc_rows("\t   12.0\t   -3.0\t  41.00\t  51.00\t  127.0\t..."), promises="\tVEL\tRES")
    ),
    "remote target": asc_text(
        asc_block(asc_rows("\t... \t 5069.0\t 3637.0\t  577.5 ............."), promises="\tHTARGET")
    ),
    "no status column": asc_text(asc_block(asc_rows(""))),
    "utf-8": UMLAUT,
    "latin-1": UMLAUT.encode("latin-1"),
    "byte-order mark": UMLAUT.encode("utf-8-sig"),
    "size, not last pixel": asc_text(coords="MSG\t900 GAZE_COORDS 0.00 0.00 1280.00 1024.00\n"),
    "only DISPLAY_COORDS": asc_text(coords="MSG\t900 DISPLAY_COORDS = 0 0 1279 1023\n"),
    "wrong DISPLAY_COORDS": CLEAN.replace("START", "MSG\t950 DISPLAY_COORDS 0 0 799 599\nSTART"),
    "origin at the centre, y up": asc_text(
        asc_block(asc_rows(x_px=X_PX - 640, y_px=512 - Y_PX)), coords="MSG\t9 GAZE_COORDS -640 512 640 -512\n"
    ),
    "prescaled": asc_text(asc_block(asc_rows(x_px=10 * X_PX, y_px=10 * Y_PX), end="400.00\t500.00")).replace(
        "PRESCALER\t1", "PRESCALER\t10"
    ),
    "pupil always 0": asc_text(asc_block(asc_rows(pupil=0))),
    "impossible date": CLEAN.replace("Mon Jan  5 10:00:00", "Xyz Feb 31 25:61:00"),
    "empty date": CLEAN.replace("Mon Jan  5 10:00:00 2026", ""),
    "no END line": asc_text(asc_block(asc_rows("\t  40.00\t  50.00\t..."), promises="\tRES", end="")),
    "no final newline": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "spaces for tabs": CLEAN.replace("\t", " "),
    "decimal commas": CLEAN.replace(".", ",").replace(",,,", "..."),
    "message of several lines": CLEAN.replace("START", "MSG\t950 order\n1 2 3 4\nSTART"),
}


@pytest.mark.parametrize("name", ["a.asc", "实验 数据/a b.txt"])
@pytest.mark.parametrize("case", SAME_AS_CLEAN)
def test_reads_as_the_clean_file(tmp_path, case, name):
    recording = read(write(tmp_path / name, SAME_AS_CLEAN[case]))
    assert_standard(recording)
    assert recording.screen == SCREEN


def test_messages_keep_their_time_and_text(tmp_path):
    assert read(write(tmp_path / "a.asc", UMLAUT)).messages[-1] == (1000, "Größe")
    latin = write(tmp_path / "b.asc", UMLAUT.encode("latin-1"))
    assert read(latin, options=ReadOptions(encoding="latin-1")).messages[-1] == (1000, "Größe")


@pytest.mark.parametrize(
    "lost", ["   .\t   .\t    0.0", "-32768.0\t-32768.0\t0.0\t...", "9999\t9999\t0.0\t..."]
)
def test_block_that_starts_lost(tmp_path, lost):
    rows = [f"{t:.0f}\t{lost}\n" for t in T_MS[:25]] + asc_rows()[25:]
    eye = read(write(tmp_path / "a.asc", asc_text(asc_block(rows)))).eyes["L"]
    assert np.isnan([eye.x_deg[:25], eye.y_deg[:25], eye.pupil[:25]]).all()
    np.testing.assert_allclose(eye.x_deg[25:], X_DEG[25:], atol=1e-4)


@pytest.mark.parametrize("first_ms", [1000, 1000.5])
def test_repeated_times_at_2000_hz_are_half_milliseconds(tmp_path, first_ms):
    t_ms = first_ms + np.arange(COUNT) / 2
    path = write(tmp_path / "a.asc", asc_text(asc_block(asc_rows(t_ms=np.floor(t_ms)), rate=2000)))
    np.testing.assert_array_equal(read(path).t_ms, t_ms)


def test_eyes_and_resolution_may_change_between_blocks(tmp_path):
    halved = "MSG\t1 GAZE_COORDS 0 0 639 511\n" + asc_block(
        asc_rows(t_ms=T_MS + 500, x_px=X_PX / 2, y_px=Y_PX / 2), "RIGHT", end="20.00\t25.00"
    )
    both = asc_block(
        asc_rows("\t  320.0\t  256.0\t  800.0\t.....", T_MS + 900), "LEFT\tRIGHT", end="20.00\t25.00"
    )
    recording = read(write(tmp_path / "a.asc", asc_text(asc_block(), halved, both)))
    left, right = (recording.eyes[side].x_deg.reshape(3, COUNT) for side in "LR")
    assert np.isnan(left[1]).all() and np.isnan(right[0]).all()
    np.testing.assert_allclose([left[0], right[1], right[2]], [X_DEG, X_DEG, 0 * X_DEG], atol=0.01)
    assert np.flatnonzero(recording.flags == RESTART).tolist() == [0, COUNT, 2 * COUNT]


def test_blocks_may_differ_in_their_extra_columns(tmp_path):
    with_input = asc_block(asc_rows("\t  127.0\t...", T_MS + 500))
    assert len(read(write(tmp_path / "a.asc", asc_text(asc_block(), with_input))).t_ms) == 2 * COUNT


@pytest.mark.parametrize("kind", ["HREF", "PUPIL"])
def test_other_positions_than_gaze_are_refused_by_name(tmp_path, kind):
    with pytest.raises(GazedError, match=f"line 9: .*{kind}"):
        read(write(tmp_path / "a.asc", asc_text(asc_block(kind=kind))), SCREEN)


def test_events_only_says_how_to_export_samples(tmp_path):
    with pytest.raises(GazedError, match=r"no samples.*edf2asc"):
        read(write(tmp_path / "a.asc", asc_text(asc_block(["SFIX L   1000\n"]))))


def test_cut_in_mid_line_is_read_up_to_the_cut(tmp_path):
    path = write(tmp_path / "a.asc", CLEAN[: CLEAN.index("1030\t") + 17])
    with pytest.warns(RecordingWarning, match="line 40: .*cut off"):
        np.testing.assert_array_equal(read(path, SCREEN).t_ms, T_MS[:30])


@pytest.mark.parametrize("damage", [("1030\t  7", "1030\t  7\t"), ("1030\t", "1930\t"), ("1030\t", "x030\t")])
def test_a_damaged_line_is_left_out_and_named(tmp_path, damage):
    with pytest.warns(RecordingWarning, match="line 40: .*left out: 1"):
        recording = read(write(tmp_path / "a.asc", CLEAN.replace(*damage)))
    np.testing.assert_array_equal(recording.t_ms, np.delete(T_MS, 30))


def test_without_geometry_the_message_says_what_to_supply(tmp_path):
    path = write(tmp_path / "a.asc", asc_text(asc_block(end="")))
    with pytest.raises(GazedError, match=r"no pixels per degree.*--config"):
        read(path)
    assert_standard(read(path, SCREEN))
    path = write(tmp_path / "b.asc", asc_text(coords=""))
    with pytest.raises(GazedError, match="--screen-px"):
        read(path)
    assert_standard(read(path, options=ReadOptions(screen_px=(1280, 1024))))


def test_saccade_amplitudes_give_geometry_where_no_end_line_does(tmp_path):
    saccade = "ESACC L  1000\t1030\t31\t  100.0\t  100.0\t  400.0\t  500.0\t  10.00\t    300\n"
    path = write(tmp_path / "a.asc", asc_text(asc_block(end="")) + 3 * saccade)
    assert read(path).screen == Screen(1280, 1024, 50, 50)


def test_the_given_screen_wins_and_another_resolution_is_scaled(tmp_path):
    path = write(tmp_path / "a.asc", CLEAN)
    np.testing.assert_allclose(read(path, Screen(1280, 1024, 20, 25)).eyes["L"].x_deg, 2 * X_DEG, atol=1e-4)
    with pytest.warns(RecordingWarning, match="1280 x 1024"):
        assert_standard(read(path, Screen(2560, 2048, 80, 100)))


def test_six_values_with_no_header_or_status_need_the_eyes(tmp_path):
    path = write(tmp_path / "a.asc", "".join(asc_rows("\t  640.0\t  512.0\t  800.0")))
    with pytest.raises(GazedError, match="--eyes"):
        read(path, SCREEN)
    assert list(read(path, SCREEN, ReadOptions(eyes="LR")).eyes) == ["L", "R"]


@pytest.mark.parametrize("characters", [17, 200])
def test_where_the_pieces_end_changes_nothing(tmp_path, monkeypatch, characters):
    path = write(tmp_path / "a.asc", asc_text(asc_block(), asc_block(asc_rows(t_ms=T_MS + 500), "RIGHT")))
    whole = read(path)
    monkeypatch.setattr(text, "_PIECE_CHARACTERS", characters)
    assert_same(read(path), whole)


def test_head_referenced_saccades_give_no_scale_but_their_screen_positions_do(tmp_path):
    href = "ESACC L  1000\t1030\t31\t    0.0\t    0.0\t 1312.0\t    0.0\t   5.00\t    300"
    start = asc_text(asc_block(end="")).replace("SAMPLES\tGAZE", "EVENTS\tHREF\tLEFT\nSAMPLES\tGAZE")
    with pytest.raises(GazedError, match="no pixels per degree"):
        read(write(tmp_path / "a.asc", start + 3 * f"{href}\n"))
    both = f"{href}\t  640.0\t  412.0\t  840.0\t  412.0\t   5.00\t    300\n"
    assert read(write(tmp_path / "a.asc", start + 3 * both)).screen == Screen(1280, 1024, 40, 40)
