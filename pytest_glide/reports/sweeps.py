"""Gathers cells into sweeps: one estimator along one field of a scenario, or across several."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from ..cells import SIDE_BY_SIDE, Cell
from .summary import has_answers

COORDINATE = "coordinate"
SIZES = re.compile(r"n|n_\w+|\w*(size|count|labels)|start")
"""Fields of which more is safer, so that it means something to be valid from a value on."""


class Entry(NamedTuple):
    """A tested cell, and the cells that were measured beside it by name."""

    x: Any
    cell: Cell
    beside: dict[str, Cell]


@dataclass(frozen=True)
class Sweep:
    estimator: str
    family: str
    fixed: dict[str, Any]
    """The parameters that its scenarios name, and have in common."""
    field: str
    """The field along which it runs; empty for a single scenario."""
    entries: list[Entry]
    label: str = ""
    """The family, and what tells it from the estimator's other sweeps."""
    which: str = ""
    """Its test or its study, where nothing else tells it from another sweep."""

    @property
    def first(self) -> Cell:
        return self.entries[0].cell

    @property
    def title(self) -> str:
        return self.scenarios + self.which

    @property
    def scenarios(self) -> str:
        fixed = ", ".join(f"{name}={value}" for name, value in self.fixed.items())
        name = f"{self.family}({fixed})" if fixed else self.family
        return name + ", jointly" * (self.first.claim == "band")

    @property
    def is_control(self) -> bool:
        return self.first.expect == "invalid"

    @cached_property
    def ok(self) -> bool:
        return all(entry.cell.ok for entry in self.entries)

    @cached_property
    def levels(self) -> list[float]:
        return sorted({entry.cell.level for entry in self.entries})

    @cached_property
    def level(self) -> float:
        """The level to show where there is room for one: a failing one, else the nearest to 0.9."""
        telling = [e.cell for e in self.entries if not e.cell.ok]
        telling = telling or [e.cell for e in self.entries if e.cell.verdict == "fail"]
        levels = {cell.level for cell in telling} or self.levels
        return min(levels, key=lambda level: (abs(level - 0.9), level))

    @cached_property
    def points(self) -> list[Entry]:
        """Where coverage and ESS were both checked, the more telling cell stands for the point."""
        by_point = groupby(self.entries, lambda entry: (entry.x, entry.cell.level))
        return [min(both, key=lambda e: (e.cell.ok, -e.cell.replications)) for _, both in by_point]

    def at(self, level: float) -> list[Entry]:
        return [entry for entry in self.points if entry.cell.level == level]

    @cached_property
    def focus(self) -> Entry:
        """The point to show in detail: that which misses most, among failures if there are any."""
        entries = self.at(self.level)
        return min(
            [entry for entry in entries if has_answers(entry.cell)] or entries,
            key=lambda e: (e.cell.ok, -e.cell.misses / (e.cell.replications or 1)),
        )

    @cached_property
    def valid_from(self) -> str:
        """The sizes that were run at which every level is valid, if a smaller one is not."""
        values = list(dict.fromkeys(entry.x for entry in self.entries))
        if self.first.check == "power" or not (
            SIZES.fullmatch(self.field) and all(map(is_number, values))
        ):
            return ""
        cells = [(entry.x, entry.cell) for entry in self.entries]
        doubtful = max((x for x, cell in cells if not cell.is_valid), default=-inf)
        valid = [x for x in values if x > doubtful]
        rejected = any(cell.verdict == "fail" and not cell.is_valid for _, cell in cells)
        if not (valid and rejected):
            return ""
        if len(valid) == 1:
            return f"Valid at {self.field} = {valid[0]:g}, the largest that was run."
        return f"Valid at each {self.field} that was run from {valid[0]:g} to {valid[-1]:g}."


