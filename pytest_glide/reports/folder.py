"""Writing a run's files, and reading them back."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .run import Run, merged
from .stored import read_run, to_json

if TYPE_CHECKING:
    import pandas as pd

RESULTS = "results.json"


def write_run(run: Run, folder: Path, results_name: str = RESULTS, pictures: bool = True) -> None:
    """Each file is replaced in one step, the data first, so a crash cannot leave half of one."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in _files(run, results_name, pictures):
        if not text:
            (folder / name).unlink(missing_ok=True)
            continue
        draft = folder / f".{name}.{os.getpid()}"
        try:
            draft.write_bytes(text.encode(errors="backslashreplace"))
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)


def _files(run: Run, results_name: str, pictures: bool) -> Iterator[tuple[str, str]]:
    yield results_name, to_json(run)
    # pandas and matplotlib load slowly, and the data should be safe before they do.
    from .markdown import markdown
    from .tables import results_csv, steps_csv

    yield "results.csv", results_csv(run)
    yield "steps.csv", steps_csv(run)
    yield "report.md", markdown(run)
    from .html import html

    yield "report.html", html(run, pictures)


def load_results(*paths: str | os.PathLike[str]) -> "pd.DataFrame":
    """Read ``results.json`` into a table. Several are merged, as shards of one run."""
    from .tables import as_frame

    if not paths:
        raise InputError("Give load_results the path of at least one results.json.")
    runs = [read_run(Path(path)) for path in paths]
    return as_frame(merged(runs) if len(runs) > 1 else runs[0])


def write_reports(results: "pd.DataFrame", folder: str | os.PathLike[str]) -> None:
    """Write every report from a table of ``evaluate`` or ``load_results``, or from its rows."""
    from .tables import as_run

    write_run(as_run(results), Path(folder))
