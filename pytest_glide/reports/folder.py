"""Writing a run's files, and reading them back."""

import os
import secrets
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from ..errors import InputError
from .html import html
from .markdown import markdown
from .ownership import (
    BEGINNINGS,
    HELD_BACK,
    RESULTS,
    SET_ASIDE,
    STAND_INS,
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


class Untouched(NamedTuple):
    """The names in a folder that could not be given to our files."""

    foreign: list[str]
    """The user's own files have them."""
    in_use: list[str]
    """Another program holds the old files open."""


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

    def publish(self, files: dict[str, str]) -> Untouched:
        """Make these our only files here.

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
            return Untouched(foreign, self._put_in_place(drafts, {*foreign, *self.kept}))

    def _put_in_place(self, drafts: dict[str, Path], spared: set[str]) -> list[str]:
        """Returns the old files that are in use. Nothing moves unless the results can."""
        waiting, in_use = dict(drafts), []
        for name in sorted(BEGINNINGS, key=lambda name: name != self.results.name):
            if name in spared:
                continue
            try:
                if name in waiting:
                    waiting[name].replace(self.path / name)
                else:
                    (self.path / name).unlink(missing_ok=True)
            except PermissionError:
                if name == self.results.name:
                    raise
                in_use.append(name)
                if name in waiting and name in STAND_INS:
                    waiting[STAND_INS[name]] = waiting[name]
        return in_use

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            # Some network disks have no locks, which must not cost the user their reports.
            with suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(self.path / LOCK, timeout=LOCK_SECONDS))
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
    """Returns what the reader should know of any file that could not be made."""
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
    untouched = folder.publish(files | {"report.html": page})
    refuse_foreign(folder.path, untouched.foreign)
    for name in untouched.in_use:
        faults.append(f"{name} is open in another program, so it is still that of an earlier run.")
        if name in files and name in STAND_INS and STAND_INS[name] not in untouched.in_use:
            faults[-1] += f" This run's is {STAND_INS[name]}."
    return faults


def load_results(*paths: str | os.PathLike[str]) -> "pd.DataFrame":
    """Read stored results into a table.

    Parameters
    ----------
    *paths : path-like
        One ``results.json`` of any release, or several, which are merged as shards of one run.

    Returns
    -------
    pandas.DataFrame
        A row for each cell, as from ``evaluate``.

    Examples
    --------
    >>> from glide_estimators import true_only
    >>> from pytest_glide import Gaussian, evaluate, write_reports
    >>> write_reports(evaluate(true_only, Gaussian(), levels=0.9, replications=50), "reports")
    >>> load_results("reports/results.json").estimator[0]
    'true_only'
    """
    from .tables import as_frame

    if not paths:
        raise InputError("Give load_results the path of at least one results.json.")
    return as_frame(merged([read_run(Path(path)) for path in paths]))


def write_reports(results: "pd.DataFrame", folder: str | os.PathLike[str]) -> None:
    """Write every report from a table of results.

    Parameters
    ----------
    results : pandas.DataFrame
        A table from ``evaluate`` or ``load_results``, or some of its rows.
    folder : path-like
        Where to write. Only files that pytest-glide wrote are replaced.

    Examples
    --------
    >>> from glide_estimators import true_only
    >>> from pytest_glide import Gaussian, evaluate
    >>> table = evaluate(true_only, Gaussian(), replications=50)
    >>> write_reports(table[table.level == 0.9], "picked")
    >>> import os
    >>> "report.html" in os.listdir("picked")
    True
    """
    from .tables import as_run

    require_usable(Path(folder))
    for fault in write_run(as_run(results), Folder(Path(folder))):
        warnings.warn(fault, RuntimeWarning, stacklevel=2)
