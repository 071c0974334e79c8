"""Estimators that use one source alone: the labels, or the proxy.

Here and in the other estimators, ``y_true`` is NaN where a row is unlabelled, leading axes hold
separate datasets, and ``counts`` says how often each row occurs. A mean's interval is corrected for
few labels, and ``bounds`` is the outcome's range. ``published=True`` gives the plain formula.
"""

import numpy as np

from . import designs
from .inputs import Values, finite, fraction, same_order
from .means import mean_of
from .moments import Units
from .ranges import Bounds
from .results import Estimate, QuantileEstimate
from .rows import Rows, aligned, read


def true_only(
    y_true: Values, *, counts: Values | None = None, bounds: Bounds = None, published: bool = False
) -> Estimate:
    """The mean of the labels.

    >>> print(true_only([1, 0, 1, 1, None]).estimate)
    0.75
    """
    return mean_of(designs.uniform(read(y_true, counts)), bounds, published)


def proxy_only(
    y_proxy: Values, *, counts: Values | None = None, bounds: Bounds = None, published: bool = False
) -> Estimate:
    """The mean of the proxy, as if it were the truth. Invalid when the proxy is biased."""
    given = same_order({"y_proxy": y_proxy, "counts": counts})
    (proxy,), counts = aligned([("y_proxy", finite("y_proxy", given["y_proxy"]))], given["counts"])
    units = designs.at_least_two(Units(proxy[None], counts), "rows")
    return mean_of(designs.Sample(Rows(proxy, [], counts), units, None), bounds, published)


def weighted_true_only(
    y_true: Values,
    pi: Values,
    *,
    counts: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """The normalised (Hájek) mean of labels that were drawn with probabilities ``pi``."""
    return mean_of(designs.weighted(read(y_true, counts, pi=pi)), bounds, published)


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

    ``known_shares`` says that these shares are the population's, and not those of a sample.
    """
    return mean_of(
        designs.stratified(read(y_true, counts, groups=groups), known_shares), bounds, published
    )


def clustered_true_only(
    y_true: Values,
    clusters: Values,
    *,
    counts: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> Estimate:
    """The mean label per row, when clusters are labelled whole."""
    return mean_of(designs.clustered(read(y_true, counts, clusters=clusters)), bounds, published)


def true_only_quantile(
    y_true: Values, quantile: float, *, counts: Values | None = None
) -> QuantileEstimate:
    """A quantile of the labels, with the distribution-free interval."""
    fraction("quantile", quantile, "The median is 0.5.")
    labeled = designs.uniform(read(y_true, counts)).labeled
    assert isinstance(labeled, Units)
    values = labeled.values[0]
    if labeled.counts is None:
        ranks = np.broadcast_to(np.arange(1, values.shape[-1] + 1), values.shape)
        return QuantileEstimate(quantile, np.sort(values), ranks)
    ranks = np.take_along_axis(labeled.counts, np.argsort(values), axis=-1).cumsum(axis=-1)
    return QuantileEstimate(quantile, np.sort(values), ranks)
