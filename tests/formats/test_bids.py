import gzip
import json

import numpy as np
import pytest
from recording_files import T_MS, X_PX, Y_PX, table_text, write

from gazed import GazedError, read
from gazed.formats import ReadOptions
from gazed.formats.folders import is_recording
from gazed.geometry import Screen

pytestmark = pytest.mark.filterwarnings("error")

SCREEN = Screen.from_size(1280, 1024, 40, 30, 60)
PRESENTATION = {"ScreenDistance": 0.6, "ScreenResolution": [1280, 1024], "ScreenSize": [0.4, 0.3]}


def data_set(root, columns=(T_MS, X_PX, Y_PX), origin=("top", "left"), units="pixel", **fields):
    """Both eyes, with what they share inherited from the top of the data set."""
    shared = {
        "PhysioType": "eyetrack",
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "SamplingFrequency": 1000,
        "StartTime": 0,
        "SampleCoordinateSystem": "gaze-on-screen",
        "x_coordinate": {"Units": units},
        "y_coordinate": {"Units": units},
    }
    write(root / "dataset_description.json", "{}")
    write(root / "task-read_physio.json", json.dumps(shared | fields))
    write(root / "task-other_physio.json", json.dumps({"SamplingFrequency": 60}))
    events = {"StimulusPresentation": PRESENTATION | {"ScreenOrigin": origin}}
    write(root / "task-read_events.json", json.dumps(events))
    for number, side in ((2, "right"), (1, "left")):
        start = root / "sub-01" / "beh" / f"sub-01_task-read_recording-eye{number}"
        write(start.with_name(f"{start.name}_physio.json"), json.dumps({"RecordedEye": side}))
        rows = table_text("", columns, "\t").lstrip()
        path = write(start.with_name(f"{start.name}_physio.tsv.gz"), gzip.compress(rows.encode()))
    return path


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"columns": (T_MS / 1000, X_PX, Y_PX), "timestamp": {"Units": "s"}},
        {"columns": (T_MS * 1000, X_PX, Y_PX)},
        {"columns": (T_MS, X_PX, 1024 - Y_PX), "origin": ("bottom", "left")},
        {"columns": (T_MS, X_PX - 640, 512 - Y_PX), "origin": ("center", "center")},
        {"columns": (T_MS, X_PX * 40 / 1280, Y_PX * 30 / 1024), "units": "cm"},
        {"columns": (T_MS, *SCREEN.to_deg(X_PX, Y_PX, np)), "units": "deg"},
    ],
)
def test_units_and_origins(tmp_path, layout):
    recording = read(data_set(tmp_path, **layout))
    assert list(recording.eyes) == ["L", "R"]
    np.testing.assert_array_equal(recording.t_ms, T_MS)
    eye = recording.eyes["R"]
    np.testing.assert_allclose([eye.x_deg, eye.y_deg], SCREEN.to_deg(X_PX, Y_PX, np), atol=1e-3)


@pytest.mark.parametrize("side", "LR")
def test_one_eye_can_be_chosen(tmp_path, side):
    assert list(read(data_set(tmp_path), options=ReadOptions(eyes=side)).eyes) == [side]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"PhysioType": "generic"}, "PhysioType"),
        ({"SampleCoordinateSystem": "eye-in-head"}, "eye-in-head"),
        ({"units": "a.u."}, "--position-unit"),
        ({"timestamp": {"Units": "s"}}, "--time-unit"),
        ({"Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]}, "sidecar names 4"),
        ({"SamplingFrequency": "fast"}, "SamplingFrequency"),
    ],
)
def test_refusals_name_the_cause(tmp_path, fields, complaint):
    with pytest.raises(GazedError, match=complaint):
        read(data_set(tmp_path, **fields))


def test_a_data_set_holds_each_recording_once(tmp_path):
    path = data_set(tmp_path)
    for name in ("participants.tsv", "sub-01_events.tsv", "sub-01_physioevents.tsv.gz", "._a.edf"):
        write(tmp_path / name, "")
    assert list(filter(is_recording, tmp_path.rglob("*"))) == [path]


def test_a_missing_sidecar_is_named(tmp_path):
    with pytest.raises(GazedError, match=r"sub-01_physio\.json"):
        read(write(tmp_path / "sub-01_physio.tsv.gz", gzip.compress(b"1\t2\t3\n")))


def test_radians_run_the_way_of_the_screens_origin(tmp_path):
    x_deg, y_deg = SCREEN.to_deg(X_PX, Y_PX, np)
    eye = read(data_set(tmp_path, (T_MS, np.radians(x_deg), -np.radians(y_deg)), units="rad")).eyes["L"]
    np.testing.assert_allclose([eye.x_deg, eye.y_deg], [x_deg, y_deg], atol=0.01)


def test_null_units_are_settled_by_the_option_that_the_error_names(tmp_path):
    path = data_set(tmp_path, units=None, timestamp={"Units": None}, SampleCoordinateSystem=None)
    with pytest.raises(GazedError, match=r"Give --position-unit px for pixels from the top left\.$"):
        read(path)
    eye = read(path, options=ReadOptions(position_unit="px")).eyes["L"]
    np.testing.assert_allclose([eye.x_deg, eye.y_deg], SCREEN.to_deg(X_PX, Y_PX, np), atol=1e-3)


def test_a_resolution_may_be_the_last_pixel(tmp_path):
    path = data_set(tmp_path)
    events = {"StimulusPresentation": PRESENTATION | {"ScreenResolution": [1279, 1023]}}
    write(tmp_path / "task-read_events.json", json.dumps(events))
    assert read(path).screen == SCREEN


@pytest.mark.parametrize(("start_time", "first_ms"), [(0, 1020), (-0.005, 1025), (1000, None)])
def test_task_events_are_messages(tmp_path, start_time, first_ms):
    t_ms = T_MS if first_ms else T_MS + 5_000_000  # eye2bids gives the tracker's time as StartTime
    path = data_set(tmp_path, (t_ms, X_PX, Y_PX), StartTime=start_time if first_ms else t_ms[0])
    events = 'onset\tduration\ttrial_type\n0.02\t0\tcue "on\nn/a\t0\tnever\n0.03\t0\t"cue\toff"\n'
    write(path.with_name("sub-01_task-read_events.tsv"), events)
    first_ms = first_ms or t_ms[0] + 20
    recording = read(path)
    assert recording.messages == [(first_ms, 'cue "on'), (first_ms + 10, "cue\toff")]
    assert recording.participant == "01"


def test_task_events_that_cannot_be_read_are_not_dropped_silently(tmp_path):
    path = data_set(tmp_path)
    write(path.with_name("sub-01_task-read_events.tsv"), "onset,trial_type\n0.02,cue\n")
    with pytest.warns(UserWarning, match="events.tsv: rows without a number under 'onset' are left out: 1"):
        assert read(path).messages == []
