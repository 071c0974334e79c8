"""Whether a run's answers came in an order that independent replications would not give."""

import numpy as np
from scipy.special import gammaln

from ..claims.tally import Tally
from ..scenarios.base import Array

RISK = 1e-10
FIRST = 1000
"""Dependence that matters is plain within this many replications."""


def follow_each_other(tally: Tally) -> bool:
    """A runs test on the most telling number that was kept of each answer."""
    kept = (tally.kept(name)[:FIRST] for name in ("deviation", "p", "size"))
    values = next((values for values in kept if np.isfinite(values).any()), None)
    if values is None or tally.is_exact:
        return False
    values = values[np.isfinite(values)]
    return chance_of_so_few_runs(values > np.median(values)) < RISK


def chance_of_so_few_runs(high: Array) -> float:
    """Exactly, among all orders of the same values (Wald and Wolfowitz 1940)."""
    n, k = len(high), int(np.count_nonzero(high))
    runs = np.arange(1, np.count_nonzero(high[1:] & ~high[:-1]) + high[0] + 1)
    ways = _log_choose(k - 1, runs - 1) + _log_choose(n - k + 1, runs)
    return float(np.exp(ways - _log_choose(n, np.array(k))).sum()) if k else 1.0


def _log_choose(n: int, k: Array) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
