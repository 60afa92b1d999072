"""The checks of `gazed doctor`, one module to a subject."""
