"""Whole ``pytest`` processes, reports included."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from . import rivals
from .timing import Result, cost, speedup

ROOT = Path(__file__).parent.parent
PUBLISHED = "functools.partial(ppi_plus_plus, published=True)"
MODULE = """
import atexit, functools, pathlib, pytest
from glide_estimators import *
from pytest_glide import *

# Unlike ru_maxrss, the kernel's high-water mark leaves out the process that started this one.
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: pathlib.Path("status").write_text(status.read_text()))

@pytest.mark.coverage({marker})
def test_it(scenario, coverage_check):
    coverage_check({estimator}, scenario, vectorized=True, {options})
"""


def _pytest(folder: Path, *arguments: str) -> float:
    started = perf_counter()
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:randomly", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - started


def _project(
    marker: str, options: str = "", estimator: str = "ppi_plus_plus"
) -> tuple[float, float]:
    """The seconds and peak megabytes of a project with one test."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        module = MODULE.format(marker=marker, estimator=estimator, options=options)
        (folder / "test_it.py").write_text(module)
        elapsed = _pytest(folder)
        peak = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
        return elapsed, int(peak) / 1000


def processes() -> Iterator[Result]:
    study = f"correlation={rivals.CORRELATIONS}, levels={rivals.LEVELS}"
    ours = min(_project(study, "replications=20_000", PUBLISHED)[0] for _ in range(3))
    started = perf_counter()
    for correlation in rivals.CORRELATIONS:
        rivals.glide_loop("PPI", rivals.uniform, correlation, rivals.LEVELS, 1000)
    what = "Published study in pytest at 20,000, against GLIDE's loop at 1,000"
    yield speedup(what, perf_counter() - started, ours, 5)

    times = {n: _project(f"n_labeled=range(1000, {1000 + n})")[0] for n in (50, 500, 5000)}
    for n in (50, 500):
        yield cost(f"Ten times the tests, from {n}", times[n], times[10 * n], 12)

    big = "n_labeled=[500_000], n_unlabeled=500_000, scenario=Gaussian()"
    long = "n_labeled=[10_000], n_unlabeled=20_000, scenario=Stream(Gaussian())"
    for what, (_, peak) in {
        "10 million replications": _project("correlation=0.5", "replications=10_000_000"),
        "1,000,000 rows": _project(big, "levels=0.9"),
        "1,000 paths of 10,000 steps": _project(long, "levels=0.9", "ppi_plus_plus_sequence"),
    }.items():
        yield Result(f"Peak MB at {what}", peak, 500, "the whole process", at_most=True)


def suite() -> Iterator[Result]:
    with TemporaryDirectory() as reports:
        serial = _pytest(ROOT, "tests/validation", f"--glide-report={reports}")
        parallel = _pytest(ROOT, "tests/validation", f"--glide-report={reports}", "-n", "2")
    yield speedup("Reference suite with `-n 2`, against serial", serial, parallel, 1.7)
    bare = _pytest(ROOT, "tests/validation", "--glide-report=", "-n", "2")
    yield cost("The same with its reports, over without", bare, parallel, 1.25)
