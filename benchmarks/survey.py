"""Time per replication of every scenario in every calling form: ``python -m benchmarks.survey``."""

from collections.abc import Callable, Iterator
from inspect import signature
from time import perf_counter
from typing import Any

import numpy as np
from tabulate import tabulate

import glide_estimators as reference
from pytest_glide import (
    Active,
    Binary,
    Clustered,
    Custom,
    Empirical,
    Gaussian,
    MultiProxy,
    Scenario,
    Stratified,
    Stream,
    evaluate,
)

from .timing import duration


def cases() -> Iterator[tuple[str, Callable[..., Any], Scenario]]:
    rng = np.random.default_rng(0)
    y = rng.normal(size=50_000)
    f, sites = y + rng.normal(size=len(y)), rng.integers(10_000, size=len(y))
    for rows in (30, 1500, 999_999):
        sizes: dict[str, Any] = {"n_labeled": rows // 3, "n_unlabeled": 2 * rows // 3}
        yield f"Binary, {rows:,} rows", reference.ppi_plus_plus, Binary(**sizes)
        yield f"Gaussian, {rows:,} rows", reference.ppi_plus_plus, Gaussian(**sizes)
        yield f"Empirical, {rows:,} rows", reference.ppi_plus_plus, Empirical(y, f, **sizes)
        yield f"Active, {rows:,} rows", reference.asi, Active(**sizes)
    for strata in (2, 200):
        scenario = Stratified((10_000 // strata,) * strata, (0.55,), (0.5,), 0.5, (0,), 2000)
        yield (
            f"Stratified, 10,000 rows in {strata} strata",
            reference.stratified_ppi_plus_plus,
            scenario,
        )
    for clusters in (10, 500, 200_000):
        whole = Clustered(n_clusters=clusters, n_labeled_clusters=clusters // 2)
        yield f"Clustered, {5 * clusters:,} rows", reference.clustered_ppi_plus_plus, whole
    by_site = Empirical(y, f, 100, 400, clusters=sites)
    yield "Empirical, 500 clusters", reference.clustered_ppi_plus_plus, by_site
    for proxies in (1, 5, 10):
        several = MultiProxy(proxy_means=(0.5,) * proxies, correlation_offsets=(0,))
        yield f"MultiProxy, {proxies} × 1,500 rows", reference.multi_ppi_plus_plus, several
    own = Custom(lambda rng: {"y_true": rng.normal(size=100)}, truth=0)
    yield "Custom, 100 rows", reference.true_only, own
    yield "Stream of Binary, 500 steps", reference.ppi_plus_plus_sequence, Stream(Binary())


def on_rows(estimator: Callable[..., Any]) -> Callable[..., Any]:
    """The same estimator, with its ``counts`` argument hidden."""

    def hidden(**arguments: Any) -> Any:
        return estimator(**arguments)

    shown = [p for p in signature(estimator).parameters.values() if p.name != "counts"]
    vars(hidden)["__signature__"] = signature(estimator).replace(parameters=shown)
    return hidden


def time(estimator: Callable[..., Any], scenario: Scenario, vectorized: bool) -> str:
    """Grow the run until it takes long enough to hide what it costs to start."""
    replications, elapsed = 2, 0.0
    while elapsed < 0.4:
        replications *= 5
        started = perf_counter()
        evaluate(estimator, scenario, levels=0.9, replications=replications, vectorized=vectorized)
        elapsed = perf_counter() - started
    return duration(elapsed / replications)


def main() -> None:
    evaluate(reference.ppi, Binary())
    rows = [
        [
            name,
            time(estimator, scenario, vectorized=False),
            time(on_rows(estimator), scenario, vectorized=True),
            time(estimator, scenario, vectorized=True) if scenario.tabulation else "-",
        ]
        for name, estimator, scenario in cases()
    ]
    print(tabulate(rows, ["scenario", "plain", "vectorized", "counts"], tablefmt="github"))


if __name__ == "__main__":
    main()
