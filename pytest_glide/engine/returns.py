"""Reading an interval from whatever an estimator returns."""

from math import nan, prod
from typing import Any

import numpy as np

__tracebackhide__ = True


class Unreadable(Exception):
    """The message completes the sentence "The estimator ..."."""


def read_interval(result: Any, level: float, shape: tuple[int, ...]) -> tuple[Any, Any]:
    """The bounds, as floats if ``shape`` is empty and otherwise as arrays of that shape."""
    lower, upper = _pair(result, level, shape)
    if not shape and isinstance(lower, float) and isinstance(upper, float):
        return lower, upper
    return _bound(lower, shape), _bound(upper, shape)


def read_estimate(result: Any, shape: tuple[int, ...]) -> Any:
    """The point estimate, or NaN where there is none."""
    if type(result) in (tuple, list) or hasattr(result, "__array__"):
        return nan
    estimate = getattr(result, "estimate", None)
    if estimate is None or callable(estimate):
        estimate = getattr(result, "mean", nan)
    if callable(estimate):
        estimate = estimate() if hasattr(result, "ppf") else nan
    if isinstance(estimate, float) and not shape:
        return estimate
    try:
        return _bound(estimate, shape)
    except Unreadable:
        return nan


def _pair(result: Any, level: float, shape: tuple[int, ...]) -> Any:
    if type(result) is not tuple:
        if (found := getattr(result, "confidence_interval", None)) is None:
            found = getattr(result, "interval", result)
        result = found(level) if callable(found) and found is not result else found
        if hasattr(result, "lower_bound"):
            return result.lower_bound, result.upper_bound
        if hasattr(result, "__array__"):
            result = np.asarray(result)
            if result.size == 2 and prod(shape) == 1:
                return result.ravel()
            if result.shape[:1] != (2,):
                raise Unreadable(
                    f"returns the wrong shape: {result.shape} in place of (lower, upper)"
                )
            return result
        if not isinstance(result, tuple | list):
            raise Unreadable(f"returns {_kind(result)} in place of (lower, upper)")
    if len(result) != 2:
        raise Unreadable(
            f"returns the wrong shape: {len(result)} values in place of (lower, upper)"
        )
    return result


def _bound(value: Any, shape: tuple[int, ...]) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise Unreadable(f"returns {_kind(array.flat[0] if array.size else value)} as a bound")
    if shape and array.ndim == 0 and np.isnan(array):
        # One NaN for a whole batch is like raising: the datasets at fault are still to be found.
        raise Unreadable("returns NaN")
    if array.shape == shape or (array.shape == (*shape, 1)) or array.size == prod(shape) == 1:
        # A copy, since the estimator may reuse its buffer.
        return array.astype(float).reshape(shape)[()]
    if array.ndim == 0 and np.isinf(array):
        return np.full(shape, array)
    wanted = f"shape {shape}" if shape else "one number"
    raise Unreadable(
        f"returns the wrong shape: a bound of shape {array.shape} in place of {wanted}"
    )


def _kind(value: Any) -> str:
    if value is None:
        return "None"
    return "text" if isinstance(value, str | bytes) else f"a {type(value).__name__}"
