"""A continuous outcome and proxy."""

from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.special import ndtri

from ..errors import number
from . import baselines
from .base import Baselines, Columns
from .designed import Designed, Sampler, total_rows
from .populations import BivariateNormal
from .tables import shuffled


@dataclass(frozen=True)
class Gaussian(Designed):
    """A bivariate normal label and proxy, with labels on a uniformly chosen subset of the rows.

    Parameters
    ----------
    true_mean : float
        The mean of the label, and so the truth.
    proxy_mean : float
        The mean of the proxy. By default it is biased.
    correlation : float
        The Pearson correlation of label and proxy.
    n_labeled, n_unlabeled : int
        The rows of a dataset that have a label, and those that have only the proxy.
    quantile : float, optional
        Makes that quantile of the label the truth, in place of its mean.
    true_std, proxy_std : float
        The standard deviations of the label and of the proxy.

    Examples
    --------
    >>> round(Gaussian(true_mean=0, true_std=10, quantile=0.975).truth, 1)
    19.6
    """

    true_mean: float = 0.55
    proxy_mean: float = 0.5
    correlation: float = 0.5
    n_labeled: int = 500
    n_unlabeled: int = 1000
    quantile: float | None = None
    true_std: float = 1.0
    proxy_std: float = 1.0

    @property
    def truth(self) -> float:
        if self.quantile is None:
            return self.true_mean
        return self.true_mean + self.true_std * float(ndtri(self.quantile))

    def build(self) -> Sampler:
        rows = total_rows(self.n_labeled, self.n_unlabeled, self.quantile)
        population = BivariateNormal(
            number("true_mean", self.true_mean, -inf, inf),
            number("proxy_mean", self.proxy_mean, -inf, inf),
            number("true_std", self.true_std, 0, inf),
            number("proxy_std", self.proxy_std, 0, inf),
            number("correlation", self.correlation, -1, 1, closed=True),
        )
        return NormalRows(population, self.n_labeled, rows, baselines.uniform(self.quantile))


@dataclass(frozen=True)
class NormalRows:
    """Labels a uniformly chosen subset of the rows, and draws outcomes only for those."""

    population: BivariateNormal
    labeled: int
    rows: int
    baselines: Baselines
    tabulation = None

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        proxy = self.population.proxies(rng, (size, self.rows))
        labeled = np.arange(self.rows) < self.labeled
        index = np.flatnonzero(shuffled(rng, np.broadcast_to(labeled, proxy.shape), 2) == 1)
        y = np.full(proxy.shape, np.nan)
        y.ravel()[index] = self.population.outcomes(rng, proxy.take(index))
        return {"y_true": y, "y_proxy": proxy}

    def arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        proxy = self.population.proxies(rng, (size, self.rows))
        labeled, unlabeled = np.hsplit(proxy, [self.labeled])
        y = self.population.outcomes(rng, labeled)
        return {"y_labeled": y, "proxy_labeled": labeled, "proxy_unlabeled": unlabeled}
