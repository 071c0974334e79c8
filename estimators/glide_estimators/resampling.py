"""Bootstrap resamples of the labelled units. One dataset is a batch of one."""

import numpy as np

from .inputs import Array
from .moments import Units

SLAB = 2**14
"""For one dataset, row numbers are drawn about this many at a time, to stay in the cache."""


def resampled_means(units: Units, resamples: int, rng: np.random.Generator) -> Array:
    """Each variable's mean in each resample, with resamples on the last axis."""
    # A dataset of a batch may have no units in a stratum, and then gives it no weight.
    with np.errstate(invalid="ignore"):
        centre = np.nan_to_num(units.moments().mean)[..., None]
    variables, *lead, _ = centre.shape
    terms = (units.values - centre).reshape(variables, -1, units.values.shape[-1])
    counts = np.broadcast_to(1 if units.counts is None else units.counts, (*lead, terms.shape[-1]))
    counts = counts.reshape(terms.shape[1:]).astype(np.intp)
    if units.weights is not None:
        weights = np.broadcast_to(units.weights, (len(units.weights), *lead, terms.shape[-1]))
        weights = weights.reshape(-1, *counts.shape)
        terms, counts = _levelled(np.concatenate([terms * weights, weights]), counts)
    sizes = counts.sum(axis=-1)

    # The terms are centred, so single precision is far finer than the resampling error.
    totals = np.zeros((len(terms), len(counts), resamples), np.float32)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        totals[:, alike] = _totals(_rows(terms[:, alike], counts[alike], rng), resamples, rng)
    divisor = sizes[:, None].astype(np.float32) if units.weights is None else totals[variables:]
    totals[:variables] /= divisor + (divisor == 0)
    return np.asarray(centre + totals[:variables].reshape(variables, *lead, resamples))


def _levelled(terms: Array, counts: Array) -> tuple[Array, Array]:
    """Top up datasets of similar size with units of no weight, so that they share row numbers.

    A resample's size then varies a little, which raises its variance by under 0.4%.
    """
    sizes = counts.sum(axis=-1)
    band = np.where(sizes < 64, -sizes, np.floor(np.log(sizes) / np.log(1.25)))
    padding = np.zeros_like(sizes)
    for alike in band == np.unique(band)[:, None]:
        padding[alike] = sizes[alike].max() - sizes[alike]
    return np.dstack([terms, np.zeros(terms.shape[:2])]), np.column_stack([counts, padding])


def _rows(terms: Array, counts: Array, rng: np.random.Generator) -> Array:
    """Each dataset written out unit by unit, in random order.

    Sorting first makes rows and counts resample alike. Shuffling makes the row numbers that the
    datasets share pick unrelated units, so that their resampling errors are uncorrelated.
    """
    order = np.lexsort(terms) + np.arange(0, counts.size, counts.shape[-1])[:, None]
    index = np.repeat(order, counts.take(order).ravel()).reshape(len(counts), -1)
    flat = terms.astype(np.float32).reshape(len(terms), -1)
    return flat.take(rng.permuted(index, axis=-1), axis=-1)


def _totals(rows: Array, resamples: int, rng: np.random.Generator) -> Array:
    """Count how often each resample picks each row number; the totals are then one product."""
    *lead, size = rows.shape
    rows = rows.reshape(-1, size)
    totals = np.empty((len(rows), resamples), np.float32)
    step = max(SLAB // size, len(rows) // 3, 1)
    firsts = np.repeat(np.arange(0, min(step, resamples) * size, size), size)
    for start in range(0, resamples, step):
        count = min(step, resamples - start) * size
        picks = rng.integers(size, size=count)
        picks += firsts[:count]
        times = np.zeros(count, np.float32)
        np.add.at(times, picks, np.float32(1))
        np.matmul(rows, times.reshape(-1, size).T, out=totals[:, start : start + step])
    return totals.reshape(*lead, resamples)
