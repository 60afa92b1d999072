"""A visual field, checked on the pixels."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from looking import look_at_deg, marks, messages_until
from scipy.spatial.transform import Rotation
from windows import pixels

from gazed import stimuli
from gazed.stimuli.perimetry import Perimetry
from gazed.stimuli.trials import trial

DISTANCE_PIX = 60 / 53.1 * 640  # the nominal screen's, in the tests' window


def field_with(losses_db):
    places = [(x, y) for x in range(-33, 34, 6) for y in range(-21, 22, 6)]
    return Perimetry(*zip(*places, strict=True), [losses_db.get(place, 0) for place in places], "patient 7")


def pixel_of(field_deg, gaze_pix=(0, 0)):
    """The row and column that a place in the visual field falls on, by turning an eye towards the gaze."""
    away, direction = math.radians(math.hypot(*field_deg)), math.atan2(field_deg[1], field_deg[0])
    sight = [math.sin(away) * math.cos(direction), math.sin(away) * math.sin(direction), math.cos(away)]
    x, y, z = Rotation.align_vectors([[*gaze_pix, DISTANCE_PIX]], [[0, 0, 1]])[0].apply(sight)
    return 180 - y / z * DISTANCE_PIX - 0.5, 320 + x / z * DISTANCE_PIX - 0.5


def white_scene(visual, win):
    visual.Rect(win, size=(640, 360), fillColor="white").draw()


@pytest.mark.parametrize(
    ("gaze_pix", "place_deg"),
    [((0, 0), (-21, 9)), ((0, 0), (3, -9)), ((-260, -120), (27, 15)), ((250, 90), (-9, -3))],
)
def test_a_loss_falls_where_the_eye_would_have_it(visual, win, gaze, gaze_pix, place_deg):
    field = stimuli.VisualField(win, gaze, field_with({place_deg: 3}))
    white_scene(visual, win)
    field.draw_at(gaze_pix)
    picture = pixels(win)[..., 0]
    darkest = np.argwhere(picture <= picture.min() + 2).mean(axis=0)
    assert darkest == pytest.approx(pixel_of(place_deg, gaze_pix), abs=1.5)
    assert picture.min() == pytest.approx(255 / 2, abs=3)
    assert np.mean(picture == 255) > 0.85


def test_each_10_db_leaves_a_tenth_of_the_contrast_against_the_window(visual, make_window, gaze):
    win, losses_db = make_window(color="grey"), {(-9, 3): 10, (3, 3): 20, (15, 3): 30, (3, -9): 0}
    field = stimuli.VisualField(win, gaze, field_with(losses_db))
    white_scene(visual, win)
    field.draw_at((0, 0))
    picture = pixels(win)[..., 0]
    levels = [picture[tuple(np.round(pixel_of(place)).astype(int))] for place in losses_db]
    assert levels == pytest.approx([128 + 12.7, 128 + 1.3, 128, 255], abs=1.5)


def test_blur_grows_with_the_loss_and_follows_gaze(visual, win, gaze):
    upper = {(x, y): 20 for x in range(-33, 34, 6) for y in range(3, 22, 6)}
    field = stimuli.VisualField(win, gaze, field_with(upper), "blur")
    look_at_deg(gaze, 0, -5)
    variances = []
    for edge_pix in range(0, 16, 2):  # an image pyramid blurs an edge more or less by where it lies
        win.clearBuffer()
        visual.Rect(win, size=(640, 360), pos=(320 + edge_pix, 0), fillColor="white", lineWidth=0).draw()
        field.draw()
        slopes = np.diff(pixels(win)[[180, 320], :, 0], axis=1).clip(0)
        variances.append([np.cov(np.arange(639), aweights=row, ddof=0) for row in slopes])
    sigmas_pix = np.sqrt(np.mean(variances, axis=0))
    assert sigmas_pix[0] == pytest.approx(20 * 0.03 * math.radians(DISTANCE_PIX), rel=0.1)
    assert sigmas_pix[1] < 0.6


def test_without_gaze_the_worst_loss_covers_everything(visual, win, mouse_daemon):
    with mouse_daemon.connect(stale_ms=1e-6) as gaze:
        field = stimuli.VisualField(win, gaze, field_with({(3, 3): 10}), blink_ms=0)
        white_scene(visual, win)
        field.draw()
    assert field.lost and np.abs(pixels(win) - 25.5).max() < 1


def test_each_trial_that_shows_it_says_so(win, gaze):
    stream, field = gaze.stream(), stimuli.VisualField(win, gaze, field_with({}))
    for name, draws in ("with", 2), ("without", 0), ("again", 1):
        with trial(gaze, name):
            for _ in range(draws):
                field.draw()
        field.draw()
    said = [text for text in marks(messages_until(gaze, stream)) if not text.startswith("TRIAL_RESULT")]
    variable = "!V TRIAL_VAR visual_field patient 7"
    assert said == ["TRIALID with", variable, "TRIALID without", "TRIALID again", variable]


@pytest.mark.parametrize("page", ["visual-field.md", "interest-areas.md"])
def test_the_manuals_code_runs_and_its_tables_read(page, visual, gaze, tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for table in reversed(re.findall(r"```text\n(.*?)```", text, re.DOTALL)):
        Path("patient.csv").write_text(table, encoding="utf-8")
        assert max(stimuli.read_perimetry("patient.csv", "right").loss_db) == 30
    with stimuli.open_window(gaze, size=(640, 360)) as win:
        names = {"win": win, "gaze": gaze}
        exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["roses"].label == "roses" if "roses" in text else names["field"].win is win
