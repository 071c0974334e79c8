"""What the reports show of a stream, step by step."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..cells import TRUE_ONLY, Cell
from .rows import NOTHING, Table, number, table_of
from .sweeps import Entry

KEYS = ["test", "estimator", "role", "scenario", "correlation", "level"]
COLUMNS = {
    "step": ("step", ",.0f"),
    "miscoverage": ("missed so far", ".3f"),
    "first_misses": ("first misses", ",.0f"),
    "width_mean": ("mean width", ".4g"),
    "alarmed": ("alarmed so far", ".3f"),
    "first_alarms": ("first alarms", ",.0f"),
}


class Curve(NamedTuple):
    """A figure to draw along the steps."""

    caption: str
    name: str
    axis: str
    claimed: float | None
    """The value to mark with dashes."""


def step_table(entry: Entry) -> Table | None:
    baseline = entry.beside[TRUE_ONLY].steps if TRUE_ONLY in entry.beside else []
    widths = [number(step["width_mean"], ".4g") for step in baseline]
    table = table_of(
        {COLUMNS[name][0]: number(value, COLUMNS[name][1]) for name, value in _known(step)}
        | {f"{TRUE_ONLY} width": widths[i] if widths else NOTHING}
        for i, step in enumerate(entry.cell.steps)
    )
    return table if table.rows else None


def step_records(cells: Iterable[Cell]) -> list[dict[str, Any]]:
    return [
        {key: getattr(cell, key) for key in KEYS} | step for cell in cells for step in cell.steps
    ]


def step_curves(cell: Cell) -> Iterator[Curve]:
    names = cell.steps[0] if cell.steps else {}
    if "width_mean" in names:
        yield Curve("Mean width by step", "width_mean", "width", None)
    if "miscoverage" in names:
        yield Curve("Cumulative miscoverage by step", "miscoverage", "share of paths", cell.alpha)
    if "alarmed" in names:
        yield Curve(
            "Paths that have alarmed by each step", "alarmed", "share of paths", cell.nominal
        )


def _known(step: dict[str, float]) -> Iterator[tuple[str, float]]:
    return ((name, step[name]) for name in COLUMNS if name in step)
