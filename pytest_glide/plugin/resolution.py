"""The one place that decides what a test runs: its estimators, its scenarios and their sweep.

Whatever the user wrote is used or refused. The table in docs/checks.md states the rule.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

import pytest

from ..checks.settings import Options
from ..errors import InputError, unknown
from ..methods.registry import Estimator, registered, resolve
from ..scenarios.base import Scenario
from ..scenarios.binary import Binary
from ..scenarios.describing import describe, same_value
from ..scenarios.sweep import Point, is_sweep, scenarios_in, sweep, with_default_sweep
from .marker import KEYWORDS, Marker, refusals
from .sender import ASKED_FOR_ALL

ARGUMENTS = ("estimator", "scenario")
OF_CHECKS = (
    *Options.__annotations__,
    *("expect", "allow_errors", "alpha", "power", "joint", "average", "limit", "bounds"),
)


@dataclass(frozen=True)
class Filled:
    """The arguments of a test function that the marker filled, and the marker as it was then."""

    names: list[str] = field(default_factory=list)
    marker: Marker = field(default_factory=lambda: Marker({}, {}))


FILLED = pytest.StashKey[dict[str, Filled]]()
"""On a module or class, by the name of the test function."""


def parametrize(metafunc: pytest.Metafunc) -> None:
    """Make one test for each estimator and grid point, of those arguments that nothing gives."""
    definition, names = metafunc.definition, _left_to_fill(metafunc)
    with refusals():
        marker = Marker.of(definition)
        _refuse_idle_estimators(marker, names)
        cases, ids = [], []
        for estimator in marker.estimators() if "estimator" in names else [None]:
            name = [estimator.name] if estimator else []
            if "scenario" in names:
                for scenario, label in _grid(marker, estimator):
                    cases.append([estimator, scenario][not estimator :])
                    ids.append("-".join([*name, *filter(None, [label])]) or scenario.family)
            elif estimator:
                cases.append([estimator])
                ids += name
    if "estimator" in names and not marker.names_estimators:
        metafunc.config.stash.setdefault(ASKED_FOR_ALL, {})[definition.nodeid] = set(registered)
    if names:
        assert definition.parent is not None
        definition.parent.stash.setdefault(FILLED, {})[definition.name] = Filled(names, marker)
        metafunc.parametrize(names, cases, ids=ids)


class Resolution:
    """What the checks of one running test are to run."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request, self._item = request, request.node
        by_function = self._item.parent.stash.get(FILLED, {})
        self._filled = by_function.get(getattr(self._item, "originalname", ""), Filled())
        self._given: list[Scenario] = []
        """What the checks were given, or took, before any field of the marker was applied."""

    @property
    def marker(self) -> Marker:
        return Marker.of(self._item)

    def scenarios(self, estimator: Estimator, passed: Any) -> list[Scenario]:
        marker = self.marker
        self._refuse_late_keywords(marker)
        _refuse_idle_estimators(marker, self._filled.names)
        if passed is None and "scenario" in self._request.fixturenames:
            passed = self._request.getfixturevalue("scenario")
        if passed is None:
            if marker.scenario is not None:
                self._given += scenarios_in(marker.scenario)
            # The test may have wrapped its estimator in a function that is not registered.
            is_placed = estimator.scenario is not None or estimator.ambiguous
            home = estimator if is_placed else self._own_estimator()
            return [point.scenario for point in _grid(marker, home)]
        given = scenarios_in(passed)
        self._given += given
        if "scenario" in self._filled.names:
            return [self._at_point(marker, estimator, scenario) for scenario in given]
        return [
            point.scenario
            for scenario in given
            for point in _applied(marker, scenario, marker.fields, distance=None)
        ]

    def unused(self) -> str | None:
        """The complaint, once the test has ended, if no check ran the marker's scenario."""
        if not self._given or (marker := self.marker).scenario is None:
            return None
        filled = "scenario" in self._filled.names
        for wanted in [self._point] if filled else scenarios_in(marker.scenario):
            if not any(s.comes_from(wanted) or s.same_as(wanted) for s in self._given):
                return (
                    f"The marker names {wanted}, but every check ran another scenario. Call a "
                    "check with no scenario, or drop scenario= (scenario=None undoes an outer one)."
                )
        return None

    @property
    def _point(self) -> Scenario:
        point: Scenario = self._item.callspec.params["scenario"]
        return point

    def _own_estimator(self) -> Estimator | None:
        if "estimator" not in self._request.fixturenames:
            return None
        own = self._request.getfixturevalue("estimator")
        is_known = callable(own) or (isinstance(own, str) and own in registered)
        return resolve(own) if is_known else None

    def _at_point(self, marker: Marker, estimator: Estimator, scenario: Scenario) -> Scenario:
        """The test is one point of the grid, so the fields have one value each."""
        point = self._point
        if scenario.comes_from(point):
            owner = self._own_estimator() if "estimator" in self._filled.names else None
            if marker.scenario is None and (owner is None or owner.scenario is None):
                _refuse_stand_in(estimator)
            return scenario
        _refuse_unknown_fields(marker, scenario)
        values = {name: point.parameters[name] for name in marker.fields}
        varied = scenario.vary(**values) if values else scenario
        for name in scenario.written.intersection(values):
            _refuse_clash(name, scenario, [varied])
        return varied

    def _refuse_late_keywords(self, marker: Marker) -> None:
        names, before = self._filled.names, self._filled.marker.keywords
        for name, value in marker.keywords.items():
            argument = "estimator" if name == "estimators" else "scenario"
            is_new = name not in before or before[name] is not value
            if is_new and name != "levels" and argument in names:
                raise InputError(
                    f"{name} is set by a marker on a pytest.param, or one added later, when "
                    f"{argument} had been filled already. Put it in the function's marker."
                )


