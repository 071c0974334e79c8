"""Sums that merge with ``+``, and the means and standard errors that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf, isfinite, nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from ..scenarios.base import Array

KEPT = 50_000
"""Percentiles need whole samples, and use this many replications at most."""
KEPT_IN_ALL, KEPT_AT_LEAST = 1_000_000, 400
"""A claim with many coordinates keeps fewer replications of each."""


@dataclass(frozen=True)
class Sums:
    """Named totals over datasets. Those of consecutive spans merge with ``+``.

    Parameters
    ----------
    totals : dict of arrays
        Each has the coordinates on its first axis. ``sums[name]`` gives one, or 0 if it is absent.
    samples : tuple of dicts of arrays, optional
        Values that are kept whole, each of shape (coordinates, datasets). ``sums.kept(name)``
        gives them for all spans so far.

    Attributes
    ----------
    is_exact : bool
        Whether they are over listed outcomes, and so have no Monte Carlo error.

    Examples
    --------
    >>> import numpy as np
    >>> (Sums({"high": np.array([3.0])}) + Sums({"high": np.array([4.0])}))["high"]
    array([7.])
    """

    totals: Mapping[str, Array] = field(default_factory=dict)
    samples: tuple[Mapping[str, Array], ...] = ()
    is_exact: bool = False
    _kept: dict[str, Array] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __getitem__(self, name: str) -> Any:
        return self.totals.get(name, 0)

    def __add__(self, later: "Sums") -> "Sums":
        if not (self.totals or self.samples):
            return later
        totals = {name: self[name] + total for name, total in later.totals.items()}
        return Sums({**self.totals, **totals}, self.samples + later.samples, later.is_exact)

    def only(self, coordinates: Array) -> "Sums":
        """With the totals of the coordinates that are False set to 0."""
        totals = {name: np.where(coordinates, total.T, 0).T for name, total in self.totals.items()}
        return replace(self, totals=totals)

    def kept(self, name: str) -> Array:
        if name not in self._kept:
            parts = [sample[name] for sample in self.samples if name in sample] or [
                np.empty((0, 0))
            ]
            self._kept[name] = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        return self._kept[name]


def to_keep(rows: Array, coordinates: int, chances: Array | None) -> slice | Array:
    """Which of a span's rows go into a kept sample, by position."""
    most = max(KEPT_AT_LEAST, min(KEPT, KEPT_IN_ALL // coordinates))
    if chances is None:
        count = np.searchsorted(rows, most)
        # Positions make a copy. A view of a part would keep the whole span in memory.
        return slice(None) if count == len(rows) else np.arange(count)
    # Each listed outcome comes as often as a sample of that size would hold it.
    times = np.diff(np.round(most * np.cumsum(chances)), prepend=0).astype(int)[rows]
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(rows)), times))


class Moments(NamedTuple):
    """The sums of the powers of one coordinate's finite values."""

    n: float = 0
    first: float = 0
    second: float = 0
    fourth: float = 0

    def mean(self) -> tuple[float, float]:
        """Here and below, the second number is the standard error of the first."""
        return _mean(self.n, self.first, self.second)

    def deviation(self) -> tuple[float, float]:
        """The standard deviation. Its error is that of normal values."""
        deviation = sqrt(max(_covariance(self.n, self.second, self.first, self.first), 0.0))
        return deviation, deviation / sqrt(2 * max(self.n - 1, 1))

    def root_mean_square(self) -> tuple[float, float]:
        mean, se = _mean(self.n, self.second, self.fourth)
        root = sqrt(mean)
        return root, se / (2 * root) if root else 0.0


class Pairs(NamedTuple):
    """The sums of a, b, a², b² and ab, over the datasets where both are finite."""

    n: float = 0
    a: float = 0
    b: float = 0
    aa: float = 0
    bb: float = 0
    ab: float = 0

    def ratio(self) -> tuple[float, float]:
        """mean(a) / mean(b), and its standard error by the delta method."""
        if not self.n:
            return nan, nan
        if self.b == 0:
            return (inf if self.a else 1.0), 0.0
        ratio = self.a / self.b
        variance = (
            _covariance(self.n, self.aa, self.a, self.a)
            - 2 * ratio * _covariance(self.n, self.ab, self.a, self.b)
            + ratio**2 * _covariance(self.n, self.bb, self.b, self.b)
        )
        return ratio, sqrt(max(variance, 0.0) * self.n) / self.b


@np.errstate(invalid="ignore", over="ignore")
def moments(values: Array, weights: Array | None = None) -> Array:
    """A row of ``Moments`` for each row of values."""
    squares = values * values
    sums = np.empty((len(values), 4))
    sums[:, 2] = np.vecdot(values, values)
    if weights is None and isfinite(sums[:, 2].sum()):
        sums[:, 0], sums[:, 1] = values.shape[1], values.sum(axis=1)
        sums[:, 3] = np.vecdot(squares, squares)
        return sums
    return _weighted(np.isfinite(values), weights, [1, values, squares, squares * squares])


@np.errstate(invalid="ignore", over="ignore")
def pairs(a: Array, b: Array, weights: Array | None = None) -> Array:
    """A row of ``Pairs`` for each row of the two arrays."""
    sums = np.empty((len(a), 6))
    sums[:, 3], sums[:, 4] = np.vecdot(a, a), np.vecdot(b, b)
    if weights is None and isfinite(sums[:, 3:5].sum()):
        sums[:, 0], sums[:, 1], sums[:, 2] = a.shape[1], a.sum(axis=1), b.sum(axis=1)
        sums[:, 5] = np.vecdot(a, b)
        return sums
    return _weighted(np.isfinite(a) & np.isfinite(b), weights, [1, a, b, a * a, b * b, a * b])


def share(count: float, total: float) -> tuple[float, float]:
    """A proportion, and s/√R with s the sample standard deviation of the indicators."""
    return _mean(total, count, count)


def reach(values: Array) -> float:
    """How many standard deviations the farthest of the finite values lies from their mean."""
    if not isfinite(total := values.sum()):
        values = values[np.isfinite(values)]
        total = values.sum()
    if not len(values):
        return 0.0
    centred = values - total / len(values)
    deviation = sqrt(centred @ centred / len(values))
    return float(max(centred.max(), -centred.min()) / deviation) if deviation else 0.0


def _weighted(finite: Array, weights: Array | None, terms: list[Any]) -> Array:
    weights = finite if weights is None else finite * weights
    counted = weights > 0
    sums = [(np.where(counted, term, 0.0) * weights).sum(axis=1) for term in terms]
    return np.stack(sums, axis=1)


def _mean(count: float, total: float, squares: float) -> tuple[float, float]:
    if not count:
        return nan, nan
    return total / count, sqrt(max(_covariance(count, squares, total, total), 0.0) / count)


def _covariance(count: float, products: float, first: float, second: float) -> float:
    return nan if count < 2 else (products - first * second / count) / (count - 1)
