"""A binary outcome under each labelling design. The defaults are GLIDE's published settings."""

from dataclasses import dataclass
from math import inf
from typing import Any, Literal

import numpy as np

from ..errors import MAX_PROXIES, MAX_ROWS, InputError, number, whole
from . import designs
from .base import Array
from .clusters import SimulatedClusters
from .designed import Designed, Sampler, total_rows
from .populations import Population, binary, check_correlation


@dataclass(frozen=True)
class _OneProxy(Designed):
    true_mean: float = 0.55
    proxy_mean: float = 0.5
    correlation: float = 0.5

    @property
    def truth(self) -> float:
        return self.true_mean

    def population(self) -> tuple[Population, Array]:
        check_correlation(self.correlation, [self.true_mean], [self.proxy_mean], [0])
        population = binary(self.true_mean, self.proxy_mean, self.correlation)
        return population, np.asarray(population.chances)


@dataclass(frozen=True)
class Binary(_OneProxy):
    """Labels and a proxy of 0 or 1, with labels on a uniformly chosen subset of the rows.

    A method may ask for ``y_true`` and ``y_proxy``, where ``y_true`` is NaN in unlabelled rows,
    or for the same data split into ``y_labeled``, ``proxy_labeled`` and ``proxy_unlabeled``.

    Parameters
    ----------
    true_mean : float
        The share of labels that are 1, and so the truth.
    proxy_mean : float
        The share of proxy values that are 1. By default the proxy is biased.
    correlation : float
        The Pearson correlation of label and proxy. The two means limit its range.
    n_labeled, n_unlabeled : int
        The rows of a dataset that have a label, and those that have only the proxy.
    quantile : float, optional
        Makes that quantile of the label the truth, in place of its mean.

    Examples
    --------
    >>> from pytest_glide import dataset
    >>> data = dataset(Binary(correlation=0.8, n_labeled=50, n_unlabeled=200), 0)
    >>> len(data["y_true"]), len(data["y_labeled"])
    (250, 50)
    """

    n_labeled: int = 500
    n_unlabeled: int = 1000
    quantile: float | None = None

    @property
    def truth(self) -> float:
        if self.quantile is None:
            return self.true_mean
        return float(self.quantile + self.true_mean > 1)

    def build(self) -> Sampler:
        rows = total_rows(self.n_labeled, self.n_unlabeled, self.quantile)
        return designs.uniform(self.population()[0], self.n_labeled, rows, self.quantile)


@dataclass(frozen=True)
class Active(_OneProxy):
    """Binary rows, each labelled with a known chance ``pi`` in proportion to its uncertainty.

    Parameters
    ----------
    true_mean : float
        The share of labels that are 1, and so the truth.
    proxy_mean : float
        The share of proxy values that are 1. By default the proxy is biased.
    correlation : float
        The Pearson correlation of label and proxy. The two means limit its range.
    n_labeled, n_unlabeled : int
        The expected numbers of rows with a label and without. Their sum is fixed.
    uncertainty_levels : tuple of float
        The positive values that a row's uncertainty can take.
    error_tilt : float
        How far the log odds of the top level against the middle one rise where the proxy is wrong.
    outcome_tilt : float
        The same, for a label of 1 against one of 0. It biases a method that ignores ``pi``.

    Examples
    --------
    >>> from pytest_glide import dataset
    >>> pi = dataset(Active(uncertainty_levels=(1, 4)), 0)["pi"]
    >>> round(float(pi.max() / pi.min()))
    4
    """

    n_labeled: int = 200
    n_unlabeled: int = 4200
    uncertainty_levels: tuple[float, ...] = (1.0, 2.0, 3.0)
    error_tilt: float = 1.0
    outcome_tilt: float = 0.5

    def build(self) -> Sampler:
        rows = total_rows(self.n_labeled, self.n_unlabeled)
        levels = sorted(number("An uncertainty level", u, 0, inf) for u in self.uncertainty_levels)
        whole("The number of uncertainty levels", len(levels), 1, MAX_ROWS)
        (y, proxies, _), chances = self.population()
        tilt = self.error_tilt * (y != proxies) + self.outcome_tilt * (y - 0.5)
        odds = np.exp(tilt[:, None] * np.linspace(-1, 1, len(levels)))
        joint = chances[:, None] * odds / odds.sum(axis=1, keepdims=True)
        by_level = Population(y.repeat(len(levels)), proxies.repeat(len(levels)), joint.ravel())
        return designs.active(by_level, np.tile(levels, len(y)), self.n_labeled, rows)


