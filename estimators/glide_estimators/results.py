"""What the fixed-time estimators return. Fields are floats for one dataset, arrays for a batch."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from .correction import Correction
from .inputs import Array, miscoverage


@dataclass(frozen=True)
class Estimate:
    """An estimate whose error is normal, or Student-t if it has degrees of freedom."""

    estimate: Any
    standard_error: Any
    degrees_of_freedom: Any = None
    lam: Any = None
    """The weight λ on the proxy: one per stratum or proxy where there are several."""

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        upper_tail = 1 - miscoverage(confidence_level) / 2
        if self.degrees_of_freedom is None:
            margin = ndtri(upper_tail) * self.standard_error
        else:
            margin = stdtrit(self.degrees_of_freedom, upper_tail) * self.standard_error
        return self.estimate - margin, self.estimate + margin


@dataclass(frozen=True)
class CorrectedEstimate(Estimate):
    """An estimate whose interval allows for few labels, and so need not be centred on it."""

    # These follow from the correction, so dataclasses.replace must not seem to change them.
    estimate: Any = field(init=False)
    standard_error: Any = field(init=False)
    degrees_of_freedom: Any = field(init=False)
    correction: Correction = field(repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "estimate", self.correction.centre)
        object.__setattr__(self, "standard_error", self.correction.standard_error)
        object.__setattr__(self, "degrees_of_freedom", self.correction.degrees_of_freedom)

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        middle, margin = self.reach(confidence_level)
        return self.correction.limited(middle - margin, middle + margin)

    def reach(self, confidence_level: float) -> tuple[Any, Any]:
        upper_tail = 1 - miscoverage(confidence_level) / 2
        distinct, position = self._freedoms
        return self.correction.reach(ndtri(upper_tail), stdtrit(distinct, upper_tail)[position])

    @cached_property
    def _freedoms(self) -> tuple[Array, Array]:
        # Student's quantile is slow, and a batch has few distinct degrees of freedom.
        freedom = np.maximum(self.degrees_of_freedom, 1)
        if freedom.min() == freedom.max():
            return freedom.ravel()[:1], np.zeros((), np.intp)
        distinct, position = np.unique(freedom, return_inverse=True)
        return distinct, position.reshape(freedom.shape)


@dataclass(frozen=True)
class BootstrapEstimate:
    """The mean and spread of the sorted bootstrap ``draws``; intervals are their percentiles."""

    estimate: Any
    standard_error: Any
    draws: Array = field(repr=False)

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        tail = miscoverage(confidence_level) / 2
        return self._percentile(tail), self._percentile(1 - tail)

    def _percentile(self, share: float) -> Any:
        # np.quantile would partition the sorted draws again at every level.
        below, fraction = divmod(share * (self.draws.shape[-1] - 1), 1)
        low, high = self.draws[..., int(below)], self.draws[..., int(below) + 1]
        return low + fraction * (high - low)


@dataclass(frozen=True)
class CorrectedBootstrap(BootstrapEstimate):
    """The corrected interval, with the draws' percentiles in place of a normal distribution's."""

    analytic: CorrectedEstimate = field(repr=False)
    draws_mean: Any = field(repr=False)
    draws_spread: Any = field(repr=False)

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        middle, margin = self.analytic.reach(confidence_level)
        normal = ndtri(1 - miscoverage(confidence_level) / 2) * self.draws_spread
        scale = np.minimum(margin / (normal + (normal == 0)), 1) ** 2
        below, above = (
            np.sqrt(abs(margin**2 + scale * ((end - self.draws_mean) ** 2 - normal**2)))
            for end in super().interval(confidence_level)
        )
        return self.analytic.correction.limited(middle - below, middle + above)


@dataclass(frozen=True)
class QuantileEstimate:
    """A sample quantile. Its interval runs between two order statistics and never undercovers."""

    quantile: float
    ordered: Array = field(repr=False)
    ranks: Array = field(repr=False)
    """How many rows lie at or before each ordered value."""

    @property
    def estimate(self) -> Any:
        return self._ranked(np.ceil(np.round(self.quantile * self.ranks[..., -1], 9)))

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        tail, sizes = miscoverage(confidence_level) / 2, self.ranks[..., -1]
        low, high = np.empty(sizes.shape), np.empty(sizes.shape)
        for n in np.unique(sizes).astype(int):
            cdf = partial(self._at_most, size=n)
            low[sizes == n] = bisect_right(range(n + 1), tail, key=cdf)
            high[sizes == n] = bisect_left(range(n + 1), 1 - tail, key=cdf) + 1
        return (
            np.where(low < 1, -np.inf, self._ranked(low))[()],
            np.where(high > sizes, np.inf, self._ranked(high))[()],
        )

    def _at_most(self, rows: int, size: int) -> float:
        """The chance that no more than so many rows fall below the quantile."""
        return float(bdtr(rows, size, self.quantile))

    def _ranked(self, rank: Array) -> Any:
        position = np.argmax(self.ranks >= rank[..., None], axis=-1, keepdims=True)
        return np.take_along_axis(self.ordered, position, axis=-1)[..., 0][()]
