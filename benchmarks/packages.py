"""PPI++ with few labels, here and in other packages: ``python -m benchmarks.packages``.

It needs the extras ``libraries`` and ``rivals``, and takes about five minutes.
"""

import warnings
from collections.abc import Callable
from typing import Any

import evalstats.ppi
import evalstats.tests
import glide.estimators
import numpy as np
import ppi_py
import truescore.correct
from threadpoolctl import threadpool_limits

import glide_estimators as reference
from pytest_glide import Binary, Estimator

from .comparing import hard, show, tested

SETTINGS = {
    "A": Binary(correlation=0.9, n_labeled=30),
    "B": Binary(0.95, 0.94, 0.8, n_labeled=50),
    "C": Binary(0.98, 0.98, 0.8, n_labeled=200),
    "D": hard.judged(0.95, 100),
    "E": Binary(0.8, 0.85, 0.7, n_labeled=100),
    "F": Binary(correlation=0.9),
}


def glide_py(y_true: Any, y_proxy: Any, confidence_level: float) -> Any:
    estimator = glide.estimators.PPIMeanEstimator()
    return estimator.estimate(y_true, y_proxy, confidence_level=confidence_level)


def ppi_python(y_labeled: Any, proxy_labeled: Any, proxy_unlabeled: Any, alpha: float) -> Any:
    return ppi_py.ppi_mean_ci(y_labeled, proxy_labeled, proxy_unlabeled, alpha=alpha)


def true_score(y_true: Any, y_proxy: Any, alpha: float) -> Any:
    labeled = np.flatnonzero(~np.isnan(y_true))
    result = truescore.correct.ppi_estimate(y_proxy, y_true[labeled], labeled, alpha=alpha)
    return result.low, result.high


def evalstats_general(
    y_labeled: Any, proxy_labeled: Any, proxy_unlabeled: Any, alpha: float, rng: Any
) -> Any:
    data = {"Y_lab": y_labeled, "Y_hat_lab": proxy_labeled, "Y_hat_unlab": proxy_unlabeled}
    result = evalstats.ppi.correct(np.mean, **data, alpha=alpha, rng=rng, compute_pvalue=False)
    return result.ci_low, result.ci_high


def evalstats_binary(y_true: Any, y_proxy: Any, alpha: float) -> Any:
    """What its comparisons choose for 0/1 scores. No public function gives this interval alone."""
    with warnings.catch_warnings(action="ignore"):
        result = evalstats.tests._ppi_single_wilson(y_proxy, y_true, alpha)
    return result.ci_low, result.ci_high


METHODS: dict[str, Callable[..., Any]] = {
    "`ppi_plus_plus`": Estimator(reference.ppi_plus_plus, "ppi_plus_plus", vectorized=True),
    "Wilson, labels alone": hard.WILSON,
    "`glide-py`": glide_py,
    "`ppi-python`": ppi_python,
    "`truescore`": true_score,
    "`evalstats`, `ppi.correct`": evalstats_general,
    "`evalstats`, for 0/1 scores": evalstats_binary,
}


def row(name: str) -> list[str]:
    replications = 1000 if METHODS[name] is evalstats_general else 4000
    cells = tested(METHODS[name], list(SETTINGS.values()), replications, levels=0.9)
    return [
        name,
        *(
            f"{coverage:.3f} / {width:.3f}" + "†" * (errors > 0)
            for coverage, width, errors in zip(
                cells.coverage, cells.width_mean, cells.errors, strict=True
            )
        ),
    ]


def main() -> None:
    with threadpool_limits(1):
        show(map(row, METHODS), ["coverage / mean width", *SETTINGS])
    print("† Some datasets gave an error or no interval. They count as misses, and have no width.")


if __name__ == "__main__":
    main()