@dataclass(frozen=True)
class Crossing:
    """The sweeps of one check that differ in further fields. Most often there is just one."""

    parts: list[Sweep]

    @cached_property
    def fields(self) -> list[str]:
        """Those that vary, with the one along which its sweeps run last."""
        places = [_place(entry.cell) for part in self.parts for entry in part.entries]
        names = dict.fromkeys(name for place in places for name in place)
        varied = [name for name in names if len({place.get(name, "") for place in places}) > 1]
        return sorted(varied, key=lambda name: any(name == part.field for part in self.parts))

    @cached_property
    def whole(self) -> Sweep:
        """All as one sweep, whose x holds a value of each field, in the order of nested loops."""
        if len(self.parts) == 1:
            return self.parts[0]
        entries = [
            entry._replace(x=tuple(_place(entry.cell).get(name, "") for name in self.fields))
            for part in self.parts
            for entry in part.entries
        ]
        coordinates = list(dict.fromkeys(entry.cell.coordinate for entry in entries))

        def order(entry: Entry) -> Any:
            values = [
                coordinates.index(value) if name == COORDINATE else value
                for name, value in zip(self.fields, entry.x, strict=True)
            ]
            return [(isinstance(value, str), value) for value in values], entry.cell.level

        first = self.parts[0]
        fixed = {name: value for name, value in first.fixed.items() if name not in self.fields}
        field = ", ".join(self.fields)
        return Sweep(first.estimator, first.family, fixed, field, sorted(entries, key=order))

    def where(self, entry: Entry) -> str:
        """Such as " at n = 50, p = 0.1", for an entry of the whole."""
        values = entry.x if len(self.parts) > 1 else [entry.x]
        named = [f"{name} = {value}" for name, value in zip(self.fields, values, strict=False)]
        return f" at {', '.join(named)}" if named else ""


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def sweeps(cells: list[Cell]) -> list[Sweep]:
    """Failures come first. The coverage and ESS checks of one sweep are shown together."""
    found: dict[object, Sweep] = {}
    seen: Counter[object] = Counter()
    hosts: dict[object, dict[str, str]] = defaultdict(dict)
    for kind, entries in _by_check(cells).items():
        field = _swept_field([entry.cell for entry in entries])
        for _, cell, beside in entries:
            x, fixed = _place(cell).get(field, ""), _fixed(cell, field)
            name = (*kind[1:], field, tuple(fixed.items()))
            name += (_host(hosts, name, cell),)
            # A second check of one kind at one point may be of another function of that name.
            seen[point := (name, x, cell.level, cell.check)] += 1
            sweep = Sweep(cell.estimator, cell.family, fixed, field, [])
            found.setdefault((name, seen[point]), sweep).entries.append(Entry(x, cell, beside))
    for sweep in found.values():
        # Coordinates keep the order of the truth.
        if sweep.field != COORDINATE:
            sweep.entries.sort(key=lambda e: (isinstance(e.x, str), e.x, e.cell.level))
    labelled = _labelled([_unless_single(sweep) for sweep in found.values()])
    return sorted(labelled, key=lambda sweep: (sweep.ok, not sweep.field, sweep.estimator))


def _unless_single(sweep: Sweep) -> Sweep:
    """A scenario that shares its other fields with none of its test's others is no sweep."""
    if len({entry.x for entry in sweep.entries}) > 1:
        return sweep
    entries = [entry._replace(x="") for entry in sweep.entries]
    return replace(sweep, field="", fixed=_fixed(sweep.first, ""), entries=entries)


def _host(hosts: dict[object, dict[str, str]], name: object, cell: Cell) -> str:
    """The test function whose sweep a cell joins: its own, but for the first of each check."""
    first = hosts[name].setdefault(cell.check, cell.sweep)
    return "" if first == cell.sweep and cell.estimator != "<lambda>" else cell.sweep


def crossings(found: list[Sweep]) -> list[Crossing]:
    """Those with a failure stay first."""
    by_check: dict[object, list[Sweep]] = defaultdict(list)
    seen: Counter[object] = Counter()
    for sweep in found:
        kind = _kind(sweep.first)
        # A test that checks the same scenarios twice has two sweeps in each place.
        seen[place := (kind, sweep.scenarios)] += 1
        by_check[kind, seen[place]].append(sweep)
    gathered = []
    for parts in by_check.values():
        is_crossed = any(part.field for part in parts) and len(Crossing(parts).fields) > 1
        gathered += [Crossing(parts)] if is_crossed else [Crossing([part]) for part in parts]
    return sorted(gathered, key=lambda crossing: crossing.whole.ok)


