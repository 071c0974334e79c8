"""Which tests are ours: ``-m coverage`` selects them, and a marked one must make a check."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from .sender import FIXTURES

if TYPE_CHECKING:
    from .resolution import Resolution

RESOLUTION: "pytest.StashKey[Resolution]" = pytest.StashKey()
"""Set by a test's first check."""
MARKED_BY_US = pytest.StashKey[bool]()
COMPLAINT = pytest.StashKey[str]()


def pytest_itemcollected(item: pytest.Item) -> None:
    """The test has been parametrized by now, so this marker only selects it."""
    if not item.get_closest_marker("coverage") and not FIXTURES.isdisjoint(_names_used(item)):
        item.add_marker("coverage")
        item.stash[MARKED_BY_US] = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if complaint := _complaint(item):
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
    if RESOLUTION in item.stash:
        return item.stash[RESOLUTION].unused()
    is_test = isinstance(item, pytest.Function)
    if is_test and item.get_closest_marker("coverage") and MARKED_BY_US not in item.stash:
        return (
            "This test is marked coverage, but it made no check. Call one of the fixtures "
            f"({', '.join(sorted(FIXTURES))}), or take the marker off it."
        )
    return None


def _names_used(item: pytest.Item) -> list[object]:
    """Its fixtures, and the strings that it or they could pass to ``request.getfixturevalue``."""
    if not isinstance(item, pytest.Function):
        return []
    definitions = item._fixtureinfo.name2fixturedefs.values()
    functions = [item.function, *(each.func for several in definitions for each in several)]
    codes = [function.__code__ for function in functions if hasattr(function, "__code__")]
    asking = [code for code in codes if "getfixturevalue" in code.co_names]
    values = item.callspec.params.values() if asking and hasattr(item, "callspec") else ()
    texts = [*values, *(constant for code in asking for constant in code.co_consts)]
    return [*item.fixturenames, *(text for text in texts if isinstance(text, str))]
