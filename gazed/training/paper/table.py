"""The paper's Table 1, for people and for programs."""

from dataclasses import asdict
from typing import Any

from rich.table import Table
from rich.text import Text

from gazed.training.paper.scores import COLUMNS, Error, Result


def as_rows(results: list[Result]) -> list[dict[str, Any]]:
    """The table as values for JSON.

    Args:
        results: One for each row.
    """

    def plain(error: Error | None) -> dict[str, float | None] | None:
        return asdict(error) if error else None

    return [
        {
            "name": result.name,
            "parameters": result.parameters,
            "execution_ms": result.execution_ms,
            "repeats": len(result.repeats),
            **{column: plain(result.error(amplitudes_deg)) for column, amplitudes_deg in COLUMNS.items()},
            "by_update": [plain(error) for error in result.errors_by_update()],
        }
        for result in results
    ]


def as_table(results: list[Result]) -> Table:
    """The table for a terminal.

    Args:
        results: One for each row.
    """
    table = Table("", box=None, padding=(0, 0, 0, 1), pad_edge=False)
    table.title = "Landing error in degrees" + (" (SD over repeats)" if len(results[0].repeats) > 1 else "")
    for heading in ("params", "< 5°", "< 15°", "> 15°", "all", "p95", "ms"):
        table.add_column(heading, justify="right", no_wrap=True)
    for result in results:
        overall = result.error()
        table.add_row(
            Text(result.name, overflow="fold"),
            f"{result.parameters:,}" if result.parameters else "-",
            *(_cell(result.error(amplitudes_deg)) for amplitudes_deg in COLUMNS.values()),
            f"{overall.p95_deg:.2f}" if overall else "-",
            f"{result.execution_ms:.3f}" if result.execution_ms else "-",
        )
    return table


def _cell(error: Error | None) -> str:
    if error is None:
        return "-"
    return f"{error.mean_deg:.2f}" + ("" if error.sd_deg is None else f"({error.sd_deg:.2f})")
