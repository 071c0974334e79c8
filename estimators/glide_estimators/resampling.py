"""Bootstrap resamples of the labelled units."""

import numpy as np

from .inputs import Array
from .moments import Units

# Drawing one cell of a multinomial costs about as much as drawing this many row numbers.
CELL_COST = 16
SLAB = 2**16


def resampled_means(units: Units, resamples: int, rng: np.random.Generator) -> Array:
    """Each variable's mean in each resample, with resamples on the last axis."""
    centre = units.moments().mean[..., None]
    terms = units.values - centre
    variables, *lead, width = terms.shape
    if units.weights is not None:
        weights = np.broadcast_to(units.weights, (len(units.weights), *lead, width))
        terms = np.concatenate([terms * weights, weights])
    terms = terms.reshape(len(terms), -1, width)
    counts = np.ones(width) if units.counts is None else units.counts
    counts = np.broadcast_to(counts, (*lead, width)).reshape(-1, width).astype(np.intp)
    sizes = counts.sum(axis=-1)

    # The terms are centred, so single precision is far finer than the resampling error.
    totals = np.zeros((len(terms), len(counts), resamples), np.float32)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        totals[:, alike] = _totals(terms[:, alike], counts[alike], resamples, rng)
    divisor = sizes[:, None].astype(np.float32) if units.weights is None else totals[variables:]
    means = totals[:variables] / (divisor + (divisor == 0))
    return np.asarray(centre + means.reshape(variables, *lead, resamples))


def _totals(terms: Array, counts: Array, resamples: int, rng: np.random.Generator) -> Array:
    """Resample datasets of one size, by whichever way takes fewer random numbers."""
    datasets, size = len(counts), int(counts[0].sum())
    first, first_counts = _distinct(terms[:, 0], counts[0])
    if datasets * len(first_counts) * CELL_COST <= size:
        tables = [_distinct(terms[:, i], counts[i]) for i in range(1, datasets)]
        return np.stack(
            [
                cells @ rng.multinomial(size, frequency / size, resamples).T
                for cells, frequency in [(first, first_counts), *tables]
            ],
            axis=1,
        )
    if datasets == 1:
        rows = np.repeat(first, first_counts, axis=-1)[:, None]
    else:
        # The datasets share one set of row numbers. Shuffling each dataset first makes the same
        # numbers pick unrelated rows, so that their resampling errors are uncorrelated.
        index = np.repeat(np.arange(counts.size), counts.ravel()).reshape(datasets, size)
        rows = terms.reshape(len(terms), -1).take(rng.permuted(index, axis=-1), axis=-1)
    flat = rows.reshape(-1, size).astype(np.float32)
    totals = np.empty((len(flat), resamples), np.float32)
    step = max(1, SLAB // size)
    for start in range(0, resamples, step):
        picks = rng.integers(size, size=(min(step, resamples - start), size))
        picks += np.arange(0, picks.size, size)[:, None]
        times = np.bincount(picks.ravel(), minlength=picks.size).astype(np.float32)
        totals[:, start : start + step] = flat @ times.reshape(picks.shape).T
    return totals.reshape(len(terms), datasets, resamples)


def _distinct(terms: Array, counts: Array) -> tuple[Array, Array]:
    """One dataset's distinct units in a fixed order, so that rows and counts resample alike."""
    order = np.lexsort(terms)
    order = order[counts[order] > 0]
    ordered = terms[:, order]
    starts = np.flatnonzero(np.r_[True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)])
    return ordered[:, starts], np.add.reduceat(counts[order], starts)
