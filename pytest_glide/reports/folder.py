"""Writing a run's files, and reading them back."""

import os
import secrets
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .html import html
from .markdown import markdown
from .ownership import (
    BEGINNINGS,
    HELD_BACK,
    RESULTS,
    SET_ASIDE,
    foreign_files,
    refuse_foreign,
    require_usable,
)
from .run import Run, encodable, merged
from .stored import read_run, to_json

if TYPE_CHECKING:
    import pandas as pd

LOCK = ".glide.lock"
LOCK_SECONDS = 10


@dataclass(frozen=True)
class Folder:
    path: Path
    kept: frozenset[str] = frozenset()
    """Stored runs in it that are neither replaced nor deleted."""

    @classmethod
    def sparing(cls, path: Path, stored: Path | None) -> "Folder":
        """The folder, with the ``stored`` run kept if it lies there."""
        kept = stored_names(path, [stored] if stored else [])
        return cls(path, frozenset(kept | {SET_ASIDE} if RESULTS in kept else kept))

    @property
    def results(self) -> Path:
        return self.path / (HELD_BACK if RESULTS in self.kept else RESULTS)

    def publish(self, files: dict[str, str]) -> list[str]:
        """Make these our only files here. Returns the names that the user's files hold.

        All are written before any is put in place, so a failure leaves the old ones whole.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        drafts = {name: self.path / f".{name}.{secrets.token_hex(8)}" for name in files}
        with ExitStack() as stack:
            for name, draft in drafts.items():
                stack.callback(draft.unlink, missing_ok=True)
                draft.write_bytes(files[name].encode(errors="backslashreplace"))
            stack.enter_context(self._locked())
            foreign = foreign_files(self.path)
            for name in (name for name in BEGINNINGS if name not in {*foreign, *self.kept}):
                if name in drafts:
                    drafts[name].replace(self.path / name)
                else:
                    (self.path / name).unlink(missing_ok=True)
        return foreign

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """SQLite's lock works on every system, and ends with the process that holds it."""
        with ExitStack() as stack:
            # Some network disks have no locks, which must not cost the user their reports.
            with suppress(sqlite3.OperationalError):
                lock = stack.enter_context(closing(sqlite3.connect(self.path / LOCK, LOCK_SECONDS)))
                lock.execute("BEGIN EXCLUSIVE")
            yield


def stored_names(folder: Path, paths: Iterable[Path]) -> set[str]:
    """Which of the folder's stored runs are among these paths, however they are spelt."""
    return {
        name
        for path in filter(os.path.exists, paths)
        for name in (RESULTS, HELD_BACK, SET_ASIDE)
        if os.path.exists(folder / name) and path.samefile(folder / name)
    }


def plain_pages(run: Run) -> dict[str, str]:
    """With no pictures, so that NumPy is not needed."""
    return {"report.md": markdown(run), "report.html": html(run, pictures=False)}


def write_run(run: Run, folder: Folder) -> list[str]:
    """Returns what went wrong with the pictures, if anything did."""
    from .tables import results_csv, steps_csv

    files = {folder.results.name: to_json(run)}
    run = replace(run, cells=[encodable(cell) for cell in run.cells])
    files |= {"results.csv": results_csv(run), "report.md": markdown(run)}
    files |= steps_csv(run)
    # Drawing is slow and may even crash, so the tables are made safe first.
    folder.publish(files)
    faults = []
    try:
        # Under -W error, a library's deprecation must not cost the user their pictures.
        with warnings.catch_warnings(action="ignore"):
            page = html(run, pictures=True)
    except Exception as error:
        faults.append(f"The pictures could not be drawn: {type(error).__name__}: {error}")
        page = html(run, pictures=False, fault=faults[0])
    # All are published again, since another run may have written here meanwhile.
    refuse_foreign(folder.path, folder.publish(files | {"report.html": page}))
    return faults


def load_results(*paths: str | os.PathLike[str]) -> "pd.DataFrame":
    """Read ``results.json`` into a table. Several are merged, as shards of one run."""
    from .tables import as_frame

    if not paths:
        raise InputError("Give load_results the path of at least one results.json.")
    return as_frame(merged([read_run(Path(path)) for path in paths]))


def write_reports(results: "pd.DataFrame", folder: str | os.PathLike[str]) -> None:
    """Write every report from a table of ``evaluate`` or ``load_results``, or from its rows."""
    from .tables import as_run

    require_usable(Path(folder))
    for fault in write_run(as_run(results), Folder(Path(folder))):
        warnings.warn(fault, RuntimeWarning, stacklevel=2)
