"""The controller's side: gathers results from test reports, and writes and shows them."""

import json
import threading
import warnings
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

from ..errors import InputError
from .options import CONFIG, require_writable, shown

if TYPE_CHECKING:
    from ..reports.run import Run

HELD_BACK = "results.new.json"


class Collector:
    def __init__(self, config: pytest.Config) -> None:
        self._root, self._here = config.rootpath, config.invocation_params.dir
        self._config = config.stash[CONFIG]
        self._verbose = config.getoption("verbose", 0) > 0
        self._selected: set[str] = set()
        self._records: dict[str, list[Any]] = defaultdict(list)
        self._finished: set[str] = set()
        self._broken: set[str] = set()
        self._lines: list[str] = []
        self._timer: threading.Timer | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["glide"] = self._config.for_workers

    def pytest_report_header(self, config: pytest.Config) -> list[str]:
        """A drawn seed is shown first too, in case the run never reaches its summary."""
        drawn = config.getoption("glide_seed") == "random"
        return [f"Using --glide-seed={self._config.settings.seed}"] if drawn else []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test, message = report.nodeid, json.loads(vars(report).pop("glide", "{}"))
        if "selected" in message:
            self._expect(message["selected"])
        if report.when == "setup":
            # A test that is run again starts afresh.
            self._records.pop(test, None)
            self._broken.discard(test)
        if message.get("cells"):
            self._records[test] += message["cells"]
        crashed = report.when not in ("setup", "call", "teardown")
        if message.get("cut_short") or crashed or (report.failed and test not in self._records):
            self._broken.add(test)
        if report.when == "teardown":
            self._finished.add(test)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> None:
        """pytest-timeout's thread method ends the process with no warning, so save beforehand."""
        if settings.method == "thread" and self._selected:
            self._timer = threading.Timer(settings.timeout / 2, self._save_early)
            self._timer.start()

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Runs before xdist waits for its workers, which a second Ctrl-C would cut short."""
        self.pytest_timeout_cancel_timer()
        config = self._config
        if config.replay or session.config.option.collectonly:
            return
        run = self._run() if self._selected or self._records else None
        problems = []
        if config.compare and not (run and any(c.change not in ("", "new") for c in run.cells)):
            problems.append(
                f"ERROR: no cell of this run matches one in {config.compare}, so nothing was "
                "compared. Select the same tests, or store a new run."
            )
        if run and (run.cells or run.missing_tests):
            from ..reports.terminal import terminal_lines

            self._lines = terminal_lines(run, self._verbose)
            try:
                # Under -W error, a library's deprecation must not cost the user their reports.
                with warnings.catch_warnings(action="ignore"):
                    self._lines += self._write(run, passed=not (session.exitstatus or problems))
            except OSError as error:
                problems.append(f"ERROR: the reports could not be written: {error}")
        self._lines += problems
        if problems and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("coverage of confidence intervals")
            for line in self._lines:
                terminalreporter.write_line(line)

    def _expect(self, tests: list[str]) -> None:
        if not self._selected and self._config.report:
            try:
                require_writable(self._config.report)
            except InputError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        self._selected.update(tests)

    def _run(self) -> "Run":
        from ..reports.run import Run, cell_name, in_order, provenance
        from ..reports.stored import decode_cells

        config = self._config
        cells = in_order(decode_cells(r for records in self._records.values() for r in records))
        owed = self._selected | self._records.keys()
        stored = map(cell_name, config.stored.tested if config.stored else [])
        return Run(
            cells,
            provenance(config.profile, config.settings, self._root),
            missing_tests=sorted(owed - (self._finished - self._broken)),
            compared_with=config.compare.name if config.compare else "",
            missing_cells=sorted(set(stored) - set(map(cell_name, cells))),
        )

    def _write(self, run: "Run", passed: bool, pictures: bool = True) -> list[str]:
        from ..reports.folder import RESULTS, write_run

        folder, compare = self._config.report, self._config.compare
        if folder is None:
            return []
        replaces_baseline = compare and compare.resolve() == (folder / RESULTS).resolve()
        keep = replaces_baseline and not (passed and not run.missing_cells)
        write_run(run, folder, HELD_BACK if keep else RESULTS, pictures)
        if not keep:
            (folder / HELD_BACK).unlink(missing_ok=True)
        kept = f"The stored {RESULTS} was kept. To accept this run, rename {HELD_BACK} to it."
        return [f"Reports: {shown(folder, self._here)}", *([kept] if keep else [])]

    def _save_early(self) -> None:
        with suppress(OSError):
            self._write(self._run(), passed=False, pictures=False)
