"""The view at the end of a pytest run: at most 100 columns, failures first."""

from collections.abc import Iterator
from textwrap import wrap

from tabulate import tabulate

from . import summary
from .run import Run
from .sweeps import Sweep, sweeps

WIDTH = 100
MOST_LISTED = 8
MOST_SWEEPS = 40
MOST_DETAILED = 30
"""A run is shown cell by cell if that takes no more lines than this."""


def terminal_lines(run: Run, verbose: bool) -> list[str]:
    return [_cut(line, WIDTH) for text in _blocks(run, verbose) for line in text.split("\n")]


def _blocks(run: Run, verbose: bool) -> Iterator[str]:
    failures = summary.failures(run)
    for test, (cell, *_) in failures[:MOST_LISTED]:
        yield f"{summary.outcome(cell).upper()} {test.rpartition('/')[2]}"
        said = cell.change_note if cell.change == "worse" else f"{cell.finding} {cell.cause}"
        yield from wrap(said, WIDTH, initial_indent="  ", subsequent_indent="  ", max_lines=4)
    if failures:
        yield from _more(len(failures), MOST_LISTED)
        yield ""

    found = sweeps(run.cells)
    if verbose or sum(len(sweep.entries) + 4 for sweep in found) <= MOST_DETAILED:
        for sweep in found:
            yield f"{sweep.estimator} in {sweep.title}"
            yield _table(summary.entry_rows(sweep), summary.entry_headers(sweep), 1)
            yield from filter(None, [sweep.valid_from])
            yield ""
    else:
        yield from _overview(found[:MOST_SWEEPS])
        yield from _more(len(found), MOST_SWEEPS)
        yield ""

    for heading, items in summary.listed(run).items():
        yield f"{heading}:"
        for item in items[:MOST_LISTED]:
            yield from wrap(item, WIDTH, initial_indent="  ", subsequent_indent="    ", max_lines=2)
        yield from _more(len(items), MOST_LISTED)
    for line in [*summary.comparison_lines(run), summary.headline(run), summary.settings_line(run)]:
        yield from wrap(line, WIDTH)


def _overview(found: list[Sweep]) -> Iterator[str]:
    """One line for each sweep, with as much room for the names as can be found."""
    table = [list(summary.SWEEP_HEADERS), *map(summary.sweep_row, found)]
    for row, sweep in zip(table[1:], found, strict=True):
        along = "" if sweep.field in ("", "correlation") else f" by {sweep.field}"
        row[1] = sweep.title.partition("(")[0].partition(" of ")[0] + along
    if len({sweep.level for sweep in found}) == 1:
        yield f"Ranges over each sweep, at level {found[0].level:g}:"
        for row in table:
            del row[summary.SWEEP_HEADERS.index("level")]
    yield _table(table[1:], table[0], 2)


def _table(rows: list[list[str]], headers: list[str], flexible: int) -> str:
    """The first ``flexible`` columns hold users' text, and are cut to make the table fit."""
    widths = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > WIDTH and max(widths[:flexible]) > 8:
        widths[widths.index(max(widths[:flexible]))] -= 1
    head, *body = (
        [_cut(*pair) for pair in zip(row, widths, strict=True)] for row in [headers, *rows]
    )
    # As a row, the header gets no extra padding.
    return tabulate(
        [head, ["-" * width for width in widths], *body], tablefmt="plain", disable_numparse=True
    )


def _cut(text: str, width: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 1] + "…"


def _more(count: int, shown: int) -> list[str]:
    return [f"  ... and {count - shown:,} more, in the report."] if count > shown else []
