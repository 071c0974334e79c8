"""How a search stands to the marker."""

from collections.abc import Mapping
from typing import Any

import pytest

from ..errors import InputError
from ..scenarios.base import Scenario
from ..scenarios.describing import describe
from .marker import Marker
from .resolution import FILLED


def starting_points(
    request: pytest.FixtureRequest, scenarios: list[Scenario], passed: Any, search: Any
) -> list[Scenario]:
    """The scenarios to search from. Like any other sweep, a search replaces the default one."""
    item, searched = request.node, search if isinstance(search, Mapping) else {}
    fields = Marker.of(item).fields
    if both := [name for name in fields if name in searched]:
        raise InputError(f"{both[0]} is both searched and set by the marker. Give it in one place.")
    if "correlation" in fields:
        return scenarios
    filled = item.parent.stash.get(FILLED, {}).get(getattr(item, "originalname", ""))
    is_filled = filled and "scenario" in filled.names
    if is_filled and "correlation" in searched and "correlation=" in item.callspec.id:
        raise InputError(
            "correlation is searched, but the marker's default sweep has made a test for each of "
            "its values. Drop the test's scenario argument and call the check without it, or "
            "write a value to start from, as in scenario=Binary(correlation=0.5)."
        )
    if passed is not None or "scenario" in request.fixturenames:
        return scenarios
    groups: list[list[Scenario]] = []
    for scenario in scenarios:
        if groups and _differ_in_correlation_alone(groups[-1][0], scenario):
            groups[-1].append(scenario)
        else:
            groups.append([scenario])
    return [scenario for group in groups for scenario in _unswept(group)]


def _differ_in_correlation_alone(first: Scenario, second: Scenario) -> bool:
    others = [describe([s.family, s.parameters | {"correlation": 0}]) for s in (first, second)]
    return others[0] == others[1] and str(first) != str(second)


def _unswept(group: list[Scenario]) -> list[Scenario]:
    values = [scenario.parameters.get("correlation") for scenario in group]
    if None in values or not set(group[0].default_correlations) <= set(values):
        return group
    own = getattr(type(group[0]), "correlation", 0.5)
    return [min(group, key=lambda scenario: abs(scenario.parameters["correlation"] - own))]
