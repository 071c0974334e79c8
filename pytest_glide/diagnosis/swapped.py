"""Recognising an estimate and its standard error that were returned in place of two bounds."""

import numpy as np
from scipy.special import log_ndtr

from ..scenarios.base import Array


@np.errstate(all="ignore")
def hint_for_swapped(first: Array, second: Array, truth: Array) -> str:
    """Say so if pairs of numbers look like an estimate and its standard error.

    Parameters
    ----------
    first, second : array
        The two numbers of each answer. They may be only those that came in the wrong order.
    truth : array
        The truth for each answer.

    Returns
    -------
    str
        A clause to follow a colon, or nothing.

    Examples
    --------
    >>> estimates = np.random.default_rng(0).normal(5, 0.1, size=40)
    >>> hint_for_swapped(estimates, np.full(40, 0.1), np.full(40, 5.0)).split(",")[0]
    'they look like an estimate and its standard error'
    >>> hint_for_swapped(estimates + 0.2, estimates - 0.2, np.full(40, 5.0))
    ''
    """
    finite = np.isfinite(first + second)
    first, second, truth = first[finite], second[finite], truth[finite]
    if len(first) < 3 or (second < 0).any():
        return ""
    # Bounds vary alike and mostly hold the truth. A standard error varies less than its estimate.
    holds = np.mean((first <= truth) & (truth <= second))
    if holds > 0.75 or not second.std() < 0.75 * (first - truth).std():
        return ""
    # The order of the two cuts a normal z off on one side. Within that side, its rank is uniform.
    side = np.where(first > second, -1, 1)
    z, cut = (first - truth) / second, (second - truth) / second
    ranks = np.sort(np.nan_to_num(np.exp(log_ndtr(side * z) - log_ndtr(side * cut))))
    distance = abs(ranks - (np.arange(len(ranks)) + 0.5) / len(ranks)).max()
    # Kolmogorov's 5% point, and a margin for a z that is only roughly normal.
    if distance > 1.36 / len(ranks) ** 0.5 + 0.1:
        return ""
    return (
        "they look like an estimate and its standard error, which "
        "glide_estimators.Estimate(estimate, se) turns into an interval"
    )
