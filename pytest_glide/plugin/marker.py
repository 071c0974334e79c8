"""The ``coverage`` marker: one test for each estimator and grid point."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest

from ..errors import InputError, unknown
from ..registry import Estimator, registered, resolve
from ..scenarios.base import Scenario
from ..scenarios.binary import Binary
from ..scenarios.sweep import Point, scenarios_in, sweep
from ..settings import Options, read_levels
from .sender import ASKED_FOR_ALL

KEYWORDS = ("scenario", "levels", "estimators")


@dataclass(frozen=True)
class Marker:
    keywords: dict[str, Any]

    @classmethod
    def of(cls, item: pytest.Item) -> "Marker":
        """Markers on the module, class and function add up, and the nearest one wins."""
        marks = [
            mark
            for node in item.listchain()
            for mark in node.own_markers
            if mark.name == "coverage"
        ]
        if any(mark.args for mark in marks):
            raise InputError("The coverage marker takes keywords only, as in scenario=Binary().")
        return cls({name: value for mark in marks for name, value in mark.kwargs.items()})

    @property
    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in self.keywords.items() if name not in KEYWORDS}

    def estimators(self) -> list[Estimator]:
        chosen = self.keywords.get("estimators", sorted(registered))
        chosen = [chosen] if isinstance(chosen, str) or callable(chosen) else chosen
        if not (estimators := sorted(map(resolve, chosen), key=lambda entry: entry.name)):
            raise InputError(
                "There is no estimator to check. Call pytest_glide.register in conftest.py, "
                "and name at least one if you pass estimators=."
            )
        return estimators

    def points(self, default: Scenario | None) -> list[Point]:
        """The grid, over the marker's scenarios or else the default."""
        given = self.keywords.get("scenario")
        scenarios = scenarios_in((default or Binary()) if given is None else given)
        points = []
        for scenario in scenarios:
            self._refuse_unknown_fields(scenario)
            prefix = [scenario.family] if len(scenarios) > 1 else []
            for varied, label in sweep(scenario, self.fields):
                points.append(Point(varied, "-".join([*prefix, *filter(None, [label])])))
        return points

    def scenarios_for(self, estimator: Estimator, passed: Any, own: object) -> list[Scenario]:
        """What a check runs: the scenarios passed to it, else the test's own, else the grid."""
        if isinstance(own, Scenario):
            return scenarios_in(own if passed is None else passed)
        if passed is None:
            return [point.scenario for point in self.points(estimator.scenario)]
        scenarios = scenarios_in(passed)
        # The grid goes unused, but a misspelt keyword must not go unnoticed.
        for scenario in scenarios_in(self.keywords.get("scenario") or scenarios):
            self._refuse_unknown_fields(scenario)
        return scenarios

    def _refuse_unknown_fields(self, scenario: Scenario) -> None:
        for name in sorted(self.fields.keys() - scenario.parameters.keys()):
            if name in (*Options.__annotations__, "expect", "allow_errors"):
                raise InputError(f"{name} is not a marker keyword: pass it to the check.")
            what = f"marker keyword or field of {scenario.family}"
            raise InputError(unknown(what, name, [*KEYWORDS, *scenario.parameters]))


@contextmanager
def refusals() -> Iterator[None]:
    """Show bad input as its message alone."""
    try:
        yield
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


def parametrize(metafunc: pytest.Metafunc) -> None:
    with refusals():
        marker = Marker.of(metafunc.definition)
        if marker.keywords.get("levels") is not None:
            read_levels(marker.keywords["levels"])
        names = _left_to_fill(metafunc)
        if "estimators" in marker.keywords and "estimator" not in names:
            raise InputError(
                "estimators= has no effect unless the test takes an estimator argument."
            )
        if "estimator" in names and "estimators" not in marker.keywords:
            asked = metafunc.config.stash.setdefault(ASKED_FOR_ALL, {})
            asked[metafunc.definition.nodeid] = set(registered)
        cases, ids = [], []
        for estimator in marker.estimators() if "estimator" in names else [None]:
            name = [estimator.name] if estimator else []
            if "scenario" in names:
                for scenario, label in marker.points(estimator.scenario if estimator else None):
                    cases.append([estimator, scenario][not estimator :])
                    ids.append("-".join([*name, *filter(None, [label])]) or scenario.family)
            elif estimator:
                cases.append([estimator])
                ids += name
    if names:
        metafunc.parametrize(names, cases, ids=ids)


def _left_to_fill(metafunc: pytest.Metafunc) -> list[str]:
    """The two arguments, if the test takes them and does not parametrize them itself."""
    taken: set[str] = set()
    for mark in metafunc.definition.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs["argnames"]
        taken.update(map(str.strip, names.split(",") if isinstance(names, str) else names))
    return [
        name for name in ("estimator", "scenario") if name in set(metafunc.fixturenames) - taken
    ]