@dataclass(frozen=True)
class Clustered(_OneProxy):
    """Binary rows in ``clusters``, which are labelled whole. The truth is the mean per row.

    Parameters
    ----------
    true_mean : float
        The share of labels that are 1, and so the truth.
    proxy_mean : float
        The share of proxy values that are 1. By default the proxy is biased.
    correlation : float
        The Pearson correlation of label and proxy. The two means limit its range.
    n_clusters, n_labeled_clusters : int
        The clusters of a dataset, and how many of them are labelled.
    cluster_sizes : tuple of int
        The numbers of rows, which the clusters take in turn.
    icc : float
        The intraclass correlation: that between two rows of a cluster.
    size_effect : float
        How far the label's mean in the largest clusters exceeds that in the smallest.

    Examples
    --------
    >>> from pytest_glide import dataset
    >>> data = dataset(Clustered(n_clusters=40, n_labeled_clusters=10, cluster_sizes=(3,)), 0)
    >>> len(data["clusters"]), len(data["y_labeled"])
    (120, 30)
    """

    n_clusters: int = 500
    n_labeled_clusters: int = 100
    cluster_sizes: tuple[int, ...] = (1, 3, 5, 7, 9)
    icc: float = 0.3
    size_effect: float = 0.0

    @property
    def labels(self) -> float:
        return float(self.n_labeled_clusters * self._sizes().mean())

    def build(self) -> Sampler:
        sizes = self._sizes()
        whole("The number of rows", sizes.sum(), 4, MAX_ROWS)
        whole("n_labeled_clusters", self.n_labeled_clusters, 2, self.n_clusters - 2)
        number("icc", self.icc, 0, 1, closed=True)
        centred = (sizes - np.average(sizes, weights=sizes)) / max(np.ptp(sizes), 1)
        population, chances = self.population()
        rates = self.true_mean + self.size_effect * centred
        if not 0 <= rates.min() <= rates.max() <= 1:
            raise InputError(
                f"size_effect={self.size_effect:g} gives clusters rates from {rates.min():.2f} to "
                f"{rates.max():.2f}, outside 0 to 1. Choose an effect nearer to zero."
            )
        scaling = np.where(
            population.y[:, None], rates / self.true_mean, (1 - rates) / (1 - self.true_mean)
        )
        by_cluster = chances[:, None] * scaling
        return SimulatedClusters(population, by_cluster, sizes, self.n_labeled_clusters, self.icc)

    def _sizes(self) -> Array:
        whole("The number of cluster sizes", len(self.cluster_sizes), 1, MAX_ROWS)
        sizes = [whole("A cluster size", size, 1, MAX_ROWS) for size in self.cluster_sizes]
        return np.resize(sizes, whole("n_clusters", self.n_clusters, 4, MAX_ROWS))


