"""The sentences and table rows that the terminal, Markdown and HTML reports share."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from math import isnan
from statistics import median
from typing import NamedTuple

from ..cells import PROXY_ONLY, TRUE_ONLY, Cell
from .run import Run, cell_name
from .sweeps import Entry, Sweep

SWEEP_HEADERS = [
    "estimator",
    "scenario",
    "level",
    "coverage",
    TRUE_ONLY,
    PROXY_ONLY,
    "ESS",
    "verdict",
]
STEP_HEADERS = ["step", "missed so far", "first misses", "mean width", f"{TRUE_ONLY} width"]


class Failure(NamedTuple):
    test: str
    cells: list[Cell]


def failures(run: Run) -> list[Failure]:
    bad = (cell for cell in run.cells if not cell.ok)
    return [
        Failure(test, list(cells)) for (test, _), cells in groupby(bad, lambda c: (c.test, c.study))
    ]


def headline(run: Run) -> str:
    tested = run.tested
    bad = sum(not cell.ok for cell in tested)
    cells = f"{len(tested):,} cell{'' if len(tested) == 1 else 's'}"
    text = f"{bad:,} of {cells} failed" if bad else f"{cells}, all as expected"
    if count := len(run.failed_tests):
        tests = "1 test" if count == 1 else f"{count:,} tests"
        text = f"{text}, and {tests}" if bad else f"{cells} passed, but {tests}"
        text += " failed for another reason"
    if run.complete:
        return f"{text}." if run.cells else "No check was made."
    if run.stopped and not run.cells:
        return f"INCOMPLETE: {run.stopped}"
    done = text if bad or run.failed_tests else f"{cells} finished"
    if count := len(run.missing_tests):
        done += f", and {'1 test has' if count == 1 else f'{count:,} tests have'} no full result"
    return f"INCOMPLETE: {done}. {run.stopped}".strip()


def settings_line(run: Run) -> str:
    origin = run.provenance
    bound = sum(cell.false_failure for cell in run.tested)
    commit = f", commit {origin.commit[:10]}" if origin.commit else ""
    return (
        f"Profile {origin.settings['profile']}, seed {origin.seed}{commit}. "
        f"Chance of any false failure: at most {min(bound, 1):.2g}."
    )


def comparison_lines(run: Run) -> list[str]:
    if not run.compared_with:
        return []
    tested = run.tested
    changes = Counter(cell.change for cell in tested)
    counts = ", ".join(f"{changes[name]:,} {name}" for name in ("worse", "better", "same", "new"))
    lines = [f"Against {run.compared_with}: {counts}, {len(run.missing_cells):,} missing."]
    seen = {
        measure: f"{measure} {median(sizes):.1%} (at worst {max(sizes):.1%})"
        for measure in ("coverage", "width", "ESS")
        if (sizes := [c.detectable[measure] for c in tested if measure in c.detectable])
    }
    return lines + ([f"Smallest change it could see: {', '.join(seen.values())}."] if seen else [])


def listed(run: Run) -> dict[str, list[str]]:
    """The lists that a reader should not miss, by heading."""
    tested = run.tested
    lists = {
        "Tests that failed for another reason": run.failed_tests,
        "Tests with no full result": run.missing_tests,
        "Improvements": [f"{c.test}: {c.change_note}" for c in tested if c.change == "better"],
        "New cells": [cell_name(cell) for cell in tested if cell.change == "new"],
        "Missing cells": run.missing_cells,
        "Output from estimators": list(
            {c.estimator: f"{c.estimator}: {c.notes}" for c in tested if c.notes}.values()
        ),
    }
    return {heading: items for heading, items in lists.items() if items}


def outcome(cell: Cell) -> str:
    if cell.change == "worse":
        return "worse"
    if cell.expect == "invalid" and cell.verdict in ("pass", "fail"):
        return "not rejected" if not cell.ok else "rejected" if cell.verdict == "fail" else "pass"
    return "conservative" if cell.ok and cell.diagnosis == "conservative" else cell.verdict


def sweep_row(sweep: Sweep) -> list[str]:
    entries = sweep.at(sweep.level)
    bad = [entry.cell for entry in sweep.entries if not entry.cell.ok]
    outcomes = {outcome(entry.cell) for entry in entries}
    verdict = (
        outcomes.pop() if len(outcomes) == 1 else "rejected" if "rejected" in outcomes else "pass"
    )
    return [
        sweep.estimator,
        sweep.title,
        f"{sweep.level:g}",
        _span((entry.cell.coverage for entry in entries), ".3f"),
        *(
            _span((e.beside[name].coverage for e in entries if name in e.beside), ".2f")
            for name in (TRUE_ONLY, PROXY_ONLY)
        ),
        _span((entry.cell.ess for entry in entries), ".0f"),
        outcome(bad[0]).upper() if bad else verdict,
    ]


def entry_headers(sweep: Sweep) -> list[str]:
    rest = ["level", "runs", "coverage", TRUE_ONLY, PROXY_ONLY, "width", "ESS", "verdict"]
    return [sweep.field, *rest] if sweep.field else rest


def entry_rows(sweep: Sweep) -> list[list[str]]:
    return [[str(entry.x)] * bool(sweep.field) + _entry_row(entry) for entry in sweep.entries]


def _entry_row(entry: Entry) -> list[str]:
    cell, bar = entry.cell, entry.cell.coverage_high - entry.cell.coverage
    return [
        f"{cell.level:g}",
        f"{cell.replications:,}",
        _number(cell.coverage, ".3f") + ("" if isnan(bar) else f" ±{bar:.3f}"),
        *(
            _number(entry.beside[name].coverage, ".3f") if name in entry.beside else "-"
            for name in (TRUE_ONLY, PROXY_ONLY)
        ),
        _number(cell.width_mean, ".4g"),
        _number(cell.ess, ".0f"),
        outcome(cell) if cell.ok else outcome(cell).upper(),
    ]


def focus(sweep: Sweep) -> Entry:
    """The point to show in detail: the one that covers least, among failures if there are any."""
    return min(sweep.at(sweep.level), key=lambda entry: (entry.cell.ok, entry.cell.coverage))


def step_rows(entry: Entry) -> list[list[str]]:
    baseline = entry.beside[TRUE_ONLY].steps if TRUE_ONLY in entry.beside else []
    return [
        [
            f"{step['step']:,.0f}",
            f"{step['miscoverage']:.3f}",
            f"{step['first_misses']:,.0f}",
            f"{step['width_mean']:.4g}",
            f"{baseline[i]['width_mean']:.4g}" if baseline else "-",
        ]
        for i, step in enumerate(entry.cell.steps)
    ]


def _number(value: float, style: str) -> str:
    return "-" if isnan(value) else format(value, style)


def _span(values: Iterable[float], style: str) -> str:
    known = [value for value in values if not isnan(value)]
    ends = [
        format(end(known), style).removeprefix("0" * (style != ".0f"))
        for end in (min, max)
        if known
    ]
    return "-".join(dict.fromkeys(ends)) or "-"
