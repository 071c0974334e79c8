"""Running sums of paired values, and the standard errors that follow from them."""

from math import inf, isfinite, nan, sqrt

import numpy as np

from ..scenarios.base import Array


class Pairs:
    def __init__(self) -> None:
        self.count = 0
        self._sums = np.zeros(5)

    def add(self, a: Array, b: Array) -> None:
        """Pairs with a value that is not finite are left out."""
        squares = a @ a, b @ b
        if not isfinite(sum(squares)):
            finite = np.isfinite(a) & np.isfinite(b)
            a, b = a[finite], b[finite]
            squares = a @ a, b @ b
        self.count += len(a)
        self._sums += np.add.reduce(a), np.add.reduce(b), *squares, a @ b

    def mean(self, which: int) -> float:
        return float(self._sums[which]) / self.count if self.count else nan

    def variance(self, which: int) -> float:
        return max(self._covariance(2 + which, which, which), 0.0)

    def mean_se(self, which: int) -> float:
        return sqrt(self.variance(which) / max(self.count, 1))

    def root_mean(self, which: int) -> tuple[float, float]:
        """The square root of a mean, and its standard error by the delta method."""
        root = sqrt(self.mean(which))
        return root, self.mean_se(which) / (2 * root) if root else 0.0

    def ratio(self) -> tuple[float, float]:
        """mean(a) / mean(b), and its standard error by the delta method."""
        a, b = self.mean(0), self.mean(1)
        if b == 0:
            return (inf if a else 1.0), 0.0
        ratio = a / b
        spread = (
            self.variance(0) - 2 * ratio * self._covariance(4, 0, 1) + ratio**2 * self.variance(1)
        )
        return ratio, sqrt(max(spread, 0.0) / max(self.count, 1)) / b

    def _covariance(self, product: int, first: int, second: int) -> float:
        if self.count < 2:
            return nan
        centred = float(self._sums[product]) - self.count * self.mean(first) * self.mean(second)
        return centred / (self.count - 1)


def share(count: int, total: int) -> tuple[float, float]:
    """A proportion, and s/√R with s the sample standard deviation of the indicators."""
    if total < 2:
        return (count / total if total else nan), nan
    return count / total, sqrt(count * (total - count) / (total - 1)) / total
