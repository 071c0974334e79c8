"""What is known after each label: the labelled rows so far, and the pool of unlabelled proxies."""

from typing import Any, NamedTuple

import numpy as np

from ..inputs import FILL_PROXY, Array, Values, finite
from ..moments import Moments, Units
from ..ranges import Bounds, Range, check_bounds
from ..scales import NO_SCALE, RATE, is_binary, trust_in_scale, usual_scale
from .running import running_extremes, running_moments


class Pool(NamedTuple):
    values: Array
    sizes: Array | None
    """How many of its first rows each step may use, if it grows."""

    def moments(self) -> Moments:
        """At each step; a fixed pool has one entry for all steps."""
        if self.sizes is None:
            whole = Units(self.values[None]).moments()
            return Moments(*(np.asarray(part)[..., None] for part in whole))
        return Moments(*(part[..., self.sizes - 1] for part in running_moments(self.values[None])))

    def extremes(self) -> tuple[Any, Any]:
        if self.sizes is None:
            return self.values.min(axis=-1, keepdims=True), self.values.max(axis=-1, keepdims=True)
        lowest, highest = running_extremes(self.values)
        return lowest[..., self.sizes - 1], highest[..., self.sizes - 1]

    def overshoot(self, floors: list[Array], ceilings: list[Array]) -> tuple[Array, Array]:
        """How far its values lie below each floor and above each ceiling, on average, by step.

        The first floor and ceiling are the narrowest. A growing pool is sorted afresh only when it
        has doubled, which keeps the time linear.
        """
        least, most = self.extremes()
        outside = (least < floors[0]) | (most > ceilings[0])
        *paths, steps = outside.shape
        values = np.broadcast_to(self.values, (*paths, self.values.shape[-1]))
        if self.sizes is None:
            used = np.full(steps, values.shape[-1])
        else:
            used = 2 ** np.log2(self.sizes).astype(np.intp)
        needed = outside.reshape(-1, steps).any(axis=0)
        below, above = np.zeros((2, len(floors), *outside.shape))
        for size in np.unique(used[needed]):
            chosen = np.flatnonzero(needed & (used == size))
            limits = [np.broadcast_to(x, outside.shape)[..., chosen] for x in floors + ceilings]
            shortfall, excess = _mean_distances(values[..., :size], np.stack(limits, axis=-2))
            below[..., chosen] = np.moveaxis(shortfall, -2, 0)[: len(floors)]
            above[..., chosen] = np.moveaxis(excess, -2, 0)[len(floors) :]
        return below, above


def _mean_distances(values: Array, limits: Array) -> tuple[Array, Array]:
    """The means of max(limit − value, 0) and max(value − limit, 0), for each of a path's limits."""
    size = values.shape[-1]
    # Distances from one of the values keep their digits when the mean is large.
    pivot = values[..., :1].reshape(-1, 1)
    ordered = np.sort(values.reshape(-1, size) - pivot)
    flat = limits.reshape(len(pivot), -1) - pivot
    count = np.array([row.searchsorted(each) for row, each in zip(ordered, flat, strict=True)])
    sums = np.zeros((len(pivot), size + 1))
    np.cumsum(ordered, axis=-1, out=sums[:, 1:])
    under = np.take_along_axis(sums, count, axis=-1)
    shortfall = (count * flat - under) / size
    excess = (sums[:, -1:] - under - (size - count) * flat) / size
    return shortfall.reshape(limits.shape), excess.reshape(limits.shape)


def read_pool(proxy_unlabeled: Values, pool_sizes: Values | None, steps: int) -> Pool:
    pool = finite("proxy_unlabeled", proxy_unlabeled, FILL_PROXY)
    if pool_sizes is None:
        return Pool(pool, None)
    sizes = finite("pool_sizes", pool_sizes)
    sizes = sizes.reshape(-1, sizes.shape[-1])
    whole = sizes[0].astype(np.intp)
    if len(whole) != steps or (sizes != whole).any() or (np.diff(whole) < 0).any():
        raise ValueError(
            f"pool_sizes must be {steps} whole numbers that never fall, one for each label, "
            "and the same for every path."
        )
    if whole[0] < 1 or whole[-1] > pool.shape[-1]:
        raise ValueError(f"pool_sizes must lie from 1 to {pool.shape[-1]}, the size of the pool.")
    return Pool(pool, whole)


def running_range(y: Array, labels: Moments, bounds: Bounds, pool: Pool | None = None) -> Range:
    """The outcome's range at each step. A ``pool`` holds more values of the same outcome."""
    check_bounds(bounds, "y_labeled", y)
    lowest, highest = running_extremes(y)
    if pool is not None:
        least, most = pool.extremes()
        lowest, highest = np.minimum(lowest, least), np.maximum(highest, most)
    if bounds is not None:
        scale = NO_SCALE
    elif is_binary(y).all() and lowest.min() >= 0 and highest.max() <= 1:
        scale = RATE
    else:
        scale = usual_scale(lowest, highest, _running_trust(y))
    # Zeros have no unit, so they may be costs of any size. A sequence can wait for one to show.
    only_zeros = (lowest == 0) & (highest == 0)
    return Range(labels, lowest, highest, scale, bounds, no_ceiling=only_zeros)


def _running_trust(y: Array) -> Array:
    """It is found afresh only when the labels have doubled, which keeps the time linear."""
    trust = np.empty(y.shape)
    for doublings in range(y.shape[-1].bit_length()):
        n = 2**doublings
        trust[..., n - 1 : 2 * n - 1] = trust_in_scale(Units(y[None, ..., :n]))[..., None]
    return trust
