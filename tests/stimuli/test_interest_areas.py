"""Interest areas, checked against the pixels that PsychoPy draws."""

import numpy as np
import pytest
from looking import look_at, marks, messages_until
from windows import pixels

from gazed.errors import GazedError
from gazed.stimuli.interest_areas import log_areas, log_target, log_variables, log_words, word_areas
from gazed.stimuli.trials import trial
from gazed.triggers import FixationCheck

TEXT = "The quick brown fox, it is said, jumps over a very lazy dog\nand off it goes.\n\nFjords wait."
PX_PER_PIX = 3  # the tests' window is a third of the tracker's screen


def ink_of(win, stimulus):
    win.clearBuffer()
    stimulus.draw()
    return pixels(win).max(axis=2) > 60


def bounds(ink):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(ink)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def size_of(ink):
    return bounds(ink)[2:] - bounds(ink)[:2]


def crop(picture, area):
    left, top, right, bottom = (round(side / PX_PER_PIX) for side in area.box_px)
    return picture[top:bottom, left:right]


def make_text(visual, win, kind, text, **options):
    if kind == "TextStim":
        return visual.TextStim(
            win, text, **{"font": "DejaVu Sans", "height": 22, "wrapWidth": 300, **options}
        )
    defaults = {"font": "DejaVu Sans", "letterHeight": 20, "size": (330, 260), "units": "pix"}
    return visual.TextBox2(win, text, **{**defaults, **options})


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("TextStim", {}),
        ("TextStim", {"alignText": "left", "anchorHoriz": "left", "anchorVert": "top", "pos": (-280, 150)}),
        ("TextStim", {"alignText": "right", "anchorVert": "bottom", "pos": (90, -120), "bold": True}),
        ("TextStim", {"font": "DejaVu Sans Mono", "units": "height", "height": 0.06, "wrapWidth": 1.2}),
        ("TextStim", {"font": "DejaVu Serif", "flipHoriz": True, "flipVert": True, "pos": (40, 20)}),
        ("TextBox2", {}),
        ("TextBox2", {"alignment": "center", "lineSpacing": 1.6, "pos": (100, 10)}),
        ("TextBox2", {"alignment": "bottom right", "anchor": "top left", "pos": (-300, 150)}),
        ("TextBox2", {"units": "height", "letterHeight": 0.05, "size": (1.2, 0.8), "lineBreaking": "uax14"}),
        ("TextBox2", {"flipHoriz": True, "flipVert": True}),
    ],
)
def test_each_words_area_holds_that_word_and_nothing_else(visual, win, gaze, kind, options):
    text = make_text(visual, win, kind, TEXT, **options)
    areas = word_areas(gaze, text)  # before any draw
    ink = ink_of(win, text)
    assert [area.label for area in areas] == TEXT.split()
    assert len({area.top_deg for area in areas}) >= 4
    assert sum(crop(ink, area).sum() for area in areas) == ink.sum()
    for area in areas:
        text.text = area.label
        assert size_of(crop(ink, area)) == pytest.approx(size_of(ink_of(win, text)), abs=2), area.label


@pytest.mark.parametrize("kind", ["TextStim", "TextBox2"])
def test_areas_follow_changes_to_the_text_and_leave_no_gaps(visual, win, gaze, kind):
    text = make_text(visual, win, kind, "old")
    text.draw()
    text.text, text.pos = "one two\nthree", (-60, 40)
    one, two, three = word_areas(gaze, text, margin_deg=0)
    assert (one.right_deg, one.bottom_deg) == (two.left_deg, three.top_deg)
    ink = ink_of(win, text)
    assert sum(crop(ink, area).sum() for area in (one, two, three)) == ink.sum()
    # The space belongs to the word after it, so a boundary at left_deg lies where the word before ends.
    assert bounds(crop(ink, two))[0] >= 4 and crop(ink, one).shape[1] - bounds(crop(ink, one))[2] <= 2
    wide = word_areas(gaze, text, margin_deg=1)[0]
    assert (one.left_deg - wide.left_deg, wide.top_deg - one.top_deg) == pytest.approx((1, 1), abs=0.1)
    assert [area.label for area in word_areas(gaze, text, pattern=r"\S")] == list("onetwothree")
    text.text = " "
    assert word_areas(gaze, text) == []


