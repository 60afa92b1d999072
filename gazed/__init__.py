"""Gaze-contingent displays that know where the eye will land."""

import lazy_loader

__version__ = "0.2.0"

# The names are in __init__.pyi. Each loads on first use, so a script pays only for what it calls.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    try:
        return _load(name)
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("gazed."):
            raise
        raise AttributeError(
            f"gazed.{name} is not part of gazed-client, which holds the script's side alone; "
            "use the Python in which the daemon is installed"
        ) from None
