"""Keeps our figures in a JUnit file within its schema."""

from typing import Any

import pytest


class SuiteProperties:
    """xunit2 allows properties on the suite alone, so ours move there, under the test's id."""

    def __init__(self, config: pytest.Config) -> None:
        # record_testsuite_property does the same, but it has no effect on an xdist worker.
        plugins = config.pluginmanager.get_plugins()
        self._writers: list[Any] = [p for p in plugins if type(p).__name__ == "LogXML"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        ours = [pair for pair in report.user_properties if _is_ours(pair[0])]
        for writer in self._writers if ours else []:
            report.user_properties = [p for p in report.user_properties if not _is_ours(p[0])]
            for name, value in ours if report.when == "teardown" else []:
                writer.add_global_property(f"{report.nodeid}::{name}", value)


def _is_ours(name: object) -> bool:
    return str(name).startswith("glide.")
