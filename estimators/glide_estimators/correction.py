"""The correction for few labels, which every default estimator and sequence shares.

A normal interval fails with few labels because its variance is too small just when the estimate is
furthest off: the sample has seen few of the rare, large residuals, or none. So the variance gains
z²/2 + 2 imagined rows with such a residual. Its size is the one that the skewness shows or, until
the labels show enough, the one that the outcome's range allows.

The form follows Wilson's interval and Edgeworth's expansion of a studentised mean. The constants
were chosen by simulation, and ``benchmarks/few_labels.py`` measures the result.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .ranges import Range


class _Terms(NamedTuple):
    """What does not depend on the level."""

    rare: Any
    """The square of what one imagined row adds to the estimate."""
    pull: Any
    lean: Any
    stretch: Any
    step: Any


@dataclass(frozen=True)
class Correction:
    estimate: Any
    variance: Any
    """Of the estimate, from the labelled units."""
    pool_variance: Any
    """Of the estimate, from the unlabelled ones."""
    third_moment: Any
    """Of the estimate."""
    weight: Any
    """One label's weight in the estimate: 1/n in a uniform sample."""
    explained: Any
    """The share of the labels' variance that the proxy and the strata explain."""
    degrees_of_freedom: Any
    range: Range
    on_lattice: Any = False
    """Whether discrete labels move the estimate in equal steps, as they do a plain mean."""
    least_weight: Any = None
    """Where ``weight`` allows for clusters that have not been seen, the weight without them."""

    @cached_property
    def centre(self) -> Any:
        return np.minimum(np.maximum(self.estimate, self.range.floor), self.range.ceiling)

    @cached_property
    def standard_error(self) -> Any:
        """With the four imagined rows of an interval at z = 2."""
        return np.sqrt(self.variance + self.pool_variance + 4 * self._terms.rare)

    def reach(self, z: Any, t: Any) -> tuple[Any, Any]:
        """The middle and the half-width, for a normal quantile z and Student's counterpart t."""
        rare, pull, lean, stretch, step = self._terms
        rows = z * z / 2 + 2
        pulled = pull * _share_of(rows, self.weight)
        labeled = (1 - pulled) ** 2 * (t * t * self.variance + z * z * rows * rare)
        margin = np.sqrt(labeled + z * z * self.pool_variance) + z * z * stretch + step
        gap = self.range.middle - self.centre
        middle = self.centre + pulled * gap + z * z * lean
        if self.least_weight is None:
            return middle, margin
        # Unseen clusters may not exist, so they move one bound and leave the other.
        unsure = (pulled - pull * _share_of(rows, self.least_weight)) * gap / 2
        return middle - unsure, margin + abs(unsure)

    def limited(self, lower: Any, upper: Any) -> tuple[Any, Any]:
        """Bounds hold the estimate, and stay within the known range."""
        return (
            np.maximum(np.minimum(lower, self.centre), self.range.floor),
            np.minimum(np.maximum(upper, self.centre), self.range.ceiling),
        )

    @cached_property
    def _terms(self) -> _Terms:
        outcome, total = self.range, self.variance + self.pool_variance
        # If a few rows of one sign make up the variance, this is what each adds to the estimate.
        most = np.sqrt(total)
        shown = np.minimum(np.maximum(self.third_moment / (total + (total == 0)), -most), most)
        # An extreme label is half the span from the middle, and further from a good proxy's guess.
        allowed = (self.weight * outcome.span / 2) ** 2 * outcome.polarity
        allowed = allowed * (1 + 1.25 * self.explained)
        # The range counts until the labels have shown a few such rows' worth of variance.
        doubt = (allowed > 0) * np.exp(-np.minimum(total / (1.5 * allowed + (allowed == 0)), 50))
        rare = doubt * allowed + (1 - doubt) * shown**2 / 2
        only_rounding = total + allowed <= (1e-14 * self.centre) ** 2
        silent = outcome.unknown | (self.degrees_of_freedom < 1) | only_rounding

        # As in Wilson's interval, the imagined rows draw the estimate towards the middle of the
        # range, though only as far as the proxy does not already say where it lies.
        pull = (1 - self.explained) ** 2 * (0.6 + 0.2 * doubt)
        pull = pull * (outcome.polarity * (outcome.span > 0))
        # The interval leans towards the long tail. A small sample understates a tail that has no
        # end, so there that side grows by more than the other gives up.
        skew = (1 - doubt) * shown
        understated = 0.4 * outcome.open_ended * np.sqrt(np.minimum(20 * self.weight, 1))
        lean = skew * np.where(outcome.open_ended, 0.4 + understated, 0.15 * self.explained)
        stretch = abs(skew) * understated
        # Half a continuity correction evens out the coverage between one step and the next.
        step = self.on_lattice * self.weight * outcome.span * (outcome.polarity - 0.5) / 2
        return _Terms(np.where(silent, np.inf, rare), pull, lean, stretch, step)


def _share_of(rows: Any, weight: Any) -> Any:
    return rows * weight / (1 + rows * weight)


def explained_share(left: Any, whole: Any, span: Any) -> Any:
    """1 − left/whole for two variances. It is 0 if the labels differ only by rounding."""
    return np.maximum(whole - left, 0) / (whole + 1e-9 * span**2 + (whole == 0))
