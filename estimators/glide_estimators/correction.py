"""The correction for few labels, which every default estimator and sequence shares.

A normal interval fails with few labels because its variance is too small just when the estimate is
furthest off: the sample has seen few of the rare, large residuals, or none. So each bound lies at
the larger of two distances, one for the labels that were seen and one for a label that was not.

These are equations 4 to 7 of ``docs/correction.md``, and the comments use its symbols.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from .extrapolation import REACH
from .moments import ratio
from .ranges import Range


class _Side(NamedTuple):
    prediction: Any
    """Q: the prediction for a row whose label, not yet seen, is at the end of the range."""
    skew_squared: Any
    shift: Any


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
        below, above = self._sides
        return self._margin(below, -low, z, t), self._margin(above, high, z, t)

    def interval(self, margins: tuple[Any, Any], t: Any) -> tuple[Any, Any]:
        """The bounds, which stay within the range."""
        below, above = margins
        low, high = self.range.ends(np.where(self.degrees_of_freedom < 1, np.inf, t))
        return np.maximum(self.centre - below, low), np.minimum(self.centre + above, high)

    def _margin(self, side: _Side, end: Any, z: Any, t: Any) -> Any:
        """Equations 5 to 7, for the upper side. The lower one is its mirror image."""
        # Student's margin, which allows for t² more rows like those that make the skewness.
        seen_squared = t**2 * self.variance + t**4 * side.skew_squared
        # Wilson's bound on the share of rows of which none was seen, times their residual.
        unseen = z**2 * self.weight / (1 + z**2 * self.weight) * (end - side.prediction)
        labeled_squared = np.maximum(seen_squared, unseen**2)
        return np.sqrt(labeled_squared + z**2 * self.pool_variance) + side.shift

    @cached_property
    def _sides(self) -> tuple[_Side, _Side]:
        # γ: if a few rows of one sign make up the variance, this is what each adds to the estimate.
        skew = ratio(self.third_moment, self.variance + self.pool_variance)
        # A prediction that is too low hides a mean that is higher, so the overshoots change sides.
        too_low, too_high = self.overshoot
        low, high = self.range.limits
        return (
            self._side(-self.centre, -self.range.lowest, -low, -skew, too_high),
            self._side(self.centre, self.range.highest, high, skew, too_low),
        )

    def _side(self, centre: Any, extreme: Any, limit: Any, skew: Any, overshoot: Any) -> _Side:
        """Equation 4, and all else that does not depend on the level."""
        outcome = self.range
        d = np.maximum(extreme - centre, 0)
        # The further a row's prediction is from the limit, the more room it has to be wrong.
        room = d + ratio(self.explained * outcome.variance, limit - centre, otherwise=np.inf)
        error = self._fallibility * np.minimum(room, outcome.highest - outcome.lowest)
        # The factor takes a prediction at the end of a slope's reach back to the mean.
        shift = np.where(self.degrees_of_freedom < 1, np.inf, REACH * overshoot)
        return _Side(centre + d - error, np.maximum(skew, 0) ** 2, shift)

    @cached_property
    def _fallibility(self) -> Any:
        """ω: a judge of two values can only err in full, and others err more as R² falls."""
        polarity = self.range.polarity
        return polarity + (1 - polarity) * np.sqrt(1 - self.explained)


def explained_share(left: Any, whole: Any) -> Any:
    """R², from the variance of the residuals and that of the labels."""
    return np.clip(1 - ratio(left, whole, otherwise=1), 0, 1)
