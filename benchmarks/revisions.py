"""Whole pytest processes, here and at a git revision: ``python -m benchmarks.revisions REVISION``.

Times are the least processor time of three runs, reports included.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from .timing import cost, speedup

ROOT = Path(__file__).parent.parent
MODULE = """
import time, numpy as np, pytest
from glide_estimators import Estimate
from pytest_glide import *

def ppi(y_true, y_proxy, counts):
    weights = counts * ~np.isnan(y_true), counts * np.isnan(y_true)
    values, estimate, variance = (np.nan_to_num(y_true - y_proxy), y_proxy), 0, 0
    for w, v in zip(weights, values):
        n = w.sum(-1)
        mean = (w * v).sum(-1) / n
        estimate, variance = estimate + mean, variance + ((w * v * v).sum(-1) / n - mean**2) / n
    return Estimate(estimate, variance**0.5)

def slow(y_true, y_proxy, confidence_level):
    until = time.process_time() + 0.001
    bounds = ppi(y_true, y_proxy, np.ones(len(y_true))).interval(confidence_level)
    while time.process_time() < until:
        pass
    return bounds

def mean(y_labeled):
    return Estimate(y_labeled.mean(-1), len(y_labeled.T) ** -0.5 + 0 * y_labeled[..., 0])

def wide(y_true, y_proxy, counts):
    fit = ppi(y_true, y_proxy, counts)
    return Estimate(fit.estimate, 2 * fit.standard_error)

def bounds(x, alpha):
    margin = 1.6448536 if alpha > 0.07 else 1.959964
    return x - margin, x + margin

def draw(rng, k):
    return dict(x=rng.normal())

@pytest.mark.coverage({})
def test_it(scenario, coverage_check):
    coverage_check({})
"""
MANY = "n_unlabeled=range(1000, 1100)"
ONE_VALUE = "scenario=Custom(draw, truth=0, k=0), k=range(100)"
SMALL = "scenario=Gaussian(n_labeled=25), n_unlabeled=range(2, 102)"
CHEAP = {
    "on counts": (MANY, "ppi, scenario, vectorized=True"),
    "on counts, settled at once": (MANY, "wide, scenario, vectorized=True"),
    "vectorized, on one value": (ONE_VALUE, "bounds, scenario, vectorized=True"),
    "plain, on one value": (ONE_VALUE, "bounds, scenario"),
    "plain, on 25 labels": (SMALL, "mean, scenario"),
}


def processor_seconds(tree: Path, marker: str, call: str) -> float:
    path = os.pathsep.join([str(tree), str(tree / "estimators")])
    times = []
    with TemporaryDirectory() as folder:
        (Path(folder) / "test_it.py").write_text(MODULE.format(marker, call))
        for _ in range(3):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            command = [sys.executable, "-m", "pytest", "-q", "-p", "no:randomly"]
            # An installed package has its bytecode, so the first run may write it.
            environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def main() -> None:
    with TemporaryDirectory() as other:
        archive = subprocess.check_output(["git", "archive", sys.argv[1]], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", other], input=archive, check=True)

        def both(marker: str, call: str) -> tuple[float, float]:
            then, now = (processor_seconds(tree, marker, call) for tree in (Path(other), ROOT))
            return then, now

        results = [cost(f"100 checks, {what}", *both(*case), 1.2) for what, case in CHEAP.items()]
        results.append(speedup("The default sweep at 1 ms a call", *both("", "slow, scenario"), 4))
    headers = ["what", "target", "measured", "met", "detail"]
    print(tabulate([result.row() for result in results], headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
