"""Finding an interval's bounds in whatever an estimator returns."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from inspect import signature
from math import nan, prod
from typing import Any, NamedTuple

import numpy as np

from ..methods.levels import Scale, level_arguments
from .base import Unreadable
from .numbers import as_array, kind, shaped

__tracebackhide__ = True

HOLDERS = ("confidence_interval", "interval", "conf_int", "confint", "proportion_ci")
"""Attributes that hold an interval, or that give one for a level."""
NAMES = [
    ("lower_bound", "upper_bound"),
    ("lower", "upper"),
    ("low", "high"),
    ("lo", "hi"),
    ("left", "right"),
    ("ci_lower", "ci_upper"),
    ("ci_low", "ci_high"),
]
NOT_A_BOUND = re.compile(
    r"(point_?)?est(imate)?|mean|value|coef|statistic|se|sem|sd|std.*|standard_.*|var(iance)?"
    r"|p_?val(ue)?|margin|moe|half_?width|radius",
    re.IGNORECASE,
)
BARE = frozenset([tuple, list, np.ndarray])
TESTED = "That is a test's result: check it with size_check, or give evaluate an alpha"


class Named(NamedTuple):
    """Bounds that were found by their names, so that there is no doubt which is which."""

    lower: Any
    upper: Any


def unwrapped(result: Any, level: float) -> Any:
    """The bounds by name, or else the bare tuple, list, array or table that holds them."""
    if type(result) in BARE:
        return result
    if (holder := _holder(result)) is not None:
        result = _at_level(holder, level) if callable(holder) else holder
    elif hasattr(result, "icdf"):
        return Named(result.icdf((1 - level) / 2), result.icdf((1 + level) / 2))
    if type(result) in BARE:
        return result
    if hasattr(result, "pvalue"):
        raise Unreadable(f"returns {kind(result)}, which has no interval. {TESTED}")
    labels = _labels(result)
    for lower, upper in NAMES:
        if lower in labels and upper in labels:
            return Named(result[labels[lower]], result[labels[upper]])
        low, high = getattr(result, lower, None), getattr(result, upper, None)
        if not (low is None or high is None or callable(low) or callable(high)):
            return Named(low, high)
    fields = list(getattr(result, "_fields", labels))
    if len(fields) == 2 and all(NOT_A_BOUND.fullmatch(name) for name in fields):
        raise Unreadable(f"returns ({', '.join(fields)}) in place of (lower, upper)")
    if isinstance(result, tuple | list | Mapping) or hasattr(result, "__array__"):
        return result
    raise Unreadable(f"returns {kind(result)} in place of (lower, upper)", _wrapper(result))


def follows_level(result: Any) -> bool:
    holder = _holder(result)
    if holder is None:
        return hasattr(result, "icdf")
    return callable(holder) and _level_passing(_function(holder)) is not None


def pair(found: Any, shape: tuple[int, ...]) -> tuple[Any, Any]:
    """The bounds from something with two entries on its first axis, as floats of that shape."""
    if isinstance(found, tuple) and len(found) == 2:
        pass
    elif hasattr(found, "__array__"):
        found = as_array(found)
        if found.size == 2 and prod(shape) == 1:
            found = found.ravel()
        elif found.shape[:1] != (2,):
            wrapper = "{call}[1]" if found.shape[1:] == (2,) and not shape else ""
            raise Unreadable(
                f"returns the wrong shape: {found.shape} in place of (lower, upper)", wrapper
            )
    elif isinstance(found, Mapping):
        raise Unreadable("returns a dict with no 'lower' and 'upper'", _wrapper(found))
    elif len(found) != 2:
        raise Unreadable(
            f"returns the wrong shape: {len(found)} values in place of (lower, upper)",
            "{call}[-2:]" if len(found) > 2 else "",
        )
    lower, upper = found
    if not shape and isinstance(lower, float) and isinstance(upper, float):
        return lower, upper
    return bound(lower, shape), bound(upper, shape)


def bound(value: Any, shape: tuple[int, ...]) -> Any:
    array = as_array(value)
    if array.dtype.kind not in "fiu":
        raise Unreadable(f"returns {kind(array.flat[0] if array.size else value)} as a bound")
    if array.ndim == 0 and np.isinf(array):
        return np.full(shape, array)[()]
    return shaped(array, shape, "a bound")


def point_estimate(result: Any) -> Any:
    """The estimate that a result offers, or None."""
    if type(result) in BARE:
        return None
    if isinstance(found := getattr(result, "estimate", None), float):
        return found
    if hasattr(result, "__array__"):
        return None
    is_dict = isinstance(result, Mapping)
    for name in ("estimate", "mean", "params"):
        found = result.get(name) if is_dict else getattr(result, name, None)
        if not (found is None or callable(found)):
            return found
    return result.mean() if hasattr(result, "ppf") or hasattr(result, "icdf") else None


def estimate_or_nan(estimate: Any, shape: tuple[int, ...]) -> Any:
    if not shape and (estimate is None or isinstance(estimate, float)):
        return nan if estimate is None else estimate
    try:
        return bound(estimate, shape)
    except Unreadable:
        return np.full(shape, nan)[()]


def _holder(result: Any) -> Any:
    for name in HOLDERS:
        if (found := getattr(result, name, None)) is not None:
            return found
    return None


def _at_level(method: Callable[..., Any], level: float) -> Any:
    passing = _level_passing(_function(method))
    return method() if passing is None else passing(method, level)


def _function(method: Callable[..., Any]) -> tuple[Callable[..., Any], bool]:
    """What all results of one type share, so that its signature is read once."""
    return getattr(method, "__func__", method), hasattr(method, "__func__")


@lru_cache(maxsize=64)
def _level_passing(
    method: tuple[Callable[..., Any], bool],
) -> Callable[[Callable[..., Any], float], Any] | None:
    """statsmodels wants α and linearmodels the level, and only the argument's name tells."""
    function, is_bound = method
    parameters = list(signature(function).parameters.values())[is_bound:]
    by_keyword = {p.name: p for p in parameters if p.kind is not p.POSITIONAL_ONLY}
    named = level_arguments(by_keyword)
    first = parameters[0] if parameters else None
    is_first = (
        first and first.kind is not first.KEYWORD_ONLY and named == {first.name: Scale.CONFIDENCE}
    )
    if named and not is_first:
        return lambda call, level: call(**{name: scale.of(level) for name, scale in named.items()})
    return operator.call if parameters else None


def _labels(result: Any) -> dict[str, Any]:
    """The text keys of a dict, a Series or a table's columns, whatever their case."""
    if not callable(keys := getattr(result, "keys", None)):
        return {}
    return {key.lower(): key for key in keys() if isinstance(key, str)}


def _wrapper(result: Any) -> str:
    """The user's own names for the bounds, where it can be guessed which they are."""
    if result is None or isinstance(result, str | bytes | float | int | np.generic):
        return ""
    is_dict = isinstance(result, Mapping)
    names = [name for name in (result if is_dict else dir(result)) if not str(name).startswith("_")]

    def guess(pattern: str, default: str) -> str:
        found = (name for name in names if re.search(pattern, str(name), re.IGNORECASE))
        name = next(found, default)
        return f"[{name!r}]" if is_dict else f".{name}"

    lower, upper = guess("lo|lb|lcl|min|left", "lower"), guess("up|hi|ub|ucl|max|right", "upper")
    return f"((r := {{call}}){lower}, r{upper})"
