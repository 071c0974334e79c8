"""The arrays of a stream: joining two at a change, and laying one out as rows by step."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from .base import Array, Columns, Derived

POOL = "proxy_unlabeled"
ARRIVING = "proxy_arriving"
"""Under a change, the unlabelled rows as they arrive. A fixed pool is from before the change."""


def first_dataset(columns: Columns) -> dict[str, Any]:
    return {name: column[0] for name, column in columns.items()}


def count(dataset: Mapping[str, Any]) -> int:
    """The length of ``y_labeled``, or else of the first array."""
    arrays = {name: v for name, v in dataset.items() if name != "truth" and _length(v) is not None}
    return len(arrays.get("y_labeled", next(iter(arrays.values()), ())))


def arrived(pool: int, reached: Any, last: int) -> Any:
    """How much of a pool that arrives evenly has come by some point of the stream."""
    return -(-reached * pool // last)


def spliced(before: Columns, after: Columns, kept: int, growing: bool) -> Columns:
    """Keep the first ``kept`` arrivals from before the change, and take the rest from after it."""
    if "truth" in before or before.keys() != after.keys():
        raise InputError(
            "A stream can change only if its scenario draws the same names before and after, "
            'and none is "truth". Give truth= as a function of the parameters.'
        )
    example = first_dataset(before)
    labels = max(count(example), 1)
    columns = {
        name: column if name == POOL else _joined_column(column, after[name], labels, kept)
        for name, column in before.items()
    }
    if POOL in before:
        pool = len(example[POOL])
        arriving = _joined_column(before[POOL], after[POOL], pool, arrived(pool, kept, labels))
        columns[POOL if growing else ARRIVING] = arriving
    return columns


def as_rows(example: Mapping[str, Any], steps: int) -> Derived:
    """All rows in order of step. In each, its labelled rows come before its share of the pool."""
    if any(np.ndim(example.get(name, 0)) != 1 for name in ("y_labeled", "proxy_labeled", POOL)):
        return {}
    names = [name for name in ("y_true", "y_proxy", "batches") if name not in example]
    return {name: partial(_column_of_rows, name, steps) for name in names}


def _column_of_rows(name: str, steps: int, columns: Mapping[str, Any]) -> Array | list[Any]:
    labeled = columns["y_labeled" if name == "y_true" else "proxy_labeled"]
    pool = columns.get(ARRIVING, columns[POOL])
    if isinstance(pool, np.ndarray):
        return _rows(name, steps, labeled, pool)
    return [_rows(name, steps, *pair) for pair in zip(labeled, pool, strict=True)]


def _rows(name: str, steps: int, labeled: Any, pool: Any) -> Array:
    labeled, pool = np.asarray(labeled), np.asarray(pool)
    step = np.concatenate([np.arange(n) * steps // n for n in (labeled.shape[-1], pool.shape[-1])])
    order = np.argsort(step, kind="stable")
    if name == "batches":
        return np.tile(step[order], (*pool.shape[:-1], 1))
    unlabeled = np.full(pool.shape, np.nan) if name == "y_true" else pool
    return np.concatenate([labeled, unlabeled], axis=-1).take(order, axis=-1)


def _joined_column(before: Any, after: Any, length: int, kept: int) -> Any:
    if not isinstance(before, np.ndarray):
        return [_joined(*pair, length, kept) for pair in zip(before, after, strict=True)]
    if not _arrives(before[0], after[0], length):
        return before
    return np.concatenate([before[:, :kept], after[:, kept:]], axis=1)


def _joined(before: Any, after: Any, length: int, kept: int) -> Any:
    if isinstance(before, dict):
        return {name: _joined(part, after[name], length, kept) for name, part in before.items()}
    if _arrives(before, after, length):
        if isinstance(before, list | tuple):
            return before[:kept] + after[kept:]
        if hasattr(before, "iloc"):
            import pandas as pd

            return pd.concat([before.iloc[:kept], after.iloc[kept:]])
        return np.concatenate([before[:kept], after[kept:]])
    if isinstance(before, list | tuple) and len(before) == len(after):
        parts = [_joined(*pair, length, kept) for pair in zip(before, after, strict=True)]
        return getattr(before, "_make", type(before))(parts)
    return before


def _arrives(before: Any, after: Any, length: int) -> bool:
    if _length(before) == length != _length(after):
        raise InputError(
            f"after= turns an array of {length:,} rows into one of {_length(after)}. A change "
            "must keep the sizes, which are those of the whole stream."
        )
    return _length(before) == length


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
