"""Datasets as codes into a table of rows, which is how they are drawn and shuffled cheaply."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from .base import Array
from .populations import Population


def both_versions(population: Population, **design_columns: Array) -> dict[str, Array]:
    """A table with each row labelled, and then each row unlabelled."""
    columns = {"y_proxy": population.first_proxy}
    if population.proxies.ndim == 2:
        columns["y_proxies"] = population.proxies
    return {
        "y_true": np.concatenate([population.y, np.full(len(population.y), np.nan)]),
        **{name: np.concatenate([c, c]) for name, c in (columns | design_columns).items()},
    }


def look_up(table: Mapping[str, Array], codes: Array) -> dict[str, Array]:
    codes = codes.view(np.int64) if codes.itemsize == 8 else codes.astype(np.intp)
    return {name: column.take(codes, axis=0, mode="clip") for name, column in table.items()}


def shuffled(rng: np.random.Generator, codes: Array, distinct: int) -> Array:
    """Shuffle each dataset's codes, all below ``distinct``.

    Sorting random keys that carry the code in their low bits is several times faster than
    ``rng.permuted``. The keys are wide enough that under one row in 50,000 is in a tie.
    """
    mask = (1 << (distinct - 1).bit_length()) - 1
    kind = np.dtype(np.uint32 if codes.shape[-1] * (mask + 1) <= 2**16 else np.uint64)
    raw = rng.bit_generator.random_raw(-(-codes.size * kind.itemsize // 8))
    keys = raw.view(kind)[: codes.size].reshape(codes.shape)
    keys &= ~kind.type(mask)
    np.bitwise_or(keys, codes, out=keys, dtype=kind, casting="unsafe")
    keys.sort()
    keys &= kind.type(mask)
    return keys


def rows_from_counts(
    rng: np.random.Generator, distinct: Mapping[str, Array], counts: Array
) -> dict[str, Array]:
    """The datasets that the counts describe, with rows in random order."""
    size, kinds = counts.shape
    codes = np.repeat(np.tile(np.arange(kinds, dtype=np.uint32), size), counts.ravel())
    return look_up(distinct, shuffled(rng, codes.reshape(size, -1), kinds))


def categorical(uniforms: Array, chances: Array) -> Array:
    """Turn uniform numbers into categories. ``chances`` may differ along the last axis."""
    if len(chances) > 16:
        return np.searchsorted(np.cumsum(chances[:-1]), uniforms, side="right")
    codes = np.zeros(uniforms.shape, np.uint8)
    for threshold in accumulate(chances[:-1]):
        codes += (uniforms >= threshold).view(np.uint8)
    return codes
