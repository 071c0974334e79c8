"""The outcome's range: where labels that have not been seen may lie.

These are equations 2 and 3 of ``docs/correction.md``.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from .inputs import Array, refuse
from .moments import Moments, Units, ratio
from .scales import RATE, Scale

Bounds: TypeAlias = tuple[float, float] | None

TAIL = 8
"""How far a tail with no known end is taken to reach beyond the labels."""

ROUNDING = 1e-14
"""The relative difference below which two labels count as equal."""


@dataclass(frozen=True)
class Range:
    """What the labels of each dataset, or of each step, show of the outcome's range."""

    labels: Moments
    lowest: Any
    highest: Any
    scale: Scale
    bounds: Bounds
    no_ceiling: Any = False
    """Where the upper side stays open, whatever the scale."""

    @classmethod
    def of(cls, labels: Units, scale: Scale, bounds: Bounds) -> "Range":
        return cls(labels.moments(), *labels.extremes(labels.values[0]), scale, bounds)

    @cached_property
    def mean(self) -> Any:
        return np.clip(self.labels.mean[0], self.lowest, self.highest)

    @cached_property
    def variance(self) -> Any:
        return abs(self.labels.covariance[0, 0]) * (1 - 1 / self.labels.size)

    @cached_property
    def polarity(self) -> Any:
        """The variance over the most that the mean and extremes permit: 1 for two-valued labels."""
        most = (self.mean - self.lowest) * (self.highest - self.mean)
        return np.minimum(ratio(self.variance, most, otherwise=1), 1)

    @cached_property
    def limits(self) -> tuple[Any, Any]:
        """The range with no allowance for a longer tail."""
        return self._unless_given(*self._presumed)

    @cached_property
    def _presumed(self) -> tuple[Any, Any]:
        """The labels' extremes, moved towards the scale's ends as far as it is trusted."""
        low, high, trust = self.scale
        if self.scale is RATE:
            return low, high
        return (
            self.lowest - trust * np.maximum(self.lowest - low, 0),
            self.highest + trust * np.maximum(high - self.highest, 0),
        )

    def ends(self, z: Any) -> tuple[Any, Any]:
        """L and U: the lowest and highest label that an interval with this quantile allows for."""
        low, high = self.limits
        # An infinite z must leave alone a side that has no tail.
        below, above = (
            tail * np.where(tail > 0, z * z, 0) if np.any(tail) else 0.0 for tail in self._tails
        )
        return self._unless_given(low - below, np.where(self.no_ceiling, np.inf, high + above))

    @cached_property
    def _tails(self) -> tuple[Any, Any]:
        """How far each tail may reach beyond its limit, over z²."""
        if self.scale is RATE or (self.bounds is not None and np.isfinite(self.bounds).all()):
            return 0.0, 0.0
        low, high, trust = self.scale
        below = self._tail(self.lowest, self.highest, low)
        above = self._tail(self.highest, self.lowest, high)
        # Labels that are all alike say nothing of a side on which no scale holds them.
        alike = self.highest - self.lowest <= ROUNDING * abs(self.mean)
        return (
            np.where(alike & ((trust == 0) | (self.lowest < low)), np.inf, below),
            np.where(alike & ((trust == 0) | (self.highest > high)), np.inf, above),
        )

    def _tail(self, extreme: Any, opposite: Any, scale_end: Any) -> Any:
        """The fewer labels stand out from the opposite extreme, the less they show of this tail."""
        distance, trust = extreme - self.mean, self.scale.trust
        on_scale = np.clip(scale_end - self.mean, np.minimum(distance, 0), np.maximum(distance, 0))
        low, high = self._presumed
        e = ratio(abs(distance - trust * on_scale), high - low)
        # If m of many labels stand out equally, this is 1/m.
        one_over_m = ratio(self.variance, (opposite - self.mean) ** 2) / self.labels.size
        return TAIL * one_over_m * abs(distance) * e

    def _unless_given(self, low: Any, high: Any) -> tuple[Any, Any]:
        floor, ceiling = (-np.inf, np.inf) if self.bounds is None else self.bounds
        return floor if floor > -np.inf else low, ceiling if ceiling < np.inf else high


def check_bounds(
    bounds: Bounds,
    name: str,
    y: Array,
    counts: Array | None = None,
    remedy: str = "Widen the bounds, or mend those labels.",
) -> None:
    if bounds is None:
        return
    if np.shape(bounds) != (2,) or None in bounds or not bounds[0] < bounds[1]:
        raise ValueError(
            f"bounds must be the lowest and the highest possible label, not {bounds!r}. "
            "For ratings give (1, 5), and for a side with no limit, np.inf or -np.inf."
        )
    outside = ((y < bounds[0]) | (y > bounds[1])) & (counts is None or counts > 0)
    refuse(name, outside, f"is outside bounds={bounds}", remedy)


def refuse_bounds(bounds: Bounds) -> None:
    if bounds is not None:
        raise ValueError("The published formulas make no use of bounds. Drop one of the two.")
