"""Prediction-powered means with intervals from the central limit theorem.

``power_tuning=False`` fixes λ at 1.
"""

import numpy as np

from . import designs
from .inputs import Values
from .moments import Units, select
from .rectifier import PROXIES, rectified, residual_variance, tune, untuned
from .results import Estimate
from .rows import read


def ppi(
    y_true: Values, y_proxy: Values, *, counts: Values | None = None, published: bool = True
) -> Estimate:
    """The unlabelled proxy mean, corrected by the labelled errors (Angelopoulos et al. 2023)."""
    return ppi_plus_plus(y_true, y_proxy, counts=counts, power_tuning=False, published=published)


def ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    published: bool = True,
) -> Estimate:
    """PPI with the proxy weighted by λ = cov(Y, f) / ((1 + n/N)·s²(f)), which is not clipped.

    From Angelopoulos, Duchi and Zrnic (2023).

    >>> result = ppi_plus_plus([1, 0, 1, 0, None, None, None, None], [1, 0, 1, 1, 1, 1, 0, 1])
    >>> print("{:.2f} to {:.2f}".format(*result.interval(0.9)))
    0.07 to 0.93
    """
    return rectified(designs.uniform(read(y_true, counts, y_proxy=y_proxy)), power_tuning)


def multi_ppi_plus_plus(
    y_true: Values,
    y_proxies: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    published: bool = True,
) -> Estimate:
    """PPI++ with one λ for each column of ``y_proxies``, whose shape is (..., rows, proxies)."""
    return rectified(designs.uniform(read(y_true, counts, y_proxies=y_proxies)), power_tuning)


def stratified_ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    groups: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    published: bool = True,
) -> Estimate:
    """PPI++ within each stratum, weighted by the strata's shares of rows (Fisch et al. 2024)."""
    sample = designs.stratified(read(y_true, counts, y_proxy=y_proxy, groups=groups))
    return rectified(sample, power_tuning)


def clustered_ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    clusters: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    published: bool = True,
) -> Estimate:
    """PPI++ for the mean per row when clusters are labelled whole, with a t quantile."""
    sample = designs.clustered(read(y_true, counts, y_proxy=y_proxy, clusters=clusters))
    return rectified(sample, power_tuning)


def asi(
    y_true: Values,
    y_proxy: Values,
    pi: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    published: bool = True,
) -> Estimate:
    """Active statistical inference (Zrnic and Candès 2024), for labels drawn with chances ``pi``.

    The mean over all rows of λf + ξ(Y − λf)/π, where ξ is 1 for a labelled row. That is b − λa,
    with b = Yξ/π and a = f(ξ/π − 1).
    """
    y, (f,), counts, pi, _ = read(y_true, counts, y_proxy=y_proxy, pi=pi)
    labeled = ~np.isnan(y)
    designs.at_least_two(select(labeled, [], counts), "labelled rows")
    index = np.flatnonzero(labeled)
    b, a = terms = np.zeros((2, *y.shape))
    b.put(index, y.take(index) / pi.take(index))
    a.put(index, f.take(index) / pi.take(index))
    a -= f
    rows = Units(terms, counts).moments()
    lam = tune(rows.of(PROXIES), rows.covariance[PROXIES, 0]) if power_tuning else untuned(rows)
    variance = residual_variance(rows, lam) / rows.size
    return Estimate(rows.mean[0] - lam[0] * rows.mean[1], abs(variance) ** 0.5, lam=lam[0])
