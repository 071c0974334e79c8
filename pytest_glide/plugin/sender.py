"""The side that runs tests. Results leave it only as JSON on test reports."""

import json
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pytest

from ..methods.registry import registered

if TYPE_CHECKING:
    from ..cells import Cell

FIXTURES = {
    "coverage_check",
    "ess_at_least",
    "size_check",
    "power_at_least",
    "bias_check",
    "mean_at_most",
    "calibration_check",
}


@dataclass
class Outbox:
    """What one test has measured."""

    cells: "list[Cell]" = field(default_factory=list)
    sent: int = 0
    studies: int = 0
    open_checks: int = 0
    """Above zero if a check was cut short."""


OUTBOX = pytest.StashKey[Outbox]()
ASKED_FOR_ALL = pytest.StashKey[dict[str, set[str]]]()
"""For each test that checks every estimator, those that were registered when it was collected."""


def our_tests(session: pytest.Session) -> list[str]:
    return [
        item.nodeid
        for item in session.items
        if FIXTURES & set(getattr(item, "fixturenames", ())) or item.get_closest_marker("coverage")
    ]


def unsent_cells(item: pytest.Item) -> list[Any]:
    """Encoded, and from now on taken as sent."""
    if (outbox := item.stash.get(OUTBOX, None)) is None:
        return []
    from ..reports.stored import encode_cells

    sent, outbox.sent = outbox.sent, len(outbox.cells)
    return encode_cells(outbox.cells[sent:])


class Sender:
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """An xdist worker says which tests owe results, before xdist says that it is ready."""
        if channel := getattr(session.config, "workerinput", {}).get("glide_selection"):
            channel.send(our_tests(session))

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        function = item.nodeid.removesuffix(item.name) + item.name.partition("[")[0]
        known = item.config.stash.get(ASKED_FOR_ALL, {}).get(function)
        if known is not None and (late := sorted(registered.keys() - known)):
            pytest.fail(
                f"This test is for every estimator, but it was collected before {', '.join(late)} "
                "had been registered. Register in the top conftest.py, or name the estimators to "
                "check with estimators=[...].",
                pytrace=False,
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        message: dict[str, Any] = {}
        if (outbox := item.stash.get(OUTBOX, None)) is not None:
            message["cells"] = unsent_cells(item)
            message["cut_short"] = outbox.open_checks > 0
            if not all(cell.ok for cell in outbox.cells):
                _shorten_crash_line(report)
            if report.when == "teardown":
                del item.stash[OUTBOX]
        if message:
            vars(report)["glide"] = json.dumps(message)
        return report


def _shorten_crash_line(report: pytest.TestReport) -> None:
    """On CI and under -vv, pytest's short summary would print the whole failure a second time."""
    if crash := getattr(report.longrepr, "reprcrash", None):
        crash.message = crash.message.partition("\n")[0]
