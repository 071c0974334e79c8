"""The sentences and table rows that the terminal, Markdown and HTML reports share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from math import isnan
from statistics import median
from typing import NamedTuple

from ..cells import Cell
from .run import Run, cell_name

RANDOM_LABELS = (
    "Empirical and Judge take the labelled rows behind them to be a random sample. If some rows "
    "were more likely to be labelled, such as disputed ones, these figures do not hold for yours."
)
UNDECIDED = "changed but undecided"


class Failure(NamedTuple):
    test: str
    cells: list[Cell]


def failures(run: Run) -> list[Failure]:
    bad = (cell for cell in run.cells if not cell.ok)
    return [
        Failure(test, list(cells))
        for (test, *_), cells in groupby(bad, lambda c: (c.test, c.study, c.estimator))
    ]


def headline(run: Run) -> str:
    tested = run.tested
    bad = sum(not cell.ok for cell in tested)
    cells = f"{len(tested):,} cell{'' if len(tested) == 1 else 's'}"
    text = _troubles(tested, cells) if bad else f"{cells}, all as expected"
    if excused := _excused(tested):
        text = f"{text}; {excused}" if bad else f"{cells}: {excused}, and none fails its test"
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


def _troubles(tested: list[Cell], total: str) -> str:
    """A cell that a limit ended has not failed, although its test has."""
    bad = [cell for cell in tested if not cell.ok]
    unsettled = sum(outcome(cell) == "inconclusive" for cell in bad)
    failed, verb = len(bad) - unsettled, "is" if unsettled == 1 else "are"
    if not failed:
        return f"{unsettled:,} of {total} {verb} inconclusive"
    also = f", and {unsettled:,} {verb} inconclusive" if unsettled else ""
    return f"{failed:,} of {total} failed{also}"


def _excused(tested: list[Cell]) -> str:
    """Cells that let their tests pass with no pass of their own."""
    known, still_open = sum(c.known for c in tested), sum(c.is_open for c in tested)
    counts = [(known, "known to fall short"), (still_open, "still open")]
    return ", ".join(f"{count:,} {what}" for count, what in counts if count)


def settings_line(run: Run) -> str:
    origin = run.provenance
    bound = sum(cell.false_failure for cell in run.tested)
    commit = f", commit {origin.commit[:10]}" if origin.commit else ""
    # Nothing bounds the tails of a width, so no exact bound holds for its mean.
    by_clt = any(c.check == "ess" or c.detectable.keys() - {c.measure} for c in run.tested)
    has_means = any(
        c.basis == "approximate" or (c.detectable and not isnan(c.rate_reach)) for c in run.tested
    )
    means = "means" if has_means else "mean widths" if by_clt else ""
    return (
        f"Profile {origin.settings['profile']}, seed {origin.seed}{commit}. "
        f"Chance of any false failure: at most {min(bound, 1):.2g}"
        + (f", by a normal approximation where {means} are judged." if means else ".")
    )


def comparison_lines(run: Run) -> list[str]:
    """What the run owes to a store, and how it stands to a stored run."""
    tested = run.tested
    if not run.compared_with:
        return _reuse_lines(tested)
    changes = Counter(UNDECIDED if cell.is_undecided else cell.change for cell in tested)
    kinds = ["worse", "better", *[UNDECIDED] * (UNDECIDED in changes), "same", "new"]
    counts = ", ".join(f"{changes[kind]:,} {kind}" for kind in kinds)
    lines = [f"Against {run.compared_with}: {counts}, {len(run.missing_cells):,} missing."]
    if seen := _detectable([cell for cell in tested if cell.change != "worse"]):
        lines.append(f"Smallest change for the worse that it could see: {', '.join(seen)}.")
    if UNDECIDED in changes:
        lines.append(
            "An undecided cell may be worse, although it passes. Read how its answers changed, "
            "or run it with a larger budget."
        )
    if count := run.open_in_stored:
        lines.append(
            f"{run.compared_with} has no verdict for {count:,} of these cells, so a comparison "
            "sees little. Accept a run that has every verdict, never one with a pull request's "
            "small budget."
        )
    return [*_reuse_lines(tested), *lines]


def _detectable(cells: list[Cell]) -> list[str]:
    sizes: dict[str, list[float]] = defaultdict(list)
    for cell in cells:
        for measure, size in cell.detectable.items():
            sizes[f"{_worsening(cell, measure)} in {measure}"].append(size)
    return [f"{what} of {median(s):.1%} (at worst {max(s):.1%})" for what, s in sizes.items()]


def _worsening(cell: Cell, measure: str) -> str:
    """Which way is worse. That is not known of a measure from outside this package."""
    if measure in ("coverage", "power", "ESS"):
        return "a fall"
    is_error = measure == cell.measure and (cell.check == "size" or not cell.has_level)
    return "a rise" if is_error or measure in (cell.width_name, "delay") else "a change"


def _reuse_lines(tested: list[Cell]) -> list[str]:
    if not any(cell.reused or cell.is_open for cell in tested):
        return []
    calls = {(c.test, c.study, c.estimator): c.calls for c in tested}
    reused = {(c.test, c.study, c.estimator, c.level): c.reused for c in tested}
    return [f"Made {sum(calls.values()):,} calls, and reused {sum(reused.values()):,} answers."]


def _by_study(cells: Iterable[Cell], said: Callable[[Cell], str]) -> list[str]:
    """A line for the first cell of each study."""
    lines: dict[object, str] = {}
    for cell in cells:
        where = cell.test.rpartition("/")[2] or cell.scenario
        lines.setdefault((cell.test, cell.study, cell.estimator), f"{where}: {said(cell)}")
    return list(lines.values())


def listed(run: Run) -> dict[str, list[str]]:
    """The lists that a reader should not miss, by heading."""
    tested = run.tested
    found = (c for c in tested if c.ok and c.searched)
    searches = {(c.test, c.study, c.estimator): c.finding.partition("\n")[0] for c in found}
    lists = {
        "Tests that failed for another reason": run.failed_tests,
        "Tests with no full result": run.missing_tests,
        "Answers that are not the stored ones": _by_study(
            (c for c in tested if c.answers_note),
            lambda c: f"{c.subject} at {c.setting}. {c.answers_note}",
        ),
        "Known shortfalls": _by_study((c for c in tested if c.known), lambda c: c.finding),
        "Still open": _by_study(
            (c for c in tested if c.is_open and not c.searched),
            lambda c: c.finding.partition(": ")[2],
        ),
        "Valid, but conservative": list(
            {
                (c.sweep, c.estimator): f"{c}: {c.cause}"
                for c in reversed(tested)
                if c.verdict == "pass" and c.ok and c.expect == "valid" and c.cause and c.has_level
            }.values()
        )[::-1],
        "Passes that say little": _by_study(
            (c for c in tested if c.verdict == "pass" and c.cause and not c.has_level),
            lambda c: f"{c.subject} ({c.diagnosis}): {c.cause}",
        ),
        "Assumptions": [RANDOM_LABELS] * any(cell.rests_on_labels for cell in tested),
        "Searches": list(searches.values()),
        "Improvements": [f"{c.test}: {c.change_note}" for c in tested if c.change == "better"],
        "New cells": [cell_name(cell) for cell in tested if cell.change == "new"],
        "Missing cells": run.missing_cells,
        "Tests whose datasets differ from the stored ones, under the same seed": run.other_datasets,
        "Output from estimators": list(
            {c.estimator: f"{c.estimator}: {c.notes}" for c in tested if c.notes}.values()
        ),
    }
    return {heading: items for heading, items in lists.items() if items}


def outcome(cell: Cell) -> str:
    if cell.change == "worse":
        return "worse"
    if cell.known or cell.is_open:
        return "known" if cell.known else "open"
    if cell.expect == "invalid" and cell.verdict in ("pass", "fail"):
        return "not rejected" if not cell.ok else "rejected" if cell.verdict == "fail" else "pass"
    return "conservative" if cell.ok and cell.diagnosis == "conservative" else cell.verdict


def has_answers(cell: Cell) -> bool:
    """Where every replication broke, a rate says nothing of the method's answers."""
    return cell.replications > cell.errors


