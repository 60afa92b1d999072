"""Noticing when a thread dies. By default Python only prints that, to a terminal that a daemon may lack."""

import threading
import traceback


def watch_threads() -> list[tuple[str, str]]:
    """Return a list that from now on gains a sentence and a traceback whenever a thread here dies."""
    deaths: list[tuple[str, str]] = []

    def note(failure: threading.ExceptHookArgs) -> None:
        name = failure.thread.name if failure.thread else "unknown"
        lines = traceback.format_exception(failure.exc_type, failure.exc_value, failure.exc_traceback)
        deaths.append((f"the {name} thread has died: {failure.exc_value!r}", "".join(lines)))
        threading.__excepthook__(failure)  # type: ignore[attr-defined, unused-ignore]

    threading.excepthook = note
    return deaths
