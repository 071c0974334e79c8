"""What the fixed-time estimators return. Fields are floats for one dataset, arrays for a batch."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from .correction import Correction
from .inputs import Array, miscoverage
from .printing import LEVEL, summary


@dataclass(frozen=True, repr=False)
class Estimate:
    """An estimate of a mean, which gives an interval at any level.

    Built by hand, or with ``published=True``, its error is normal, or Student-t if it has degrees
    of freedom. A default estimator's interval is corrected for few labels, and need not be centred
    on the estimate.

    Parameters
    ----------
    estimate : float or ndarray
        The point estimate, with one entry for each dataset of a batch.
    standard_error : float or ndarray
        For a default estimator, it is the one that the width of the 95% interval implies.
    degrees_of_freedom : float or ndarray, optional
        Those of Student's quantile.
    lam : float or ndarray, optional
        The weight λ on the proxy: one for each stratum or proxy where there are several.
    n_labeled : int or ndarray, optional
        The number of labelled rows.

    Examples
    --------
    >>> Estimate(0.62, standard_error=0.05)
    0.620, 95% interval 0.522 to 0.718
    """

    estimate: Any
    standard_error: Any
    degrees_of_freedom: Any = None
    lam: Any = None
    n_labeled: Any = None

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """The lower and the upper bound at this level."""
        upper_tail = 1 - miscoverage(confidence_level) / 2
        if self.degrees_of_freedom is None:
            margin = ndtri(upper_tail) * self.standard_error
        else:
            margin = stdtrit(self.degrees_of_freedom, upper_tail) * self.standard_error
        return self.estimate - margin, self.estimate + margin

    def __repr__(self) -> str:
        return summary(self.estimate, self.interval(LEVEL), self.n_labeled)


class CorrectedEstimate(Estimate):
    """An estimate whose interval allows for few labels, and so need not be centred on it."""

    def __init__(self, correction: Correction, lam: Any, n_labeled: Any) -> None:
        self.correction = correction
        # The fields are frozen, and the standard error is left until it is asked for.
        vars(self).update(
            estimate=correction.centre,
            degrees_of_freedom=correction.degrees_of_freedom,
            lam=lam,
            n_labeled=n_labeled,
        )

    @cached_property
    def standard_error(self) -> Any:
        return self.correction.standard_error

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        z, t = self.quantiles(confidence_level)
        return self.correction.interval(self.correction.margins(z, t), t)

    def quantiles(self, confidence_level: float) -> tuple[Any, Any]:
        """The normal quantile z, and Student's t."""
        upper_tail = 1 - miscoverage(confidence_level) / 2
        distinct, position = self._freedoms
        return ndtri(upper_tail), stdtrit(distinct, upper_tail)[position]

    @cached_property
    def _freedoms(self) -> tuple[Array, Array]:
        # Student's quantile is slow, and a batch has few distinct degrees of freedom.
        freedom = np.maximum(self.degrees_of_freedom, 1)
        if freedom.min() == freedom.max():
            return freedom.ravel()[:1], np.zeros((), np.intp)
        distinct, position = np.unique(freedom, return_inverse=True)
        return distinct, position.reshape(freedom.shape)

    def __repr__(self) -> str:
        return summary(self.estimate, self.interval(LEVEL), self.n_labeled, self.correction.range)


@dataclass(frozen=True, repr=False)
class BootstrapEstimate:
    """An estimate of a mean with its bootstrap draws, which gives an interval at any level.

    With ``published=True`` the interval runs between percentiles of the draws. By default it is
    the one that is corrected for few labels, widened if those percentiles lie further apart.

    Parameters
    ----------
    estimate, standard_error : float or ndarray
        As published, the mean and spread of the draws. By default, as for `Estimate`.
    draws : ndarray
        The published method's draws, sorted along the last axis.
    n_labeled : int or ndarray, optional
        The number of labelled rows.

    Examples
    --------
    >>> draws = np.linspace(0, 1, 201)
    >>> BootstrapEstimate(draws.mean(), draws.std(), draws)
    0.500, 95% interval 0.025 to 0.975
    """

    estimate: Any
    standard_error: Any
    draws: Array
    n_labeled: Any = None

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """The lower and the upper bound at this level."""
        tail = miscoverage(confidence_level) / 2
        return self._percentile(tail), self._percentile(1 - tail)

    def _percentile(self, share: float) -> Any:
        # np.quantile would partition the sorted draws again at every level.
        below, fraction = divmod(share * (self.draws.shape[-1] - 1), 1)
        low, high = self.draws[..., int(below)], self.draws[..., int(below) + 1]
        return low + fraction * (high - low)

    def __repr__(self) -> str:
        return summary(self.estimate, self.interval(LEVEL), self.n_labeled)


@dataclass(frozen=True, repr=False, kw_only=True)
class CorrectedBootstrap(BootstrapEstimate):
    """The corrected interval, widened to the published one's width if that is more."""

    analytic: CorrectedEstimate
    published: BootstrapEstimate

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        correction = self.analytic.correction
        z, t = self.analytic.quantiles(confidence_level)
        below, above = correction.margins(z, t)
        lower, upper = self.published.interval(confidence_level)
        extra = np.maximum((upper - lower) - (below + above), 0) / 2
        return correction.interval((below + extra, above + extra), t)

    def __repr__(self) -> str:
        outcome = self.analytic.correction.range
        return summary(self.estimate, self.interval(LEVEL), self.n_labeled, outcome)


@dataclass(frozen=True, repr=False)
class QuantileEstimate:
    """A sample quantile. Its interval runs between two order statistics and never undercovers.

    Parameters
    ----------
    quantile : float
        Which quantile it is: 0.5 for the median.
    ordered : ndarray
        The labels, sorted along the last axis.
    ranks : ndarray
        How many rows lie at or before each ordered value.

    Examples
    --------
    >>> QuantileEstimate(0.5, np.arange(10.0, 30), ranks=np.arange(1, 21))
    19.00, 95% interval 15.00 to 24.00 (20 labels)
    """

    quantile: float
    ordered: Array
    ranks: Array

    @property
    def estimate(self) -> Any:
        return self._ranked(np.ceil(np.round(self.quantile * self.ranks[..., -1], 9)))

    def interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """The lower and the upper bound at this level. With too few labels, one is infinite."""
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

    def __repr__(self) -> str:
        return summary(self.estimate, self.interval(LEVEL), self.ranks[..., -1])

    def _at_most(self, rows: int, size: int) -> float:
        """The chance that no more than so many rows fall below the quantile."""
        return float(bdtr(rows, size, self.quantile))

    def _ranked(self, rank: Array) -> Any:
        position = np.argmax(self.ranks >= rank[..., None], axis=-1, keepdims=True)
        return np.take_along_axis(self.ordered, position, axis=-1)[..., 0][()]
