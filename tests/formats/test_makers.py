"""Each maker's table, with the headers and the ways of marking lost gaze that its real exports have."""

import numpy as np
import pytest
from recording_files import table_text, write

from gazed import GazedError, read
from gazed.formats import ReadOptions
from gazed.geometry import Screen

pytestmark = pytest.mark.filterwarnings("error")

SCREEN = Screen.from_size(1920, 1080, 53, 30, 60)
ROWS = np.arange(60)
T_MS = 5000 + 4.0 * ROWS
X_PX, Y_PX = np.round(np.random.default_rng(0).normal([[1300], [300]], 2, (2, 60)), 1)
LOST = {"L": (ROWS >= 10) & (ROWS < 20), "R": (ROWS >= 15) & (ROWS < 30)}


def eye(side, names, stand_in=None, x=X_PX, y=Y_PX, codes=None):
    """The columns of x, y and perhaps validity. Without a stand-in, the position carries on while lost."""
    lost = LOST[side]
    columns = [
        [
            stand_in if gone and stand_in is not None else f"{value:.6f}"
            for value, gone in zip(values, lost, strict=True)
        ]
        for values in (x, y)
    ]
    columns += [[codes[int(gone)] for gone in lost]] if codes else []
    return dict(zip(names.split("|"), columns, strict=True))


def table(columns, above="", extra_rows=(), separator="\t"):
    """`extra_rows` are dictionaries of cells, which go after the third row."""
    columns = {name: [cells] * 60 if isinstance(cells, str) else cells for name, cells in columns.items()}
    lines = table_text(separator.join(columns), columns.values(), separator).split("\n")
    lines[4:4] = [
        row if isinstance(row, str) else separator.join(row.get(name, "") for name in columns)
        for row in extra_rows
    ]
    return above + "\n".join(lines)


FRACTIONS = {"x": X_PX / 1920, "y": Y_PX / 1080}
CENTRED = {"x": X_PX - 960, "y": 540 - Y_PX}
DEGREES = dict(zip("xy", SCREEN.to_deg(X_PX, Y_PX, np), strict=True))
SMI_ABOVE = (
    "## [iView]\n## Sample Rate:\t250\n## Calibration Area:\t1920\t1080\n"
    "## Calibration Point 0:\tPosition(960;540)\n## Stimulus Dimension [mm]:\t530\t300\n"
    "## Head Distance [mm]:\t600\n## Format:\tLEFT, RIGHT, POR, MSG\n## \n"
)
SMI = {"Time": T_MS * 1000, "Type": "SMP", "Trial": "1", "L Raw X [px]": "120.5", "L Dia X [px]": "14.2"}
SMI_MESSAGE = ["5009000\tMSG\t1\t# Message: face, 1.png", ""]
PRO_LAB = {
    "Recording timestamp [μs]": T_MS * 1000,
    "Computer timestamp [μs]": T_MS * 1000 + 7,
    "Sensor": "Eye Tracker",
}
PRO_LAB |= {
    "Participant name": "Zoë",
    "Recording resolution height [px]": "1080",
    "Recording resolution width [px]": "1920",
}
PRO_LAB |= {"Event": "", "Event value": "", "Gaze point X [DACS px]": X_PX, "Gaze point Y [DACS px]": Y_PX}
PRO_LAB |= {
    "Gaze point left X [DACS mm]": "215.4",
    "Gaze point left X [MCS norm]": "0.4",
    "Fixation point X": X_PX,
}
for side, word in (("L", "left"), ("R", "right")):
    PRO_LAB |= eye(
        side,
        f"Gaze point {word} X [DACS px]|Gaze point {word} Y [DACS px]|Validity {word}",
        "",
        codes=("Valid", "Invalid"),
    )
