from contextlib import closing

import pytest
from daemons import running_daemon
from looking import interrupted_fixation


@pytest.fixture(scope="module")
def desk():
    from bridges.desk import Desk

    with closing(Desk()) as desk:
        yield desk


@pytest.fixture(scope="module")
def blinking_daemon(tmp_path_factory):
    """A replay of gaze at (6, 3) degrees, with a blink of 100 ms after each 600."""
    folder = tmp_path_factory.mktemp("blinks")
    recording = interrupted_fixation(folder / "a.npz", (6, 3), 100)
    with running_daemon(folder, "--loop", source=recording) as daemon:
        yield daemon
