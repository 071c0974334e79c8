"""The names under which libraries keep an interval, an estimate, its error and a p-value.

============  =======================  =============  ==============  ===========
Library       Interval                 Estimate       Standard error  p-value
============  =======================  =============  ==============  ===========
SciPy         confidence_interval,     mean()         standard_error  pvalue
              proportion_ci, interval
              or icdf
statsmodels   conf_int(alpha)          params         bse             pvalue
linearmodels  conf_int(level)          params         std_errors      pval
pyfixest      confint(alpha)           coef()         se()
DoubleML      confint(level)           coef           se              pval
glide-py      confidence_interval      mean
============  =======================  =============  ==============  ===========

``examples/libraries/test_adapters.py`` tests these against the libraries themselves.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from inspect import Parameter, signature
from typing import Any, NamedTuple

from ..levels import Scale, level_arguments
from .base import Unreadable
from .numbers import kind

__tracebackhide__ = True

INTERVALS = ("confidence_interval", "interval", "conf_int", "confint", "proportion_ci")
"""Attributes that hold an interval, or that give one for a level."""
BOUNDS = (
    ("lower_bound", "upper_bound"),
    ("lower", "upper"),
    ("low", "high"),
    ("lo", "hi"),
    ("left", "right"),
    ("ci_lower", "ci_upper"),
    ("ci_low", "ci_high"),
)
EXTREMES = ("min", "max")
"""These are the bounds only where they stand alone, unlike in a table of summary statistics."""
NOT_A_BOUND = re.compile(
    r"(point_?)?est(imate)?|mean|value|coef|statistic|se|sem|sd|std.*|standard_.*|var(iance)?"
    r"|p_?val(ue)?|margin|moe|half_?width|radius",
    re.IGNORECASE,
)
ESTIMATES = ("estimate", "mean", "coef", "params")
STANDARD_ERRORS = ("standard_error", "se", "bse", "std_errors", "std_error", "stderr")
GETTERS = ("coef", "se")
"""Those that may be methods. Any other method, such as a table's ``mean``, is left uncalled."""
P_VALUES = ("pvalue", "p_value", "pval")
DECISIONS = ("alarms", "reject")


def interval_in(result: Any, level: float) -> Any:
    """What a fit or a distribution gives for the level. Any other result stands for itself."""
    name, held = _holder(result)
    if held is None:
        if hasattr(result, "icdf"):
            return {"lower": result.icdf((1 - level) / 2), "upper": result.icdf((1 + level) / 2)}
        return result
    if not callable(held):
        return held
    takes = _parameters(held)
    if takes.names and not takes.level:
        raise Unreadable(
            f"returns {kind(result)} whose {name}({', '.join(takes.names)}) has no argument that "
            f"is known to be the level. Take confidence_level or alpha, and call {name} yourself"
        )
    if takes.by_position:
        return held(takes.by_position.of(level))
    return held(**{name: scale.of(level) for name, scale in takes.level.items()})


def takes_level(result: Any) -> bool:
    """Whether ``interval_in`` passes the level on to it."""
    _, held = _holder(result)
    if held is None:
        return hasattr(result, "icdf")
    return callable(held) and bool(_parameters(held).level)


def bound_labels(labels: Iterable[Any]) -> tuple[Any, Any] | None:
    """Which of the labels name the lower and the upper bound, whatever their case."""
    labels = list(labels)
    by_name = {label.lower(): label for label in labels if isinstance(label, str)}
    for lower, upper in (*BOUNDS, EXTREMES) if len(labels) == 2 else BOUNDS:
        if lower in by_name and upper in by_name:
            return by_name[lower], by_name[upper]
    if len(by_name) == len(labels) == 2 and all(map(NOT_A_BOUND.fullmatch, by_name)):
        raise Unreadable(f"returns ({', '.join(labels)}) in place of (lower, upper)")
    return None


def bound_attributes(result: Any) -> tuple[Any, Any] | None:
    for lower, upper in BOUNDS:
        low, high = getattr(result, lower, None), getattr(result, upper, None)
        if not (low is None or high is None or callable(low) or callable(high)):
            return low, high
    return None


def estimate_in(result: Any) -> Any:
    found = entry(result, ESTIMATES)
    if found is None and (hasattr(result, "ppf") or hasattr(result, "icdf")):
        return result.mean()
    return found


def standard_error_in(result: Any) -> Any:
    return entry(result, STANDARD_ERRORS)


def entry(result: Any, names: Iterable[str]) -> Any:
    """The value under the first of these keys or attributes that it has, or None."""
    is_dict = hasattr(result, "keys") and isinstance(result, Mapping)
    for name in names:
        found = result.get(name) if is_dict else getattr(result, name, None)
        if found is None:
            continue
        if not callable(found):
            return found
        if name in GETTERS:
            return found()
    return None


class _Parameters(NamedTuple):
    names: tuple[str, ...]
    level: Mapping[str, Scale]
    by_position: Scale | None
    """The scale of the first one, if that alone is the level and can go by position."""


def _holder(result: Any) -> tuple[str, Any]:
    for name in INTERVALS:
        if (found := getattr(result, name, None)) is not None:
            return name, found
    return "", None


def _parameters(method: Callable[..., Any]) -> _Parameters:
    # All results of one type share the function, so that its signature is read once.
    return _parameters_of(getattr(method, "__func__", method), hasattr(method, "__func__"))


@lru_cache(maxsize=64)
def _parameters_of(function: Callable[..., Any], is_bound: bool) -> _Parameters:
    """statsmodels wants α and linearmodels the level, and only the argument's name tells."""
    parameters = list(signature(function).parameters.values())[is_bound:]
    level = level_arguments({parameter.name: parameter for parameter in parameters})
    names = tuple(parameter.name for parameter in parameters)
    is_first = level and tuple(level) == names[:1] and parameters[0].kind != Parameter.KEYWORD_ONLY
    return _Parameters(names, level, level[names[0]] if is_first else None)
