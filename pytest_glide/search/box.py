"""The settings of a search: where they lie, and which of them the scenario allows."""

from ast import literal_eval
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice, product
from typing import Any, TypeAlias

import numpy as np

from ..errors import InputError, one_of
from ..scenarios.base import Scenario
from ..scenarios.describing import describe
from .axes import Axis, read_axis

__tracebackhide__ = True

Setting: TypeAlias = tuple[float, ...]
"""A position on each axis."""
Spot: TypeAlias = Sequence[float]
"""A point of the unit cube. Its first coordinate chooses between even and stretched scales."""

MOST_DRAWN = 10
"""For each possible setting, so many may be drawn before a box is refused."""


@dataclass(frozen=True)
class Box:
    scenario: Scenario
    axes: Mapping[str, Axis]

    @classmethod
    def of(cls, scenario: Scenario, fields: Any) -> "Box":
        if not (isinstance(fields, Mapping) and fields):
            raise InputError(
                'search= takes fields with their ranges, as in {"n_labeled": (20, 500)}, '
                f"not {fields!r}."
            )
        for name in fields:
            one_of(f"field of {scenario.family}", name, scenario.parameters)
        names = [name for name in scenario.parameters if name in fields]
        return cls(scenario, {name: read_axis(scenario, name, fields[name]) for name in names})

    @property
    def home(self) -> Setting:
        """The scenario's own values, or the nearest that lie in the box."""
        return tuple(axis.home for axis in self.axes.values())

    def setting(self, spot: Spot) -> Setting:
        shares = zip(self.axes.values(), spot[1:], strict=True)
        return tuple(axis.at(share, stretched=spot[0] >= 0.5) for axis, share in shares)

    def spots(self, seed: int, count: int) -> Iterator[Spot]:
        """Corners, up to an eighth of ``count``, and then a scrambled Sobol sequence."""
        # scipy.stats is slow to import, and no other check needs it.
        from scipy.stats import qmc

        corners = ((0.0, *ends) for ends in product((0.0, 1.0), repeat=len(self.axes)))
        sobol = qmc.Sobol(len(self.axes) + 1, seed=np.random.default_rng(seed))
        spread = sobol.random_base2((MOST_DRAWN * count).bit_length()).tolist()
        return islice(chain(islice(corners, count // 8), spread), MOST_DRAWN * count)

    def values(self, setting: Setting) -> dict[str, Any]:
        places = zip(self.axes.items(), setting, strict=True)
        return {name: axis.value(position) for (name, axis), position in places}

    def at(self, setting: Setting) -> Scenario:
        return self.scenario.vary(**self.values(setting))

    def code(self, setting: Setting) -> str:
        """Python for the scenario at a setting. Most descriptions are that already."""
        scenario = self.at(setting)
        if scenario.family.isidentifier() and all(map(_is_literal, scenario.shown.values())):
            return str(scenario)
        # A marker may have set fields that the user's own variable lacks.
        changes = {
            name: value
            for name, value in scenario.parameters.items()
            if name in self.axes or (name in scenario.written and _is_literal(value))
        }
        return f"scenario.vary({_keywords(changes)})"

    def spans(self, settings: Sequence[Setting]) -> str:
        columns = zip(self.axes.items(), zip(*settings, strict=True), strict=True)
        return ", ".join(f"{name} {axis.span(column)}" for (name, axis), column in columns)

    @contextmanager
    def naming(self, setting: Setting) -> Iterator[None]:
        """An error in the user's scenario would not say which setting brought it about."""
        try:
            yield
        except Exception as error:
            error.add_note(f"The search was at {_keywords(self.values(setting))}.")
            raise

    def __str__(self) -> str:
        return ", ".join(f"{name}={axis}" for name, axis in self.axes.items())


@dataclass
class Survey:
    """Which settings have turned out to be possible. ``vet`` raises InputError for the rest."""

    box: Box
    vet: Callable[[Scenario], object]
    possible: set[Setting] = field(default_factory=set)
    refusals: dict[Setting, str] = field(default_factory=dict)

    def allows(self, setting: Setting) -> bool:
        if setting not in self.possible and setting not in self.refusals:
            with self.box.naming(setting):
                try:
                    self.vet(self.box.at(setting))
                    self.possible.add(setting)
                except InputError as error:
                    self.refusals[setting] = str(error)
        return setting in self.possible

    def spread(self, seed: int, count: int) -> dict[Setting, Spot]:
        """That many possible settings, or fewer if the box holds no more."""
        found: dict[Setting, Spot] = {}
        for spot in self.box.spots(seed, count):
            if self.allows(setting := self.box.setting(spot)):
                found.setdefault(setting, spot)
            if len(found) == count:
                return found
        if (drawn := len(found) + len(self.refusals)) > MOST_DRAWN * len(found):
            raise InputError(
                f"{len(self.refusals):,} of {drawn:,} settings of {self.box} are impossible in "
                f"{self.box.scenario}, so a search would say little. Narrow the box, or search the "
                f"fields that limit it too. The last: {next(reversed(self.refusals.values()))}"
            )
        return found

    def start(self, count: int) -> Setting:
        """Home, or a possible setting that does not depend on the run's seed."""
        if self.allows(self.box.home):
            return self.box.home
        return min(self.spread(0, count).items(), key=lambda item: np.ptp([0.5, *item[1][1:]]))[0]


def _keywords(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={repr(value) if _is_literal(value) else describe(value)}"
        for name, value in values.items()
    )


def _is_literal(value: Any) -> bool:
    if isinstance(value, str | int | float | tuple | list | dict | None):
        with suppress(ValueError, SyntaxError):
            literal_eval(describe(value))
            literal_eval(repr(value))
            return True
    return False
