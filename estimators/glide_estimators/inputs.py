"""Turn what a person passes into arrays, or say what is wrong with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Values: TypeAlias = ArrayLike | Sequence[Any]


def numbers(name: str, values: Any) -> Array:
    """Read floats. None, pandas' NA and masked entries become NaN; an index is ignored."""
    try:
        if hasattr(values, "isna"):
            values = values.to_numpy(dtype=float, na_value=np.nan)
        elif hasattr(values, "filled"):
            values = values.astype(float).filled(np.nan)
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold numbers or booleans, with NaN or None for a missing one ({error})."
        ) from None
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold one value per row, but it is empty or a single value.")
    return array


def finite(name: str, values: Any) -> Array:
    """Read floats of which none may be missing."""
    array = numbers(name, values)
    refuse(name, ~np.isfinite(array), "is missing or infinite", "Fill or drop those rows.")
    return array


def refuse(name: str, bad: Array, fault: str, remedy: str) -> None:
    """Raise if any row is bad, saying where."""
    if np.count_nonzero(bad):
        positions = np.nonzero(bad)[-1]
        listed = ", ".join(map(str, positions[:5])) + (", ..." if len(positions) > 5 else "")
        plural = "s" if len(positions) > 1 else ""
        raise ValueError(f"{name} {fault} at position{plural} {listed}. {remedy}")


def probabilities(name: str, values: Any) -> Array:
    array = numbers(name, values)
    remedy = "Give each row its probability of being labelled, and drop rows that had none."
    refuse(name, ~((array > 0) & (array <= 1)), "is outside (0, 1]", remedy)
    return array


def proxy_columns(y_proxies: Any) -> list[Array]:
    """Read a table with one column per proxy."""
    table = numbers("y_proxies", y_proxies)
    if table.ndim < 2:
        raise ValueError("y_proxies must be a table of shape (rows, proxies); it has one axis.")
    return [finite("y_proxies", column) for column in np.moveaxis(table, -1, 0).copy()]


@dataclass(frozen=True)
class Categories:
    """Strata or clusters: ``names[codes]`` are the labels that were given."""

    codes: Array
    names: Sequence[Any]


def categories(name: str, values: Any) -> Categories:
    """Read labels of any kind: integers, strings or pandas categoricals."""
    remedy = "Give every row a label."
    if hasattr(values, "isna"):
        refuse(name, np.asarray(values.isna()), "is missing", remedy)
    # NumPy would turn a NaN in a list of strings into the text "nan".
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold one label per row, but it is empty or a single value.")
    if array.dtype.kind in "iuf" and array.min() >= 0 and (top := array.max()) < array.shape[-1]:
        codes = array.astype(np.intp, copy=False)
        if array.dtype.kind != "f" or np.array_equal(codes, array):
            return Categories(codes, range(int(top) + 1))
    labels = array.ravel().tolist()
    index = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(index.__getitem__, labels), np.intp, len(labels)).reshape(array.shape)
    missing = np.array([label is None or label != label for label in index])
    refuse(name, missing[codes], "is missing", remedy)
    return Categories(codes, list(index))


def same_length(columns: Sequence[tuple[str, Array]]) -> None:
    first, rows = columns[0][0], columns[0][1].shape[-1]
    for name, column in columns:
        if column.shape[-1] != rows:
            raise ValueError(
                f"{first} and {name} have unequal lengths ({rows} and {column.shape[-1]}). "
                "They must describe the same rows, which lie on the last axis."
            )


def aligned(
    columns: Sequence[tuple[str, Array]], counts: Values | None
) -> tuple[Sequence[Array], Array | None]:
    """Give the columns one shape. Rows that every dataset shares are kept only once."""
    arrays: Sequence[Array] = [column for _, column in columns]
    if counts is None:
        if len({array.shape for array in arrays}) == 1:
            return arrays, None
        same_length(columns)
        return np.broadcast_arrays(*arrays), None

    frequency = numbers("counts", counts)
    if np.asarray(counts).dtype.kind not in "iu" or frequency.min() < 0:
        whole = (frequency >= 0) & (frequency == np.floor(frequency)) & (frequency < np.inf)
        refuse("counts", ~whole, "is not a whole number from 0 up", "Say how often a row occurs.")
    same_length([*columns, ("counts", frequency)])
    *arrays, frequency = np.broadcast_arrays(*arrays, frequency)
    first = (slice(1),) * (frequency.ndim - 1)
    # Comparing bits treats NaN as equal to itself.
    if all((array.view(np.int64) == array[first].view(np.int64)).all() for array in arrays):
        arrays = [array[first] for array in arrays]
    return arrays, frequency


def fraction(name: str, value: float, remedy: str) -> float:
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value}. {remedy}")
    return float(value)


def miscoverage(confidence_level: float) -> float:
    return 1 - fraction("confidence_level", confidence_level, "For 90%, give 0.9.")


def positive(name: str, value: float) -> None:
    if not 0 < value < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value}.")
