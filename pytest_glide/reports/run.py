"""The results of one run, and how runs from several machines are joined."""

import platform
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, reduce
from importlib.metadata import version
from itertools import groupby
from operator import and_
from pathlib import Path
from typing import Any

from ..cells import Cell
from ..checks.settings import Settings
from ..errors import InputError


@dataclass(frozen=True)
class Provenance:
    seed: int
    settings: dict[str, Any]
    versions: dict[str, str]
    commit: str = ""


@dataclass(frozen=True)
class Run:
    cells: list[Cell]
    provenance: Provenance
    missing_tests: list[str] = field(default_factory=list)
    """Tests that were selected but did not finish their checks."""
    compared_with: str = ""
    missing_cells: list[str] = field(default_factory=list)
    """Cells of the stored run that this one lacks."""
    failed_tests: list[str] = field(default_factory=list)
    """Tests that failed although their checks passed."""
    stopped: str = ""
    """Why the run did not reach its end, if it was killed or never began."""
    other_datasets: list[str] = field(default_factory=list)
    """Tests whose datasets differ from those of the stored run, under the same seed."""
    open_in_stored: int = field(default=0, compare=False)
    """How many cells were compared with one that had no verdict. ``results.json`` omits it."""

    @property
    def complete(self) -> bool:
        return not (self.missing_tests or self.stopped)

    @property
    def ok(self) -> bool:
        """A run that checked nothing has shown nothing."""
        passed = bool(self.cells) and all(cell.ok for cell in self.cells)
        return passed and self.complete and not self.failed_tests

    @property
    def tested(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.role == "tested"]


def provenance(profile: str, settings: Settings, project: Path | None = None) -> Provenance:
    commit = ""
    if project is not None:
        with suppress(OSError):
            git = ["git", "rev-parse", "--verify", "HEAD"]
            commit = subprocess.run(git, cwd=project, capture_output=True).stdout.decode().strip()
    recorded = {"profile": profile, "levels": list(settings.levels), **asdict(settings.rule)}
    return Provenance(settings.seed, recorded, _versions(), commit)


@cache
def _versions() -> dict[str, str]:
    packages = ["pytest-glide", "numpy", "scipy", "pandas", "pytest"]
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def in_order(cells: Iterable[Cell]) -> list[Cell]:
    """By test, with numbers in numerical order, however the tests were spread or shuffled."""

    @cache
    def key(test: str) -> tuple[list[Any], str]:
        parts = re.split(r"(\d+(?:\.\d+)?)", test)
        return [float(part) if i % 2 else part for i, part in enumerate(parts)], test

    return sorted(cells, key=lambda cell: (key(cell.test), cell.study))


def encodable(cell: Cell) -> Cell:
    """Spell out lone surrogates, which Python makes of undecodable bytes and UTF-8 refuses."""
    texts: dict[str, Any] = {
        name: value.encode(errors="backslashreplace").decode()
        for name, value in vars(cell).items()
        if isinstance(value, str) and not value.isascii()
    }
    return cell.replace(**texts) if texts else cell


def cell_name(cell: Cell) -> str:
    return f"{cell.test}: {cell}"


def merged(runs: Sequence[Run]) -> Run:
    """Join the shards of one run. A test that is in several must agree with itself."""
    # A shard that never began may not have got as far as reading its settings.
    first, *others = [run for run in runs if run.cells] or runs[:1]
    for run in others:
        for name in ("seed", "settings", "commit"):
            ours, theirs = getattr(first.provenance, name), getattr(run.provenance, name)
            if ours != theirs:
                raise InputError(
                    f"The runs clash in their {name}: {ours} and {theirs}. "
                    "Run every shard from one commit, with the same seed and profile."
                )
    tests: dict[str, list[Cell]] = {}
    finished: set[str] = set()
    for run in runs:
        missing = set(run.missing_tests)
        for test, group in groupby(in_order(run.cells), lambda cell: cell.test):
            cells = list(group)
            if test not in finished:
                tests[test] = cells
            elif test not in missing and _outcome(cells) != _outcome(tests[test]):
                raise InputError(f"The runs clash: they have different results for {test}.")
            if test not in missing:
                finished.add(test)
    cells = in_order(cell for group in tests.values() for cell in group)
    # A killed run is made good by others that finish the tests that it names as missing.
    unmended = [run for run in runs if not run.missing_tests or set(run.missing_tests) - finished]
    return replace(
        first,
        cells=cells,
        missing_tests=sorted({test for run in runs for test in run.missing_tests} - finished),
        compared_with=next((run.compared_with for run in runs if run.compared_with), ""),
        missing_cells=_missing_from_all(runs),
        other_datasets=sorted({test for run in runs for test in run.other_datasets}),
        failed_tests=sorted({test for run in runs for test in run.failed_tests}),
        stopped=next((run.stopped for run in unmended if run.stopped), ""),
    )


def _missing_from_all(runs: Sequence[Run]) -> list[str]:
    """A shard that was killed, or that compared nothing, has no list. Its cells go by name."""
    lists = [Counter(run.missing_cells) for run in runs if run.compared_with and not run.stopped]
    unlisted = (run for run in runs if run.stopped or not run.compared_with)
    present = Counter(cell_name(cell) for run in unlisted for cell in run.tested)
    return sorted((reduce(and_, lists) - present).elements()) if lists else []


def _outcome(cells: list[Cell]) -> list[object]:
    return [(cell.key, cell.replications, cell.misses, cell.verdict) for cell in cells]
