"""Gaze-contingent displays that know where the eye will land."""

import lazy_loader

__version__ = "0.1.0"

# The names are in __init__.pyi. Each loads on first use, so a script pays only for what it calls.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
