"""The view at the end of a pytest run: at most 100 columns, failures first."""

import re
from collections.abc import Container, Iterator
from itertools import chain
from textwrap import fill, wrap

from tabulate import tabulate

from . import rows, summary
from .run import Run
from .sweeps import Sweep, sweeps

WIDTH = 100
MOST_LISTED = 8
MOST_ESTIMATORS = 45
MOST_OVERVIEW = 60
"""A run is shown sweep by sweep if that takes no more lines than this."""
MOST_DETAILED = 40
"""A run is shown cell by cell if that takes no more lines than this."""


def terminal_lines(run: Run, verbose: bool, explained: Container[str] = ()) -> list[str]:
    """``explained`` are the tests whose failures pytest has printed already."""
    blocks = _blocks(run, verbose, explained)
    return [_cut(line, WIDTH) for text in blocks for line in text.split("\n")]


def _blocks(run: Run, verbose: bool, explained: Container[str]) -> Iterator[str]:
    failures = summary.failures(run)
    for test, (cell, *_) in failures[:MOST_LISTED]:
        yield f"{summary.outcome(cell).upper()} {test.rpartition('/')[2]}"
        if test in explained:
            continue
        said = cell.change_note if cell.change == "worse" else f"{cell.finding} {cell.cause}"
        yield from wrap(said, WIDTH, initial_indent="  ", subsequent_indent="  ", max_lines=4)
    if failures:
        yield from _more(len(failures), MOST_LISTED)
        yield ""

    found = sweeps(run.cells)
    in_detail = verbose or sum(len(sweep.entries) + 5 for sweep in found) <= MOST_DETAILED
    if in_detail:
        for _, members in rows.sections(found):
            yield from chain.from_iterable(map(_details, members))
    else:
        yield from _overviews(found)
    if in_detail and (legend := summary.legend(run)):
        yield from wrap(legend, WIDTH)

    for heading, items in summary.listed(run).items():
        yield f"{heading}:"
        for item in items[:MOST_LISTED]:
            yield from wrap(item, WIDTH, initial_indent="  ", subsequent_indent="    ", max_lines=4)
        yield from _more(len(items), MOST_LISTED)
    for line in [*summary.comparison_lines(run), summary.headline(run), summary.settings_line(run)]:
        yield from wrap(line, WIDTH)


def _details(sweep: Sweep) -> Iterator[str]:
    kind = "Control: " * sweep.is_control + sweep.estimator
    yield from wrap(f"{kind} in {sweep.title}", WIDTH, subsequent_indent="  ", max_lines=2)
    yield _table(rows.cells(sweep), flexible=[0] * bool(sweep.field))
    yield from filter(None, [sweep.valid_from])
    yield ""


def _overviews(found: list[Sweep]) -> list[str]:
    """A row for each sweep if they fit on a screen, and else one for each estimator."""
    sections = rows.sections(found)
    if len(found) <= MOST_OVERVIEW:
        blocks = [block for section in sections for block in _by_sweep(*section)]
        if sum(block.count("\n") + 1 for block in blocks) <= MOST_OVERVIEW:
            return blocks
    return [block for section in sections for block in _by_estimator(*section)]


def _by_sweep(heading: str, found: list[Sweep]) -> Iterator[str]:
    """With as much room for the names as can be found."""
    (headers, body), first = rows.overview(found), found[0]
    at = ""
    if len({sweep.at(sweep.level)[0].cell.setting for sweep in found}) == 1:
        at = f" at {first.at(first.level)[0].cell.setting}"
        headers, *body = ([*row[:2], *row[3:]] for row in [headers, *body])
    yield f"{heading}{at}{', as ranges' * any(sweep.field for sweep in found)}:"
    yield _table(rows.Table(headers, body), flexible=[0, 1])
    yield ""


def _by_estimator(heading: str, found: list[Sweep]) -> Iterator[str]:
    if all(sweep.is_control and sweep.ok for sweep in found):
        yield f"{heading}, as expected in {len(found):,} sweep{'s' * (len(found) > 1)}."
    else:
        headers, body = rows.by_estimator(found)
        yield f"{heading}, as ranges over all scenarios:"
        yield _table(rows.Table(headers, body[:MOST_ESTIMATORS]), flexible=[0])
        yield from _more(len(body), MOST_ESTIMATORS)
    yield ""


def _table(table: rows.Table, flexible: list[int]) -> str:
    """The ``flexible`` columns hold users' text, and are folded to make the table fit."""
    widths = _widths(table)
    if sum(widths) + 2 * (len(widths) - 1) > WIDTH:
        table = table._replace(headers=[re.sub(r" (?=\w)", "\n", text) for text in table.headers])
        widths = _widths(table)
    # Text is folded at its spaces, and only then within its words.
    words = [
        max(len(word) for row in table.rows for word in row[k].split() or [""]) for k in flexible
    ]
    for floors in (words, [8] * len(flexible)):
        while sum(widths) + 2 * (len(widths) - 1) > WIDTH:
            roomy = [
                k for k, floor in zip(flexible, floors, strict=True) if widths[k] > max(floor, 9)
            ]
            if not roomy:
                break
            widths[max(roomy, key=widths.__getitem__)] -= 1
    body = [
        [
            fill(_cut(text, 200), width, max_lines=5, placeholder="…", break_on_hyphens=False)
            for text, width in zip(row, widths, strict=True)
        ]
        for row in table.rows
    ]
    depth = max(header.count("\n") for header in table.headers)
    head = [[""] * (depth - header.count("\n")) + header.split("\n") for header in table.headers]
    # As rows, the headers get no extra padding.
    lines = zip(*head, strict=True)
    rule = ["-" * width for width in widths]
    return tabulate([*lines, rule, *body], tablefmt="plain", disable_numparse=True)


def _widths(table: rows.Table) -> list[int]:
    columns = zip(table.headers, *table.rows, strict=True)
    return [max(len(line) for text in column for line in text.split("\n")) for column in columns]


def _cut(text: str, width: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 1] + "…"


def _more(count: int, shown: int) -> list[str]:
    return [f"  ... and {count - shown:,} more, in the report."] if count > shown else []
