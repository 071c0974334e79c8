"""Trying a remedy on the answers, and how far its size can be trusted."""

from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np

from ..claims.base import Evidence
from ..scenarios.base import Array

CLEAR = 3.0
"""The standard errors by which a sign must stand out to be named."""
LIKELY = 2.0
"""The standard errors to either side of a figure that make its range."""


class Amount(NamedTuple):
    """A measured figure, and the range in which endless replications would likely put it."""

    about: float
    low: float
    high: float


def needed(demands: Array, evidence: Evidence, now: float = 1) -> Amount:
    """The amount of a remedy at which the method would miss just as often as it claims.

    ``demands`` is the amount that each answer needs, so those above ``now`` are the misses. The
    result is a quantile of them. It is taken within the misses, or within the hits, and placed
    by the cell's rate, which a guide or a listing knows better than the kept answers do.
    """
    rate, nominal = evidence.rate, evidence.nominal
    if rate > nominal:
        group, limits = demands[demands > now], (now, inf)
        share, slope = 1 - nominal / rate, nominal / rate**2
    else:
        group, limits = demands[demands <= now], (-inf, now)
        share, slope = (1 - nominal) / (1 - rate), (1 - nominal) / (1 - rate) ** 2
    if not len(group):
        return Amount(nan, nan, nan)
    count = evidence.count * len(group) / len(demands)
    variance = share * (1 - share) / count + np.nan_to_num(slope * evidence.rate_se) ** 2
    margin = LIKELY * sqrt(variance)
    low = quantile(group, share - margin) if share > margin else limits[0]
    high = quantile(group, share + margin) if share + margin < 1 else limits[1]
    return Amount(quantile(group, share), low, high)


def quantile(values: Array, share: float) -> float:
    """The least of the values that at least this share of them do not exceed."""
    return float(np.quantile(values, share, method="inverted_cdf"))


def is_to_blame(share: float, evidence: Evidence) -> bool:
    """Whether misses of one sort, in this share of the answers, are half of the shortfall."""
    return share > 0 and share >= (evidence.rate - evidence.nominal) / 2
