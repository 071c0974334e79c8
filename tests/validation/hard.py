"""Hard settings, and the methods to compare with, for the suite and the benchmarks."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

import glide_estimators as reference
from pytest_glide import (
    Active,
    Binary,
    Clustered,
    Custom,
    Empirical,
    Estimator,
    Gaussian,
    Judge,
    MultiProxy,
    Scenario,
    Stratified,
    Stream,
    evaluate,
)


class Case(NamedTuple):
    estimator: str
    setting: str
    scenario: Scenario
    published_fails: bool = True
    """Whether the paper's formula misses so often here that the suite asserts its rejection."""


def published(name: str) -> Estimator:
    formula = partial(getattr(reference, name), published=True)
    return Estimator(formula, f"published {name}", vectorized=True)


def wilson(y_true: Any, confidence_level: float, counts: Any = 1) -> tuple[Any, Any]:
    """The usual choice for few 0/1 labels, with no proxy."""
    n = np.sum(counts * ~np.isnan(y_true), axis=-1)
    ones = np.sum(counts * (y_true == 1), axis=-1)
    z = ndtri((1 + confidence_level) / 2)
    margin = z * np.sqrt(ones * (1 - ones / n) + z * z / 4)
    return (ones + z * z / 2 - margin) / (n + z * z), (ones + z * z / 2 + margin) / (n + z * z)


WILSON = Estimator(wilson, "Wilson", vectorized=True)


def width(method: Estimator | str, scenario: Scenario) -> float:
    """The mean at level 0.95. Every method gets the same datasets."""
    return float(evaluate(method, scenario, levels=0.95, replications=1000).width_mean[0])


def judged(pass_rate: float, labels: int) -> Binary:
    """A judge that passes 98% of good answers, and fails 70% of bad ones."""
    passed = 0.98 * pass_rate + 0.3 * (1 - pass_rate)
    correlation = 0.68 * np.sqrt(pass_rate * (1 - pass_rate) / (passed * (1 - passed)))
    return Binary(pass_rate, passed, correlation, n_labeled=labels)


def ratings(labels: int) -> Empirical:
    """From 1 to 5, with 84% fives. One time in five the judge rates some other answer."""
    stars, share = np.arange(1, 6), np.array([1, 1, 2, 4, 42])
    rows = np.outer(share, share) + 200 * np.diag(share)
    y, proxy = (grid.ravel().repeat(rows.ravel()) for grid in np.meshgrid(stars, stars))
    return Empirical(y, proxy, n_labeled=labels)


def lognormal(correlation: float, labels: int) -> Empirical:
    """The logs are standard normal, with this correlation."""
    log_y = ndtri((np.arange(20_000) + 0.5) / 20_000)
    noise = np.random.default_rng(0).permutation(log_y)
    log_proxy = correlation * log_y + np.sqrt(1 - correlation**2) * noise
    return Empirical(np.exp(log_y), np.exp(log_proxy), n_labeled=labels, n_unlabeled=300)


