"""Slips in passing the level on, which show in how the widths change from level to level."""

from collections.abc import Callable
from math import inf, log

import numpy as np
from scipy.special import stdtrit

from ..scenarios.base import Array
from .base import CLEAR, Evidence
from .kept import degrees_of_freedom
from .tally import Tally

Slip = Callable[[float], float]
"""From the level that was asked for to the one that was used."""
Sized = Callable[[Tally], Array]


def none(level: float) -> float:
    return level


def confused(level: float) -> float:
    return 1 - level


def not_halved(level: float) -> float:
    return 2 * level - 1


def halved_twice(level: float) -> float:
    return (1 + level) / 2


def size(tally: Tally) -> Array:
    return tally.kept("size")


@np.errstate(divide="ignore", invalid="ignore")
def log_size(tally: Tally) -> Array:
    """The size on the scale where an interval for a variance or a ratio is about symmetric."""
    return np.asarray(np.log(tally.kept("upper")) - np.log(tally.kept("lower")))


def growth(evidence: Evidence, sized: Sized = size) -> float | None:
    """The mean size at the highest level over that at the lowest, on the same datasets."""
    lowest, highest = min(evidence.by_level), max(evidence.by_level)
    if 1 - highest > 0.7 * (1 - lowest):
        return None
    first, last = evidence.by_level[lowest], evidence.by_level[highest]
    _, here, there = np.intersect1d(first.kept("row"), last.kept("row"), return_indices=True)
    if not len(here):
        return None
    sizes = np.array([sized(first)[here], sized(last)[there]])
    low, high = sizes[:, np.isfinite(sizes).all(axis=0)].sum(axis=1)
    return float(high / low) if low > 0 and high > 0 else None


def ignores_level(evidence: Evidence) -> bool:
    ratio = growth(evidence)
    return ratio is not None and abs(ratio - 1) < 0.005


def widths_follow(evidence: Evidence, slip: Slip, sized: Sized = size) -> bool | None:
    """Whether they grow as this slip's normal or t quantile does. None if one level cannot tell."""
    if (ratio := growth(evidence, sized)) is None:
        return None
    levels = np.array([min(evidence.by_level), max(evidence.by_level)])
    freedom = degrees_of_freedom(evidence.tally.kept("size"))

    def distance(used: Slip) -> float:
        if (chances := np.array([(1 + used(level)) / 2 for level in levels])).min() <= 0.5:
            return inf
        quantiles = (stdtrit(df, chances) for df in (1e9, freedom))
        return min(abs(log(high / low / ratio)) for low, high in quantiles)

    return distance(slip) <= min(0.025, distance(none))


def rate_fits(evidence: Evidence, slip: Slip) -> bool:
    """Whether it misses about as often as this slip would, and clearly not as it should."""
    expected = 1 - slip(evidence.level)
    near = abs(evidence.rate - expected) < 0.1 * min(expected, 1 - expected)
    return 0 < expected < 1 and (near or abs(evidence.beyond(expected)) < CLEAR - 1)
