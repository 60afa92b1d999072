"""Regions made from a window's units or from a stimulus, against the pixels that PsychoPy draws."""

import numpy as np
import pytest
from looking import look_at_deg
from windows import pixels

from gazed import GazedError, stimuli
from gazed.geometry import stimulus_positions_deg
from gazed.messages import Prediction
from gazed.triggers import Circle, FixationCheck, Polygon, Rectangle

WHITE = {"fillColor": "white", "lineColor": None}


@pytest.fixture
def window(visual, gaze):
    with stimuli.open_window(gaze, size=(640, 360), color="black", autoLog=False) as win:
        yield stimuli.gaze_window(win, gaze)


def lit(window, stimulus):
    window.win.clearBuffer()
    stimulus.draw()
    return pixels(window.win)[..., 0] > 20


def covered(window, region):
    """For every fourth pixel each way, whether gaze on it lies in the region."""
    to_deg = window.viewport.screen.to_deg
    return np.array(
        [
            [region.contains(*to_deg(3 * x + 1.5, 3 * y + 1.5)) for x in range(0, 640, 4)]
            for y in range(0, 360, 4)
        ]
    )


def assert_same_place(window, stimulus, region):
    drawn, ours = lit(window, stimulus)[::4, ::4], covered(window, region)
    assert drawn.sum() > 50
    assert (drawn ^ ours).sum() < 0.04 * drawn.sum()


@pytest.mark.parametrize(
    ("units", "pos", "radius"),
    [("deg", (20, -8), 3), ("degFlat", (18, 8), 3), ("degFlatPos", (18, 8), 3), ("norm", (-0.7, 0.5), 0.2)],
)
def test_a_region_in_a_windows_units_lies_where_psychopy_draws(visual, window, units, pos, radius):
    circle = visual.Circle(window.win, radius=radius, pos=pos, units=units, edges=64, **WHITE)
    assert_same_place(window, circle, window.circle(pos, radius, units))
    box = visual.Rect(window.win, size=(2 * radius, radius), pos=pos, units=units, **WHITE)
    assert_same_place(window, box, window.rectangle(pos, (2 * radius, radius), units))


def test_a_region_made_from_a_stimulus_lies_where_that_is_drawn(visual, window):
    win = window.win
    for stimulus in [
        visual.Circle(win, radius=3, pos=(20, 5), **WHITE),
        visual.Rect(win, size=(12, 4), pos=(-15, -5), ori=30, **WHITE),
        visual.Rect(win, size=(0.3, 0.2), pos=(0.4, 0.1), units="height", anchor="bottom-left", **WHITE),
        visual.ShapeStim(win, vertices="cross", size=16, pos=(12, 0), **WHITE),
        visual.GratingStim(win, tex=None, mask="circle", size=(8, 5), pos=(-18, 6), ori=20),
        visual.ImageStim(win, np.ones((4, 4)), size=(7, 5), pos=(17, -7)),
        visual.TextBox2(win, " ", pos=(8, 3), size=(9, 4), anchor="top-left", fillColor="white"),
    ]:
        assert_same_place(window, stimulus, window.region(stimulus))


@pytest.mark.parametrize(
    "placing",
    [
        {},
        {"anchorHoriz": "left", "alignText": "left"},
        {"alignText": "right", "anchorVert": "top"},
        {"ori": 90},
    ],
)
def test_the_region_of_a_text_is_around_its_letters(visual, window, placing):
    text = visual.TextStim(window.win, "Hyphen", height=2, pos=(8, 3), wrapWidth=16, **placing)
    drawn, ours = lit(window, text)[::4, ::4], covered(window, window.region(text))
    assert drawn.any()
    assert not (drawn & ~ours).any()
    assert np.argwhere(ours).mean(axis=0) == pytest.approx(np.argwhere(drawn).mean(axis=0), abs=1.5)


def test_a_margin_widens_a_region_and_an_upright_box_is_a_rectangle(visual, window):
    box, disc = (
        visual.Rect(window.win, size=(6, 2), pos=(15, 5)),
        visual.Circle(window.win, radius=1, pos=(15, 5)),
    )
    assert isinstance(window.region(box), Rectangle)
    wide = vars(window.rectangle((15, 5), (8, 4)))
    assert vars(window.region(box, margin=1)) == pytest.approx(wide)
    assert_same_place(
        window, visual.Circle(window.win, radius=4, pos=(15, 5), **WHITE), window.region(disc, 3)
    )


def test_a_trigger_and_a_hint_take_a_stimulus_whose_20_degrees_are_not_gazeds(visual, window, gaze):
    dot = visual.Circle(window.win, radius=0.5, pos=(20, 0))
    assert stimulus_positions_deg(dot, gaze.screen) == [pytest.approx((19.24, 0), abs=0.01)]
    look_at_deg(gaze, 19.24, 0)
    assert FixationCheck(gaze, dot, dwell_ms=0).poll()
    assert not FixationCheck(gaze, Circle(20, 0, 0.5), dwell_ms=0).poll()
    array = visual.ElementArrayStim(window.win, nElements=2, xys=[(0, 0), (15, 0)], fieldPos=(5, 0))
    assert [x for x, _ in stimulus_positions_deg(array, gaze.screen)] == pytest.approx(
        [4.99, 19.24], abs=0.01
    )
    with pytest.raises(GazedError, match="not a ElementArrayStim"):
        window.region(array)
    with pytest.raises(GazedError, match="expected a region"):
        FixationCheck(gaze, (20, 0))


def test_the_chance_of_a_polygon_is_that_of_the_same_rectangle():
    chance = np.random.default_rng(0)
    for _ in range(200):
        width, height, radius = np.exp(chance.uniform(-2, 2.5, 3))
        prediction = Prediction(1, *chance.uniform(-1, 2, 2), radius, 10, 2, [])
        polygon = Polygon([(0, 0), (0, height), (width, height), (width, 0)])
        rectangle = Rectangle(left_deg=0, right_deg=width, bottom_deg=0, top_deg=height)
        assert polygon.chance_of(prediction) == pytest.approx(rectangle.chance_of(prediction), abs=0.01)
