import math

import msgspec
import numpy as np
import pytest
from bridges.lsl_apps import GAZEPOINT, PUPIL_CORE, SCREEN, TOBII, XDF_PIXELS, stream_info

from gazed.errors import GazedError
from gazed.sources.lsl.layout import Layout
from gazed.sources.lsl.settings import LslSettings
from gazed.sources.lsl.timing import SampleTimes

AT = (0.75, 0.25)
AT_DEG = SCREEN.to_deg(1440, 270)
UNLABELLED = XDF_PIXELS._replace(channels=[()] * 3)


@pytest.fixture
def layout(loopback_only):
    def make(app, **settings):
        return Layout(stream_info(app).as_xml(), msgspec.convert(settings, LslSettings), SCREEN)

    return make


@pytest.mark.parametrize("app", [TOBII, GAZEPOINT], ids=lambda app: app.name)
def test_the_makers_apps_need_no_config(layout, app):
    left_x, left_y, left_pupil, right_x, right_y, right_pupil = layout(app).eyes(app.sample(AT))
    assert (left_x, left_y) == (right_x, right_y) == pytest.approx(AT_DEG)
    assert left_pupil == right_pupil > 0
    assert all(map(math.isnan, layout(app).eyes(app.sample(None))))


def test_a_lone_gaze_point_counts_as_the_left_eye(layout):
    eyes = layout(XDF_PIXELS).eyes(XDF_PIXELS.sample(AT))
    assert eyes[:2] == pytest.approx(AT_DEG)
    assert all(map(math.isnan, eyes[2:]))


@pytest.mark.parametrize("lost", [[700, 700, 0.5], [0, 0, 1], [-1, -1, 1], [-32768, 5, 1], [math.inf, 5, 1]])
def test_codes_for_a_lost_eye_are_not_taken_for_gaze(layout, lost):
    assert math.isnan(layout(XDF_PIXELS).eyes(lost)[0])


@pytest.mark.parametrize(
    ("unit", "origin", "sample"),
    [
        ("pixels", "top-left", [1440, 270]),
        ("pixels", "center", [480, 270]),
        ("normalized", "bottom-left", [0.75, 0.75]),
        ("normalized", "center", [0.25, 0.25]),
    ],
)
def test_the_config_says_what_a_stream_does_not(layout, unit, origin, sample):
    eyes = layout(UNLABELLED, right={"x": 2, "y": 3}, unit=unit, origin=origin).eyes([0, *sample])
    assert eyes[3:5] == pytest.approx(AT_DEG)


def test_a_scene_cameras_gaze_is_refused_unless_the_config_names_its_channels(layout):
    with pytest.raises(GazedError, match=r"'world'.*not on a screen.*lsl\.stream"):
        layout(PUPIL_CORE)
    named = layout(PUPIL_CORE, left={"x": "norm_pos_x", "y": "norm_pos_y"}, origin="bottom-left")
    assert named.eyes(PUPIL_CORE.sample(AT))[:2] == pytest.approx(AT_DEG)


def _with_unit(unit):
    return XDF_PIXELS._replace(channels=[("x", "left", "ScreenX", unit), ("y", "left", "ScreenY", unit)])


@pytest.mark.parametrize(
    ("app", "settings", "message"),
    [
        (_with_unit("mm"), {}, r"gives gaze in 'mm': set lsl\.unit"),
        (_with_unit("screencoords"), {}, r"'screencoords': set lsl\.unit"),
        (_with_unit("percent"), {}, r"'percent': set lsl\.unit"),
        (_with_unit(""), {}, r"states no unit: set lsl\.unit"),
        (UNLABELLED, {}, "which channels are ScreenX.*left = "),
        (XDF_PIXELS._replace(channels=XDF_PIXELS.channels * 2), {}, "several ScreenX"),
        (XDF_PIXELS, {"left": {"x": "gx", "y": "y"}}, "no channel 'gx'.*1 x, 2 y, 3 c"),
        (XDF_PIXELS, {"left": {"x": 1, "y": 4}}, "no channel 4"),
    ],
)
def test_an_unclear_stream_gets_a_message_that_names_the_choice(layout, app, settings, message):
    with pytest.raises(GazedError, match=message):
        layout(app, **settings)


def test_even_stamps_are_kept_and_missing_samples_counted_whatever_rate_is_stated():
    stamps_s = 5000 + np.delete(np.arange(600), [200, 300, 301]) / 120
    times = SampleTimes(600)  # as one release of Tobii Pro's app says of every tracker
    assert [times.time_s(stamp_s) for stamp_s in stamps_s] == stamps_s.tolist()
    assert (times.rate_hz, times.dropped) == (120, 3)


@pytest.mark.parametrize("seed", range(5))
def test_samples_that_were_stamped_in_clumps_are_spaced_as_they_were_taken(seed):
    random = np.random.default_rng(seed)
    rate_hz, clump = random.choice([150, 300, 600]), random.integers(2, 5)
    numbers = np.arange(rate_hz * 10)
    taken_s = 5000 + numbers / rate_hz
    late_s = np.repeat(random.exponential(0.0002, len(numbers)), clump)[: len(numbers)]
    sent_s = 5000 + (numbers // clump * clump + clump - 1) / rate_hz + late_s + numbers % clump * 1e-5
    times = SampleTimes(rate_hz)
    found_s = np.array([times.time_s(stamp_s) for stamp_s in sent_s])[2 * rate_hz :]
    assert np.diff(found_s) * rate_hz == pytest.approx(1, abs=0.2)
    assert (found_s - taken_s[2 * rate_hz :]) * rate_hz == pytest.approx(0, abs=1)
    assert (times.rate_hz, times.dropped) == (rate_hz, 0)
