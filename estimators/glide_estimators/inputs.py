"""Turn what a person passes into arrays, or say what is wrong with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Values: TypeAlias = ArrayLike | Sequence[Any]

FILL_PROXY = (
    "Fill those rows with any one constant, such as the lowest score, whether they are labelled "
    "or not. Do not drop them: the rows on which a judge fails are seldom typical."
)
LABELS_ONLY = "A sequence takes only the labels that have arrived, so leave out unlabelled rows."


def same_order(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Put pandas objects that share an index in the order of the first, or refuse if in doubt.

    Lists, arrays and objects with unrelated indexes are left to be matched by position.
    """
    ordered = dict(columns)
    indexed = [name for name, values in columns.items() if hasattr(values, "iloc")]
    for first, second in combinations(indexed, 2):
        ours, theirs = ordered[first].index, ordered[second].index
        if len(ours) != len(theirs) or ours.equals(theirs):
            continue
        shared = theirs.to_flat_index().astype(object).isin(ours.to_flat_index())
        # A Series made from an array is numbered from 0, whichever rows the array describes.
        numbered = any(np.array_equal(index, np.arange(len(index))) for index in (ours, theirs))
        if not shared.any() or (numbered and not (shared.all() and ours.isin(theirs).all())):
            continue
        positional = [
            name
            for name, values in columns.items()
            if values is not None and not (name in indexed and values.index.isin(ours).all())
        ]
        if not shared.all():
            doubt = "only some of their labels are shared"
        elif not (ours.is_unique and theirs.is_unique):
            doubt = "some labels are repeated"
        elif numbered:
            doubt = "one is 0, 1, 2, ..., which may or may not name the same rows"
        elif positional:
            doubt = f"{positional[0]} could follow either order"
        else:
            ordered[second] = ordered[second].iloc[theirs.get_indexer(ours)]
            continue
        raise ValueError(
            f"{first} and {second} have indexes that differ, and {doubt}. To match rows by "
            "index, take both from one DataFrame. To match them by position, pass .to_numpy()."
        )
    return ordered


def numbers(name: str, values: Any) -> Array:
    """Read floats. None, pandas' NA and masked entries become NaN. A lone column is flattened."""
    try:
        array = _floats(values)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold numbers or booleans, with NaN or None for a missing one ({error})."
        ) from None
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold one value per row, but it is empty or a single value.")
    return _flattened(array)


def _floats(values: Any) -> Array:
    array = np.asarray(values)
    kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    if kinds & {np.datetime64, np.timedelta64}:
        raise TypeError("times have no unit: divide durations by one, as np.timedelta64(1, 's')")
    if array.dtype.kind == "c":
        raise TypeError("these are complex")
    if array.dtype == object or np.ma.is_masked(values):
        array = np.where(_missing(values, array), np.nan, array.astype(object))
    return array.astype(float, copy=False)


def _missing(values: Any, array: Array) -> Array:
    if hasattr(values, "isna"):
        return np.asarray(values.isna())
    masked = np.ma.getmaskarray(values) if np.ma.is_masked(values) else False
    if array.dtype != object:
        return np.asarray((array != array) | masked)
    absent = [v is None or type(v).__name__ == "NAType" or v != v for v in array.flat]
    return np.asarray(np.reshape(absent, array.shape) | masked)


def _flattened(array: Array) -> Array:
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def column(name: str, values: Any) -> Array:
    """Read one variable. A DataFrame has its rows first, so it cannot be a batch of datasets."""
    if len(getattr(values, "columns", "1")) > 1:
        raise ValueError(f"{name} must be one column, not a table of {len(values.columns)}.")
    return numbers(name, values)


def finite(name: str, values: Any, remedy: str = "Give a finite number there.") -> Array:
    """Read one variable of which no value may be missing."""
    array = column(name, values)
    refuse(name, ~np.isfinite(array), "is missing or infinite", remedy)
    return array


def refuse(name: str, bad: Array, fault: str, remedy: str) -> None:
    """Raise if any row is bad, saying where."""
    if np.count_nonzero(bad):
        positions = np.nonzero(bad)[-1]
        listed = ", ".join(map(str, positions[:5])) + (", ..." if len(positions) > 5 else "")
        plural = "s" if len(positions) > 1 else ""
        raise ValueError(f"{name} {fault} at position{plural} {listed}. {remedy}")


@dataclass(frozen=True)
class Categories:
    """Strata or clusters: ``names[codes]`` are the labels that were given."""

    codes: Array
    names: Sequence[Any]


def categories(name: str, values: Any) -> Categories:
    """Read labels of any kind: integers, strings or pandas categoricals."""
    # NumPy would turn a NaN in a list of strings into the text "nan".
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold one label per row, but it is empty or a single value.")
    refuse(name, _flattened(_missing(values, array)), "is missing", "Give every row a label.")
    array = _flattened(array)
    if array.dtype.kind in "iuf" and array.min() >= 0 and (top := array.max()) < array.shape[-1]:
        codes = array.astype(np.intp, copy=False)
        if array.dtype.kind != "f" or np.array_equal(codes, array):
            return Categories(codes, range(int(top) + 1))
    labels = array.ravel().tolist()
    index = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(index.__getitem__, labels), np.intp, len(labels)).reshape(array.shape)
    return Categories(codes, list(index))


def same_length(columns: Sequence[tuple[str, Array]], remedy: str = "") -> None:
    first, rows = columns[0][0], columns[0][1].shape[-1]
    for name, array in columns:
        if array.shape[-1] != rows:
            raise ValueError(
                f"{first} and {name} have unequal lengths ({rows} and {array.shape[-1]}). "
                f"They must describe the same rows, which lie on the last axis. {remedy}".rstrip()
            )


def fraction(name: str, value: float, remedy: str) -> float:
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value}. {remedy}")
    return float(value)


def miscoverage(confidence_level: float) -> float:
    return 1 - fraction("confidence_level", confidence_level, "For 90%, give 0.9.")


def positive(name: str, value: float) -> None:
    if not 0 < value < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value}.")
