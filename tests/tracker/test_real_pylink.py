"""gazed's names and constants against the real package's, and the guards around that package."""

import inspect
import sys
import types

import pytest
from fake_tracker import pylink_replaced

from gazed.client import pylink as drop_in
from gazed.client import tracker_advice
from gazed.client.tracker import TrackerProxy
from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN
from gazed.sources.eyelink import fake
from gazed.sources.eyelink.fake.real_library import LOOPBACK_ONLY
from gazed.sources.eyelink.forwarding_display import ForwardingDisplay
from gazed.sources.eyelink.library import NO_REAL_TRACKER, import_pylink
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.source import EyeLinkSource
from gazed.wire import tracker_codes
from gazed.wire.calibration_display import key_code


@pytest.fixture(scope="module")
def real():
    module = pytest.importorskip("pylink")
    assert not hasattr(module, "FAKE")
    return module


def functions(owner):
    return {name for name, value in vars(owner).items() if inspect.isfunction(value) and name[0] != "_"}


def test_the_constants_are_pylinks(real):
    ours = {name: value for name, value in vars(tracker_codes).items() if name.isupper()}
    assert (
        ours
        == {name: getattr(real, name) for name in ours}
        == {name: getattr(drop_in, name) for name in ours}
    )
    keys = {"escape": "ESC_KEY", "return": "ENTER_KEY", "f1": "F1_KEY", "f10": "F10_KEY", "pageup": "PAGE_UP"}
    keys |= {
        "pagedown": "PAGE_DOWN",
        **{way: f"CURS_{way.upper()}" for way in ("up", "down", "left", "right")},
    }
    assert [key_code(key) for key in keys] == [getattr(real, name) for name in keys.values()]


def test_every_real_display_callback_is_forwarded(real):
    assert functions(real.EyeLinkCustomDisplay) - set(vars(ForwardingDisplay)) == {"draw_cross_hair"}


def test_the_fake_the_proxy_and_the_advice_have_only_pylinks_names(real):
    advised = {*" ".join(tracker_advice._INSTEAD.values()).split(), *tracker_advice._COMMANDS}
    offered = functions(TrackerProxy) | functions(drop_in)
    names = functions(fake.pylink.EyeLink) | offered | advised
    assert names - {*dir(real.EyeLink), *dir(real)} == {"last_result", "missing_call"}
    assert not advised & offered


def test_the_real_library_is_refused_unless_the_caller_has_made_a_namespace(monkeypatch):
    monkeypatch.delenv(LOOPBACK_ONLY, raising=False)
    with pylink_replaced(None), pytest.raises(GazedError, match="namespace"):
        fake.install(fake.Quirks(library="dummy"))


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
