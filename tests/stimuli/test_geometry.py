import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN, Screen, Viewport

UNITS = ["pix", "height", "norm", "cm", "deg", "degFlat", "degFlatPos"]
CENTRE_AND_CORNERS = [(960, 540), (0, 0), (1920, 0), (0, 1080), (1920, 1080)]


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("screen", [NOMINAL_SCREEN, Screen(1920, 1080, 35, 36)])
def test_centre_and_corners_come_back_unchanged(screen, units):
    viewport = Viewport(screen, 3840, 2160, 3840 / 53.1, 60)
    for px in CENTRE_AND_CORNERS:
        pos = viewport.to_units(*screen.to_px(*screen.to_deg(*px)), units)
        assert viewport.to_px(*pos, units) == pytest.approx(px, abs=1e-6)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.floats(-2000, 4000), st.floats(-1000, 2000), st.floats(20, 200), st.sampled_from(UNITS))
def test_any_point_comes_back_unchanged(x_px, y_px, distance_cm, units):
    viewport = Viewport(NOMINAL_SCREEN, 1280, 720, 24, distance_cm)
    back = viewport.to_px(*viewport.to_units(x_px, y_px, units), units)
    assert back == pytest.approx((x_px, y_px), abs=1e-5)


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_a_window_of_another_resolution_is_scaled_and_never_offset(scale):
    viewport = Viewport(NOMINAL_SCREEN, 1920 * scale, 1080 * scale)
    assert viewport.to_units(960, 540, "pix") == (0, 0)
    assert viewport.to_units(0, 0, "pix") == (-960 * scale, 540 * scale)
    assert viewport.to_units(1920, 1080, "norm") == (1, -1)
    assert viewport.to_units(*NOMINAL_SCREEN.to_px(1, 0), "deg") == pytest.approx((1, 0), abs=1e-3)


@pytest.mark.parametrize(("units", "cause"), [("degrees", "unknown units 'degrees'"), ("cm", "monitor")])
def test_units_that_cannot_be_converted_are_refused(units, cause):
    with pytest.raises(GazedError, match=cause):
        Viewport(NOMINAL_SCREEN, 1920, 1080).to_units(0, 0, units)


def test_geometry_and_triggers_load_nothing_heavy():
    code = "import sys, gazed.geometry, gazed.triggers, gazed.stimuli.demo; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "psychopy", "pyglet"} & set(modules.split())
