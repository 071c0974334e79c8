"""Bootstrap resamples of the labelled units."""

import numpy as np

from .inputs import Array
from .moments import Units

CELL_COST = 50
"""Drawing one cell of a multinomial costs about as much as drawing this many rows."""
SLAB = 2**15
"""Row numbers are drawn about this many at a time, so that memory stays small."""


def resampled_means(units: Units, resamples: int, rng: np.random.Generator) -> Array:
    """Each variable's mean in each resample, with resamples on the last axis."""
    centre = units.moments().mean[..., None]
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
        totals[:, alike] = _totals(terms[:, alike], counts[alike], resamples, rng)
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


def _totals(terms: Array, counts: Array, resamples: int, rng: np.random.Generator) -> Array:
    """Resample datasets of one size, by whichever way is cheapest."""
    datasets, size = len(counts), int(counts[0].sum())
    first, first_counts = _distinct(terms[:, 0], counts[0])
    if datasets * len(first_counts) * CELL_COST <= size:
        tables = [_distinct(terms[:, i], counts[i]) for i in range(1, datasets)]
        totals = [
            cells @ rng.multinomial(size, frequency / size, resamples).T
            for cells, frequency in [(first, first_counts), *tables]
        ]
        return np.stack(totals, axis=1)
    if datasets == 1:
        return _gathered(np.repeat(first, first_counts, axis=-1), resamples, rng)[:, None]
    # The datasets share one set of row numbers. Shuffling each dataset first makes the same
    # numbers pick unrelated rows, so that their resampling errors are uncorrelated.
    index = np.repeat(np.arange(counts.size), counts.ravel()).reshape(datasets, size)
    rows = (
        terms.astype(np.float32).reshape(len(terms), -1).take(rng.permuted(index, axis=-1), axis=-1)
    )
    return _shared(rows.reshape(-1, size), resamples, rng).reshape(len(terms), datasets, -1)


def _gathered(rows: Array, resamples: int, rng: np.random.Generator) -> Array:
    variables, size = rows.shape
    # NumPy gathers fastest when a row's length is a power of two.
    table = np.zeros((size, 1 << (variables - 1).bit_length()), np.float32)
    table[:, :variables] = rows.T
    if size > 512 or size > resamples:
        return _sums(table, size, resamples, rng).T[:variables]
    # One random number picks two rows from the table of all pairs.
    pairs = table.repeat(size, axis=0) + np.tile(table, (size, 1))
    totals = _sums(pairs, size // 2, resamples, rng) + _sums(table, size % 2, resamples, rng)
    return np.asarray(totals.T[:variables])


def _sums(table: Array, draws: int, resamples: int, rng: np.random.Generator) -> Array:
    """For each resample, the sum of so many random rows of the table."""
    totals = np.zeros(resamples * table.shape[1])
    step = max(1, SLAB // resamples)
    for start in range(0, draws, step):
        picks = rng.integers(len(table), size=(min(step, draws - start), resamples))
        rows = table.take(picks, axis=0, mode="clip").reshape(len(picks), -1)
        totals += np.ones(len(picks), np.float32) @ rows
    return totals.reshape(resamples, -1)


def _shared(rows: Array, resamples: int, rng: np.random.Generator) -> Array:
    totals, size = np.empty((len(rows), resamples), np.float32), rows.shape[-1]
    step = max(1, 8 * SLAB // size)
    for start in range(0, resamples, step):
        picks = rng.integers(size, size=(min(step, resamples - start), size))
        picks += np.arange(0, picks.size, size)[:, None]
        times = np.bincount(picks.ravel(), minlength=picks.size).astype(np.float32)
        np.matmul(rows, times.reshape(picks.shape).T, out=totals[:, start : start + step])
    return totals


def _distinct(terms: Array, counts: Array) -> tuple[Array, Array]:
    """One dataset's distinct units in a fixed order, so that rows and counts resample alike."""
    order = np.lexsort(terms)
    order = order[counts[order] > 0]
    ordered = terms[:, order]
    starts = np.flatnonzero(np.r_[True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)])
    return ordered[:, starts], np.add.reduceat(counts[order], starts)
