import json
from importlib import import_module
from textwrap import dedent

import pytest

# pytester forgets the modules that a run imports, and compiled ones cannot be loaded twice.
for module in (
    "pandas",
    "scipy.stats",
    "matplotlib.backends.backend_svg",
    "pytest_glide.reports.html",
    "pytest_glide.reports.plots",
):
    import_module(module)

ESTIMATORS = """
import numpy as np
import glide_estimators as ge
from pytest_glide import *

def scaled(factor):
    def estimator(y_true, y_proxy, counts=None):
        result = ge.ppi_plus_plus(y_true, y_proxy, counts=counts)
        return ge.Estimate(result.estimate, factor * result.standard_error)
    return estimator
"""
CHECK_ALL = """
@pytest.mark.coverage(correlation=[0.5, 0.9])
def test_valid(estimator, scenario, coverage_check):
    coverage_check(estimator, scenario)
"""


class Project:
    """A user's project, with helpers and the package's names already imported."""

    def __init__(self, pytester, monkeypatch):
        self.pytester, self.path = pytester, pytester.path
        self.workers = []
        monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:randomly")
        monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
        monkeypatch.setenv("COLUMNS", "100")
        pytester.makeini("[pytest]")

    def write(self, tests=CHECK_ALL, conftest="register(ge.ppi_plus_plus, vectorized=True)"):
        self.pytester.makeconftest(ESTIMATORS + dedent(conftest))
        self.pytester.makepyfile(test_it=f"import pytest\n{ESTIMATORS}{dedent(tests)}")

    def run(self, *arguments, report="", process=False):
        run = self.pytester.runpytest_subprocess if process else self.pytester.runpytest
        return run(f"--glide-report={report}", *self.workers, *arguments)

    def results(self, folder="out", name="results.json"):
        return json.loads((self.path / folder / name).read_text())

    def tested(self, folder="out"):
        return [cell for cell in self.results(folder)["cells"] if cell["role"] == "tested"]

    def csv(self, folder):
        return (self.path / folder / "results.csv").read_bytes()


@pytest.fixture
def project(pytester, monkeypatch):
    return Project(pytester, monkeypatch)


@pytest.fixture(params=[[], ["-n", "2"]], ids=["serial", "xdist"])
def spread(project, request):
    """The project, run serially and then on two workers."""
    project.workers = request.param
    return project
