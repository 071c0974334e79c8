"""Each kind of check on small and large inputs: ``python -m benchmarks.features``.

The methods cost next to nothing, so the times are the harness's and the draws'.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import binom
from tabulate import tabulate

import glide_estimators as reference
from pytest_glide import Binary, Custom, Exact, Gaussian, Stream, evaluate

from .timing import duration


def normals(rng: np.random.Generator, size: int) -> dict[str, Any]:
    return {"z": rng.normal(size=size)}


def pointwise(z: Any, alpha: float) -> tuple[Any, Any]:
    return z + ndtri(alpha / 2), z - ndtri(alpha / 2)


def band(z: Any, alpha: float) -> tuple[Any, Any]:
    return pointwise(z, alpha / len(z))


def labels(z: Any, alpha: float) -> set[int]:
    return set(np.flatnonzero(abs(z) < -ndtri(alpha / 2)).tolist())


def z_test(z: Any) -> Any:
    return 2 * ndtr(-abs(z.sum() / len(z) ** 0.5))


def monitor(y_labeled: Any, null: float, alpha: float) -> Any:
    return y_labeled - null > -ndtri(alpha / len(y_labeled))


def flips(n: int) -> Iterator[tuple[float, dict[str, int]]]:
    return zip(
        np.asarray(binom.pmf(range(n + 1), n, 0.3)),
        ({"k": k, "n": n} for k in range(n + 1)),
        strict=True,
    )


def hoeffding(k: int, n: int, alpha: float) -> tuple[float, float]:
    margin = (np.log(2 / alpha) / (2 * n)) ** 0.5
    return k / n - margin, k / n + margin


def plain_ppi(y_true: Any, y_proxy: Any) -> Any:
    return reference.ppi(y_true, y_proxy, published=True)


def drifting(steps: int) -> Stream:
    quiet = Gaussian(n_labeled=steps, n_unlabeled=2)
    return Stream(quiet, change_at=steps // 2, after={"true_mean": 6})


Case = tuple[str, Any, Any, dict[str, Any]]
CASES: dict[str, tuple[tuple[int, int], Callable[[int], Case]]] = {
    "coordinates": (
        (2, 200),
        lambda n: ("coverage_check", pointwise, Custom(normals, [0] * n, size=n), {"levels": 0.9}),
    ),
    "coordinates of a band": (
        (2, 10_000),
        lambda n: ("coverage_check", band, Custom(normals, [0] * n, size=n), {"joint": True}),
    ),
    "labels of a set": (
        (3, 1000),
        lambda n: ("coverage_check", labels, Custom(normals, 0, size=n), {}),
    ),
    "values in a test": (
        (10, 100_000),
        lambda n: ("size_check", z_test, Custom(normals, size=n), {"alpha": 0.05}),
    ),
    "steps of a monitor": (
        (50, 20_000),
        lambda n: ("power_at_least", monitor, drifting(n), {"power": 0.8}),
    ),
    "listed outcomes": (
        (40, 200_000),
        lambda n: ("coverage_check", hoeffding, Exact(flips, 0.3, n=n), {}),
    ),
    "labels, guided": (
        (300, 100_000),
        lambda n: ("coverage_check", plain_ppi, Binary(n_labeled=n, n_unlabeled=2 * n), {}),
    ),
}
MODULE = """
import pytest
from benchmarks.features import CASES

@pytest.mark.coverage
def test_it(request):
    fixture, method, scenario, options = CASES[{!r}][1]({})
    request.getfixturevalue(fixture)(method, scenario, **options)
"""


def through_pytest(name: str, size: int) -> float:
    with TemporaryDirectory() as folder:
        (test := Path(folder) / "test_it.py").write_text(MODULE.format(name, size))
        command = [sys.executable, "-m", "pytest", "-q", str(test), f"--glide-report={folder}/out"]
        started = perf_counter()
        subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, capture_output=True)
        return perf_counter() - started


def main() -> None:
    rows = []
    for name, (sizes, make) in CASES.items():
        for size in sizes:
            _, method, scenario, options = make(size)
            started = perf_counter()
            count = evaluate(method, scenario, **options).replications.max()
            times = perf_counter() - started, through_pytest(name, size)
            rows.append([f"{size:,} {name}", f"{count:,}", *map(duration, times)])
    headers = ["check", "replications", "evaluate", "pytest, whole process"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
