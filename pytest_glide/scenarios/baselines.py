"""True only and Proxy only for each design.

They are the published formulas, so that an effective sample size means what it does in the papers.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import glide_estimators as reference

from .base import Array, Baselines

_ours = partial(Baselines, vectorized=True)
_true_only = partial(reference.true_only, published=True)
_proxy_only = partial(reference.proxy_only, published=True)
_stratified = partial(reference.stratified_true_only, published=True)
_clustered = partial(reference.clustered_true_only, published=True)


def _stratified_proxies(y_proxy: Array, groups: Array, counts: Array | None = None) -> Any:
    return _stratified(y_proxy, groups, counts=counts)


def _clustered_proxies(y_proxy: Array, clusters: Array) -> Any:
    return _clustered(y_proxy, clusters)


def _weighted_or_unreached(y_true: Array, pi: Array) -> Any:
    """A sampler that has spent its budget gives the remaining rows no chance at all."""
    return WEIGHTED.true_only(y_true, np.where(np.asarray(pi, float) == 0, 1e-300, pi))


WEIGHTED = _ours(partial(reference.weighted_true_only, published=True), _proxy_only)
WEIGHTED_OR_UNREACHED = WEIGHTED._replace(true_only=_weighted_or_unreached)
STRATIFIED = _ours(_stratified, _stratified_proxies)
CLUSTERED = _ours(_clustered, _clustered_proxies)


@dataclass(frozen=True)
class AtSteps:
    """A sequence with one answer for each label, read at the last label of each step."""

    sequence: Any
    batch: int

    @property
    def estimate(self) -> Any:
        return self._at_steps(self.sequence.estimate)

    def interval(self, confidence_level: float) -> tuple[Any, Any]:
        lower, upper = self.sequence.interval(confidence_level)
        return self._at_steps(lower), self._at_steps(upper)

    def _at_steps(self, by_label: Array) -> Array:
        return by_label[..., self.batch - 1 :: self.batch]


def uniform(quantile: float | None) -> Baselines:
    if quantile is None:
        return _ours(_true_only, _proxy_only)

    def of_proxies(y_proxy: Array, counts: Array | None = None) -> Any:
        return reference.true_only_quantile(y_proxy, quantile, counts=counts)

    return _ours(reference.true_only_quantile, of_proxies)


def sequences(batch: int) -> Baselines:
    def of_labels(y_labeled: Array) -> AtSteps:
        return AtSteps(reference.classical_sequence(y_labeled, published=True), batch)

    def of_proxies(
        proxy_labeled: Array, proxy_unlabeled: Array, pool_sizes: Array | None = None
    ) -> AtSteps:
        by_label = None if pool_sizes is None else np.repeat(pool_sizes, batch)
        sequence = reference.proxy_only_sequence(
            proxy_labeled, proxy_unlabeled, pool_sizes=by_label, published=True
        )
        return AtSteps(sequence, batch)

    return _ours(of_labels, of_proxies)


def quantile_sequences(batch: int, quantile: float, example: Array) -> Baselines:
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

    def of_labels(y_labeled: Array) -> AtSteps:
        return AtSteps(sequence(y_labeled), batch)

    def of_proxies(proxy_labeled: Array) -> AtSteps:
        return AtSteps(sequence(proxy_labeled), batch)

    return _ours(of_labels, of_proxies)


def guides(columns: Collection[str], has_quantile: bool) -> list[Callable[..., Any]]:
    """The powered estimators that suit data with these columns, to predict another's misses."""
    if has_quantile or not {"y_true", "y_proxy"} <= set(columns):
        return []
    by_column: dict[str, Callable[..., Any]] = {
        "pi": reference.asi,
        "groups": reference.stratified_ppi_plus_plus,
        "y_proxies": reference.multi_ppi_plus_plus,
    }
    powered = next((by_column[c] for c in by_column if c in columns), reference.ppi_plus_plus)
    untuned = partial(powered, published=True, power_tuning=False)
    return [partial(powered, published=True), untuned, powered]
