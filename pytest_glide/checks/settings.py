"""Profiles, and the options that a single check can change."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import inf
from numbers import Real
from typing import Any, TypeAlias, TypedDict

from ..criteria.rule import Rule
from ..errors import MAX_LEVELS, MAX_REPLICATIONS, InputError, number, one_of, whole

Levels: TypeAlias = float | Iterable[float]


class Options(TypedDict, total=False):
    """The keywords that change ``Settings``. The docstring of ``evaluate`` describes each."""

    levels: Levels | None
    replications: int | None
    max_replications: int | None
    time_budget: float | None
    budget: int | None
    calibrated: bool | None
    tolerance: float | None
    false_failure: float | None
    detect: float | None
    false_pass: float | None
    seed: int | None


@dataclass(frozen=True)
class Settings:
    levels: tuple[float, ...]
    rule: Rule = field(default_factory=Rule)
    seed: int = 0
    max_replications: int | None = None
    time_budget: float = inf
    budget: int | None = None
    levels_stated: bool = False
    """Whether the user named the levels, rather than leaving them to the profile."""
    is_fixed: bool = False
    """Whether ``max_replications`` is the ``replications`` that ``evaluate`` was given."""

    def changed(self, options: Options) -> "Settings":
        for name in options:
            one_of("option", name, Options.__annotations__)
        given: dict[str, Any] = {
            name: value for name, value in options.items() if value is not None
        }
        rule = {name: value for name, value in given.items() if hasattr(self.rule, name)}
        if self.rule.detect is not None and "detect" not in rule and "tolerance" in rule:
            # A tighter tolerance would fail little more if the check still stopped as early.
            tolerance = number("tolerance", rule["tolerance"], 0, 1, closed=True)
            if tolerance < self.rule.tolerance:
                rule["detect"] = min(self.rule.detect, round(0.1 + 2 * tolerance, 12))
        cap = given.get("max_replications", self.max_replications)
        seconds = given.get("time_budget", self.time_budget)
        budget = given.get("budget", self.budget)
        return Settings(
            read_levels(given.get("levels", self.levels)),
            replace(self.rule, **rule),
            whole("seed", given.get("seed", self.seed), 0, 2**128),
            None if cap is None else whole("max_replications", cap, 2, MAX_REPLICATIONS),
            number("time_budget", seconds, 0, inf, closed=True),
            None if budget is None else whole("budget", budget, 1, 2**63),
            self.levels_stated or "levels" in given,
            self.is_fixed,
        )


def levels_of(alpha: Levels | None) -> tuple[float, ...] | None:
    if alpha is None:
        return None
    given = list(alpha) if isinstance(alpha, Iterable) and not isinstance(alpha, str) else [alpha]
    for value in given:
        number("alpha, a share such as 0.05,", value, 0, 1)
    return read_levels([1 - float(str(value)) for value in given])


def read_levels(levels: Any) -> tuple[float, ...]:
    several = isinstance(levels, Iterable) and not isinstance(levels, str)
    given = list(levels) if several else [levels]
    for level in given:
        if not (isinstance(level, Real) and 0 < float(level) < 1):
            percent = isinstance(level, Real) and 1 < float(level) < 100
            example = f"For {level}%, write {level / 100:g}" if percent else "For 90%, write 0.9"
            raise InputError(f"A level must lie between 0 and 1, not {level!r}. {example}.")
    whole("The number of levels", len(given), 1, MAX_LEVELS)
    # Through str, a float32 0.9 stays 0.9.
    return tuple(sorted({round(float(str(level)), 12) for level in given}))


PROFILES = {
    "ci": Settings((0.9, 0.95)),
    "nightly": Settings(
        tuple(percent / 100 for percent in range(55, 100, 5)), Rule(detect=0.2, replications=1000)
    ),
    "published": Settings(
        (0.9,), Rule(tolerance=0, false_failure=0.05, detect=None, replications=1000)
    ),
}
