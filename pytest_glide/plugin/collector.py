"""The controller's side: gathers results from test reports, and has them written and shown."""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from ..errors import InputError
from .junit import SuiteProperties
from .ledger import Ledger
from .options import CONFIG
from .sender import our_tests, unsent_cells

if TYPE_CHECKING:
    from .reporter import Reporter


class Collector:
    def __init__(self, config: pytest.Config) -> None:
        self._pytest, self._config = config, config.stash[CONFIG]
        self._ledger = Ledger()
        self._announced: list[list[str]] = []
        """What each xdist worker has selected."""
        self._uncollected: set[str] = set()
        self._began = self._worker_crashed = False
        self._reporter: Reporter | None = None
        """Made only once the run is known to be ours, so that others load nothing."""
        self._lines: list[str] = []

    def pytest_sessionstart(self) -> None:
        config = self._pytest
        if config.getoption("xmlpath", None) and config.getini("junit_family") == "xunit2":
            config.pluginmanager.register(SuiteProperties(config), "glide-junit")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: Sequence[object]) -> None:
        if self._pytest.getoption("dist") == "each":
            self._ledger.copies = len(specs)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        # xdist sends only ids, and a first report might come too late to say which are ours.
        channel = node.gateway.newchannel()
        channel.setcallback(self._announced.append)
        node.workerinput["glide"] = self._config.for_workers
        node.workerinput["glide_selection"] = channel

    def pytest_report_header(self, config: pytest.Config) -> list[str]:
        """A drawn seed is shown first too, in case the run never reaches its summary."""
        drawn = config.getoption("glide_seed") == "random"
        return [f"Using --glide-seed={self._config.settings.seed}"] if drawn else []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.add(report.nodeid or ".")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect(our_tests(session))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        while self._announced:
            self._expect(self._announced.pop())

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self._worker_crashed |= bool(error)

    def pytest_runtest_logstart(self) -> None:
        if not self._began:
            self._began = True
            self._ledger.owed |= self._uncollected
            if self._reporter:
                self._reporter.begin()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            return (yield)
        except KeyboardInterrupt:
            # pytest makes no report of this test, whose earlier checks have results.
            if records := unsent_cells(item):
                self._ledger.interrupt(item.nodeid, records)
            raise

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._ledger.hear(report):
            self._report().record(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Runs before xdist waits for its workers, which a second Ctrl-C would cut short."""
        if not self._config.checking:
            return
        self._ledger.owed |= self._uncollected
        quiet = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if not self._began and (self._worker_crashed or not quiet):
            self._lines = self._report().never_began()
        elif self._ledger.owed or self._config.compare:
            self._lines, problems = self._report().finish(passed=not session.exitstatus)
            self._lines += [f"ERROR: {problem}" for problem in problems]
            if problems and not session.exitstatus:
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("statistical checks")
            for line in self._lines:
                terminalreporter.write_line(line)

    def _expect(self, tests: list[str]) -> None:
        first = not self._ledger.owed
        self._ledger.owed.update(tests)
        if tests and first:
            try:
                self._report().claim()
            except InputError as error:
                raise pytest.UsageError(f"{error} The option is --glide-report=DIR.") from None

    def _report(self) -> "Reporter":
        from .reporter import Reporter

        self._reporter = self._reporter or Reporter(self._pytest, self._ledger)
        return self._reporter
