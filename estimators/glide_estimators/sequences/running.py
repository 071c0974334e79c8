"""Summaries of the labels after each one arrives, in time proportional to their number."""

from typing import Any

import numpy as np

from ..inputs import Array
from ..moments import Moments


def running_moments(values: Array) -> Moments:
    """The moments of the first 1, 2, ... units, from cumulative sums."""
    pivot = values[..., :1]
    centred = values - pivot
    products = centred[:, None] * centred
    np.cumsum(products, axis=-1, out=products)
    steps = np.arange(1.0, values.shape[-1] + 1)
    return Moments.from_sums(steps, pivot, np.cumsum(centred, axis=-1, out=centred), products)


def running_third_moment(values: Array, moments: Moments, lam: Any = None) -> Any:
    """The third central moment of Y, or of Y − λf where each step has its own λ."""
    y, *proxy = values - values[..., :1]
    mean, s, n = moments.mean - values[..., :1], moments.covariance, moments.size

    def so_far(terms: Array) -> Array:
        return np.cumsum(terms, axis=-1, out=terms)

    yy = y * y
    cubes, offset, variance = so_far(yy * y), mean[0], s[0, 0]
    if proxy:
        (f,) = proxy
        ff = f * f
        mixed = 3 * so_far(yy * f) - lam * (3 * so_far(y * ff) - lam * so_far(ff * f))
        cubes = cubes - lam * mixed
        offset, variance = offset - lam * mean[1], variance - lam * (2 * s[0, 1] - lam * s[1, 1])
    return cubes / n - offset * (variance * (3 - 3 / n) + offset * offset)


def running_extremes(values: Array) -> tuple[Array, Array]:
    return np.minimum.accumulate(values, axis=-1), np.maximum.accumulate(values, axis=-1)
