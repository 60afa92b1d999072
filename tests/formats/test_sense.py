"""What makes no sense is refused, and the advice works when it is followed."""

import json
import re
import shlex

import numpy as np
import pytest
from recording_files import asc_block, asc_rows, asc_text, run_gazed, table_text, write

from gazed import GazedError, read
from gazed.formats import ReadOptions
from gazed.geometry import Screen

pytestmark = pytest.mark.filterwarnings("error")

CONFIG = "[screen]\nwidth_px = 1280\nheight_px = 1024\nwidth_cm = 40\nheight_cm = 30\ndistance_cm = 60\n"
SCREEN = Screen.from_size(1280, 1024, 40, 30, 60)
T_MS = 1000.0 + 2 * np.arange(200)
X_PX, Y_PX = np.linspace(300, 1200, 200), np.linspace(100, 600, 200)
DEGREES = SCREEN.to_deg(X_PX, Y_PX, np)
CENTRED = X_PX - 640, 512 - Y_PX
IOHUB = "device_time,gaze_x,gaze_y"


def gaze(header, x, y, t=T_MS):
    return table_text(header, (t, x, y))


# The file, what is wrong with it as read, and a pattern for the right option among those offered.
MISREAD = {
    "no unit": (gaze("t_ms,x,y", X_PX, Y_PX), "pixels or degrees", "Give (.*?) for"),
    "fractions": (
        gaze("t_ms,x_px,y_px", X_PX / 1280, Y_PX / 1024),
        "within a pixel",
        "Give (.*?) for fractions",
    ),
    "degrees": (gaze("t_ms,x_px,y_px", *DEGREES), "corner", "Give (.*?) for degrees"),
    "pixels": (gaze("t_ms,x_deg,y_deg", X_PX, Y_PX), "beyond 90°", "Give (.*?) for pixels"),
    "centred": (gaze("t_ms,x_px,y_px", *CENTRED), "off the screen", "Give (.*?) for pixels from the centre"),
    "radians": (gaze("t_ms,x,y", *np.radians(DEGREES)), "pixels or degrees", "or ([^;]*) for radians"),
    "height": (
        gaze(IOHUB, *np.divide(CENTRED, 1024), T_MS / 1000),
        "pixels or degrees",
        "or ([^;]*) for PsychoPy's height",
    ),
    "norm": (
        gaze(IOHUB, CENTRED[0] / 640, CENTRED[1] / 512, T_MS / 1000),
        "pixels or degrees",
        "or ([^;]*) for PsychoPy's norm",
    ),
    "not ioHub's": (
        gaze(IOHUB, X_PX, Y_PX, T_MS / 1000),
        "off the screen",
        "Give (.*?) for pixels from the top",
    ),
    "time unit": (gaze("time_ms,x_px,y_px", X_PX, Y_PX, T_MS / 1000), "500000 Hz", "give (.*?);"),
    "ASC from the centre": (
        asc_text(asc_block(asc_rows(t_ms=T_MS, x_px=CENTRED[0], y_px=CENTRED[1]), rate=500)),
        "off the screen",
        "Give (.*?) for",
    ),
    "eyes in turn": (
        table_text(
            "t_ms,eye,x_px,y_px", (T_MS.repeat(2), ["Left", "Right"] * 200, X_PX.repeat(2), Y_PX.repeat(2))
        ),
        "take turns",
        "give (--eyes L)",
    ),
}


@pytest.mark.parametrize("case", MISREAD)
def test_the_advice_works(tmp_path, case):
    text, fault, advice = MISREAD[case]
    command = "export", write(tmp_path / "a.txt", text), "--config", write(tmp_path / "lab.toml", CONFIG)
    with pytest.raises(GazedError, match=fault) as caught:
        run_gazed(*command, "--out", tmp_path)
    options = shlex.split(re.search(advice, str(caught.value))[1])
    recording = read(run_gazed(*command, "--out", tmp_path, *options).strip())
    np.testing.assert_array_equal(recording.t_ms, T_MS)
    np.testing.assert_allclose([recording.eyes["L"].x_deg, recording.eyes["L"].y_deg], DEGREES, atol=0.005)


def test_pixels_from_the_centre_are_noticed_even_if_most_would_be_on_the_screen(tmp_path):
    text = gaze("timestamp,left_gaze_x,left_gaze_y", np.linspace(-100, 300, 200), np.linspace(50, 300, 200))
    with pytest.raises(GazedError, match=r"25% of its gaze is off the screen.*--origin centre"):
        read(write(tmp_path / "a.csv", text), SCREEN)


def test_a_higher_resolution_is_offered(tmp_path):
    path = write(tmp_path / "a.csv", gaze("t_ms,x_px,y_px", 3 * X_PX, 3 * Y_PX))
    with pytest.raises(GazedError, match="--screen-px"):
        read(path, SCREEN)
    with pytest.warns(UserWarning, match="3840 x 3072"):
        recording = read(path, SCREEN, ReadOptions(screen_px=(3840, 3072)))
    np.testing.assert_allclose(recording.eyes["L"].x_deg, DEGREES[0], atol=1e-4)


def test_a_recording_that_names_its_screen_may_lie_beside_it_but_not_far_off(tmp_path):
    path = write(
        tmp_path / "a.asc", asc_text(asc_block(asc_rows(t_ms=T_MS, x_px=X_PX, y_px=Y_PX / 2 + 1024)))
    )
    assert len(read(path).t_ms) == 200
    write(path, asc_text(asc_block(asc_rows(t_ms=T_MS, x_px=X_PX + 5000, y_px=Y_PX))))
    with pytest.raises(GazedError, match=r"100% of its gaze is off the screen.*--as-is"):
        run_gazed("info", path)
    assert json.loads(run_gazed("info", path, "--json", "--as-is"))["samples"] == 200


@pytest.mark.parametrize(
    ("arrays", "complaint"),
    [
        ({"t_ms": T_MS / 1000}, "no clock.*500000 samples a second"),
        ({"t_ms": T_MS // 10}, "no clock.*repeat"),
        ({"t_ms": np.random.default_rng(0).permutation(T_MS)}, "no clock.*backwards"),
        ({"x_deg": X_PX}, "beyond 90°"),
    ],
)
def test_npz_is_checked_too(tmp_path, arrays, complaint):
    np.savez(path := tmp_path / "a.npz", **{"t_ms": T_MS, "x_deg": DEGREES[0], "y_deg": DEGREES[1]} | arrays)
    with pytest.raises(GazedError, match=complaint):
        read(path)
    assert len(read(path, options=ReadOptions(as_is=True)).t_ms) == 200
