"""Estimators that use one source alone: the labels, or the proxy."""

import numpy as np

from . import designs
from .inputs import FILL_PROXY, Values, finite, fraction, same_order
from .means import mean_of
from .moments import Units
from .ranges import Bounds
from .results import Estimate, QuantileEstimate
from .rows import Rows, aligned, read
from .traits import vectorized


@vectorized
def true_only(
    y_true: Values, *, counts: Values | None = None, bounds: Bounds = None, published: bool = False
) -> Estimate:
    """The mean of the labels.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    counts : array_like of shape (..., rows), optional
        How often each row occurs.
    bounds : (float, float), optional
        The lowest and highest possible label. One side may be infinite. Give it for
        anything but 0/1 labels.
    published : bool, default False
        Whether to use the plain formula, with no correction for few labels.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> true_only([1, 1, 0, 1] * 10)
    0.750, 95% interval 0.600 to 0.890 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return mean_of(designs.uniform(read(y_true, counts)), bounds, published)


@vectorized
def proxy_only(
    y_proxy: Values, *, counts: Values | None = None, bounds: Bounds = None, published: bool = False
) -> Estimate:
    """The mean of the proxy, as if it were the truth. It is invalid when the proxy is biased.

    Parameters
    ----------
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    counts, bounds, published
        As for `true_only`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> proxy_only([1, 1, 0, 1, 1] * 40)
    0.800, 95% interval 0.743 to 0.856 (200 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    given = same_order({"y_proxy": y_proxy, "counts": counts})
    proxy = finite("y_proxy", given["y_proxy"], FILL_PROXY)
    (proxy,), counts = aligned([("y_proxy", proxy)], given["counts"])
    units = designs.at_least_two(Units(proxy[None], counts), "rows")
    return mean_of(designs.Sample(Rows(proxy, [], counts), units, None), bounds, published)


@vectorized
def weighted_true_only(
    y_true: Values,
    pi: Values,
    *,
    counts: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """The normalised (Hájek) mean of labels that were drawn with unequal chances.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    pi : array_like of shape (..., rows)
        Each row's chance of being labelled.
    counts, bounds, published
        As for `true_only`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> weighted_true_only([1, 1, 0, 1] * 10, pi=[0.1, 0.1, 0.4, 0.2] * 10)
    0.909, 95% interval 0.814 to 0.971 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return mean_of(designs.weighted(read(y_true, counts, pi=pi)), bounds, published)


@vectorized
def stratified_true_only(
    y_true: Values,
    groups: Values,
    *,
    counts: Values | None = None,
    known_shares: bool = False,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """The strata's mean labels, each weighted by the stratum's share of all rows.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    groups : array_like of shape (..., rows)
        Each row's stratum.
    known_shares : bool, default False
        Whether the strata's shares of rows are exactly the population's, and not a sample's.
    counts, bounds, published
        As for `true_only`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> stratified_true_only([1, 1, 0, 1, None] * 10, groups=["law", "art"] * 25)
    0.750, 95% interval 0.598 to 0.892 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return mean_of(
        designs.stratified(read(y_true, counts, groups=groups), known_shares), bounds, published
    )


@vectorized
def clustered_true_only(
    y_true: Values,
    clusters: Values,
    *,
    counts: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """The mean label per row, when clusters are labelled whole.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    clusters : array_like of shape (..., rows)
        Each row's cluster. A cluster is labelled whole or not at all.
    counts, bounds, published
        As for `true_only`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> clustered_true_only([1, 1, 0, 1] * 15, clusters=np.arange(60) // 3)
    0.750, 95% interval 0.629 to 0.829 (60 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return mean_of(designs.clustered(read(y_true, counts, clusters=clusters)), bounds, published)


@vectorized
def true_only_quantile(
    y_true: Values, quantile: float, *, counts: Values | None = None
) -> QuantileEstimate:
    """A quantile of the labels, with the distribution-free interval.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    quantile : float
        Between 0 and 1. The median is 0.5.
    counts : array_like of shape (..., rows), optional
        How often each row occurs.

    Returns
    -------
    QuantileEstimate

    Examples
    --------
    >>> true_only_quantile(range(1, 101), 0.75)
    75.0, 95% interval 66.0 to 84.0 (100 labels)
    """
    fraction("quantile", quantile, "The median is 0.5.")
    labeled = designs.uniform(read(y_true, counts)).labeled
    assert isinstance(labeled, Units)
    values = labeled.values[0]
    if labeled.counts is None:
        ranks = np.broadcast_to(np.arange(1, values.shape[-1] + 1), values.shape)
        return QuantileEstimate(quantile, np.sort(values), ranks)
    ranks = np.take_along_axis(labeled.counts, np.argsort(values), axis=-1).cumsum(axis=-1)
    return QuantileEstimate(quantile, np.sort(values), ranks)
