"""Keeps the tests' traffic on this machine.

Real pylink, ioHub, LSL and Wine bind every interface or send beyond loopback. So, where it can, each test
process moves into a network namespace of its own, whose only link is loopback. Its children inherit that.
"""

import ctypes
import os
import shutil
import socket
import subprocess
import sys

import pytest

_CLONE_NEWNET = 0x40000000
_TRACKER_ADDRESS = "100.1.1.1"


def enter_loopback_namespace():
    """Returns why it could not, or None. Threads that already run stay behind, so call it first."""
    if sys.platform != "linux":
        return "network namespaces exist only on Linux"
    if not (ip := shutil.which("ip")):
        return "making a network namespace needs iproute2"
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET):
        return f"making a network namespace needs root ({os.strerror(ctypes.get_errno())})"
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    # A stray packet for the tracker then ends at this host.
    subprocess.run([ip, "address", "add", f"{_TRACKER_ADDRESS}/32", "dev", "lo"], check=True)
    return None


def has_only_loopback():
    """Whether the calling thread has no way out of this machine."""
    return sys.platform == "linux" and [name for _, name in socket.if_nameindex()] == ["lo"]


def skip_for_lack_of(reason):
    """Skip a test that this machine cannot run. CI provides everything, so there it fails instead."""
    if os.environ.get("GAZED_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)
