"""Each kind of check on small and large inputs: ``python -m benchmarks.features``.

The methods cost next to nothing, so the times are the harness's and the draws'. Words after the
command select the cases whose names hold them.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import binom
from tabulate import tabulate

import glide_estimators as reference
from pytest_glide import (
    Binary,
    Custom,
    Exact,
    Gaussian,
    Stream,
    evaluate,
    grid,
    performance,
    plot_performance,
    simulate,
)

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


def itself(z: Any) -> Any:
    return z


def share_beyond(z: Any) -> Any:
    return np.mean(z > 1.5)


def from_prior(rng: np.random.Generator, size: int) -> dict[str, Any]:
    truth = rng.normal(size=size)
    return {"y": rng.normal(truth), "truth": truth}


def posterior(y: Any, rng: np.random.Generator) -> Any:
    return rng.normal(y / 2, 0.5**0.5, size=(100, len(y)))


def shifted(rng: np.random.Generator, shift: int) -> dict[str, Any]:
    return {"z": rng.normal(shift)}


def with_error(z: float) -> dict[str, float]:
    return {"estimate": z, "se": 1.0}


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
    "test points, on average": (
        (5, 20_000),
        lambda n: (
            "coverage_check",
            pointwise,
            Custom(normals, [0] * n, size=n),
            {"average": True},
        ),
    ),
    "coordinates of a bias": (
        (2, 2000),
        lambda n: ("bias_check", itself, Custom(normals, [0] * n, size=n), {}),
    ),
    "values in a loss": (
        (10, 100_000),
        lambda n: ("mean_at_most", share_beyond, Custom(normals, size=n), {"limit": 0.1}),
    ),
    "coordinates of a posterior": (
        (2, 200),
        lambda n: ("calibration_check", posterior, Custom(from_prior, size=n), {}),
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
CHECKS: dict[str, Any] = {"bias_check": "bias", "calibration_check": "calibration"}
"""The checks that ``evaluate`` cannot tell from their keywords."""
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


def timed(work: Callable[[], Any]) -> tuple[Any, str]:
    started = perf_counter()
    return work(), duration(perf_counter() - started)


def timed_with_store(run: Callable[..., Any]) -> list[str]:
    """With a new store, and then again with that one."""
    with TemporaryDirectory() as store:
        return [timed(partial(run, store=store))[1] for _ in range(2)]


def check_row(name: str, size: int) -> list[str]:
    fixture, method, scenario, options = CASES[name][1](size)
    run = partial(evaluate, method, scenario, check=CHECKS.get(fixture), **options)
    table, alone = timed(run)
    storing, again = timed_with_store(run)
    count, process = f"{table.replications.max():,}", duration(through_pytest(name, size))
    return [f"{size:,} {name}", count, alone, storing, again, process]


def study_row(settings: int) -> list[str]:
    scenarios = grid(Custom(shifted, lambda shift: shift, shift=0), shift=range(settings))
    run = partial(simulate, with_error, scenarios, replications=200)
    rows, alone = timed(run)
    storing, again = timed_with_store(run)
    table, measuring = timed(partial(performance, rows))
    _, plotting = timed(lambda: plot_performance(table, "bias").savefig(BytesIO()))
    return [f"{settings:,} settings", f"{len(rows):,}", alone, storing, again, measuring, plotting]


def main() -> None:
    show = partial(tabulate, tablefmt="github", disable_numparse=True)
    wanted, stored = " ".join(sys.argv[1:]), ["with a new store", "again"]
    checks = [check_row(name, size) for name in CASES if wanted in name for size in CASES[name][0]]
    print(show(checks, ["check", "replications", "evaluate", *stored, "pytest, whole process"]))
    if wanted in "settings":
        studies = [study_row(settings) for settings in (3, 500)]
        print(show(studies, ["study", "rows", "simulate", *stored, "performance", "plot"]))


if __name__ == "__main__":
    main()