@dataclass(frozen=True)
class Stratified(Designed):
    """Binary rows with labels drawn within strata, which a method gets as ``groups``.

    The truth is the mean over all rows. A single mean or offset serves for every stratum.

    Parameters
    ----------
    sizes : tuple of int
        The rows in each stratum.
    true_means, proxy_means : tuple of float
        The mean of the label, and of the proxy, in each stratum.
    correlation : float
        The Pearson correlation of label and proxy within a stratum, before its offset.
    correlation_offsets : tuple of float
        What each stratum adds to ``correlation``.
    n_labeled : int
        The labels in all strata together.
    allocation : {"proportional", "neyman"}
        Whether strata share the labels by size, or by size times the proxy's standard deviation.

    Examples
    --------
    >>> Stratified((3000, 1000), (0.25, 0.75), (0.3, 0.7), correlation_offsets=(0, 0)).truth
    0.375
    """

    sizes: tuple[int, ...] = (500, 750, 750, 500)
    true_means: tuple[float, ...] = (0.55, 0.4, 0.55, 0.5)
    proxy_means: tuple[float, ...] = (0.5, 0.45, 0.6, 0.55)
    correlation: float = 0.5
    correlation_offsets: tuple[float, ...] = (-0.1, 0.0, -0.2, 0.0)
    n_labeled: int = 500
    allocation: Literal["proportional", "neyman"] = "proportional"

    @property
    def truth(self) -> float:
        count = len(self.sizes)
        return float(np.average(_each(self, "true_means", count, "stratum"), weights=self.sizes))

    def build(self) -> Sampler:
        sizes = np.array([whole("A stratum's size", size, 4, MAX_ROWS) for size in self.sizes], int)
        whole("The number of rows", sizes.sum(), 4, MAX_ROWS)
        p, q, offsets = (
            _each(self, name, len(sizes), "stratum")
            for name in ("true_means", "proxy_means", "correlation_offsets")
        )
        check_correlation(self.correlation, p, q, offsets)
        strata = [binary(p[k], q[k], self.correlation + offsets[k]) for k in range(len(sizes))]
        population = Population(*map(np.concatenate, zip(*strata, strict=True)))
        names = list(range(len(sizes)))
        groups = np.repeat(names, len(strata[0].y))
        return designs.stratified(population, groups, sizes, self.n_labeled, self.allocation, names)


@dataclass(frozen=True)
class MultiProxy(Designed):
    """Binary labels with several proxies, which are independent given the label.

    A method gets all of them as ``y_proxies``, and the first as ``y_proxy``.

    Parameters
    ----------
    true_mean : float
        The share of labels that are 1, and so the truth.
    proxy_means : tuple of float
        The mean of each proxy. Its length is the number of proxies.
    correlation : float
        The Pearson correlation of the label and a proxy, before that proxy's offset.
    correlation_offsets : tuple of float
        What each proxy adds to ``correlation``.
    n_labeled, n_unlabeled : int
        The rows of a dataset that have a label, and those that have only the proxies.

    Examples
    --------
    >>> from pytest_glide import dataset
    >>> three = MultiProxy(proxy_means=(0.5, 0.55, 0.6), correlation_offsets=(0, 0.1, 0.2))
    >>> dataset(three, 0)["y_proxies"].shape
    (1500, 3)
    """

    true_mean: float = 0.55
    proxy_means: tuple[float, ...] = (0.5, 0.45)
    correlation: float = 0.5
    correlation_offsets: tuple[float, ...] = (-0.05, 0.0)
    n_labeled: int = 500
    n_unlabeled: int = 1000

    @property
    def truth(self) -> float:
        return self.true_mean

    @property
    def default_correlations(self) -> list[float]:
        # The published means allow no correlation above 0.818.
        return [value for value in super().default_correlations if value != 0.9]

    def build(self) -> Sampler:
        rows = total_rows(self.n_labeled, self.n_unlabeled)
        count = whole("The number of proxies", len(self.proxy_means), 1, MAX_PROXIES)
        whole("The number of rows times proxies", rows * count, 4, 2 * MAX_ROWS)
        offsets = _each(self, "correlation_offsets", count, "proxy")
        check_correlation(self.correlation, [self.true_mean], self.proxy_means, offsets)
        population = binary(self.true_mean, self.proxy_means, np.add(self.correlation, offsets))
        return designs.uniform(population, self.n_labeled, rows, None)


def _each(scenario: Designed, name: str, count: int, thing: str) -> Any:
    values = getattr(scenario, name)
    if len(values) not in (1, count):
        raise InputError(
            f"{name} has {len(values)} values where {count} are needed. "
            f"Give one for each {thing}, or one for all."
        )
    return values * (count // len(values))
