"""``report.md``: short enough for a CI job summary, with the details folded."""

import re
from collections.abc import Iterator

from tabulate import tabulate

from ..cells import explain
from . import rows, summary
from .run import Run
from .steps import step_table
from .sweeps import Sweep, sweeps

MOST_LISTED = 50
MOST_CHARACTERS = 900_000
"""GitHub refuses a job summary above 1 MiB."""


def markdown(run: Run) -> str:
    blocks, length = [], 0
    for block in _blocks(run):
        if (length := length + len(block.encode(errors="backslashreplace")) + 2) > MOST_CHARACTERS:
            blocks.append("The rest is in `report.html` and `results.csv`.")
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _blocks(run: Run) -> Iterator[str]:
    yield "# Statistical checks"
    yield f"**{_text(summary.headline(run))}** {_text(summary.settings_line(run))}"
    yield from map(_text, summary.comparison_lines(run))
    if failures := summary.failures(run):
        yield "## Failures"
        for test, cells in failures[:MOST_LISTED]:
            message = explain(cells)
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", message))])
            yield f"### {_text(test or cells[0].estimator)}\n\n{fence}text\n{message}\n{fence}"
        yield from _more(len(failures))
    for heading, items in summary.listed(run).items():
        yield f"## {heading}"
        yield "\n".join(f"- {_text(item)}" for item in items[:MOST_LISTED])
        yield from _more(len(items))
    if not (found := sweeps(run.cells)):
        return
    yield "## Overview"
    for heading, members in rows.sections(found):
        yield f"### {_text(heading)}"
        yield _table(rows.overview(members))
    yield "## Sweeps"
    yield _text(summary.legend(run))
    for sweep in found:
        parts = [
            f"### {'Control: ' * sweep.is_control}{_text(sweep.estimator)} in {_text(sweep.title)}",
            _text(sweep.valid_from),
            f"<details{'' if sweep.ok else ' open'}><summary>{_counted(sweep)}</summary>",
            _table(rows.cells(sweep)),
        ]
        if by_step := step_table(sweep.focus):
            parts += [f"By step, for {_text(str(sweep.focus.cell))}:", _table(by_step)]
        yield "\n\n".join([*filter(None, parts), "</details>"])


def _counted(sweep: Sweep) -> str:
    return "1 cell" if len(sweep.entries) == 1 else f"{len(sweep.entries):,} cells"


def _table(table: rows.Table) -> str:
    headers = map(rows.unfolded, table.headers)
    head, *body = ([_text(value) for value in row] for row in [headers, *table.rows])
    return tabulate(body, head, tablefmt="github", disable_numparse=True)


def _text(text: str) -> str:
    """Escape what Markdown or HTML would act on. An underscore inside a word is inert."""
    flat = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )", r"\\\g<0>", flat)


def _more(count: int) -> list[str]:
    return [f"... and {count - MOST_LISTED:,} more."] if count > MOST_LISTED else []
