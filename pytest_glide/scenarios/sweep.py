"""Grids of scenarios."""

from collections.abc import Iterable, Mapping, Sized
from itertools import islice, product
from math import floor, isfinite, log10, prod
from typing import Any, NamedTuple

from ..errors import MAX_GRID, InputError, unknown, whole
from .base import Scenario
from .describing import describe, tidy


class Point(NamedTuple):
    scenario: Scenario
    label: str
    """What sets it apart from the rest of its grid, for a test id."""


def scenarios_in(given: Any) -> list[Scenario]:
    scenarios = list(islice(given, MAX_GRID + 1)) if _is_several(given) else [given]
    whole("The number of scenarios", len(scenarios), 1, MAX_GRID)
    for scenario in scenarios:
        if not isinstance(scenario, Scenario):
            raise InputError(f"A scenario must be an instance such as Binary(), not {scenario!r}.")
    return scenarios


def sweep(scenario: Scenario, fields: Mapping[str, Any]) -> list[Point]:
    """Set the fields that have one value, and cross those that have several."""
    current = scenario.parameters
    for name in fields:
        if name not in current:
            raise InputError(unknown(f"field of {scenario.family}", name, current))
    axes = {name: _axis(v) for name, v in fields.items() if is_sweep(v, current[name])}
    fixed = {name: value for name, value in fields.items() if name not in axes}
    whole("The number of grid points", prod(map(len, axes.values())), 1, MAX_GRID)
    points = []
    for values in product(*axes.values()):
        changes = fixed | dict(zip(axes, values, strict=True))
        varied = scenario.vary(**changes) if changes else scenario
        label = "-".join(f"{name}={_short(varied.parameters[name])}" for name in changes)
        points.append(Point(varied, label))
    return points


def with_default_sweep(scenario: Scenario, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Sweep the correlation, if nothing else is swept and nobody gave it a value."""
    current = scenario.parameters
    left_open = "correlation" in current.keys() - scenario.written - fields.keys()
    if left_open and not any(is_sweep(v, current.get(name)) for name, v in fields.items()):
        return {**fields, "correlation": scenario.default_correlations}
    return dict(fields)


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def is_sweep(value: Any, current: Any) -> bool:
    """A field that holds several values itself is swept by a list of such."""
    return _is_several(value) and (not _is_several(current) or all(map(_is_several, value)))


def _axis(values: Any) -> list[Any]:
    if not isinstance(values, Sized):
        raise InputError("Give a sweep as a list or an array: an iterator can be read only once.")
    whole("The number of values in a sweep", len(values), 1, MAX_GRID)
    ordered: Any = sorted(values, key=describe) if isinstance(values, set | frozenset) else values
    axis = [tidy(value) for value in ordered]
    # np.arange leaves errors in proportion to the largest value, such as 1e-16 in place of 0.
    top = max((abs(v) for v in axis if isinstance(v, float) and isfinite(v)), default=0) or 1
    digits = 13 - floor(log10(top))
    return [round(v, digits) + 0.0 if isinstance(v, float) else v for v in axis]


def _short(value: Any) -> str:
    return value if isinstance(value, str) else describe(value).replace(" ", "")
