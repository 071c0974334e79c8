"""How right ``labels_needed`` is: ``python -m benchmarks.labels [PILOTS]``.

It is set beside theory, and its range beside the true count over many simulated pilots. ``PILOTS``
run the whole search. Another 400 put PPI++'s variance formula in place of the simulation,
which tests the same populations with a smaller error.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri
from tabulate import tabulate

import glide_estimators as ge
from pytest_glide import Empirical, Gaussian, Judge, Scenario, labels_needed
from pytest_glide.sample_size.pilot import Pilot

Z = float(ndtri(0.975))
POOL = 5000
Rows = tuple[Any, Any]
Source = Callable[[np.random.Generator, int], Rows]


def graded(judge: Judge, rng: np.random.Generator, size: int) -> Rows:
    y = rng.random(size) < judge.pass_rate
    right = rng.random(size) < np.where(y, judge.sensitivity, judge.specificity)
    return y.astype(float), (y == right).astype(float)


def normal(rng: np.random.Generator, size: int) -> Rows:
    y = rng.normal(size=size)
    return y, 0.8 * y + 0.6 * rng.normal(size=size)


def ratings(rng: np.random.Generator, size: int) -> Rows:
    y = rng.choice([1.0, 2, 3, 4, 5], size, p=[0.05, 0.1, 0.2, 0.35, 0.3])
    slip = rng.choice([-2, -1, 0, 1, 2], size, p=[0.01, 0.07, 0.8, 0.1, 0.02])
    return y, np.clip(y + slip, 1, 5)


def lognormal(rng: np.random.Generator, size: int) -> Rows:
    y, proxy = normal(rng, size)
    return np.exp(0.6 * y), np.exp(0.6 * proxy)


GOOD, LENIENT = (Judge(*rates, 100, POOL - 100) for rates in [(0.7, 0.98, 0.95), (0.9, 0.98, 0.7)])
SOURCES: dict[str, tuple[Source, float, Scenario | None]] = {
    "judge, 3% wrong": (partial(graded, GOOD), 0.022, GOOD),
    "judge, 5% wrong, 90% pass": (partial(graded, LENIENT), 0.022, None),
    "normal": (normal, 0.07, Gaussian(correlation=0.8, n_labeled=100, n_unlabeled=POOL - 100)),
    "ratings": (ratings, 0.05, None),
    "lognormal": (lognormal, 0.05, None),
}
"""How rows are drawn, the half-width, and for the whole search, the true population."""


def in_theory(variance: float, correlation: float, half_width: float, pool: int = POOL) -> float:
    """With n of M rows labelled, PPI++ has the variance σ²(1 − ρ²)/n + σ²ρ²/M."""
    left = (half_width / Z) ** 2 - variance * correlation**2 / pool
    return variance * (1 - correlation**2) / left if left > 0 else np.inf


def by_formula(y: Any, proxy: Any, half_width: float) -> float:
    (variance, shared), (_, of_proxy) = np.cov(y, proxy, ddof=0)
    return in_theory(variance, shared / np.sqrt(variance * of_proxy or 1), half_width)


def pilots(source: Source, rows: int, count: int) -> Iterator[Rows]:
    """Without those whose labels are all alike, which ``Empirical`` refuses."""
    rng = np.random.default_rng(rows)
    for _ in range(count):
        while not np.ptp((drawn := source(rng, rows))[0]):
            pass
        yield drawn


def formula_ranges(name: str, rows: int, count: int, draws: int = 99) -> dict[str, Any]:
    """The 90% range for each pilot: from our populations, and from a plain bootstrap."""
    (source, half_width, _), rng = SOURCES[name], np.random.default_rng(0)
    ends: dict[str, list[Any]] = {"ours": [], "plain": []}
    quantile = partial(np.quantile, method="inverted_cdf")
    for y, proxy in pilots(source, rows, count):
        pilot = Pilot({"y_true": y, "y_proxy": proxy})
        kind, harsh = (
            [by_formula(p["y_true"], p["y_proxy"], half_width) for p in populations]
            for populations in (
                [pilot.population(rng, h) for _ in range(draws)] for h in (False, True)
            )
        )
        plain = [by_formula(y[i], proxy[i], half_width) for i in rng.choice(rows, (draws, rows))]
        ends["ours"].append([quantile(kind, 0.05), quantile(harsh, 0.95)])
        ends["plain"].append(quantile(plain, [0.05, 0.95]))
    return {method: np.array(found) for method, found in ends.items()}


def formula_truth(name: str) -> float:
    source, half_width, _ = SOURCES[name]
    y, proxy = source(np.random.default_rng(1), 2_000_000)
    return by_formula(y, proxy, half_width)


def held(ends: Any, truth: float) -> str:
    low, high = np.transpose(ends)
    return f"{np.mean((low <= truth) & (truth <= high)):.0%} ({np.mean(truth > high):.0%} short)"


def searched(name: str, rows: int, count: int) -> str:
    source, half_width, scenario = SOURCES[name]
    if scenario is None:
        return ""
    # PPI++ is valid in all of these, so a coarse check of that saves time and moves no answer.
    needed = partial(
        labels_needed, ge.ppi_plus_plus, half_width=half_width, detect=1.5, replications=100
    )
    budgets = [needed(Empirical(y, f, 100, POOL - 100)) for y, f in pilots(source, rows, count)]
    truth = needed(scenario).labels
    assert truth is not None
    return held([(budget.low, budget.high) for budget in budgets], truth)


def agreement() -> Iterator[list[Any]]:
    published = partial(ge.ppi_plus_plus, published=True)
    for correlation, half_width in [(0, 0.1), (0.5, 0.1), (0.8, 0.07), (0.95, 0.04)]:
        scenario, began = Gaussian(0, 0, correlation, 100, POOL - 100), time.process_time()
        found = labels_needed(published, scenario, half_width=half_width).labels
        theory = in_theory(1, correlation, half_width)
        yield [correlation, half_width, found, round(theory), f"{time.process_time() - began:.1f}"]


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    print(
        tabulate(agreement(), ["correlation", "half-width", "found", "theory", "CPU s"], "github")
    )
    print(
        "\n| data | pilot rows | whole search | by formula | plain bootstrap |\n" + "|---" * 5 + "|"
    )
    for name in SOURCES:
        for rows in (60, 300):
            ends, truth = formula_ranges(name, rows, 400), formula_truth(name)
            shares = [searched(name, rows, count), *(held(each, truth) for each in ends.values())]
            print(f"| {name} | {rows} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
