"""The figures that every kind of claim has: its rate, its sizes and its ESS."""

from math import ceil, floor, inf, nan
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..cells import with_errors
from ..claims.sums import Pairs, reach, share
from ..claims.tally import Tally
from ..scenarios.base import Array

BAR = float(ndtri(0.95))


def rate_figures(name: str, rate: float, se: float) -> dict[str, Any]:
    bar = {f"{name}_low": rate - BAR * se, f"{name}_high": rate + BAR * se}
    return with_errors(**{name: (rate, se)}) | bar


def size_figures(tally: Tally, level: float) -> dict[str, Any]:
    spent = Pairs(tally.usable, a=tally.total("cost"), aa=tally.total("cost squared"))
    cost = with_errors(cost=spent.mean()) if "cost" in tally.totals else {}
    if not (tally.sizes.count or tally.infinite):
        return cost
    sizes = tally.kept("size")
    low, high = percentile_band(sizes, level)
    return (
        cost
        | {"width_low": low, "width_high": high}
        | with_errors(
            width_mean=(inf, nan) if tally.infinite else tally.sizes.mean(),
            infinite_width=share(tally.infinite, tally.mass),
        )
    )


def ess_figures(tally: Tally, baseline: Tally, labels: float) -> dict[str, Any]:
    """Nothing is worth a number of labels against a baseline that is itself infinite."""
    if baseline.infinite or not baseline.sizes.count:
        return {}
    paired = tally is not baseline
    by_size, by_error = (
        (tally.ess_ratio(), tally.paired_squares.ratio()) if paired else [(1, 0)] * 2
    )
    return with_errors(
        ess_ratio=(float(by_size[0]), float(by_size[1])),
        ess=(labels * by_size[0], labels * by_size[1]),
        ess_mse=(labels * by_error[0], labels * by_error[1]),
    )


def reach_figures(tally: Tally) -> dict[str, Any]:
    """How heavy the tails are, which a comparison with a stored run must allow for."""
    return {
        "width_reach": reach(tally.kept("size")) if tally.sizes.count else nan,
        "ess_reach": tally.ess_reach() if tally.paired_sizes.count else nan,
    }


def percentile_band(widths: Array, level: float) -> tuple[float, float]:
    """From percentile ⌊100·α/2⌋ to ⌈100·(1 − α/2)⌉, interpolated as NumPy does."""
    widths = np.sort(widths)
    widths = widths[: np.searchsorted(widths, nan)]
    if not len(widths):
        return nan, nan
    # Unrounded, 100·(1 − 0.9)/2 falls just short of 5.
    tail = floor(round(50 * (1 - level), 9))

    def percentile(percent: int) -> float:
        position = percent * (len(widths) - 1) / 100
        low, high = float(widths[floor(position)]), float(widths[ceil(position)])
        return low if low == high else low + (position % 1) * (high - low)

    return percentile(tail), percentile(100 - tail)