def lacks_ess(cell: Cell) -> bool:
    """Whether it falls short in its effective sample size, and not in its rate."""
    return cell.diagnosis.startswith("inefficient")


def legend(run: Run) -> str:
    """How to read the tables."""
    cells = [cell for cell in run.tested if cell.replications and cell.basis != "exact"]
    if not cells:
        return ""
    said = ["± is a 90% interval."]
    if any(cell.basis == "guided" for cell in cells):
        said.append("A guided one is tighter than its count alone allows.")
    by_measure: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        if not isnan(cell.target):
            by_measure[cell.measure].append(cell)
    if len(by_measure) == 1:
        said += map(_when_it_fails, by_measure.values())
    elif by_measure:
        said.append("A cell fails if its figure is clearly on the wrong side of its target.")
    return " ".join(said)


def _when_it_fails(cells: list[Cell]) -> str:
    """For cells of one measure."""
    first = cells[0]
    its = f"A cell fails if its {first.measure} {'are' if first.check == 'size' else 'is'} clearly"
    joint = ":" if len({cell.target for cell in cells}) == 1 else ", such as"
    if not first.has_level:
        return f"{its} beyond a target{joint} {'±' * (first.check == 'bias')}{first.target:.4g}."
    side = "above" if first.target > first.nominal or first.check == "size" else "below"
    return f"{its} {side} a target{joint} {first.target:.4g} at {first.setting}."
