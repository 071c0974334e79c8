"""Slips in passing the level on. One level cannot tell them from a wrong standard error."""

import numpy as np
from scipy.special import ndtri

from ..claims.base import Evidence
from ..scenarios.base import Array
from .remedies import CLEAR

SAME = 0.002
"""Two ratios of widths within this share are the same. It allows for 1.64 in place of 1.645."""

TAILS = {1.0: "α is not halved", 0.25: "α is halved twice"}
"""The share of α that each slip leaves in a tail, where a half is right."""


def misused_level(evidence: Evidence, sizes: str = "widths") -> str:
    """Sizes that do not grow with the level."""
    growth, levels = _growth(evidence)
    if not len(growth):
        return ""
    span = f"from level {levels[0]:g} to {levels[1]:g}"
    if np.all(growth == 1):
        return f"Its {sizes} stay the same {span}: check whether it ignores the level."
    if np.all(growth <= 1) and np.mean(growth < 1) > 0.1:
        return f"Its {sizes} shrink {span}: check whether it confuses the level with α."
    return ""


def misplaced_half(evidence: Evidence) -> str:
    """Widths that grow just as the wrong normal quantile does, with the misses that it gives."""
    growth, levels = _growth(evidence)
    if not len(growth) or levels[0] <= 0.5:
        return ""
    usual = np.quantile(growth, [0.1, 0.9])

    def fits(tail: float) -> bool:
        low, high = ndtri(tail * (1 - np.array(levels)))
        return np.allclose(usual, high / low, rtol=SAME, atol=0)

    for tail, slip in TAILS.items():
        misses_fit = abs(evidence.beyond(2 * tail * evidence.nominal)) < CLEAR
        if misses_fit and fits(tail) and not fits(0.5):
            return (
                f"Its widths at levels {levels[0]:g} and {levels[1]:g} are those of a normal "
                f"quantile for which {slip}."
            )
    return ""


def _growth(evidence: Evidence) -> tuple[Array, tuple[float, float]]:
    """On each dataset that both have, the size at the highest level over that at the lowest."""
    levels = min(evidence.by_level), max(evidence.by_level)
    first, last = (evidence.by_level[level] for level in levels)
    if levels[0] == levels[1] or not (len(first.kept("size")) and len(last.kept("size"))):
        return np.empty(0), levels
    _, here, there = np.intersect1d(first.kept("row"), last.kept("row"), return_indices=True)
    low, high = first.kept("size")[here], last.kept("size")[there]
    usable = (low > 0) & np.isfinite(low) & ~np.isnan(high)
    return high[usable] / low[usable], levels
