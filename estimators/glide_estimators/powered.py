"""Prediction-powered means with intervals from the central limit theorem.

``power_tuning=False`` fixes λ at 1.
"""

import numpy as np

from . import designs
from .inputs import Values
from .means import corrected_mean, mean_of
from .moments import Units, select
from .ranges import Bounds, refuse_bounds
from .rectifier import PROXIES, residual_variance, tune, untuned
from .results import Estimate
from .rows import read


def ppi(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """The unlabelled proxy mean, corrected by the labelled errors (Angelopoulos et al. 2023)."""
    return ppi_plus_plus(
        y_true, y_proxy, counts=counts, power_tuning=False, bounds=bounds, published=published
    )


def ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """PPI with the proxy weighted by a tuned λ (Angelopoulos, Duchi and Zrnic 2023).

    As published, λ = cov(Y, f) / ((1 + n/N)·s²(f)), which is not clipped.

    >>> y, f = [1, 0, 1, 0, None, None, None, None], [1, 0, 1, 1, 1, 1, 0, 1]
    >>> print("{:.2f} to {:.2f}".format(*ppi_plus_plus(y, f, published=True).interval(0.9)))
    0.07 to 0.93
    """
    return mean_of(
        designs.uniform(read(y_true, counts, y_proxy=y_proxy)), bounds, published, power_tuning
    )


def multi_ppi_plus_plus(
    y_true: Values,
    y_proxies: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """PPI++ with one λ for each column of ``y_proxies``, whose shape is (..., rows, proxies)."""
    return mean_of(
        designs.uniform(read(y_true, counts, y_proxies=y_proxies)), bounds, published, power_tuning
    )


def stratified_ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    groups: Values,
    *,
    counts: Values | None = None,
    known_shares: bool = False,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """PPI++ within each stratum, weighted by the strata's shares of rows (Fisch et al. 2024)."""
    sample = designs.stratified(read(y_true, counts, y_proxy=y_proxy, groups=groups), known_shares)
    return mean_of(sample, bounds, published, power_tuning)


def clustered_ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    clusters: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """PPI++ for the mean per row when clusters are labelled whole, with a t quantile."""
    sample = designs.clustered(read(y_true, counts, y_proxy=y_proxy, clusters=clusters))
    return mean_of(sample, bounds, published, power_tuning)


def asi(
    y_true: Values,
    y_proxy: Values,
    pi: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """Active statistical inference (Zrnic and Candès 2024), for labels drawn with chances ``pi``.

    As published, it is the mean over all rows of λf + ξ(Y − λf)/π, where ξ is 1 for a labelled
    row. By default the weights 1/π are normalised, so that the width is free of the mean of Y.
    """
    rows = read(y_true, counts, y_proxy=y_proxy, pi=pi)
    if not published:
        return corrected_mean(designs.weighted(rows), bounds, power_tuning)
    refuse_bounds(bounds)
    y, (f,), counts, pi, _ = rows
    xi = ~np.isnan(y)
    designs.at_least_two(select(xi, [], counts), "labelled rows")
    # Each row's term is b − λa.
    b, a = np.where(xi, y, 0) / pi, f * (xi / pi - 1)
    terms = Units(np.array([b, a]), counts).moments()
    lam = tune(terms.of(PROXIES), terms.covariance[PROXIES, 0]) if power_tuning else untuned(terms)
    variance = residual_variance(terms, lam) / terms.size
    return Estimate(terms.mean[0] - lam[0] * terms.mean[1], abs(variance) ** 0.5, lam=lam[0])
