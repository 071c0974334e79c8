"""Rows of the pool whose proxy lies beyond those of all labelled rows.

Nothing shows that the slope holds there. Such a row may be in a long tail, or the judge may have
failed on it, so it moves the estimate only so far, and widens the interval back towards the mean.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .designs import Sample
from .inputs import Array
from .moments import Moments, StratifiedUnits, Units
from .tuning import PROXIES, combine

REACH = 2
"""A slope is followed so many times as far from their mean as the labelled proxies go."""


def reach(lowest: Any, mean: Any, highest: Any) -> tuple[Any, Any]:
    """The proxies between which a slope is followed, from those of the labelled rows."""
    return mean + REACH * (lowest - mean), mean + REACH * (highest - mean)


def winsorized(sample: Sample) -> Sample:
    """The sample with its pool's proxies clipped to the slope's reach."""
    pool = sample.unlabeled
    assert pool is not None
    proxies = Units(sample.labeled.values[PROXIES], sample.labeled.counts)
    lowest, highest = proxies.extremes(proxies.values)
    low, high = reach(lowest, proxies.average(proxies.values), highest)
    if _within(pool.values, low, high):
        return sample
    clipped = np.clip(pool.values, low[..., None], high[..., None])
    return sample._replace(unlabeled=replace(pool, values=clipped))


def overshoot(sample: Sample, labeled: Moments, beta: Array) -> tuple[Any, Any]:
    """How far the pool's predictions lie below and above all the labelled ones, on average."""
    units, pool = sample.labeled, sample.unlabeled
    assert pool is not None
    proxies = Units(units.values[PROXIES], units.counts)
    one_slope = len(beta) == 1 and sample.shares is None
    if one_slope and _within(pool.values, *proxies.extremes(proxies.values)):
        return 0.0, 0.0
    intercept = labeled.mean[0] - combine(beta, labeled.mean[PROXIES])

    def predictions(of: Units | StratifiedUnits, values: Array) -> Any:
        predicted = combine(of.each(beta), values)
        predicted += of.each(intercept)
        return predicted

    lowest, highest = proxies.extremes(predictions(units, proxies.values))
    predicted = predictions(pool, pool.values)
    excess = predicted - np.clip(predicted, lowest[..., None], highest[..., None])
    above = pool.average(np.maximum(excess, 0))
    return np.maximum(above - pool.average(excess), 0), above


def _within(values: Array, low: Array, high: Array) -> bool:
    return bool(np.all(values.min(axis=-1) >= low) and np.all(values.max(axis=-1) <= high))
