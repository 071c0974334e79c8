"""How often a check calls an estimator: ``python -m benchmarks.calls [SEEDS]``.

Each cell is checked alone, under every seed. The counts include the first trial calls.
"""

import sys
from collections.abc import Callable
from statistics import mean
from typing import Any

import numpy as np
from ppi_py import ppi_mean_ci
from scipy.special import ndtri
from tabulate import tabulate

from pytest_glide import Binary, Custom, Scenario, evaluate

from .rivals import glide_method

SETTINGS = [
    Binary(0.4, 0.45, 0.6, n_labeled=700, n_unlabeled=2500),
    Binary(0.7, 0.62, 0.3, n_labeled=1200, n_unlabeled=1500),
    Binary(0.5, 0.55, 0.8, n_labeled=900, n_unlabeled=6000),
]
NORMAL = Custom(lambda rng: {"x": rng.normal()}, truth=0)
PPI, PTD = glide_method("PPI"), glide_method("PTD")


def glide_bounds(method: Any, y_true: Any, y_proxy: Any, level: float, **options: Any) -> Any:
    interval = method(y_true, y_proxy, confidence_level=level, **options).confidence_interval
    return interval.lower_bound, interval.upper_bound


def glide_ppi(y_true: Any, y_proxy: Any, level: float, seed: int) -> Any:
    return glide_bounds(PPI, y_true, y_proxy, level)


def glide_bootstrap(y_true: Any, y_proxy: Any, level: float, seed: int) -> Any:
    return glide_bounds(PTD, y_true, y_proxy, level, random_seed=seed)


def ppi_python(y_true: Any, y_proxy: Any, level: float, seed: int) -> Any:
    labeled = ~np.isnan(y_true)
    return ppi_mean_ci(y_true[labeled], y_proxy[labeled], y_proxy[~labeled], alpha=1 - level)


def mean_calls(
    bounds: Callable[..., Any], factor: float, settings: list[Any], level: float, seeds: int
) -> str:
    calls: list[int] = []

    def scaled(lower: Any, upper: Any) -> tuple[Any, Any]:
        calls[-1] += 1
        cut = (1 - factor) * (upper - lower) / 2
        return lower + cut, upper - cut

    def on_labels(y_true: Any, y_proxy: Any, confidence_level: float, random_seed: int) -> Any:
        return scaled(*bounds(y_true, y_proxy, confidence_level, random_seed))

    def on_one_value(x: float, confidence_level: float) -> Any:
        return scaled(*bounds(x, confidence_level))

    verdicts = []
    for seed in range(seeds):
        calls.append(0)
        scenario: Scenario = settings[seed % len(settings)]
        estimator = on_one_value if scenario is NORMAL else on_labels
        verdicts.append(evaluate(estimator, scenario, levels=level, seed=seed).verdict[0])
    wrong = verdicts.count("fail" if factor == 1 else "pass")
    return f"{mean(calls):,.0f}" + (f" ({wrong} wrong)" if wrong else "")


def main() -> None:
    def known_variance(x: float, level: float) -> tuple[float, float]:
        margin = float(ndtri((1 + level) / 2))
        return x - margin, x + margin

    seeds, rows = int(sys.argv[1]) if sys.argv[1:] else 30, []
    faults = {"correct": 1, "standard error 10% too small": 0.9, "standard error halved": 0.5}
    cases: list[tuple[str, Callable[..., Any], list[Any], int, list[str]]] = [
        ("`glide-py`'s PPI", glide_ppi, SETTINGS, seeds, list(faults)),
        ("`ppi_py`'s PPI", ppi_python, SETTINGS, seeds, list(faults)),
        ("`glide-py`'s bootstrap", glide_bootstrap, SETTINGS, seeds // 2, ["correct"]),
        ("a z interval, with no guide", known_variance, [NORMAL], 10 * seeds, list(faults)),
    ]
    for name, bounds, settings, runs, kinds in cases:
        for fault in kinds:
            counts = [mean_calls(bounds, faults[fault], settings, at, runs) for at in (0.9, 0.95)]
            rows.append([name, fault, *counts])
    print(tabulate(rows, ["estimator", "as", "level 0.90", "level 0.95"], tablefmt="github"))


if __name__ == "__main__":
    main()
