"""When the thing happened that an event tells of, which is a little before it was detected."""

from gazed.messages import Blink, Event, Landing, Onset


def happened_s(event: Event) -> float:
    """The `perf_counter()` time of an onset, a landing, a blink's start or end, or a prediction's sample.

    Args:
        event: As the daemon sent it.
    """
    happened_ms = event.t_ms
    if isinstance(event, Landing):
        happened_ms = event.landed_ms
    elif isinstance(event, Onset) or (isinstance(event, Blink) and not event.ended):
        happened_ms = event.began_ms
    return event.captured_s + (happened_ms - event.t_ms) / 1000