def strata(count: int, labels: int = 500) -> Stratified:
    return Stratified((2500 // count,) * count, (0.55,), (0.5,), 0.8, (0,), n_labeled=labels)


def strata_from_the_proxy(rng: np.random.Generator) -> dict[str, Any]:
    """Rows are sorted into strata after they are drawn, so the shares are sampled too."""
    score = rng.random(600)
    y = np.where(np.arange(600) < 200, rng.random(600) < score**3, np.nan)
    return {"y_true": y, "y_proxy": score**3, "groups": (5 * score).astype(int)}


def ten_clusters(correlation: float) -> Clustered:
    return Clustered(correlation=correlation, n_clusters=50, n_labeled_clusters=10)


def early(scenario: Scenario) -> Stream:
    return Stream(scenario.vary(n_labeled=300, n_unlabeled=3000), start=10)


DESIGNS: dict[Scenario, list[str]] = {
    Binary(): ["true_only", "ppi", "ppi_plus_plus", "ptd"],
    MultiProxy(): ["multi_ppi_plus_plus", "multi_ptd"],
    Stratified(): ["stratified_true_only", "stratified_ppi_plus_plus", "stratified_ptd"],
    Active(): ["weighted_true_only", "asi", "weighted_ptd"],
    Clustered(): ["clustered_true_only", "clustered_ppi_plus_plus", "clustered_ptd"],
}
PUBLISHED_SETTINGS = {name: design for design, names in DESIGNS.items() for name in names}

GOOD = Binary(correlation=0.9, n_labeled=30)
ACTIVE = Active(correlation=0.9, n_labeled=30, n_unlabeled=630)
SEVERAL = MultiProxy(correlation=0.8, n_labeled=20)
NORMAL = Gaussian(correlation=0.5, n_labeled=20, n_unlabeled=300)
RARE = Binary(0.05, 0.05, n_labeled=30)
UNEVEN = Clustered(0.97, 0.97, 0.8, 160, 40, cluster_sizes=(1, 2, 20), icc=0)
CASES = [
    Case("true_only", "rate 0.05, 30 labels", RARE),
    Case("ppi", "correlation 0.9, 30 labels", GOOD),
    Case(
        "ppi", "500 labels, a pool of 100", Judge(0.92, 0.99, 0.7, 500, 100), published_fails=False
    ),
    Case("ppi_plus_plus", "correlation 0.9, 30 labels", GOOD),
    Case("ppi_plus_plus", "correlation 0.9, 50 labels", GOOD.vary(n_labeled=50)),
    Case("ppi_plus_plus", "pass rate 0.95, 100 labels", judged(0.95, 100)),
    Case("ppi_plus_plus", "pass rate 0.99, 100 labels", judged(0.99, 100)),
    Case("ppi_plus_plus", "ratings, 50 labels", ratings(50)),
    Case("ppi_plus_plus", "normal, 20 labels", NORMAL, published_fails=False),
    Case("ppi_plus_plus", "lognormal, 50 labels", lognormal(0.8, 50)),
    Case("ppi_plus_plus", "lognormal, 20 labels", lognormal(0.5, 20)),
    Case("ptd", "correlation 0.9, 30 labels", GOOD),
    Case("ptd", "ratings, 50 labels", ratings(50)),
    Case("multi_ppi_plus_plus", "correlation 0.8, 20 labels", SEVERAL),
    Case("multi_ptd", "correlation 0.8, 20 labels", SEVERAL),
    Case("weighted_true_only", "rate 0.05, 30 labels", Active(0.05, 0.05, 0.5, 30, 630)),
    Case("asi", "correlation 0.9, 30 labels", ACTIVE),
    Case("weighted_ptd", "correlation 0.9, 30 labels", ACTIVE),
    Case("stratified_ppi_plus_plus", "500 labels in 50 strata", strata(50)),
    Case("stratified_ppi_plus_plus", "500 labels in 100 strata", strata(100)),
    Case("stratified_ptd", "40 labels in 10 strata", strata(10, 40)),
    Case("stratified_true_only", "sampled shares", Custom(strata_from_the_proxy, truth=0.25)),
    Case("stratified_ppi_plus_plus", "sampled shares", Custom(strata_from_the_proxy, truth=0.25)),
    Case("clustered_true_only", "10 clusters", ten_clusters(0.5)),
    Case("clustered_ppi_plus_plus", "10 clusters, correlation 0", ten_clusters(0)),
    Case("clustered_ppi_plus_plus", "10 clusters, correlation 0.9", ten_clusters(0.9)),
    Case("clustered_ptd", "10 clusters, correlation 0.5", ten_clusters(0.5)),
    Case("clustered_true_only", "rate 0.97, independent rows", UNEVEN, published_fails=False),
    Case("classical_sequence", "rate 0.05, from step 10", early(RARE), published_fails=False),
    Case("ppi_sequence", "correlation 0.9, from step 10", early(GOOD)),
    Case("ppi_plus_plus_sequence", "correlation 0.9, from step 10", early(GOOD)),
    Case("ppi_plus_plus_sequence", "ratings, from step 10", early(ratings(50))),
    Case("ppi_plus_plus_sequence", "lognormal, from step 10", early(lognormal(0.8, 50))),
]
