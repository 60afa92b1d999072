"""Gaze-contingent stimuli for PsychoPy."""

from typing import Any

import lazy_loader

from gazed.errors import require_extra

# The names are in __init__.pyi. Each loads on first use, since importing psychopy.visual needs a display,
# which compiling a Builder experiment does not.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name in __all__:
        require_extra("psychopy", "psychopy")
    return _load(name)
