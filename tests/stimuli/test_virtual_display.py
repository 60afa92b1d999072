import subprocess
import sys

import pytest
from Xlib.display import Display

from gazed.stimuli.virtual_display import start_xvfb

_ANOTHER_SCREEN = """
from gazed.stimuli.virtual_display import start_xvfb
server, name = start_xvfb(64, 48)
print(name)
server.terminate()
server.wait()
"""


@pytest.mark.usefixtures("loopback_only")
def test_a_screen_in_another_network_namespace_leaves_this_ones_alone():
    server, name = start_xvfb(320, 200)
    with server:
        try:
            command = ["unshare", "--net", sys.executable, "-c", _ANOTHER_SCREEN]
            other = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
            assert other not in ("", name)
            assert Display(name).screen().width_in_pixels == 320
        finally:
            server.terminate()
