"""Numbers of a known shape, from whatever array or scalar holds them."""

from functools import lru_cache
from math import nan, prod
from typing import Any

import numpy as np

from ...scenarios.base import Array
from .base import Unreadable, WrongShape

__tracebackhide__ = True


def as_array(value: Any) -> Array:
    """A masked entry is a missing one, whatever lies under the mask."""
    if np.ma.isMaskedArray(value):
        return np.asarray(np.ma.filled(value.astype(float), np.nan) if value.mask.any() else value)
    try:
        return np.asarray(value)
    except ValueError:
        raise WrongShape.of("parts of unequal lengths") from None


def shaped(array: Array, shape: tuple[int, ...], what: str) -> Any:
    """A copy as floats, since the estimator may reuse its buffer."""
    if array.dtype.kind == "f" and shape and array.ndim == 0 and np.isnan(array):
        # One NaN for a whole batch is like raising: the datasets at fault are still to be found.
        raise Unreadable("returns NaN")
    if array.shape in (shape, (*shape, 1)) or array.size == prod(shape) == 1:
        return array.astype(float).reshape(shape)[()]
    wanted = f"shape {shape}" if shape else "one number"
    raise WrongShape.of(f"{what} of shape {array.shape} in place of {wanted}")


@lru_cache(maxsize=16)
def missing(shape: tuple[int, ...]) -> Any:
    """NaN in that shape. It is read-only, and takes no memory."""
    return np.broadcast_to(nan, shape) if shape else nan


def batched(size: int | None, shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape if size is None else (size, *shape)


def kind(value: Any) -> str:
    if value is None:
        return "None"
    name = type(value).__name__
    article = "an" if name[0].lower() in "aeio" else "a"
    return "text" if isinstance(value, str | bytes) else f"{article} {name}"
