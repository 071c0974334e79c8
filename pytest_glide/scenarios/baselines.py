"""True only and Proxy only for each design.

They are the published formulas, so that an effective sample size means what it does in the papers.
"""

from functools import partial
from typing import Any

import numpy as np

import glide_estimators as reference

from .base import Array, Baselines

_true_only = partial(reference.true_only, published=True)
_proxy_only = partial(reference.proxy_only, published=True)
_stratified = partial(reference.stratified_true_only, published=True)
_clustered = partial(reference.clustered_true_only, published=True)


def _stratified_proxies(y_proxy: Array, groups: Array, counts: Array | None = None) -> Any:
    return _stratified(y_proxy, groups, counts=counts)


def _clustered_proxies(y_proxy: Array, clusters: Array) -> Any:
    return _clustered(y_proxy, clusters)


WEIGHTED = Baselines(partial(reference.weighted_true_only, published=True), _proxy_only)
STRATIFIED = Baselines(_stratified, _stratified_proxies)
CLUSTERED = Baselines(_clustered, _clustered_proxies)
SEQUENCES = Baselines(
    partial(reference.classical_sequence, published=True),
    partial(reference.proxy_only_sequence, published=True),
)


def uniform(quantile: float | None) -> Baselines:
    if quantile is None:
        return Baselines(_true_only, _proxy_only)

    def of_proxies(y_proxy: Array, counts: Array | None = None) -> Any:
        return reference.true_only_quantile(y_proxy, quantile, counts=counts)

    return Baselines(reference.true_only_quantile, of_proxies)


def quantile_sequences(quantile: float, example: Array) -> Baselines:
    """``example`` holds the labels of one dataset, which show where to search."""
    low, high = np.quantile(example, [quantile / 20, 1 - (1 - quantile) / 20])
    margin = (high - low) / 20 or 1
    sequence = partial(
        reference.loss_sequence,
        reference.quantile_loss(quantile),
        search=(low - margin, high + margin),
        resolution=101,
        published=True,
    )

    def of_labels(y_labeled: Array) -> Any:
        return sequence(y_labeled)

    def of_proxies(proxy_labeled: Array) -> Any:
        return sequence(proxy_labeled)

    return Baselines(of_labels, of_proxies)
