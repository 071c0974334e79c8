"""``report.html``: one file that opens offline."""

from collections import defaultdict
from importlib import import_module
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..cells import explain
from . import summary
from .run import Run
from .sweeps import Sweep, sweeps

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
    return environment.get_template("report.html").render(
        run=run,
        sweeps=found,
        grids=_grids(found),
        drawn=MOST_DRAWN if pictures else 0,
        summary=summary,
        plots=import_module(".plots", __package__) if pictures else None,
        fault=fault,
        explain=explain,
    )


def _grids(found: list[Sweep]) -> list[dict[str, Any]]:
    """For each swept field: its values, and each sweep's most telling cell at each."""
    by_field: dict[str, list[tuple[int, Sweep]]] = defaultdict(list)
    for number, sweep in enumerate(found):
        by_field[sweep.field].append((number, sweep))
    grids = []
    for field, members in by_field.items():
        values = {entry.x for _, sweep in members for entry in sweep.entries}
        rows = []
        for number, sweep in members:
            best_last = sorted(
                sweep.entries, key=lambda e: (not e.cell.ok, e.cell.level == sweep.level)
            )
            rows.append((number, sweep, {entry.x: entry.cell for entry in best_last}))
        columns = sorted(values, key=lambda x: (isinstance(x, str), x))
        grids.append({"field": field, "columns": columns, "rows": rows})
    return grids
