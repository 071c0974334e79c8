"""Sums of paired values, and the standard errors that follow from them."""

from dataclasses import dataclass
from math import inf, isfinite, log, nan, sqrt

import numpy as np

from ..scenarios.base import Array

EPOCHS = 50
"""Counts that grow by half each time reach the limit on replications in fewer steps than this."""


@dataclass(frozen=True, slots=True)
class Pairs:
    """The sums of a, b, a², b² and ab. Those of two samples add up with ``+``."""

    count: float = 0
    a: float = 0.0
    b: float = 0.0
    aa: float = 0.0
    bb: float = 0.0
    ab: float = 0.0

    @classmethod
    def of(cls, a: Array, b: Array, weights: Array | None = None) -> "Pairs":
        """Pairs with a value that is not finite are left out."""
        if weights is not None:
            finite = np.isfinite(a) & np.isfinite(b)
            a, b, weights = a[finite], b[finite], weights[finite]
            terms = np.ones(len(a)), a, b, a * a, b * b, a * b
            return cls(*(float(weights @ term) for term in terms))
        squares = a @ a, b @ b
        if not isfinite(sum(squares)):
            finite = np.isfinite(a) & np.isfinite(b)
            a, b = a[finite], b[finite]
            squares = a @ a, b @ b
        return cls(len(a), *map(float, (np.add.reduce(a), np.add.reduce(b), *squares, a @ b)))

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(
            self.count + other.count,
            self.a + other.a,
            self.b + other.b,
            self.aa + other.aa,
            self.bb + other.bb,
            self.ab + other.ab,
        )

    def mean(self) -> tuple[float, float]:
        """The mean of a, and its standard error."""
        return self._mean(self.a, self.aa)

    def spread(self) -> tuple[float, float]:
        """The standard deviation of a, and its standard error if a is normal."""
        spread = sqrt(max(self._covariance(self.aa, self.a, self.a), 0.0))
        return spread, spread / sqrt(2 * max(self.count - 1, 1))

    def root_mean(self) -> tuple[float, float]:
        """The square root of the mean of b, and its standard error by the delta method."""
        mean, se = self._mean(self.b, self.bb)
        root = sqrt(mean)
        return root, se / (2 * root) if root else 0.0

    def ratio(self) -> tuple[float, float]:
        """mean(a) / mean(b), and its standard error by the delta method."""
        if not self.count:
            return nan, nan
        if self.b == 0:
            return (inf if self.a else 1.0), 0.0
        ratio = self.a / self.b
        variance = (
            self._covariance(self.aa, self.a, self.a)
            - 2 * ratio * self._covariance(self.ab, self.a, self.b)
            + ratio**2 * self._covariance(self.bb, self.b, self.b)
        )
        return ratio, sqrt(max(variance, 0.0) * self.count) / self.b

    def _mean(self, total: float, squares: float) -> tuple[float, float]:
        if not self.count:
            return nan, nan
        variance = max(self._covariance(squares, total, total), 0.0)
        return total / self.count, sqrt(variance / self.count)

    def _covariance(self, products: float, first: float, second: float) -> float:
        if self.count < 2:
            return nan
        return (products - first * second / self.count) / (self.count - 1)


def share(count: float, total: float) -> tuple[float, float]:
    """A proportion, and s/√R with s the sample standard deviation of the indicators."""
    if total < 2:
        return (count / total if total else nan), nan
    return count / total, sqrt(count * (total - count) / (total - 1)) / total


def reach(values: Array) -> float:
    """How many standard deviations the farthest of the finite values lies from their mean."""
    values = values[np.isfinite(values)]
    spread = values.std() if len(values) else 0
    return float(abs(values - values.mean()).max() / spread) if spread else 0.0


def z_at_any_time(risk: float, runs: int = 1) -> float:
    """How many standard errors a normal mean strays only at that risk, wherever its runs stop.

    Each epoch gets a share of the risk, and one straight boundary serves it at a cost of 1%.
    """
    return sqrt(2 * 1.0104 * log(EPOCHS**runs / risk))


def tail_factor(z: float, reach: float, count: float) -> float:
    """What turns z standard errors of a mean into a margin that heavy tails do not break.

    Bernstein's inequality adds z²/3 times the largest deviation, over the count. A sample that
    misleads is one that lacks its largest values, so twice the deviation that was seen stands in.
    """
    return 1 + 2 * z * reach / (3 * sqrt(max(count, 1)))
