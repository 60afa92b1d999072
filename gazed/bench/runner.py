"""Finding and running the suites."""

import os
import pkgutil
import warnings
from collections.abc import Iterator
from importlib import import_module

from gazed.bench import suites
from gazed.bench.figure import Figure
from gazed.errors import GazedError
from gazed.workers import Worker

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def run_suites(names: list[str], quick: bool) -> Iterator[Figure]:
    """Run benchmark suites, and yield their figures.

    Args:
        names: Which suites. If empty, all of them, leaving out with a warning those that cannot run here.
        quick: Shorter runs on smaller inputs.
    """
    if unknown := [name for name in names if name not in SUITES]:
        raise GazedError(f"there is no suite named {unknown[0]!r}; choose from {', '.join(SUITES)}")
    os.environ["GAZED_NO_REAL_TRACKER"] = "1"
    for name in names or SUITES:
        # A process for each, so that one suite's imports and threads do not weigh on the next.
        with Worker() as worker:
            try:
                yield from worker.call(_run, name, quick)
            except GazedError as error:
                if names:
                    raise
                warnings.warn(f"the {name} suite was left out: {error}", stacklevel=1)


def _run(name: str, quick: bool) -> list[Figure]:
    return list(import_module(f"{suites.__name__}.{name}").run(quick))


def describe(figure: Figure) -> str:
    """One line for the terminal.

    Args:
        figure: The result to describe.
    """
    text = f"{figure.name}: {figure.value:.4g} {figure.unit}"
    if figure.peer_value is not None:
        text += f" | {figure.peer}: {figure.peer_value:.4g}"
    if figure.limit is not None:
        text += f" | limit {figure.limit:.4g}, {'MISSED' if figure.is_over_limit else 'met'}"
    return text
