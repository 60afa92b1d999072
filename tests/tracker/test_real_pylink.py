"""The real package is imported and inspected. No EyeLink is ever made: even a dummy sends to the network."""

import inspect
import re
import sys
import types

import pytest
from fake_tracker import pylink_replaced

from gazed.client import tracker as tracker_proxy
from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN
from gazed.sources.eyelink import connection, fake, forwarding_display, link_queue
from gazed.sources.eyelink.library import NO_REAL_TRACKER, import_pylink
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.source import EyeLinkSource
from gazed.wire import calibration_display

FAKED_CLASSES = ["EyeLink", "Sample", "SampleData", "KeyInput", "EyeLinkCustomDisplay"]


@pytest.fixture(scope="module")
def real():
    module = pytest.importorskip("pylink")
    assert not hasattr(module, "FAKE")
    return module


def parameters(function):
    """Their names, and how many are required. Native methods give them only in their docstring."""
    if inspect.isfunction(function):
        found = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
        return [p.name for p in found], sum(p.default is p.empty for p in found)
    listed = re.findall(r"[^,\s][^,]*", re.search(r"\((.*?)\)", function.__doc__)[1])
    return [name.split("=")[0].strip() for name in listed], sum("=" not in name for name in listed)


def methods(owner):
    return {
        name: f for name, f in vars(owner).items() if inspect.isfunction(f) and not re.match("_[^_]", name)
    }


@pytest.mark.parametrize("name", FAKED_CLASSES)
def test_the_real_classes_take_every_call_that_the_fake_takes(real, name):
    """The other tests show that gazed uses nothing which the fake lacks."""
    real_class = getattr(real, name, None) or getattr(real.tracker, name)
    for method, function in methods(getattr(fake.pylink, name)).items():
        if method == "__init__" and name.startswith("Sample"):
            continue  # gazed makes none
        names, required = parameters(function)
        real_names, real_required = parameters(getattr(real_class, method))
        assert real_required <= required <= len(names) <= len(real_names), method


def test_the_real_functions_and_constants_match(real):
    for name in ("openGraphicsEx", "closeGraphics"):
        assert parameters(getattr(fake.pylink, name)) == parameters(getattr(real, name))
    compared = 0
    for module in (fake.pylink, connection, link_queue, forwarding_display, tracker_proxy):
        for name, value in vars(module).items():
            if re.fullmatch("[A-Z][A-Z_]+", name) and type(value) is int and name != "RESTART":
                assert getattr(real, name) == value, name
                compared += 1
    assert compared > 15
    keys = {"escape": "ESC_KEY", "return": "ENTER_KEY", "f1": "F1_KEY", "f10": "F10_KEY", "pageup": "PAGE_UP"}
    keys |= {
        "pagedown": "PAGE_DOWN",
        **{name: f"CURS_{name.upper()}" for name in ("up", "down", "left", "right")},
    }
    assert [calibration_display.key_code(key) for key in keys] == [
        getattr(real, name) for name in keys.values()
    ]


def test_every_real_display_callback_is_forwarded(real):
    callbacks = [name for name in methods(real.EyeLinkCustomDisplay) if not name.startswith("__")]
    for name in set(callbacks) - {"draw_cross_hair"}:
        ours = getattr(forwarding_display.ForwardingDisplay, name)
        assert parameters(ours) == parameters(getattr(real.EyeLinkCustomDisplay, name))


def test_the_proxy_has_only_pylinks_names(real):
    for name in methods(tracker_proxy.TrackerProxy):
        assert hasattr(real.EyeLink, name) or hasattr(real, name), name


def test_no_test_can_reach_a_real_tracker(tmp_path):
    """The environment that every test and its children run in refuses any pylink but the fake."""
    with (
        pylink_replaced(types.SimpleNamespace(EyeLink=None)),
        pytest.raises(GazedError, match=NO_REAL_TRACKER),
    ):
        EyeLinkSource(TrackerSettings(), NOMINAL_SCREEN, tmp_path)


@pytest.mark.parametrize(
    "content", ["class JLink: pass", "print 'Python 2'", "import absent_dependency", None]
)
def test_a_missing_or_unrelated_pylink_names_the_right_one(tmp_path, monkeypatch, content):
    with pylink_replaced(None):
        if content:
            (tmp_path / "pylink.py").write_text(content)
            monkeypatch.syspath_prepend(tmp_path)
            del sys.modules["pylink"]
        with pytest.raises(GazedError, match="pip install sr-research-pylink"):
            import_pylink()