@pytest.mark.parametrize("kind", ["TextStim", "TextBox2"])
def test_right_to_left_text_is_numbered_from_the_right(visual, win, gaze, kind):
    areas = word_areas(gaze, make_text(visual, win, kind, "שלום לכל העולם", languageStyle="RTL"))
    assert [area.label for area in areas] == ["שלום", "לכל", "העולם"]
    assert areas[0].left_deg == areas[1].right_deg > areas[2].right_deg


def test_a_word_that_a_text_box_breaks_gets_an_area_on_each_line(visual, win, gaze):
    text = make_text(visual, win, "TextBox2", "Donaudampfschifffahrt ends here", size=(160, 200))
    areas, ink = word_areas(gaze, text), ink_of(win, text)
    assert [area.label for area in areas[-2:]] == ["ends", "here"]
    assert "".join(area.label for area in areas[:-2]).replace("-", "") == "Donaudampfschifffahrt"
    assert sum(crop(ink, area).sum() for area in areas) == ink.sum()


def test_stimuli_are_boxed_as_they_are_drawn(visual, win, gaze):
    stimuli = [
        visual.Rect(
            win, size=(0.3, 0.1), pos=(-0.4, 0.2), units="height", ori=30, color="white", name="tilted bar"
        ),
        visual.Circle(win, radius=30, pos=(200, -100), color="white", name="disc"),
        visual.ImageStim(win, np.ones((4, 4)), size=(50, 20), pos=(10, 10), anchor="top-left", name="photo"),
    ]
    dots = visual.ElementArrayStim(
        win, nElements=2, sizes=20, xys=[(-90, -90), (90, 90)], elementTex=None, elementMask=None
    )
    with trial(gaze, 1):
        areas, elements = log_areas(gaze, stimuli), log_areas(gaze, {"dot": dots})
    assert [area.label for area in areas] == ["tilted_bar", "disc", "photo"]
    for stimulus, area in zip(stimuli, areas, strict=True):
        assert np.divide(area.box_px, PX_PER_PIX) == pytest.approx(bounds(ink_of(win, stimulus)), abs=2)
    assert [crop(ink_of(win, dots), area).sum() for area in elements] == [400, 400]


def test_the_messages_are_data_viewers_and_triggers_get_the_same_boxes(visual, win, gaze):
    stream, box = gaze.stream(), visual.Rect(win, size=(40, 20), pos=(100, 50))
    with trial(gaze, "a"):
        log_variables(gaze, {"preview type": "same\nword", "item": 3, "unknown": None})
        (area,) = log_areas(gaze, {"target": box})
        words = log_words(gaze, make_text(visual, win, "TextStim", "Two words"))
        log_target(gaze, box)
        look_at(gaze, *words[1].centre_px)
        assert FixationCheck(gaze, words[1], dwell_ms=0).wait(30)
        assert not FixationCheck(gaze, words[0], dwell_ms=0).poll()
    with trial(gaze, "b"):
        log_areas(gaze, {"again": box}, margin_deg=0)
    assert marks(messages_until(gaze, stream))[1:-1] == [
        "!V TRIAL_VAR preview_type same word",
        "!V TRIAL_VAR item 3",
        "!V IAREA RECTANGLE 1 1200 360 1320 420 target",
        "!V IAREA RECTANGLE 2 {} {} {} {} Two".format(*words[0].box_px),
        "!V IAREA RECTANGLE 3 {} {} {} {} words".format(*words[1].box_px),
        "!V TARGET_POS TARG1 (1260, 390) 1 0",
        "TRIAL_RESULT 0",
        "TRIALID b",
        "!V IAREA RECTANGLE 1 1200 360 1320 420 again",
    ]
    assert gaze.screen.to_px(area.left_deg, area.top_deg) == pytest.approx((1200, 360))


def test_what_cannot_be_logged_is_refused(visual, win, gaze):
    text = make_text(visual, win, "TextStim", "word")
    with pytest.raises(GazedError, match="no trial is running"):
        log_words(gaze, text)
    with pytest.raises(GazedError, match="not in a Rect"):
        word_areas(gaze, visual.Rect(win))
    with pytest.raises(GazedError, match="not in a str"):
        word_areas(gaze, "word")
    with pytest.raises(GazedError, match="margin_deg"):
        word_areas(gaze, text, margin_deg=-1)
    text.ori = 10
    with pytest.raises(GazedError, match="upright"):
        word_areas(gaze, text)
