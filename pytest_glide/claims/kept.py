"""The intervals that a cell has kept, and what would have made them cover."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt

import numpy as np
from scipy.special import ndtri

from ..scenarios.base import Array
from .tally import Tally


@dataclass(frozen=True, eq=False)
class Kept:
    """Bounds and centres, less the truth. A centre is the estimate, or else the midpoint."""

    low: Array
    high: Array
    centre: Array

    @classmethod
    @np.errstate(invalid="ignore")
    def of(cls, tally: Tally) -> "Kept":
        truth, estimate = tally.kept("truth"), tally.kept("deviation")
        low, high = tally.kept("lower") - truth, tally.kept("upper") - truth
        inside = (low < estimate) & (estimate < high)
        return cls(low, high, np.where(inside, estimate, (low + high) / 2))

    def moved(self, by: float) -> "Kept":
        return Kept(self.low + by, self.high + by, self.centre + by)

    @np.errstate(all="ignore")
    def recentred(self) -> "Kept":
        """With each centre where the truth typically lies, if that is clearly not the middle."""
        width = self.high - self.low
        places = (-self.low / width)[self.finite & (width > 0)]
        if not len(places) or abs(np.mean(places < 0.5) - 0.5) < 1.5 / sqrt(len(places)):
            return self
        return Kept(self.low, self.high, self.low + np.clip(np.median(places), 0.1, 0.9) * width)

    @cached_property
    def missed(self) -> Array:
        return (self.low > 0) | (self.high < 0)

    @property
    def rate(self) -> float:
        return float(self.missed.mean())

    @property
    def tails(self) -> tuple[float, float]:
        """The shares that lie below the truth, and above it."""
        return float(np.mean(self.high < 0)), float(np.mean(self.low > 0))

    @cached_property
    def finite(self) -> Array:
        return np.asarray(np.isfinite(self.high - self.low))

    @cached_property
    @np.errstate(all="ignore")
    def needs(self) -> Array:
        """By what factor each must be stretched about its centre to reach the truth."""
        reach = np.where(self.centre > 0, self.centre - self.low, self.high - self.centre)
        factor = abs(self.centre) / reach
        return np.where(np.isnan(factor), np.where(self.missed, inf, 0), factor)

    @property
    def is_one_sided(self) -> bool:
        return bool(np.mean(np.isfinite(self.low) != np.isfinite(self.high)) > 0.5)

    @property
    def clearance(self) -> Array:
        """How far the truth lies inside the nearer bound."""
        return np.asarray(np.minimum(-self.low, self.high))

    @property
    def offset(self) -> float:
        """Moved back by this, as many would lie below the truth as above it."""
        return float(np.median([self.low[self.finite], self.high[self.finite]]))


@np.errstate(all="ignore")
def needed_by_all(low: Array, high: Array, missed: Array) -> Array:
    """For each row of intervals, the stretch about their midpoints at which they all reach 0."""
    factor = np.fmax.reduce(abs(low + high) / (high - low), axis=1, initial=0)
    # No stretch moves the finite bound of a one-sided interval.
    return np.where(missed & (factor <= 1), inf, factor)


def enough(values: Array, share: float) -> float:
    """The least value that at least this share of them do not exceed."""
    return float(np.quantile(values, min(max(share, 0), 1), method="inverted_cdf"))


def enough_within(values: Array, share: float, count: float, errors: float) -> tuple[float, float]:
    """The range in which ``enough`` would lie in a sample without end."""
    margin = errors * sqrt(share * (1 - share) / count)
    return enough(values, share - margin), enough(values, share + margin)


def z_of(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def degrees_of_freedom(widths: Array) -> float:
    """Those of a standard error that varies as much as these widths do."""
    widths = widths[(widths > 0) & (widths < inf)]
    variance = float(np.log(widths).var()) if len(widths) else 0
    return 1 + 1 / (2 * max(variance, 1e-9))


def wider(factor: float) -> str:
    if factor >= 1.995:
        return f"{times(factor)} times as wide"
    return f"{factor - 1:.0%} wider" if factor > 1.02 else f"{100 * (factor - 1):.2g}% wider"


def times(factor: float) -> str:
    return f"{factor:.1f}" if factor < 10 else f"{factor:,.0f}"


def widening_remedy(factor: float, what: str = "Intervals") -> str:
    return f" {what} {wider(factor)} would cover." if 1 < factor < inf else ""
