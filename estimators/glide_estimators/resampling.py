"""Bootstrap resamples of the labelled units. Each dataset has random numbers of its own."""

import numpy as np

from .inputs import Array
from .moments import Units

SLAB = 2**14
"""Row numbers are drawn about this many at a time, to stay in the cache."""

UNITS_PER_ROTATION = 4
"""In a batch, one draw of row numbers serves one resample for every so many units."""

LEAST_DRAWS = 32
"""Fewer draws cannot stand for the spread of all, however often they are rotated."""


def resampled_means(units: Units, resamples: int, rng: np.random.Generator) -> Array:
    """Each variable's mean in each resample, with resamples on the last axis."""
    # A dataset of a batch may have no units in a stratum, and then gives it no weight.
    with np.errstate(invalid="ignore"):
        centre = np.nan_to_num(units.moments().mean)[..., None]
    variables, *batch, _ = centre.shape
    terms = (units.values - centre).reshape(variables, -1, units.values.shape[-1])
    counts = np.broadcast_to(1 if units.counts is None else units.counts, (*batch, terms.shape[-1]))
    counts = counts.reshape(terms.shape[1:]).astype(np.intp)
    if units.weights is not None:
        weights = np.broadcast_to(units.weights, (len(units.weights), *batch, terms.shape[-1]))
        weights = weights.reshape(-1, *counts.shape)
        terms = np.concatenate([terms * weights, weights])
    sizes = counts.sum(axis=-1)

    # Sorting makes rows and counts resample alike, whatever their order.
    order = np.lexsort(terms)
    # The terms are centred, so single precision is far finer than the resampling error.
    terms = terms.astype(np.float32)
    totals = np.zeros((len(terms), len(counts), resamples), np.float32)
    for dataset in np.flatnonzero(sizes):
        written_out = order[dataset].repeat(counts[dataset, order[dataset]])
        rows = terms[:, dataset].take(rng.permuted(written_out), axis=-1)
        rotations = len(written_out) // UNITS_PER_ROTATION if batch else 1
        totals[:, dataset] = _totals(rows, resamples, rotations, rng)
    divisor = sizes[:, None].astype(np.float32) if units.weights is None else totals[variables:]
    totals[:variables] /= divisor + (divisor == 0)
    return np.asarray(centre + totals[:variables].reshape(variables, *batch, resamples))


def _totals(rows: Array, resamples: int, rotations: int, rng: np.random.Generator) -> Array:
    """The totals of resamples of one dataset, whose ``rows`` are in random order.

    Drawing row numbers is the costly part, so each draw is applied to several rotations of the
    rows. Every one gives an exact resample, and the random order leaves them nearly uncorrelated.
    """
    variables, size = rows.shape
    rotations = max(min(rotations, resamples // LEAST_DRAWS), 1)
    twice = np.concatenate([rows, rows], axis=-1)
    strides = (*twice.strides, twice.itemsize)
    rotated = np.ndarray((variables, rotations, size), twice.dtype, twice, strides=strides)
    rotated = np.ascontiguousarray(rotated).reshape(-1, size)
    draws = -(-resamples // rotations)
    step = max(SLAB // size, 1)
    totals = [
        rotated @ _times_picked(min(step, draws - start), size, rng).T
        for start in range(0, draws, step)
    ]
    return np.hstack(totals).reshape(variables, -1)[:, :resamples]


def _times_picked(draws: int, size: int, rng: np.random.Generator) -> Array:
    """How often each draw picks each row number."""
    picks = rng.integers(size, size=(draws, size))
    picks += np.arange(0, draws * size, size)[:, None]
    times = np.zeros(draws * size, np.float32)
    np.add.at(times, picks.ravel(), np.float32(1))
    return times.reshape(draws, size)
