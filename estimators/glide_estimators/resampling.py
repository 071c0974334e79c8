"""Bootstrap resamples of the labelled units."""

from collections.abc import Iterator

import numpy as np

from .inputs import Array
from .moments import Units

CELL_COST = 30
"""Drawing one cell of a multinomial costs about as much as drawing this many rows."""
SLAB = 2**15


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
    ones = np.ones(size, np.float32)
    totals = [
        ones @ table.take(picks.reshape(size, -1), axis=0, mode="clip").reshape(size, -1)
        for picks in _row_numbers(size, resamples, SLAB, rng)
    ]
    return np.concatenate(totals).reshape(resamples, -1).T[:variables]


def _shared(rows: Array, resamples: int, rng: np.random.Generator) -> Array:
    totals, size = [], rows.shape[-1]
    for picks in _row_numbers(size, resamples, 8 * SLAB, rng):
        slots = picks + np.arange(0, picks.size, size)[:, None]
        times = np.bincount(slots.ravel(), minlength=picks.size).astype(np.float32)
        totals.append(rows @ times.reshape(picks.shape).T)
    return np.hstack(totals)


def _row_numbers(size: int, resamples: int, slab: int, rng: np.random.Generator) -> Iterator[Array]:
    """A few resamples at a time, so that memory stays small."""
    step = max(1, slab // size)
    # Short integers are quicker to draw, until so many are rejected that they are not.
    kind = np.uint16 if size < 2**10 else np.uint32
    for start in range(0, resamples, step):
        yield rng.integers(size, size=(min(step, resamples - start), size), dtype=kind)


def _distinct(terms: Array, counts: Array) -> tuple[Array, Array]:
    """One dataset's distinct units in a fixed order, so that rows and counts resample alike."""
    order = np.lexsort(terms)
    order = order[counts[order] > 0]
    ordered = terms[:, order]
    starts = np.flatnonzero(np.r_[True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)])
    return ordered[:, starts], np.add.reduceat(counts[order], starts)
