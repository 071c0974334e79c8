"""Which tests are ours, and what one that passes must have done.

``-m coverage`` selects every test that makes a check. A marked test makes one, and a test keeps the
cells that it has in the stored run.
"""

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from .options import CONFIG
from .sender import FIXTURES, OUTBOX, Outbox

if TYPE_CHECKING:
    from .resolution import Resolution

RESOLUTION: "pytest.StashKey[Resolution]" = pytest.StashKey()
"""Set by a test's first check."""
MARKED_BY_US = pytest.StashKey[bool]()
COMPLAINT = pytest.StashKey[str]()


def pytest_itemcollected(item: pytest.Item) -> None:
    """The test has been parametrized by now, so this marker only selects it."""
    takes_a_check = not FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
    if takes_a_check and not item.get_closest_marker("coverage"):
        item.add_marker("coverage")
        item.stash[MARKED_BY_US] = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if complaint := _complaint(item) or _lost_cells(item):
        item.stash[COMPLAINT] = complaint


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """The report is failed here, since an xfail marker would excuse an exception in the call."""
    report = yield
    if COMPLAINT in item.stash:
        if report.passed and not hasattr(report, "wasxfail"):
            report.outcome, report.longrepr = "failed", item.stash[COMPLAINT]
        del item.stash[COMPLAINT]
    if report.when == "teardown" and RESOLUTION in item.stash:
        del item.stash[RESOLUTION]
    return report


def _complaint(item: pytest.Item) -> str | None:
    if OUTBOX in item.stash and not item.get_closest_marker("coverage"):
        return (
            "This test asks for its check only as it runs, so -m coverage would leave it out. "
            "Take the fixture as an argument, or add @pytest.mark.coverage."
        )
    if RESOLUTION in item.stash:
        return item.stash[RESOLUTION].unused()
    is_test = isinstance(item, pytest.Function)
    if is_test and item.get_closest_marker("coverage") and MARKED_BY_US not in item.stash:
        return (
            "This test is marked coverage, but it made no check. Call one of the fixtures "
            f"({', '.join(sorted(FIXTURES))}), or take the marker off it."
        )
    return None


def _lost_cells(item: pytest.Item) -> str | None:
    stored = item.config.stash[CONFIG].stored_run
    if stored is None:
        return None
    return stored.complaint(item.nodeid, item.stash.get(OUTBOX, Outbox()).cells)
