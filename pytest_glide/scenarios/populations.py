"""What the data are: populations of outcomes and proxies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, number
from .base import Array


class Population(NamedTuple):
    """Rows with their chances of being drawn; None makes them equally likely."""

    y: Array
    proxies: Array
    """One proxy, or a table with a column for each."""
    chances: Array | None

    @property
    def first_proxy(self) -> Array:
        return self.proxies if self.proxies.ndim == 1 else self.proxies[:, 0]


class BivariateNormal(NamedTuple):
    true_mean: float
    proxy_mean: float
    true_std: float
    proxy_std: float
    correlation: float

    def proxies(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        proxy = rng.standard_normal(shape)
        proxy *= self.proxy_std
        proxy += self.proxy_mean
        return proxy

    def outcomes(self, rng: np.random.Generator, proxy: Array) -> Array:
        explained = (proxy - self.proxy_mean) * (self.correlation * self.true_std / self.proxy_std)
        noise = self.true_std * (1 - self.correlation**2) ** 0.5
        return np.asarray(self.true_mean + explained + noise * rng.standard_normal(proxy.shape))


def check_correlation(
    correlation: float,
    true_means: Sequence[float],
    proxy_means: Sequence[float],
    offsets: Sequence[float],
) -> None:
    """Refuse a correlation that would give some pair of binary variables a negative cell."""
    p = np.array([number("A binary true mean", mean, 0, 1) for mean in true_means])
    q = np.array([number("A binary proxy mean", mean, 0, 1) for mean in proxy_means])
    spread = np.sqrt(p * (1 - p) * q * (1 - q))
    low = np.max(-np.minimum(p * q, (1 - p) * (1 - q)) / spread - offsets)
    high = np.min(np.minimum(p * (1 - q), q * (1 - p)) / spread - offsets)
    if not low - 1e-12 <= correlation <= high + 1e-12:
        inward = np.ceil(low * 1e4 - 1e-6) / 1e4, np.floor(high * 1e4 + 1e-6) / 1e4
        raise InputError(
            f"correlation={correlation:g} is impossible for binary data with true mean "
            f"{_listed(true_means)} and proxy mean {_listed(proxy_means)}. The possible range is "
            f"{inward[0]:.4f} to {inward[1]:.4f}: choose correlations in it, or closer means."
        )


def binary(true_mean: float, proxy_means: ArrayLike, correlations: ArrayLike) -> Population:
    """A binary outcome, and binary proxies that are independent given the outcome."""
    p, q = true_mean, np.atleast_1d(proxy_means)
    both = p * q + np.array(correlations) * np.sqrt(p * (1 - p) * q * (1 - q))
    proxy_rate = np.clip([(q - both) / (1 - p), both / p], 0, 1)
    y, *proxies = np.indices((2,) * (1 + len(q))).reshape(1 + len(q), -1)
    table = np.transpose(proxies)
    given_y = np.where(table, proxy_rate[y], 1 - proxy_rate[y]).prod(axis=1)
    shaped = table.reshape(-1, *np.shape(proxy_means)).astype(float)
    return Population(y.astype(float), shaped, np.where(y, p, 1 - p) * given_y)


def _listed(means: Sequence[float]) -> str:
    return ", ".join(f"{mean:g}" for mean in means[:6]) + (", ..." if len(means) > 6 else "")
