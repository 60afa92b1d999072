"""gazed's own session files. The reader loads on first use, so that the recorder does without numpy."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
