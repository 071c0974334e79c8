"""Does it hold the truth as often as it claims, and is it worth so many labels?"""

from dataclasses import dataclass, replace
from math import inf, isfinite, nan
from typing import Any

from ..cells import PROXY_ONLY, TRUE_ONLY, Check
from ..checks.settings import Levels, Options, Settings
from ..claims.base import Claim
from ..claims.intervals import Interval
from ..claims.paths import Path
from ..claims.sets import Region
from ..claims.steps import judged_step
from ..claims.vectors import Band, Vector
from ..criteria.rates import RateAtMost, rate_at_most
from ..criteria.rule import Rule
from ..errors import InputError, number
from ..methods.calling import Caller
from ..methods.first_calls import FirstCalls
from ..methods.reading.bounds import interval_reader
from ..methods.reading.sets import returns_sets
from ..methods.registry import Estimator
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.sweep import scenarios_in
from ..scenarios.truth import Truth
from .base import Baseline, Origin, labels_of

__tracebackhide__ = True


@dataclass(frozen=True)
class Coverage:
    joint: bool = False
    given_claim: Claim | None = None
    step: int | None = None
    baseline: Estimator | None = None
    baseline_scenario: Scenario | None = None
    stated_as = "levels=0.95"

    @property
    def check(self) -> Check:
        return "coverage"

    def settings(
        self, profile: Settings, levels: Levels | None, alpha: Levels | None, options: Options
    ) -> Settings:
        return profile.changed({"levels": levels}).changed(options)

    def adapted(self, scenario: Scenario) -> Scenario:
        return scenario

    def require_of(self, caller: Caller) -> None:
        pass

    def offered(self, scenario: Scenario) -> dict[str, Any]:
        return {}

    def requirement(self, rule: Rule, level: float) -> RateAtMost:
        return rate_at_most(rule, level)

    def least_ratio(self, source: Datasets) -> float | None:
        return None

    def baselines(self, source: Datasets) -> list[Baseline]:
        own = [] if self.given_claim else _of_scenario(source)
        if self.baseline_scenario is None:
            return [Baseline(self.baseline, source, "given"), *own] if self.baseline else own
        design, *more = scenarios_in(self.baseline_scenario)
        if more:
            raise InputError("baseline_scenario is one scenario. Make a check for each.")
        other = source.of(design)
        first = [Baseline(self.baseline, other, "given")] if self.baseline else _of_scenario(other)
        if not first:
            raise InputError(f"{other.scenario} has no True only to compare with. Pass baseline=.")
        name = f"{first[0].estimator.name}, other design"
        return [first[0]._replace(estimator=replace(first[0].estimator, name=name)), *own]

    def claim(self, scenario: Scenario, truth: Truth, trial: FirstCalls) -> Claim:
        if self.given_claim:
            return self.given_claim
        if truth.given is None:
            raise InputError(
                f"{scenario} needs one truth: either pass truth=, or have draw return it under "
                '"truth". To check a test, which needs none, use size_check.'
            )
        stream, axes = judged_step(scenario, self.step), truth.value.ndim
        if not stream and returns_sets(trial):
            return Region(truth)
        if not truth.is_numeric or axes > (0 if stream else 1) or not truth.value.size:
            wanted = "one number" if stream else "a number, or a list, Series or dict of numbers"
            sets = "" if stream else " For any other truth, return a set or a region."
            raise InputError(
                f"The truth of {scenario} must be {wanted}, not {truth.given!r}.{sets}"
            )
        if axes:
            kind = Band if self.joint else Vector
            return kind(truth.names, reader=interval_reader(trial, truth))
        if self.joint:
            raise InputError(
                f"joint=True needs a truth with several coordinates, unlike {scenario}."
            )
        if stream:
            return Path(*stream, interval_reader(trial, truth, stream[0].steps))
        return Interval(reader=interval_reader(trial, truth))


@dataclass(frozen=True)
class Efficiency(Coverage):
    least_labels: float | None = None
    ratio: float | None = None

    def __post_init__(self) -> None:
        if (self.least_labels is None) == (self.ratio is None):
            raise InputError("Give ess_at_least one of labels= and ratio=, such as ratio=1.5.")
        name, value = (
            ("ratio", self.ratio) if self.least_labels is None else ("labels", self.least_labels)
        )
        number(name, value, 0, inf)

    @property
    def check(self) -> Check:
        return "ess"

    def least_ratio(self, source: Datasets) -> float:
        least = self.ratio or (self.least_labels or nan) / labels_of(self, source)
        if not isfinite(least):
            raise InputError(f"{source.scenario} has no label count, so give ratio=, not labels=.")
        return float(least)

    def baselines(self, source: Datasets) -> list[Baseline]:
        found = super().baselines(source)
        if not found:
            raise InputError(f"{source.scenario} has no True only to compare with. Pass baseline=.")
        return found


def _of_scenario(source: Datasets) -> list[Baseline]:
    if (found := source.baselines) is None:
        return []
    origin: Origin = "form unknown" if found.vectorized is None else "trusted"
    return [
        Baseline(
            Estimator(function, name, vectorized=found.vectorized is not False), source, origin
        )
        for function, name in [(found.true_only, TRUE_ONLY), (found.proxy_only, PROXY_ONLY)]
    ]