PRO_LAB_EVENTS = [
    {"Recording timestamp [μs]": "5009000", "Event": "ImageStimulusStart", "Event value": "face"},
    {"Recording timestamp [μs]": "5010000", "Sensor": "Mouse"},
]
GAZEPOINT = {
    "MEDIA_ID": "0",
    "CNT": ROWS,
    "TIME(2022/06/08 14:27:04.215)": T_MS / 1000,
    "TIMETICK(f=10000000)": T_MS * 1e4,
}
GAZEPOINT |= {"FPOGX": "0.1", "FPOGY": "0.1", "FPOGD": "0.2", "FPOGV": "0", "USER": ["0"] * 2 + ["go"] * 58}
GAZEPOINT |= eye("L", "BPOGX|BPOGY|BPOGV", codes="10", **FRACTIONS)
IOHUB = {
    "event_id": ROWS,
    "device_time": T_MS / 1000 + 70,
    "logged_time": T_MS / 1000 + 0.01,
    "time": T_MS / 1000,
}

# The text, the eyes that it holds, and its messages.
EXPORTS = {
    "SMI": (
        table(
            SMI
            | eye("L", "L POR X [px]|L POR Y [px]", "0.00")
            | eye("R", "R POR X [px]|R POR Y [px]", "0.00"),
            SMI_ABOVE,
            SMI_MESSAGE,
        ),
        "LR",
        [(5009, "face, 1.png")],
    ),
    "SMI with validity": (
        table(SMI | eye("R", "R POR X [px]|R POR Y [px]|R Validity", codes="10"), SMI_ABOVE),
        "R",
        [],
    ),
    "SMI, both eyes as one": (table(SMI | eye("L", "B POR X [px]|B POR Y [px]", "0.00")), "L", []),
    "BeGaze": (
        table(
            {
                "RecordingTime [ms]": T_MS,
                "Time of Day [h:m:s:ms]": "10:00:00:000",
                "Category Group": "Eye",
                "Annotation Name": "-",
            }
            | eye("R", "Point of Regard Right X [px]|Point of Regard Right Y [px]", "0.0000"),
            extra_rows=["5009\t10:00:00:000\tInformation\t-\t-\t-"],
        ),
        "R",
        [],
    ),
    "BeGaze without the category's group": (
        table(
            {"RecordingTime [ms]": T_MS, "Category Right": np.where(LOST["R"], "Blink", "-"), "Content": "-"}
            | eye("R", "Point of Regard Right X [px]|Point of Regard Right Y [px]", "0.0000"),
            extra_rows=["5009;Separator;face;-;-"],
            separator=";",
        ).replace(".", ","),
        "R",
        [(5009, "face")],
    ),
    "Tobii Studio 2": (
        table(
            {"Timestamp": T_MS, "DateTimeStamp": "10:00:00.000", "Number": ROWS}
            | eye("L", "GazePointXLeft|GazePointYLeft|ValidityLeft", "-1920", codes="04")
            | eye("R", "GazePointXRight|GazePointYRight|ValidityRight", codes="13")
            | {
                "GazePointX": X_PX,
                "GazePointY": Y_PX,
                "Event": "",
                "Descriptor": "",
                "FixationDuration": "200",
            },
            "Data properties:\n\nRecording resolution:\t1920 x 1080\n\nVelocity threshold:\t35\n\n",
            [{"Timestamp": "5009", "Event": "KeyPress", "Descriptor": "Space"}],
        ),
        "LR",
        [(5009, "KeyPress Space")],
    ),
    "Tobii Studio 3": (
        table(
            {
                "ParticipantName": "P1",
                "RecordingTimestamp": T_MS,
                "EyeTrackerTimestamp": T_MS * 1000,
                "StudioEvent": "",
            }
            | {"GazePointX (MCSpx)": "3", "GazePointY (MCSpx)": "4", "GazePointLeftX (ADCSmm)": "5"}
            | eye("L", "GazePointLeftX (ADCSpx)|GazePointLeftY (ADCSpx)|ValidityLeft", "", codes="04"),
            extra_rows=[{"ParticipantName": "P1", "RecordingTimestamp": "5008", "StudioEvent": "ImageStart"}],
        ),
        "L",
        [(5008, "ImageStart")],
    ),
    "Pro Lab": (table(PRO_LAB, extra_rows=PRO_LAB_EVENTS), "LR", [(5009, "ImageStimulusStart face")]),
    "Pro Lab with decimal commas": (table(PRO_LAB).replace(".", ","), "LR", []),
    "Pro Lab without units": (table(PRO_LAB).replace(" [μs]", "").replace(" [DACS px]", ""), "LR", []),
    "Pro Lab, both eyes as one": (
        table(
            {"Recording timestamp": T_MS, "Validity left": np.where(LOST["L"], "Invalid", "Valid")}
            | eye("L", "Gaze point X|Gaze point Y", ""),
            extra_rows=[{"Recording timestamp": "5010"}],
        ),
        "L",
        [],
    ),
    "Tobii's SDK": (
        table(
            {"device_time_stamp": T_MS * 1000 + 7, "system_time_stamp": T_MS * 1000}
            | eye(
                "L",
                "left_gaze_point_on_display_area_x|left_gaze_point_on_display_area_y|left_gaze_point_validity",
                codes="10",
                **FRACTIONS,
            )
        ),
        "L",
        [],
    ),
    "Gazepoint Analysis": (table(GAZEPOINT | {"": ""}, separator=","), "L", [(5008, "go")]),
    "Gazepoint's API": (
        table(
            {"TIME": T_MS / 1000, "TIME_TICK": T_MS * 3500, "BPOGX": "0.1", "BPOGY": "0.1", "BPOGV": "1"}
            | eye("L", "LPOGX|LPOGY|LPOGV", codes="10", **FRACTIONS)
            | eye("R", "RPOGX|RPOGY|RPOGV", "0.0", codes="10", **FRACTIONS)
        ),
        "LR",
        [],
    ),
    "E-Prime": (
        table(
            {"Subject": "001", "TETTime": T_MS, "RTTime": T_MS + 9, "CursorX": "-1", "TimestampSec": "5"}
            | eye("L", "XGazePosLeftEye|YGazePosLeftEye|ValidityLeftEye", "-1", codes="04", **FRACTIONS)
            | eye("R", "XGazePosRightEye|YGazePosRightEye|ValidityRightEye", codes="02", **FRACTIONS)
        ),
        "LR",
        [],
    ),
    "E-Prime for Tobii Pro": (
        table(
            {"RTTime": T_MS // 8 * 8, "RTTimeMicro": T_MS * 1000}
            | eye("L", "GazePointPositionDisplayXLeftEye|GazePointPositionDisplayYLeftEye", "-1.#IND0")
        ),
        "L",
        [],
    ),
    "Data Viewer with quotes in a sentence": (
        table(
            {"word": ['"Hello'] * 30 + ['"Yes," he said.'] * 30, "TIMESTAMP": T_MS}
            | eye("R", "RIGHT_GAZE_X|RIGHT_GAZE_Y", ".")
            | {"SAMPLE_MESSAGE": [".", '"Hello'] + ["."] * 58}
        ),
        "R",
        [(5004, '"Hello')],
    ),
    "GazeBaseVR": (
        table(
            {"n": T_MS, "x": "0.5", "y": "0.5", "xT": "1", "clx": "0.03"}
            | eye("L", "lx|ly", "NaN", **DEGREES)
            | eye("R", "rx|ry", "NaN", **DEGREES),
            separator=",",
        ),
        "LR",
        [],
    ),
    "ioHub, both eyes": (
        table(
            IOHUB
            | eye("L", "left_gaze_x|left_gaze_y", **CENTRED)
            | eye("R", "right_gaze_x|right_gaze_y", "9999999", **CENTRED)
            | {"status": 20 * LOST["L"] + 2 * LOST["R"]}
        ),
        "LR",
        [],
    ),
    "ioHub, one eye": (
        table(IOHUB | {"eye": "22"} | eye("R", "gaze_x|gaze_y|status", "0", codes="02", **CENTRED)),
        "R",
        [],
    ),
    "0, 0 in pixels": (table({"t_ms": T_MS} | eye("L", "x_px|y_px", "0")), "L", []),
    "-1, -1 in pixels": (table({"t_ms": T_MS} | eye("L", "x_px|y_px", "-1")), "L", []),
    "a screen's width outside": (table({"t_ms": T_MS} | eye("L", "x_px|y_px", "-1920")), "L", []),
    "9999 in pixels": (table({"t_ms": T_MS} | eye("L", "x_px|y_px", "9999")), "L", []),
    "0, 0 in degrees": (table({"t_ms": T_MS} | eye("L", "x_deg|y_deg", "0", **DEGREES)), "L", []),
    "a flag": (table({"t_ms": T_MS} | eye("L", "x_px|y_px|valid", codes=("TRUE", "FALSE"))), "L", []),
    "a flag of numbers": (
        table({"t_ms": T_MS} | eye("R", "right_x_px|right_y_px|right_validity", codes="10")),
        "R",
        [],
    ),
    "Tobii's codes": (table({"t_ms": T_MS} | eye("L", "x_px|y_px|validity", codes="04")), "L", []),
    "radians": (
        table({"t_ms": T_MS} | eye("L", "x_rad|y_rad", "", *np.radians([*DEGREES.values()]))),
        "L",
        [],
    ),
    "event rows": (
        table(
            {"t_ms": T_MS, "event": np.where(LOST["L"], "blink", "fixation")} | eye("L", "x_px|y_px", ""),
            extra_rows=[{"t_ms": "5008", "event": "key"}],
        ),
        "L",
        [(5008, "key")],
    ),
    "message rows": (
        table(
            {"t_ms": T_MS, "message": [""] * 12 + ["in a blink"] + [""] * 47} | eye("L", "x_px|y_px", ""),
            extra_rows=[{"t_ms": "5009", "message": "cue"}],
        ),
        "L",
        [(5009, "cue"), (5048, "in a blink")],
    ),
}


def assert_right(recording, sides):
    assert "".join(recording.eyes) == sides
    np.testing.assert_array_equal(recording.t_ms, T_MS)
    assert recording.rate_hz == 250
    for side, found in recording.eyes.items():
        expected = np.where(LOST[side], np.nan, [*DEGREES.values()])
        np.testing.assert_allclose([found.x_deg, found.y_deg], expected, atol=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_needs_no_option_but_the_screen(tmp_path, name, encoding):
    text, sides, messages = EXPORTS[name]
    recording = read(write(tmp_path / "a.txt", text.replace("\n", "\r\n").encode(encoding)), SCREEN)
    assert_right(recording, sides)
    assert recording.messages == messages


def test_smi_gives_its_own_screen(tmp_path):
    assert_right(read(write(tmp_path / "a.txt", EXPORTS["SMI"][0])), "LR")


def test_tobii_gives_its_participant_and_resolution(tmp_path):
    path = write(tmp_path / "a.tsv", table(PRO_LAB))
    with pytest.warns(UserWarning, match="recorded at 1920 x 1080"):
        recording = read(path, Screen.from_size(3840, 2160, 53, 30, 60))
    assert_right(recording, "LR")
    assert recording.participant == "Zoë"


def test_a_pupil_in_mm_settles_the_decimal_mark_of_whole_pixels(tmp_path):
    columns = {
        "Recording timestamp [ms]": [str(4 * row) for row in ROWS],
        "Pupil diameter left [mm]": "2,989",
    }
    columns |= {"Gaze point left X [DACS px]": "783", "Gaze point left Y [DACS px]": "314"}
    assert read(write(tmp_path / "a.tsv", table(columns)), SCREEN).eyes["L"].pupil[0] == pytest.approx(2.989)


JITTERY_MS = np.sort(np.arange(600) * 1000 / 60 + np.random.default_rng(0).exponential(6, 600))


@pytest.mark.parametrize(
    ("t_ms", "rate_hz"),
    [
        (JITTERY_MS, 60),  # Gazepoint stamps a sample when it arrives
        *[(np.floor(np.arange(600) * 1000 / rate_hz), rate_hz) for rate_hz in (120, 300, 600, 1200)],
        (np.flatnonzero(np.random.default_rng(0).random(600) > 0.3), 1000),  # dropped samples
    ],
)
def test_the_rate_of_uneven_times(tmp_path, t_ms, rate_hz):
    text = "t_ms,x_deg,y_deg\n" + "".join(f"{each},1,2\n" for each in t_ms)
    assert read(write(tmp_path / "a.csv", text)).rate_hz == pytest.approx(rate_hz, rel=0.01)


def test_lost_iohub_samples_out_of_rhythm_are_no_events(tmp_path):
    columns = (
        IOHUB | {"type": "51", "time": JITTERY_MS[:60] / 1000} | eye("L", "gaze_x|gaze_y", "", **CENTRED)
    )
    recording = read(write(tmp_path / "a.csv", table(columns)), SCREEN)
    assert (len(recording.t_ms), recording.messages) == (60, [])


def test_a_message_that_gazepoint_repeats_counts_once_in_a_long_file(tmp_path):
    rows = (f"{row / 60:.5f},0.5,0.4,1,{'go' * (row > 5)},{'a' * 1000}\n" for row in range(6000))
    path = write(tmp_path / "a.csv", "TIME,BPOGX,BPOGY,BPOGV,USER,AOI\n" + "".join(rows))
    assert read(path, SCREEN).messages == [(100, "go")]


def test_chosen_columns_keep_the_makers_unit_and_validity(tmp_path):
    options = ReadOptions(x_column="GazePointXRight", y_column="GazePointYRight")
    assert_right(read(write(tmp_path / "a.tsv", EXPORTS["Tobii Studio 2"][0]), SCREEN, options), "R")


def test_rounded_gaze_that_stands_still_between_two_saccades_is_no_stand_in(tmp_path):
    x_px, y_px = np.round([X_PX, Y_PX])
    x_px[20:26], y_px[20:26] = 700, 301
    text = table({"t_ms": T_MS, "x_px": x_px, "y_px": y_px})
    assert np.isfinite(read(write(tmp_path / "a.csv", text), SCREEN).eyes["L"].x_deg).all()


def test_the_validity_of_a_cue_is_no_lost_gaze(tmp_path):
    columns = {
        "t_ms": T_MS,
        "x_px": X_PX,
        "y_px": Y_PX,
        "trial": ROWS // 20,
        "validity": ["valid"] * 40 + ["invalid"] * 20,
    }
    assert np.isfinite(read(write(tmp_path / "a.csv", table(columns)), SCREEN).eyes["L"].x_deg).all()


@pytest.mark.parametrize("noise_deg", [0, 0.01])
def test_real_gaze_at_the_centre_is_no_stand_in(tmp_path, noise_deg):
    gaze = np.round(np.random.default_rng(0).normal(0, noise_deg, (2, 60)), 2) + 5 * (ROWS > 40)
    text = table({"t_ms": T_MS, "x_deg": gaze[0], "y_deg": gaze[1]})
    np.testing.assert_allclose(read(write(tmp_path / "a.csv", text)).eyes["L"].x_deg, gaze[0])


FIXATION_STARTS_MS = np.cumsum(np.random.default_rng(0).integers(150, 900, 60)).astype(float)


@pytest.mark.parametrize(
    "columns",
    [
        {
            "TRIAL_INDEX": "1",
            "CURRENT_FIX_START": FIXATION_STARTS_MS,
            "CURRENT_FIX_X": X_PX,
            "CURRENT_FIX_Y": Y_PX,
        },
        {"start_ms": FIXATION_STARTS_MS, "duration_ms": "140", "x_px": X_PX, "y_px": Y_PX},
        {"time": FIXATION_STARTS_MS, "duration": "140", "x_px": X_PX, "y_px": Y_PX},
        {"time": 2 * FIXATION_STARTS_MS, "duration": "140", "x_px": X_PX, "y_px": Y_PX},
        GAZEPOINT | {"TIME(2022/06/08 14:27:04.215)": FIXATION_STARTS_MS / 1000},
        GAZEPOINT | {"TIME(2022/06/08 14:27:04.215)": FIXATION_STARTS_MS / 500},
        {"FixationIndex": ROWS, "Timestamp": FIXATION_STARTS_MS, "FixationDuration": "140", "Mapped": X_PX},
        {
            "Event Start Raw Time [ms]": FIXATION_STARTS_MS,
            "Event Duration [ms]": "140",
            "Fixation Position X [px]": X_PX,
            "Fixation Position Y [px]": Y_PX,
        },
    ],
)
@pytest.mark.parametrize(("above", "separator"), [("", ","), ("Recording resolution: 1280 x 1024\n\n", "\t")])
def test_a_table_of_fixations_is_named_as_one(tmp_path, columns, above, separator):
    with pytest.raises(GazedError, match=r"table of fixations.*export a sample report"):
        read(write(tmp_path / "a.xls", table(columns, above, separator=separator)), SCREEN)
