"""The script's calls to the device, made safe.

ioHub has two faults that would spoil an experiment. When a device's method raises, the script is handed a
string in place of the result, and goes on to run a trial that is not recorded. And a long list of events is
sent as many UDP packets at once; if one is lost, the script waits for ever. So this device's calls go through
its `callForScript`, which gives the cause of a failure, and a long list a page at a time.
"""

from functools import partial
from typing import Any

from psychopy.iohub.client import DeviceRPC, ioHubDeviceView

from gazed.errors import GazedError

_DEVICE_PATH = "psychopy.iohub.devices.eyetracker.gazed.EyeTracker"
_find_plain_call = ioHubDeviceView.__getattr__


def route_script_calls() -> None:
    """Take over how a script looks up this device's methods. Other devices' are found as before."""
    ioHubDeviceView.__getattr__ = _find_call


def _find_call(view: Any, name: str) -> DeviceRPC:
    call = _find_plain_call(view, name)
    if view.device_class_path == _DEVICE_PATH:
        call.sendToHub = partial(_send, _find_plain_call(view, "callForScript"))
    return call


def _send(call_for_script: DeviceRPC, request: tuple[Any, ...]) -> list[Any]:
    *_, name, arguments, keywords = request
    reply = call_for_script(name, arguments, keywords)
    if not isinstance(reply, dict):
        raise GazedError(f"the eye tracker's {name} failed in ioHub's process, which has printed why")
    if "failure" in reply:
        raise GazedError(reply["failure"])
    result = reply["result"]
    while reply["has_more"]:
        reply = call_for_script(None, (), {})
        result += reply["result"]
    return ["DEV_RPC_RESULT", result]
