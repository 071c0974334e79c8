"""What is known after each label: the labelled rows so far, and the pool of unlabelled proxies."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..inputs import Array, Values, finite
from ..moments import Moments, Units
from ..ranges import (
    ZERO_TO_ONE,
    Bounds,
    Judge,
    Range,
    Seen,
    check_bounds,
    inferred_range,
    is_binary,
    plainly_binary,
)
from .running import running_moments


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

    def extreme(self, which: np.ufunc) -> Any:
        if self.sizes is None:
            return which.reduce(self.values, axis=-1, keepdims=True)
        return which.accumulate(self.values, axis=-1)[..., self.sizes - 1]


def read_pool(proxy_unlabeled: Values, pool_sizes: Values | None, steps: int) -> Pool:
    pool = finite("proxy_unlabeled", proxy_unlabeled)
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


def running_range(rows: Array, labeled: Moments, pool: Pool | None, bounds: Bounds) -> Range:
    """The outcome's range at each step. ``rows`` holds the labels, and last their proxies."""
    y, f, n = rows[0], rows[-1], labeled.size
    check_bounds(bounds, "y_labeled", y)
    if plainly_binary(y, [] if pool is None else [f, pool.values], bounds):
        return ZERO_TO_ONE

    def so_far(which: np.ufunc, values: Array) -> Any:
        return which.accumulate(values, axis=-1)

    # Neighbours are equal at least a tenth of the time if there are ten values or fewer.
    discrete = 10 * np.cumsum(np.diff(y, prepend=np.nan) == 0, axis=-1) >= n
    extremes = so_far(np.minimum, y), so_far(np.maximum, y)
    seen = Seen(labeled, *extremes, so_far(np.logical_and, is_binary(y)), discrete, ~discrete)

    def judges() -> Iterator[Judge]:
        if pool is not None:
            low, high = (end(so_far(end, f), pool.extreme(end)) for end in (np.minimum, np.maximum))
            yield Judge(np.cumsum(y == f, axis=-1) / n, so_far(np.maximum, abs(y - f)), low, high)

    return inferred_range(seen, judges(), bounds)
