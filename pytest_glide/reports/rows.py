"""The tables that the terminal, Markdown and HTML reports share. A column with nothing is left out.

A line break in a header is a place where it may be folded.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isnan
from typing import NamedTuple

from ..cells import PROXY_ONLY, TRUE_ONLY, Cell
from .summary import has_answers, outcome
from .sweeps import Entry, Sweep

NOTHING = "-"
CONTROLS = "Controls and known limits, which must be rejected"


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]


class Section(NamedTuple):
    heading: str
    sweeps: list[Sweep]


def sections(found: Iterable[Sweep]) -> list[Section]:
    """Sweeps with the same columns. Those with a failure come first, and controls last."""
    by_kind: dict[tuple[bool, str], list[Sweep]] = defaultdict(list)
    for sweep in found:
        by_kind[sweep.is_control, sweep.first.measure].append(sweep)
    ordered = sorted(by_kind.items(), key=lambda item: (item[1][0].ok, item[0][0]))
    return [
        Section(f"{CONTROLS}: {measure}" if is_control else measure.capitalize(), members)
        for (is_control, measure), members in ordered
    ]


def overview(found: Sequence[Sweep]) -> Table:
    """A row for each sweep, with the range of its figures at one level."""
    return table_of(map(_sweep_row, found))


def by_estimator(found: Sequence[Sweep]) -> Table:
    """A row for each estimator, with the range of its rate at one level. Failures come first."""
    owned: dict[str, list[Cell]] = defaultdict(list)
    for sweep in sorted(found, key=lambda sweep: (sweep.ok, sweep.estimator)):
        owned[sweep.estimator] += [entry.cell for entry in sweep.entries]
    return table_of(map(_estimator_row, owned.values()))


def cells(sweep: Sweep) -> Table:
    both = len({entry.cell.check for entry in sweep.entries}) > 1
    return table_of(
        {sweep.field: str(entry.x) if sweep.field else NOTHING}
        | {"check": entry.cell.check if both else NOTHING}
        | _entry_row(entry)
        for entry in sweep.entries
    )


def table_of(records: Iterable[dict[str, str]]) -> Table:
    listed = list(records)
    names = {name: None for record in listed for name, text in record.items() if text != NOTHING}
    order = {name: None for record in listed for name in record if name in names}
    return Table(list(order), [[record.get(name, NOTHING) for name in order] for record in listed])


def number(value: float, style: str) -> str:
    return NOTHING if isnan(value) else format(value, style)


def _entry_row(entry: Entry) -> dict[str, str]:
    cell = entry.cell
    return {
        **_setting(cell),
        "outcomes" if cell.basis == "exact" else "repli-\ncations": f"{cell.replications:,}",
        "broken": f"{cell.errors:,}" if cell.errors else NOTHING,
        _folded(cell.measure): _rate_with_bar(cell),
        "bias": number(cell.bias, ".3g") if cell.check == "bias" else NOTHING,
        "contraction": number(cell.contraction, ".2f"),
        "needed": f"{cell.nominal:g}" if cell.check == "power" else NOTHING,
        **{f"{name}\ncovers": number(other.rate, ".2f") for name, other in entry.beside.items()},
        cell.width_name: number(cell.width_mean, ".4g"),
        "ESS /\nlabels": _ess([cell]),
        "cost": number(cell.cost, ",.0f" if cell.cost >= 1000 else ".4g"),
        "rank": number(cell.rank, ".0f"),
        "median\ndelay": number(cell.delay_median, ",.0f").replace("inf", "never"),
        "never\nalarms": number(cell.never_alarms, ".3f"),
        "alarms\nearly": number(cell.early_alarms, ".3f"),
        **{name: number(value, ".4g") for name, value in cell.extras.items()},
        "verdict": outcome(cell) if cell.ok else outcome(cell).upper(),
    }


def _rate_with_bar(cell: Cell) -> str:
    if not has_answers(cell):
        return NOTHING
    if cell.basis == "exact":
        return number(cell.rate, _style(cell) if cell.check == "mean" else ".4f") + " exactly"
    above, below = cell.rate_high - cell.rate, cell.rate - cell.rate_low
    # A rate near 1 has little room above it, and is no more certain for that.
    bar = below if below > 2 * above else above
    error = "" if isnan(bar) else f" ±{bar:{_style(cell).replace('4g', '2g')}}"
    return number(cell.rate, _style(cell)) + error


def _sweep_row(sweep: Sweep) -> dict[str, str]:
    entries = sweep.at(sweep.level)
    shown, bad = [entry.cell for entry in entries], [e.cell for e in sweep.entries if not e.cell.ok]
    outcomes = {outcome(cell) for cell in shown}
    verdict = outcomes.pop() if len(outcomes) == 1 else "rejected" if sweep.is_control else "pass"
    verdict = _excuses(entry.cell for entry in sweep.entries) or verdict
    baselines = () if sweep.is_control else (TRUE_ONLY, PROXY_ONLY)
    return {
        "method" if sweep.first.is_test else "estimator": sweep.estimator,
        "scenario": sweep.label,
        **_setting(shown[0]),
        _folded(sweep.first.measure): _span((cell.rate for cell in shown), _style(shown[0])),
        "contraction": _span((cell.contraction for cell in shown), ".2f"),
        **{
            f"{_folded(name)}\ncovers": _span(
                (e.beside[name].rate for e in entries if name in e.beside), ".2f"
            )
            for name in baselines
        },
        "ESS /\nlabels": NOTHING if sweep.is_control else _ess(shown),
        "median\ndelay": _span((cell.delay_median for cell in shown), ".0f").replace(
            "inf", "never"
        ),
        "rank": _span((cell.rank for cell in shown), ".0f"),
        "cause": (sweep.is_control and sweep.focus.cell.diagnosis) or NOTHING,
        "verdict": outcome(bad[0]).upper() if bad else verdict,
    }


def _estimator_row(owned: list[Cell]) -> dict[str, str]:
    first = min(owned, key=lambda cell: (cell.ok, abs(cell.level - 0.9), cell.level))
    rates = (cell.rate for cell in owned if cell.level == first.level)
    return {
        "method" if first.is_test else "estimator": first.estimator,
        "cells": f"{len(owned):,}",
        **_setting(first),
        _folded(first.measure): _span(rates, _style(first)),
        "verdict": (_excuses(owned) or "as expected") if first.ok else outcome(first).upper(),
    }


def _excuses(owned: Iterable[Cell]) -> str:
    """A row must not say "pass" for cells that only let their tests pass."""
    return ", ".join(sorted({outcome(cell) for cell in owned if cell.known or cell.is_open}))


def _setting(cell: Cell) -> dict[str, str]:
    name, value = cell.judged_at
    return {name: "any" if isnan(value) else f"{value:g}"}


def _style(cell: Cell) -> str:
    """A mean may be of any size, unlike a rate."""
    return ".4g" if cell.check == "mean" else ".3f"


def _ess(shown: Sequence[Cell]) -> str:
    """The ESS of a method that is not valid means nothing."""
    valid = [cell for cell in shown if cell.is_valid and not isnan(cell.ess_ratio)]
    if not valid:
        return NOTHING
    if any(isnan(cell.n_labeled) for cell in valid):
        return _span((cell.ess_ratio for cell in valid), "#.3g") + "×"
    return "/".join(
        _span((getattr(c, name) for c in valid), ".0f") for name in ("ess", "n_labeled")
    )


def _folded(header: str) -> str:
    return header.replace(" ", "\n", 1)


def _span(values: Iterable[float], style: str) -> str:
    known = [value for value in values if not isnan(value)]
    ends = [format(end(known), style) for end in (min, max) if known]
    joint = " to " if any("-" in end for end in ends) else "-"
    return joint.join(dict.fromkeys(end[1:] if end[:2] == "0." else end for end in ends)) or NOTHING


def unfolded(header: str) -> str:
    return header.replace("-\n", "").replace("\n", " ")
