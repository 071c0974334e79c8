"""Errors that end pytest before its session starts, such as a conftest.py that cannot be imported.

They must not leave an earlier run's reports standing as if they were this one's.
"""

import os
import sys
from contextlib import suppress

import pytest

from ..checks.settings import PROFILES
from .options import Choices, paths


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if "PYTEST_XDIST_WORKER" not in os.environ:
        watch = Watch(early_config)
        early_config.pluginmanager.register(watch, "glide-early")
        early_config.add_cleanup(watch.leave)


class Watch:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._outer = sys.exception()
        self._crashed = self._finished = False

    def pytest_internalerror(self) -> None:
        self._crashed = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """From here on the collector answers for the folder."""
        self._finished = True

    def leave(self) -> None:
        """pytest has no hook for most of these errors, but it cleans up while they are raised."""
        if self._finished or not (self._crashed or sys.exception() not in (None, self._outer)):
            return
        options = self._config.known_args_namespace
        report, compare = paths(self._config, options, Choices.read(self._config, options))
        if report and os.path.isdir(report):
            from ..reports.folder import Folder
            from ..reports.run import Run, provenance
            from ..reports.unfinished import NEVER_BEGAN, holds_reports, write_stopped

            folder = Folder.sparing(report, compare)
            if holds_reports(folder):
                origin = provenance("unknown", PROFILES["ci"], self._config.rootpath)
                with suppress(OSError):
                    write_stopped(Run([], origin, stopped=NEVER_BEGAN), folder)
