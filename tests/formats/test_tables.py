import gzip

import numpy as np
import pytest
from recording_files import COUNT, T_MS, X_DEG, X_PX, Y_DEG, Y_PX, assert_standard, table_text, write

from gazed import GazedError, read
from gazed.formats import ReadOptions
from gazed.formats.recording import RecordingWarning
from gazed.geometry import Screen
from gazed.samples import NEW_PARTICIPANT, RESTART

pytestmark = pytest.mark.filterwarnings("error")

SCREEN = Screen(1280, 1024, 40, 50)
CLEAN = table_text()
DOTS = ["."] * COUNT
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands marks": table_text("t_ms;x_deg;y_deg", ([f"{t:,.1f}" for t in T_MS], X_DEG, Y_DEG), ";"),
    "quoted decimal commas": "".join(f'"{line}"\n' for line in CLEAN.replace(",", '";"').split())
    .replace(".", ",")
    .replace(";", ","),
    "thousands points": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace(",0000;", ";")
    .replace("\n1", "\n1."),
    "upper case": CLEAN.upper(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n", 5).replace("\n1020", "\n,,\n1020") + ",,\n\n",
    "title": "Gaze: time, x, y of participant 7\nExported,2026,1\n\n" + CLEAN,
    "header repeated": CLEAN.replace("\n1020", "\nt_ms,x_deg,y_deg\n1020"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "no final newline": CLEAN.rstrip(),
    "byte-order mark and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "seconds": table_text("Time (s),Gaze X [°],Gaze Y [°]", (T_MS / 1000, X_DEG, Y_DEG)),
    "only seconds fit": table_text("timestamps,x_dva,y_dva", (T_MS / 1000, X_DEG, Y_DEG)),
    "pixels, reordered": table_text("yPix,note,xPix,time_us", (Y_PX, ['"a, b"'] * COUNT, X_PX, T_MS * 1000)),
    "both units": table_text("t_ms,x_px,y_px,x_deg,y_deg", (T_MS, X_PX * 0, Y_PX * 0, X_DEG, Y_DEG)),
}


@pytest.mark.parametrize("case", SAME_AS_CLEAN)
def test_reads_as_the_clean_file(tmp_path, case):
    assert_standard(read(write(tmp_path / "a.csv", SAME_AS_CLEAN[case]), SCREEN))


@pytest.mark.parametrize(
    ("header", "complaint", "options"),
    [
        ("t_ms,x,y", "pixels or degrees.*--position-unit", {"position_unit": "deg"}),
        ("time_s,x_deg,y_deg", "1 Hz.*--time-unit", {"time_unit": "ms"}),
        ("zeit,x_deg,y_deg", "'zeit'.*--time-column", {"time_column": "Zeit"}),
        ("t_ms,h_deg,v_deg", "--x-column", {"x_column": "h_deg", "y_column": "v_deg"}),
        (
            "",
            "--time-column, --x-column and --y-column",
            {"time_column": "1", "x_column": "2", "y_column": "3", "position_unit": "deg"},
        ),
    ],
)
def test_what_is_unclear_names_the_option_that_settles_it(tmp_path, header, complaint, options):
    path = write(tmp_path / "a.csv", table_text(header))
    with pytest.raises(GazedError, match=complaint):
        read(path, SCREEN)
    assert_standard(read(path, SCREEN, ReadOptions(**options)))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (table_text("time,timestamp,x_deg,y_deg", (T_MS, T_MS, X_DEG, Y_DEG)), "several.*--time-column"),
        (CLEAN.replace(".", ","), "more cells than the header's 3"),
        (table_text("t_ms,eye,x_deg,y_deg", (T_MS // 2, ["L", "R"] * 20, X_DEG, Y_DEG)), "one row a sample"),
        ("t_ms;x_px;y_px\n1;1,024;500\n2;998;500\n", "decimals or thousands"),
        (table_text(columns=(["10:00:01"] * COUNT, X_DEG, Y_DEG)), "line 2: cannot read"),
        ("t_ms,x_deg,y_deg\n", "no samples"),
        ("Dear reader,\n", "no samples found"),
        ("", "empty"),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause(tmp_path, content, complaint):
    with pytest.raises(GazedError, match=complaint):
        read(write(tmp_path / "a.csv", content), SCREEN)


def test_a_last_number_that_may_be_cut_is_left_out(tmp_path):
    with pytest.warns(RecordingWarning, match="line 41"):
        assert len(read(write(tmp_path / "a.csv", CLEAN[:-3])).t_ms) == COUNT - 1


def test_gazebase(tmp_path):
    invalid = (np.arange(COUNT) == 5) * 4
    text = table_text(
        "n,x,y,val,dP,lab,xT,yT", (T_MS, X_DEG, Y_DEG, invalid, T_MS, T_MS, Y_PX, ["NaN"] * COUNT)
    )
    eye = read(write(tmp_path / "S_1001_S1_TEX.csv", text)).eyes["L"]
    np.testing.assert_allclose(eye.y_deg, np.where(invalid, np.nan, Y_DEG), atol=1e-4)
    assert eye.pupil[0] == 1000


def test_data_viewer_sample_report(tmp_path):
    columns = {
        "RECORDING_SESSION_LABEL": ["p1"] * 30 + ["p2"] * 10,
        "TRIAL_INDEX": ["1"] * 20 + ["2"] * 20,
        "LEFT_GAZE_X": DOTS,
        "LEFT_GAZE_Y": DOTS,
        "RIGHT_GAZE_X": X_PX,
        "RIGHT_GAZE_Y": Y_PX,
        "RIGHT_PUPIL_SIZE": T_MS,
        "RIGHT_VELOCITY_X": T_MS,
        "RESOLUTION_X": ["40.00"] * COUNT,
        "RESOLUTION_Y": ["50.00"] * COUNT,
        "SAMPLE_MESSAGE": [".", 'say "go', *DOTS[2:]],
        "TIMESTAMP": T_MS,
    }
    path = write(tmp_path / "a.xls", table_text("\t".join(columns), columns.values(), "\t").encode("utf-16"))
    recording = read(path, options=ReadOptions(screen_px=(1280, 1024)))
    assert_standard(recording, "R")
    assert list(recording.eyes) == ["R"]
    assert recording.messages == [(1001, 'say "go')]
    assert {row: flag for row, flag in enumerate(recording.flags) if flag} == {
        0: RESTART,
        20: RESTART,
        30: RESTART | NEW_PARTICIPANT,
    }


def test_data_viewer_names_on_small_values_are_not_taken_for_pixels(tmp_path):
    with pytest.raises(GazedError, match="--position-unit"):
        read(write(tmp_path / "a.csv", table_text("timestamp,left_gaze_x,left_gaze_y")), SCREEN)


@pytest.mark.parametrize("lost", ["", "NaN", "NA", ".", "#N/A", "-32768", "1e8"])
def test_lost_gaze(tmp_path, lost):
    eye = read(write(tmp_path / "a.csv", f"t_ms,x_deg,y_deg\n0,1,2\n1,{lost},{lost}\n2,3,4\n")).eyes["L"]
    np.testing.assert_array_equal([eye.x_deg, eye.y_deg], [[1, np.nan, 3], [2, np.nan, 4]])


def test_a_spreadsheets_total_row_is_no_sample(tmp_path):
    rows = [f"1,{t_ms},0.5,0.25" for t_ms in range(20)]
    (tmp_path / "a.csv").write_text("\n".join(["block,t_ms,x_deg,y_deg", *rows, "Total,190,10,5", ""]))
    with pytest.warns(RecordingWarning, match="the last row is the total"):
        assert list(read(tmp_path / "a.csv").t_ms) == list(range(20))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["Größe", "€5", "Ñ"])
def test_text_needs_no_option_in_the_usual_encodings(tmp_path, encoding, text):
    content = table_text("t_ms,x [°],y [°],message", (T_MS, X_DEG, Y_DEG, [text] + [""] * 39))
    assert read(write(tmp_path / "a.csv", content.encode(encoding))).messages == [(1000, text)]