def _grid(marker: Marker, estimator: Estimator | None) -> list[Point]:
    """The marker's scenarios, else the estimator's, else Binary(), under the marker's fields."""
    if marker.scenario is not None:
        scenarios, distance = scenarios_in(marker.scenario), float(marker.distances["scenario"])
    else:
        scenarios, distance = _registered_scenarios(estimator), inf
    points = []
    for scenario in scenarios:
        prefix = [scenario.family] if len(scenarios) > 1 else []
        fields = with_default_sweep(scenario, marker.fields)
        for varied, label in _applied(marker, scenario, fields, distance):
            points.append(Point(varied, "-".join([*prefix, *filter(None, [label])])))
    return points


def _applied(
    marker: Marker, scenario: Scenario, fields: Mapping[str, Any], distance: float | None
) -> list[Point]:
    """``distance`` is that of the scenario from the test, and None for the test's own."""
    _refuse_unknown_fields(marker, scenario)
    points = sweep(scenario, fields)
    for name in sorted(scenario.written.intersection(marker.fields)):
        if distance is None:
            swept = is_sweep(fields[name], scenario.parameters[name])
            replaces = swept and marker.distances[name] == 0
        else:
            replaces = marker.distances[name] <= distance
        if not replaces:
            _refuse_clash(name, scenario, [point.scenario for point in points])
    return points


def _registered_scenarios(estimator: Estimator | None) -> list[Scenario]:
    if estimator and estimator.ambiguous:
        raise InputError(
            f"{estimator.name} is registered with different scenarios, as "
            f"{' and '.join(estimator.ambiguous)}. Give one of those names, or give a scenario."
        )
    home = estimator.scenario if estimator else None
    return scenarios_in(Binary() if home is None else home)


def _left_to_fill(metafunc: pytest.Metafunc) -> list[str]:
    # pytest has no public way to ask for the fixtures and the parametrizations made so far.
    taken = {name for name in ARGUMENTS if metafunc._arg2fixturedefs.get(name)}
    for mark in metafunc.definition.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs["argnames"]
        taken.update(map(str.strip, names.split(",") if isinstance(names, str) else names))
    return [name for name in ARGUMENTS if name in metafunc.fixturenames and name not in taken]


def _refuse_stand_in(estimator: Estimator) -> None:
    if estimator.scenario is None and not estimator.ambiguous:
        return
    homes = _registered_scenarios(estimator)
    if list(map(str, homes)) != [str(Binary())] or "correlation" in homes[0].written:
        raise InputError(
            f"{estimator.name} is registered with {homes[0]}, but this test's scenario argument "
            "is the default Binary(). Drop that argument and call the check with no scenario, or "
            "name the scenario in the marker with scenario=."
        )


def _refuse_idle_estimators(marker: Marker, filled: list[str]) -> None:
    if marker.names_estimators and "estimator" not in filled:
        raise InputError(
            "estimators= has no effect unless the marker fills the test's estimator argument. "
            "Take that argument, with no fixture or parametrization of that name, or drop "
            "estimators=."
        )


def _refuse_clash(name: str, scenario: Scenario, varied: list[Scenario]) -> None:
    own = scenario.parameters[name]
    if not any(same_value(other.parameters[name], own) for other in varied):
        raise InputError(
            f"The marker's {name} would replace the {name}={describe(own)} that was written in "
            f"{scenario}. Give {name} in one place only, or include that value in the marker's "
            "sweep."
        )


def _refuse_unknown_fields(marker: Marker, scenario: Scenario) -> None:
    for name in sorted(marker.fields.keys() - scenario.parameters.keys()):
        if name in OF_CHECKS:
            raise InputError(f"{name} is not a marker keyword: pass it to the check.")
        what = f"marker keyword or field of {scenario.family}"
        raise InputError(unknown(what, name, [*KEYWORDS, *scenario.parameters]))
