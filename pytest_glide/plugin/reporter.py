"""Keeps the report folder true to the run, from its first test to its end."""

import warnings
from contextlib import suppress
from dataclasses import replace

import pytest

from ..cells import Cell, datasets_differ
from ..errors import InputError
from ..reports.folder import Folder, write_run
from ..reports.matching import StoredRun
from ..reports.ownership import HELD_BACK, RESULTS, require_usable
from ..reports.run import Run, cell_name, in_order, provenance
from ..reports.stored import decode_cells
from ..reports.terminal import terminal_lines
from ..reports.unfinished import NEVER_BEGAN, Journal, holds_reports, write_stopped
from .ledger import Attempt, Ledger
from .options import CONFIG, shown


class Reporter:
    def __init__(self, config: pytest.Config, ledger: Ledger) -> None:
        self._pytest, self._ledger = config, ledger
        self._config = ours = config.stash[CONFIG]
        self._origin = provenance(ours.profile, ours.settings, config.rootpath)
        self._folder = Folder.sparing(ours.report, ours.compare) if ours.report else None
        self._stored = StoredRun(ours.stored.cells if ours.stored else [])
        self._claimed = False
        """Whether tests of ours were selected. Without that, no folder is ever created."""
        self._journal: Journal | None = None
        self._recorded: dict[str, Attempt] = {}
        self._write_failed = False

    def claim(self) -> None:
        if self._folder:
            require_usable(self._folder.path)
        self._claimed = True

    def begin(self) -> None:
        """Replace the last run's files with a journal of this one."""
        if self._folder is None:
            return
        outcomes = self._ledger.outcomes()
        # A test that is under way will bring all its cells when it ends.
        records = [record for test in self._recorded for record in outcomes[test].records]
        try:
            self._journal = Journal(self._folder, self._outline(outcomes), records)
        except OSError:
            self._write_failed = True

    def record(self, test: str) -> None:
        """A write that fails here is tried again, and reported, at the end."""
        self._claimed = True
        outcome, before = self._ledger.outcome(test), self._recorded.get(test)
        self._recorded[test] = outcome
        if self._write_failed or outcome == before:
            return
        missing, failed = outcome.missing, outcome.failed_otherwise
        try:
            journal = None if before else self._journal
            if not (journal and journal.add(test, outcome.records, missing=missing, failed=failed)):
                self.begin()
        except OSError:
            self._write_failed = True

    def never_began(self) -> list[str]:
        folder = self._folder
        if folder and (self._claimed or holds_reports(folder)):
            run = replace(self._outline(self._ledger.outcomes()), stopped=NEVER_BEGAN)
            with suppress(OSError):
                write_stopped(run, folder)
                return [f"INCOMPLETE: {NEVER_BEGAN}", self._where(folder)]
        return []

    def finish(self, passed: bool) -> tuple[list[str], list[str]]:
        """Returns the lines for the terminal, and the problems that should fail the run."""
        run, problems = self._run(), []
        if self._config.compare and all(cell.change in ("", "new") for cell in run.cells):
            problems.append(self._nothing_compared())
        if not (self._claimed or run.cells):
            # Files that could not be collected may have held all our tests.
            return self.never_began() if run.missing_tests else [], problems
        lines = []
        if folder := self._folder:
            if RESULTS in folder.kept and passed and not problems and self._supersedes(run):
                folder = Folder(folder.path)
            try:
                # Under -W error, a library's deprecation must not cost the user their reports.
                with warnings.catch_warnings(action="ignore"):
                    lines = [*write_run(run, folder), self._where(folder)]
            except (OSError, InputError) as error:
                problems.append(f"the reports could not be written: {error}")
            if lines and RESULTS in folder.kept:
                lines.append(
                    f"The stored {RESULTS} was kept. To accept this run, rename {HELD_BACK} to it."
                )
        if run.cells or run.missing_tests:
            verbose = self._pytest.getoption("verbose", 0) > 0
            return terminal_lines(run, verbose, self._explained()) + lines, problems
        return [], problems

    def _explained(self) -> set[str]:
        """The tests whose failed checks pytest prints itself."""
        if self._pytest.getoption("tbstyle", "auto") in ("no", "line"):
            return set()
        return {test for test, outcome in self._ledger.outcomes().items() if outcome.failed}

    def _outline(self, outcomes: dict[str, Attempt]) -> Run:
        return Run(
            [],
            self._origin,
            missing_tests=[test for test, outcome in outcomes.items() if outcome.missing],
            failed_tests=[test for test, outcome in outcomes.items() if outcome.failed_otherwise],
            compared_with=self._config.compare.name if self._config.compare else "",
        )

    def _run(self) -> Run:
        outcomes, stored = self._ledger.outcomes(), self._stored
        cells = in_order(decode_cells(r for outcome in outcomes.values() for r in outcome.records))
        pairs = [(old, cell) for cell in cells if (old := stored.match(cell))]
        redrawn = {cell.test for old, cell in pairs if datasets_differ(old, cell)}
        return replace(
            self._outline(outcomes),
            cells=cells,
            missing_cells=sorted(map(cell_name, stored.missing(cells))),
            other_datasets=sorted(redrawn),
            open_in_stored=sum(old.verdict == "inconclusive" for old, _ in pairs),
        )

    def _supersedes(self, run: Run) -> bool:
        """pytest's status is not enough: an xfail or a caught failure hides a regression."""

        def is_no_worse(cell: Cell) -> bool:
            old = self._stored.match(cell)
            if cell.is_open and old is not None and old.verdict != "inconclusive":
                # A small budget must not wipe out a verdict.
                return False
            failed_before = old is not None and (old.known or not old.ok)
            return cell.ok or cell.change == "new" or (cell.change != "worse" and failed_before)

        return not (run.missing_cells or run.missing_tests) and all(map(is_no_worse, run.tested))

    def _nothing_compared(self) -> str:
        remedy = "Select the same tests, or store a new run."
        for option in ("--glide-compare", "--glide-report"):
            if option in self._pytest.invocation_params.args:
                remedy += (
                    f" Write {option}=PATH, with =. After a space, pytest may take the path into "
                    f"its rootdir (now {self._pytest.rootpath}), which changes every test's id."
                )
        return (
            f"no cell of this run matches one in {self._config.compare}, so nothing was compared. "
            f"{remedy}"
        )

    def _where(self, folder: Folder) -> str:
        return f"Reports: {shown(folder.path, self._pytest.invocation_params.dir)}"
