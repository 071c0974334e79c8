"""Estimators that use one source alone: the labels, or the proxy.

Here and in the other estimators, ``y_true`` is NaN where a row is unlabelled, leading axes hold
separate datasets, and ``counts`` says how often each row occurs.
"""

import numpy as np

from . import designs
from .inputs import Values, finite, fraction, same_order
from .moments import Units
from .rectifier import labels_only
from .results import Estimate, QuantileEstimate
from .rows import aligned, read


def true_only(y_true: Values, *, counts: Values | None = None, published: bool = True) -> Estimate:
    """The mean of the labels.

    >>> print(true_only([1, 0, 1, 1, None]).estimate)
    0.75
    """
    return labels_only(designs.uniform(read(y_true, counts)))


def proxy_only(
    y_proxy: Values, *, counts: Values | None = None, published: bool = True
) -> Estimate:
    """The mean of the proxy, as if it were the truth. Invalid when the proxy is biased."""
    given = same_order({"y_proxy": y_proxy, "counts": counts})
    (proxy,), counts = aligned([("y_proxy", finite("y_proxy", given["y_proxy"]))], given["counts"])
    rows = designs.at_least_two(Units(proxy[None], counts), "rows")
    return labels_only(designs.Sample(rows, None))


def weighted_true_only(
    y_true: Values, pi: Values, *, counts: Values | None = None, published: bool = True
) -> Estimate:
    """The normalised (Hájek) mean of labels that were drawn with probabilities ``pi``."""
    return labels_only(designs.weighted(read(y_true, counts, pi=pi)))


def stratified_true_only(
    y_true: Values, groups: Values, *, counts: Values | None = None, published: bool = True
) -> Estimate:
    """The strata's mean labels, each weighted by the stratum's share of all rows."""
    return labels_only(designs.stratified(read(y_true, counts, groups=groups)))


def clustered_true_only(
    y_true: Values, clusters: Values, *, counts: Values | None = None, published: bool = True
) -> Estimate:
    """The mean label per row, when clusters are labelled whole."""
    return labels_only(designs.clustered(read(y_true, counts, clusters=clusters)))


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
