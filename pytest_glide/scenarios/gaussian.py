"""A continuous outcome and proxy."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..errors import number
from .base import Array, Baselines, Columns, Scenario
from .designed import estimand, total_rows
from .designs import uniform_baselines
from .tables import shuffled


@dataclass(frozen=True)
class Gaussian(Scenario):
    """A bivariate normal outcome and proxy, with labels on a uniformly chosen subset of rows."""

    true_mean: float = 0.55
    proxy_mean: float = 0.5
    correlation: float = 0.5
    n_labeled: int = 500
    n_unlabeled: int = 1000
    quantile: float | None = None
    true_std: float = 1.0
    proxy_std: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        total_rows(self.n_labeled, self.n_unlabeled, self.quantile)
        number("correlation", self.correlation, -1, 1, closed=True)
        for name, low in [
            ("true_mean", -inf),
            ("proxy_mean", -inf),
            ("true_std", 0),
            ("proxy_std", 0),
        ]:
            number(name, getattr(self, name), low, inf)

    @property
    def truth(self) -> float:
        if self.quantile is None:
            return self.true_mean
        return self.true_mean + self.true_std * float(ndtri(self.quantile))

    @property
    def baselines(self) -> Baselines:
        return uniform_baselines(self.quantile)

    @property
    def constants(self) -> Mapping[str, Any]:
        return estimand(self.quantile)

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        proxy = self._proxies(rng, size)
        labeled = np.arange(proxy.shape[1]) < self.n_labeled
        index = np.flatnonzero(shuffled(rng, np.broadcast_to(labeled, proxy.shape), 2) == 1)
        y = np.full(proxy.shape, np.nan)
        y.ravel()[index] = self._outcomes(rng, proxy.take(index))
        return {"y_true": y, "y_proxy": proxy}

    def draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        labeled, unlabeled = np.hsplit(self._proxies(rng, size), [self.n_labeled])
        y = self._outcomes(rng, labeled)
        return {"y_labeled": y, "proxy_labeled": labeled, "proxy_unlabeled": unlabeled}

    def _proxies(self, rng: np.random.Generator, size: int) -> Array:
        proxy = rng.standard_normal((size, self.n_labeled + self.n_unlabeled))
        proxy *= self.proxy_std
        proxy += self.proxy_mean
        return proxy

    def _outcomes(self, rng: np.random.Generator, proxy: Array) -> Array:
        explained = (proxy - self.proxy_mean) * (self.correlation * self.true_std / self.proxy_std)
        noise = self.true_std * (1 - self.correlation**2) ** 0.5
        return np.asarray(self.true_mean + explained + noise * rng.standard_normal(proxy.shape))
