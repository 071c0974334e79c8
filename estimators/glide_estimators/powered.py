"""Prediction-powered means with intervals from the central limit theorem."""

import numpy as np

from . import designs
from .inputs import Values
from .means import corrected_mean, mean_of
from .moments import Units, select
from .ranges import Bounds, refuse_bounds
from .results import Estimate
from .rows import read
from .traits import vectorized
from .tuning import PROXIES, residual_variance, tune, untuned


@vectorized
def ppi(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """Prediction-powered inference: the unlabelled proxy mean, corrected by the labelled errors.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row, in the labels' units. `ppi_plus_plus` takes one in any units.
    counts, bounds, published
        As for `true_only`.

    Returns
    -------
    Estimate

    References
    ----------
    Angelopoulos, Bates, Fannjiang, Jordan and Zrnic (2023), Prediction-powered inference.

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> ppi(y, f)
    0.750, 95% interval 0.619 to 0.890 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return ppi_plus_plus(
        y_true, y_proxy, counts=counts, power_tuning=False, bounds=bounds, published=published
    )


@vectorized
def ppi_plus_plus(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """PPI with the proxy weighted by a tuned λ, so that a poor proxy does little harm.

    As published, λ = cov(Y, f) / ((1 + n/N)·s²(f)), which is not clipped.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    counts : array_like of shape (..., rows), optional
        How often each row occurs.
    power_tuning : bool, default True
        Whether to fit λ. If not, it is 1.
    bounds : (float, float), optional
        The lowest and highest possible label. One side may be infinite.
    published : bool, default False
        Whether to use the plain formula, with no correction for few labels.

    Returns
    -------
    Estimate

    References
    ----------
    Angelopoulos, Duchi and Zrnic (2023), PPI++: efficient prediction-powered inference.

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> ppi_plus_plus(y, f)
    0.750, 95% interval 0.645 to 0.855 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return mean_of(
        designs.uniform(read(y_true, counts, y_proxy=y_proxy)), bounds, published, power_tuning
    )


@vectorized
def multi_ppi_plus_plus(
    y_true: Values,
    y_proxies: Values,
    *,
    counts: Values | None = None,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """PPI++ with one λ for each of several proxies.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxies : array_like of shape (..., rows, proxies)
        Each proxy on every row.
    counts, power_tuning, bounds, published
        As for `ppi_plus_plus`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> judges = [[1, 1], [1, 1], [0, 0], [1, 0], [1, 1], [0, 1], [0, 0], [1, 1]] * 25
    >>> multi_ppi_plus_plus(y, judges)
    0.750, 95% interval 0.658 to 0.840 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return mean_of(
        designs.uniform(read(y_true, counts, y_proxies=y_proxies)), bounds, published, power_tuning
    )


@vectorized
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
    """PPI++ within each stratum, weighted by the strata's shares of rows.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    groups : array_like of shape (..., rows)
        Each row's stratum.
    known_shares : bool, default False
        Whether the strata's shares of rows are exactly the population's, and not a sample's.
    counts, power_tuning, bounds, published
        As for `ppi_plus_plus`.

    Returns
    -------
    Estimate

    References
    ----------
    Fisch et al. (2024), Stratified prediction-powered inference.

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> stratified_ppi_plus_plus(y, f, groups=np.arange(200) % 3)
    0.749, 95% interval 0.640 to 0.858 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    sample = designs.stratified(read(y_true, counts, y_proxy=y_proxy, groups=groups), known_shares)
    return mean_of(sample, bounds, published, power_tuning)


@vectorized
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
    """PPI++ for the mean per row when clusters are labelled whole, with a t quantile.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    clusters : array_like of shape (..., rows)
        Each row's cluster. A cluster is labelled whole or not at all.
    counts, power_tuning, bounds, published
        As for `ppi_plus_plus`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> clustered_ppi_plus_plus(y, f, clusters=np.arange(200) // 2)
    0.750, 95% interval 0.623 to 0.857 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    sample = designs.clustered(read(y_true, counts, y_proxy=y_proxy, clusters=clusters))
    return mean_of(sample, bounds, published, power_tuning)


@vectorized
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
    """Active statistical inference, for labels that were drawn with unequal chances.

    As published, it is the mean over all rows of λf + ξ(Y − λf)/π, where ξ is 1 for a labelled
    row. By default the weights 1/π are normalised, so that the width is free of the mean of Y.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    pi : array_like of shape (..., rows)
        Each row's chance of being labelled.
    counts, power_tuning, bounds, published
        As for `ppi_plus_plus`.

    Returns
    -------
    Estimate

    References
    ----------
    Zrnic and Candès (2024), Active statistical inference.

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> asi(y, f, pi=[0.15, 0.25] * 100)
    0.712, 95% interval 0.614 to 0.806 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    rows = read(y_true, counts, y_proxy=y_proxy, pi=pi)
    if not published:
        return corrected_mean(designs.weighted(rows), bounds, power_tuning)
    refuse_bounds(bounds)
    y, (f,), counts, pi, _ = rows
    xi = ~np.isnan(y)
    labels = designs.at_least_two(select(xi, [], counts), "labelled rows").size
    # Each row's term is b − λa.
    b, a = np.where(xi, y, 0) / pi, f * (xi / pi - 1)
    terms = Units(np.array([b, a]), counts).moments()
    lam = tune(terms.of(PROXIES), terms.covariance[PROXIES, 0]) if power_tuning else untuned(terms)
    variance = residual_variance(terms, lam) / terms.size
    estimate = terms.mean[0] - lam[0] * terms.mean[1]
    return Estimate(estimate, abs(variance) ** 0.5, lam=lam[0], n_labeled=labels)
