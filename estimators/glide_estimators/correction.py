"""The correction for few labels, which every default estimator and sequence shares.

A normal interval fails with few labels because its variance is too small just when the estimate is
furthest off: the sample has seen few of the rare, large residuals, or none. So each bound lies at
the larger of two distances, one for the labels that were seen and one for a label that was not.

These are equations 4 to 7 of ``docs/estimators.md``, and the comments use its symbols.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from .moments import ratio
from .ranges import Range
from .slopes import REACH

BELOW, ABOVE = -1, 1


@dataclass(frozen=True)
class Correction:
    """All that an interval needs, whatever the design."""

    estimate: Any
    """θ̂."""
    variance: Any
    """V: the estimate's variance from the labelled units."""
    pool_variance: Any
    """W: its variance from the unlabelled ones."""
    third_moment: Any
    """K: its third central moment."""
    weight: Any
    """w: one label's weight in the estimate, which is 1/n in a uniform sample."""
    explained: Any
    """R²: the share of the labels' variance that the proxy and the strata explain."""
    overshoot: tuple[Any, Any]
    """E: how far the pool's predictions lie below and above all labelled ones, on average."""
    degrees_of_freedom: Any
    range: Range

    @cached_property
    def centre(self) -> Any:
        """The estimate, brought within the range."""
        return np.clip(self.estimate, *self.range.limits)

    @cached_property
    def errors_by_side(self) -> tuple[Any, Any]:
        """The standard errors that the margins below and above imply at level 0.95."""
        z = ndtri(0.975)
        below, above = self.margins(z, z)
        return below / z, above / z

    @property
    def standard_error(self) -> Any:
        below, above = self.errors_by_side
        return (below + above) / 2

    def margins(self, z: Any, t: Any) -> tuple[Any, Any]:
        """How far the bounds lie below and above the centre, for a normal and a t quantile."""
        low, high = self.range.ends(z)
        # A prediction that is too low hides a mean that is higher, so the overshoots change sides.
        # The factor takes a prediction at the end of a slope's reach back to the mean.
        too_low, too_high = self.overshoot
        return (
            self._margin(BELOW, self.range.lowest, low, z, t) + REACH * too_high,
            self._margin(ABOVE, self.range.highest, high, z, t) + REACH * too_low,
        )

    def interval(self, margins: tuple[Any, Any], t: Any) -> tuple[Any, Any]:
        """The bounds, which stay within the range."""
        below, above = margins
        low, high = self.range.ends(np.where(self.degrees_of_freedom < 1, np.inf, t))
        return np.maximum(self.centre - below, low), np.minimum(self.centre + above, high)

    def _margin(self, side: int, extreme: Any, end: Any, z: Any, t: Any) -> Any:
        residual = self._unseen_residual(side, extreme, end)
        labeled = np.maximum(self._seen(side, t), self._unseen(residual, z))
        margin = np.sqrt(labeled * labeled + z * z * self.pool_variance)
        return np.where(self.degrees_of_freedom < 1, np.inf, margin)

    def _seen(self, side: int, t: Any) -> Any:
        """Student's margin. On the side of the long tail, it allows for t² more such rows."""
        more_rows = t * t * np.maximum(side * self._skew, 0)
        return np.sqrt(t * t * self.variance + more_rows * more_rows)

    def _unseen(self, residual: Any, z: Any) -> Any:
        """The residual, times Wilson's bound on the share of rows of which none was seen."""
        return residual * (z * z * self.weight / (1 + z * z * self.weight))

    def _unseen_residual(self, side: int, extreme: Any, end: Any) -> Any:
        """D: the residual of a row whose label is at this end of the range."""
        outcome = self.range
        to_extreme = np.maximum(side * (extreme - self.centre), 0)
        beyond_labels = side * (end - self.centre) - to_extreme
        # The further a row's prediction is from the extreme, the more room it has to be wrong.
        room = to_extreme + ratio(self.explained * outcome.variance, to_extreme, otherwise=np.inf)
        among_labels = np.minimum(room, outcome.highest - outcome.lowest)
        return beyond_labels + self._fallibility * among_labels

    @cached_property
    def _skew(self) -> Any:
        """γ: if a few rows of one sign make up the variance, what each adds to the estimate."""
        return ratio(self.third_moment, self.variance + self.pool_variance)

    @cached_property
    def _fallibility(self) -> Any:
        """ω: a judge of two values can only err in full, and others err more as R² falls."""
        polarity = self.range.polarity
        return polarity + (1 - polarity) * np.sqrt(1 - self.explained)


def explained_share(left: Any, whole: Any) -> Any:
    """R², from the variance of the residuals and that of the labels."""
    return np.clip(1 - ratio(left, whole, otherwise=1), 0, 1)
