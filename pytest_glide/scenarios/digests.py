"""Digests of data, which show whether two runs saw the same datasets."""

import hashlib
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np

from .copying import parts

DROPPED_BITS = 28
"""Of a float's 52. Seven digits remain, so another BLAS or libm very seldom changes a digest."""


def dataset_digest(dataset: Any) -> str:
    """Sixteen hex digits that depend on the data in a value, and are the same in every process.

    It reads numbers, text, arrays, tables, generators, and containers and dataclasses of these.
    Any other object counts by its class alone.
    """
    hashed = hashlib.sha256()
    for chunk in _chunks(dataset):
        hashed.update(len(chunk).to_bytes(8))
        hashed.update(chunk)
    return hashed.hexdigest()[:16]


def _chunks(value: Any) -> Iterator[bytes]:
    if value is None or isinstance(value, str | bytes):
        yield ascii(value.item() if isinstance(value, np.generic) else value).encode()
    elif isinstance(value, np.random.Generator):
        yield repr(value.bit_generator.state).encode()
    elif isinstance(value, Mapping):
        for name in sorted(value, key=str):
            yield from _chunks([name, value[name]])
    elif isinstance(value, set | frozenset):
        yield from sorted(dataset_digest(item).encode() for item in value)
    elif hasattr(value, "tocoo"):
        sparse = value.tocoo()
        yield from _chunks([sparse.shape, sparse.coords, sparse.data])
    elif hasattr(value, "columns") and hasattr(value, "__array__"):
        # Column by column, since text would turn a whole table into objects.
        yield from _chunks({name: np.asarray(value[name]) for name in value.columns})
    elif isinstance(value, Number) or hasattr(value, "__array__"):
        yield from _array_chunks(np.asarray(value))
    else:
        inner = parts(value)
        yield str(len(inner) or type(value).__name__).encode()
        for part in inner:
            yield from _chunks(part)


def _array_chunks(array: Any) -> Iterator[bytes]:
    yield str(array.shape).encode()
    if array.dtype.kind == "f":
        yield _rounded(array)
    elif array.dtype.kind == "c":
        yield from (_rounded(array.real), _rounded(array.imag))
    elif array.dtype.kind in "biu":
        yield array.astype("<f8").tobytes()
    else:
        for item in array.ravel().tolist():
            # As an array, a Fraction or a huge integer would only hold itself again.
            is_odd_number = isinstance(item, Number) and np.asarray(item).dtype == object
            yield from _chunks(str(item) if is_odd_number or array.dtype.kind in "mM" else item)


def _rounded(array: Any) -> bytes:
    # Adding zero makes -0.0 into 0.0, and NaNs come in many patterns of bits.
    floats = np.where(np.isnan(array), np.nan, array).astype("<f8").ravel() + 0.0
    bits = floats.view("<u8") + (1 << (DROPPED_BITS - 1))
    return bytes((bits >> DROPPED_BITS << DROPPED_BITS).tobytes())
