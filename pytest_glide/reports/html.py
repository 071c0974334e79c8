"""``report.html``: one file that opens offline."""

from collections import defaultdict
from importlib import import_module
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..cells import Cell, explain
from . import rows, summary
from .run import Run
from .steps import step_table
from .sweeps import Crossing, Sweep, contests, crossings, is_number, sweeps

MOST_DRAWN = 40
"""Sweeps and failures beyond this many get no pictures, so that drawing stays a small cost."""


def html(run: Run, pictures: bool, fault: str = "") -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found = sweeps(run.cells)
    crossed = crossings(found)
    return environment.get_template("report.html").render(
        run=run,
        crossings=crossed,
        grids=_grids(found, crossed),
        contests=contests(crossed),
        drawn=MOST_DRAWN if pictures else 0,
        summary=summary,
        tables=rows,
        step_table=step_table,
        plots=import_module(".plots", __package__) if pictures else None,
        canvas=import_module(".canvas", __package__) if pictures else None,
        fault=fault,
        explain=explain,
    )


def _grids(found: list[Sweep], crossed: list[Crossing]) -> list[dict[str, Any]]:
    """For each section and swept field: its values, and each sweep's most telling cell at each."""
    numbers = {id(part): number for number, each in enumerate(crossed) for part in each.parts}
    grids = []
    for heading, members in rows.sections(found):
        by_field: dict[str, list[Sweep]] = defaultdict(list)
        for sweep in members:
            by_field[sweep.field].append(sweep)
        for position, (field, alike) in enumerate(by_field.items()):
            values = dict.fromkeys(entry.x for sweep in alike for entry in sweep.entries)
            grid = {
                "heading": "" if position else heading,
                "field": field,
                "columns": sorted(values) if all(map(is_number, values)) else list(values),
                "rows": [(numbers[id(sweep)], sweep, _most_telling(sweep)) for sweep in alike],
            }
            grids.append(grid)
    return grids


def _most_telling(sweep: Sweep) -> dict[Any, Cell]:
    best_last = sorted(sweep.points, key=lambda e: (not e.cell.ok, e.cell.level == sweep.level))
    return {entry.x: entry.cell for entry in best_last}