def contests(found: list[Crossing]) -> list[list[Crossing]]:
    """Those of estimators that were run side by side and have widths, by scenario."""
    rivals: dict[object, list[Crossing]] = defaultdict(list)
    for crossing in found:
        sweep = crossing.whole
        if sweep.first.sweep == SIDE_BY_SIDE and sweep.first.width_name:
            rivals[sweep.scenarios, sweep.field].append(crossing)
    return [alike for alike in rivals.values() if len(alike) > 1]


def _kind(cell: Cell) -> tuple[str, ...]:
    return cell.sweep, cell.estimator, cell.family, cell.claim, cell.measure, cell.expect


def _by_check(cells: list[Cell]) -> dict[tuple[str, ...], list[Entry]]:
    found: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for _, group in groupby(cells, lambda cell: (cell.test, cell.study)):
        study = list(group)
        baselines: dict[object, dict[str, Cell]] = defaultdict(dict)
        for cell in study:
            if cell.role != "tested":
                baselines[cell.level, cell.coordinate][cell.estimator] = cell
        for cell in study:
            if cell.role == "tested":
                beside = baselines[cell.level, cell.coordinate]
                found[_kind(cell)].append(Entry("", cell, beside))
    return found


def _place(cell: Cell) -> dict[str, Any]:
    return cell.parameters | ({COORDINATE: cell.coordinate} if cell.coordinate else {})


def _swept_field(cells: list[Cell]) -> str:
    """The field with the most values. In a tie the correlation gives way."""
    values: dict[str, set[Any]] = defaultdict(set)
    for cell in cells:
        for name, value in _place(cell).items():
            values[name].add(value)
    varied = [name for name in values if len(values[name]) > 1]
    return max(varied, key=lambda name: (len(values[name]), name != "correlation"), default="")


def _fixed(cell: Cell, field: str) -> dict[str, Any]:
    # The scenario's text names the parameters that are not at their defaults.
    return {
        name: value
        for name, value in _place(cell).items()
        if name != field
        and (name == COORDINATE or re.search(rf"[( ]{re.escape(name)}=", cell.scenario))
    }


def _labelled(found: list[Sweep]) -> list[Sweep]:
    alike: dict[object, list[Sweep]] = defaultdict(list)
    for sweep in found:
        alike[sweep.estimator, sweep.family].append(sweep)

    def label(sweep: Sweep) -> str:
        others = alike[sweep.estimator, sweep.family]
        differing = [
            f"{name}={value}"
            for name, value in sweep.fixed.items()
            if any(other.fixed.get(name) != value for other in others)
        ]
        along = "" if sweep.field in ("", "correlation") else f" by {sweep.field}"
        joint = ["jointly"] * (sweep.first.claim == "band")
        return ", ".join([sweep.family + along, *joint, *differing])

    named = [replace(sweep, label=label(sweep)) for sweep in found]
    named = _told_apart(named, lambda cell: cell.test and f"in {cell.test.rpartition('::')[2]}")
    # Two lambdas, or two closures, are described alike.
    return _told_apart(named, lambda cell: f"study {cell.study}")


def _told_apart(found: list[Sweep], detail: Callable[[Cell], str]) -> list[Sweep]:
    """Add a detail to the labels that would otherwise stand twice in one table."""

    def row(sweep: Sweep) -> object:
        return sweep.estimator, sweep.label, sweep.first.measure, sweep.is_control

    def told_apart(sweep: Sweep) -> Sweep:
        if counts[row(sweep)] == 1 or not (told := detail(sweep.first)):
            return sweep
        return replace(sweep, label=f"{sweep.label}, {told}", which=f"{sweep.which}, {told}")

    counts = Counter(map(row, found))
    return list(map(told_apart, found))
