import pytest
from daemons import running_daemon
from looking import interrupted_fixation
from windows import import_visual

from gazed.sources.eyelink import fake


@pytest.fixture(scope="session")
def visual():
    return import_visual()


@pytest.fixture(scope="module")
def mouse_daemon(tmp_path_factory):
    with running_daemon(tmp_path_factory.mktemp("mouse"), source="mouse") as daemon:
        yield daemon


@pytest.fixture
def gaze(mouse_daemon):
    with mouse_daemon.connect(stale_ms=5000) as gaze:
        yield gaze


@pytest.fixture
def make_window(visual):
    """Black, and a third of the size of the daemon's screen."""
    opened = []

    def make(**options):
        defaults = {"size": (640, 360), "units": "pix", "color": "black", "checkTiming": False}
        opened.append(visual.Window(**{**defaults, "autoLog": False, **options}))
        return opened[-1]

    yield make
    for win in opened:
        win.close()


@pytest.fixture
def win(make_window):
    return make_window()


@pytest.fixture(scope="module")
def simulator_daemon(tmp_path_factory):
    with running_daemon(tmp_path_factory.mktemp("simulator")) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def tracker_daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracker")
    config = fake.CONFIG + "[recording]\nenabled = false\n"
    with running_daemon(folder, source="eyelink", config=config, module=fake.__name__) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def blinking_daemon(tmp_path_factory):
    """A replay of gaze at (6, 3) degrees, with a blink of 100 ms after each 600."""
    folder = tmp_path_factory.mktemp("blinks")
    with running_daemon(
        folder, "--loop", source=interrupted_fixation(folder / "a.npz", (6, 3), 100)
    ) as daemon:
        yield daemon


@pytest.fixture
def operator(visual, monkeypatch):
    """Presses keys whenever the tracker asks for one: pass their names, and Escape follows."""
    from psychopy import event

    def press(*names):
        waiting, get_keys = list(names), event.getKeys

        def type_and_get(*arguments, **options):
            if options.get("modifiers"):  # only the calibration display asks for them
                event._onPygletKey(waiting.pop(0) if waiting else "escape", 0, emulated=True)
            return get_keys(*arguments, **options)

        monkeypatch.setattr(event, "getKeys", type_and_get)

    return press
