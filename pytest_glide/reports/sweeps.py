"""Gathers cells into sweeps: one estimator along one field of a scenario."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from ..cells import Cell


class Entry(NamedTuple):
    """A tested cell, and the cells that were measured beside it by name."""

    x: Any
    cell: Cell
    beside: dict[str, Cell]


@dataclass(frozen=True)
class Sweep:
    estimator: str
    title: str
    field: str
    """The field along which it runs; empty for a single scenario."""
    entries: list[Entry]

    @cached_property
    def ok(self) -> bool:
        return all(entry.cell.ok for entry in self.entries)

    @cached_property
    def levels(self) -> list[float]:
        return sorted({entry.cell.level for entry in self.entries})

    @cached_property
    def level(self) -> float:
        """The level to show where there is room for one: a failing one, else the nearest to 0.9."""
        levels = {e.cell.level for e in self.entries if not e.cell.ok} or self.levels
        return min(levels, key=lambda level: (abs(level - 0.9), level))

    def at(self, level: float) -> list[Entry]:
        return [entry for entry in self.entries if entry.cell.level == level]

    @cached_property
    def valid_from(self) -> str:
        """From which value on every level is valid."""
        values = list(dict.fromkeys(entry.x for entry in self.entries))
        if self.field in ("", "correlation") or not all(map(is_number, values)):
            return ""
        invalid = max((e.x for e in self.entries if not _is_valid(e.cell)), default=-inf)
        valid = [x for x in values if x > invalid]
        return f"Valid from {self.field} = {valid[0]:g} on." if valid else ""


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def sweeps(cells: list[Cell]) -> list[Sweep]:
    """Failures come first. The coverage and ESS checks of one sweep are shown together."""
    by_test: dict[object, list[Entry]] = defaultdict(list)
    for (test, _), group in groupby(cells, lambda cell: (cell.test, cell.study)):
        study = list(group)
        for cell in study:
            if cell.role == "tested":
                beside = {
                    c.estimator: c for c in study if c.role != "tested" and c.level == cell.level
                }
                key = test.partition("[")[0], cell.estimator, cell.family
                by_test[key].append(Entry("", cell, beside))

    found: dict[tuple[str, str, str, int], dict[object, Entry]] = defaultdict(dict)
    seen: Counter[object] = Counter()
    for entries in by_test.values():
        field = _swept_field([entry.cell for entry in entries])
        for _, cell, beside in entries:
            entry = Entry(cell.parameters.get(field, ""), cell, beside)
            name, point = (cell.estimator, _title(cell, field), field), (entry.x, cell.level)
            # A second check of one kind at one point may be of another function of that name.
            seen[name, point, cell.check] += 1
            points = found[*name, seen[name, point, cell.check]]
            points[point] = min(points.get(point, entry), entry, key=_prominence)
    result = [
        Sweep(
            *key[:3],
            sorted(points.values(), key=lambda e: (isinstance(e.x, str), e.x, e.cell.level)),
        )
        for key, points in found.items()
    ]
    return sorted(result, key=lambda sweep: (sweep.ok, not sweep.field, sweep.estimator))


def _swept_field(cells: list[Cell]) -> str:
    """The field with the most values. In a tie the correlation gives way."""
    values: dict[str, set[Any]] = defaultdict(set)
    for cell in cells:
        for name, value in cell.parameters.items():
            values[name].add(value)
    varied = [name for name in values if len(values[name]) > 1]
    return max(varied, key=lambda name: (len(values[name]), name != "correlation"), default="")


def _title(cell: Cell, field: str) -> str:
    # The scenario's text names the parameters that are not at their defaults.
    others = [
        f"{name}={value}"
        for name, value in cell.parameters.items()
        if name != field and re.search(rf"[( ]{re.escape(name)}=", cell.scenario)
    ]
    return f"{cell.family}({', '.join(others)})"


def _prominence(entry: Entry) -> tuple[bool, int]:
    return entry.cell.ok, -entry.cell.replications


def _is_valid(cell: Cell) -> bool:
    return cell.verdict == "pass" or cell.diagnosis.startswith(("inefficient", "conservative"))
