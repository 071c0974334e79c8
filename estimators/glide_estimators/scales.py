"""The scale that tied labels suggest. This is equation 1 of ``docs/correction.md``."""

from typing import Any, NamedTuple

import numpy as np

from .inputs import Array
from .moments import Units, ratio

TOP_RATING = 5
"""Tied labels that go beyond 1 are taken for ratings from 1 to this."""

FAR = 40
"""exp(−FAR) is lost in rounding, and exp is slow where it underflows."""


class Scale(NamedTuple):
    """The ends of the scale that the labels are thought to lie on."""

    low: Any
    high: Any
    trust: Any
    """τ: from 0, if nothing speaks for this scale, to 1."""


NO_SCALE = Scale(0.0, 0.0, trust=0.0)
RATE = Scale(0.0, 1.0, trust=1.0)


def scale_of(labels: Units) -> Scale:
    y = labels.values[0]
    if is_binary(y).all():
        return RATE
    return usual_scale(*labels.extremes(y), trust_in_scale(labels))


def usual_scale(lowest: Any, highest: Any, trust: Any) -> Scale:
    """0 to 1 for a rate and 1 to 5 for ratings, with no jump between them."""
    rating = np.clip(highest - 1, 0, 1)
    return Scale(np.clip(lowest, 0, rating), 1 + rating * (TOP_RATING - 1), trust)


def trust_in_scale(labels: Units) -> Any:
    """It is full for labels of two values, and nil once they show as many as a rating can have.

    Labels count as equal if they are closer than the least gap between values spread at random,
    and by degrees, so that a small change in one of them moves the trust little.
    """
    y, n = labels.values[0], labels.size
    lowest, highest = labels.extremes(y)
    resolution = ((highest - lowest) / n / n)[..., None]
    positions = ratio(y - lowest[..., None], resolution)
    to_binary = np.minimum(abs(y), abs(y - 1))
    in_resolutions = ratio(to_binary, resolution, otherwise=FAR) * (to_binary > 0)
    share_binary = labels.total(np.exp(-np.minimum(in_resolutions, FAR))) / n
    evidence = np.maximum(_chance_of_tie(positions, labels.counts), share_binary)
    return np.interp(evidence, [1 / TOP_RATING, 1 / 2], [0, 1])


def _chance_of_tie(positions: Array, counts: Array | None) -> Any:
    """The mean of exp(−distance) over all pairs of labels."""
    if counts is None:
        ordered, times = np.sort(positions), np.ones(positions.shape[-1])
        # If no label has a twentieth of the others near it, the chance is too small to count.
        apart = max(len(times) // (4 * TOP_RATING), 1)
        if np.all(ordered[..., apart:] - ordered[..., :-apart] > np.log(4 * TOP_RATING)):
            return 0.0
    else:
        order = np.argsort(positions)
        ordered = np.take_along_axis(positions, order, axis=-1)
        times = np.take_along_axis(counts, order, axis=-1)
    with np.errstate(divide="ignore", under="ignore"):
        log_sums = np.logaddexp.accumulate(ordered + np.log(times), axis=-1)
        near_and_not_above = np.exp(log_sums - ordered)
        pairs = np.vecdot(times, 2 * near_and_not_above - times - 1)
    n = times.sum(axis=-1)
    return pairs / (n * (n - 1))


def is_binary(y: Array) -> Array:
    return np.asarray((y == 0) | (y == 1))
