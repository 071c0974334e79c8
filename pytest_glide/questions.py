"""What a check asks of a method, and the kind of claim that makes it."""

from dataclasses import dataclass, replace
from inspect import signature
from math import inf, isfinite, nan
from typing import Any, Literal, NamedTuple, Protocol

from .cells import PROXY_ONLY, TRUE_ONLY, Check
from .claims.base import Claim, Trial
from .claims.decisions import Decision
from .claims.intervals import Interval
from .claims.monitors import Monitor
from .claims.paths import Path
from .claims.sets import Region, refuse_labels_as_bounds, returns_sets
from .claims.steps import judged_step, labels_at, watched_throughout
from .claims.vectors import Band, Vector, bounds_axis
from .criteria.rates import RateAtMost, rate_at_least, rate_at_most
from .engine.calling import Caller
from .engine.datasets import Datasets
from .errors import InputError, number
from .registry import Estimator
from .scenarios.base import Scenario
from .scenarios.sweep import scenarios_in
from .settings import Levels, Options, Rule, Settings, levels_of
from .truths import Truth

__tracebackhide__ = True


class Baseline(NamedTuple):
    estimator: Estimator
    source: Datasets
    origin: Literal["given", "trusted", "form unknown"]
    """One that is ``given`` to the check gets the scrutiny of the tested method."""


class Question(Protocol):
    @property
    def check(self) -> Check: ...

    @property
    def step(self) -> int | None: ...

    @property
    def stated_as(self) -> str:
        """How its user states a level."""

    def settings(
        self, profile: Settings, levels: Levels | None, alpha: Levels | None, options: Options
    ) -> Settings:
        """``levels`` are those of a marker, which the check's own keywords replace."""

    def adapted(self, scenario: Scenario) -> Scenario: ...

    def require_of(self, caller: Caller) -> None:
        """Refuse a method whose arguments do not suit the question."""

    def offered(self, scenario: Scenario) -> dict[str, Any]:
        """Arguments beyond the scenario's. One that is None stands for the truth."""

    def requirement(self, rule: Rule, level: float) -> RateAtMost: ...

    def least_ratio(self, source: Datasets) -> float | None:
        """The ESS that is required, as a multiple of the label count."""

    def baselines(self, source: Datasets) -> list[Baseline]:
        """The methods to run beside the tested one. The first is the baseline of the ESS."""

    def claim(self, scenario: Scenario, truth: Truth, trial: Trial) -> Claim: ...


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
        other = source.of(scenarios_in(self.baseline_scenario)[0])
        first = [Baseline(self.baseline, other, "given")] if self.baseline else _of_scenario(other)
        if not first:
            raise InputError(f"{other.scenario} has no True only to compare with. Pass baseline=.")
        name = f"{first[0].estimator.name}, other design"
        return [first[0]._replace(estimator=replace(first[0].estimator, name=name)), *own]

    def claim(self, scenario: Scenario, truth: Truth, trial: Trial) -> Claim:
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
            return kind(truth.names, truth.labels is not None, bounds_axis(trial, truth.value.size))
        if self.joint:
            raise InputError(
                f"joint=True needs a truth with several coordinates, unlike {scenario}."
            )
        if stream:
            return Path(*stream)
        refuse_labels_as_bounds(trial, truth)
        return Interval()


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


@dataclass(frozen=True)
class Rejection:
    """How often a test rejects: at most α, or with ``power`` at least that."""

    power: float | None = None
    null: Any = None
    step: int | None = None
    given_claim: Claim | None = None
    stated_as = "alpha=0.05"

    def __post_init__(self) -> None:
        if self.power is not None:
            number("power, a share such as 0.8,", self.power, 0, 1)
        elif self.step is not None:
            raise InputError("Any alarm on a path is a false one, so step= goes with power= alone.")

    @property
    def check(self) -> Check:
        return "size" if self.power is None else "power"

    def settings(
        self, profile: Settings, levels: Levels | None, alpha: Levels | None, options: Options
    ) -> Settings:
        if options.get("levels") is not None:
            raise InputError("A test has no levels=. Give its error rate, as in alpha=0.05.")
        rule = profile.rule
        if self.power is not None:
            # A least power is its user's own choice of margin, and so gets no tolerance.
            detect = None if rule.detect is None else round(rule.detect - rule.tolerance, 12)
            rule = replace(rule, tolerance=0, detect=detect)
        usual = replace(profile, levels=(0.95,), rule=rule)
        return usual.changed({"levels": levels_of(alpha) or levels}).changed(options)

    def adapted(self, scenario: Scenario) -> Scenario:
        return watched_throughout(scenario)

    def require_of(self, caller: Caller) -> None:
        name, arguments = caller.estimator.name, caller.arguments
        if self.null is not None and "null" not in arguments.constants:
            raise InputError(f"null= would have no effect: {name} has no free argument named null.")
        level = signature(caller.estimator.function).parameters.get("level")
        if "level" in arguments.level and level and level.default is level.empty:
            raise InputError(
                f"The level of {name} could be α or 1 − α. Name it alpha or confidence_level."
            )

    def offered(self, scenario: Scenario) -> dict[str, Any]:
        return {"null": self.null}

    def requirement(self, rule: Rule, level: float) -> RateAtMost:
        if self.power is None:
            if (1 + max(rule.tolerance, rule.detect or 0)) * (1 - level) >= 1:
                raise InputError(
                    f"α = {1 - level:g} is too high to be checked. It is the error rate, not the "
                    f"confidence: did you mean {level:g}?"
                )
            return rate_at_most(rule, level)
        if rule.calibrated:
            raise InputError("calibrated=True goes with size_check: there is no too much power.")
        return rate_at_least(rule, float(self.power))

    def least_ratio(self, source: Datasets) -> float | None:
        return None

    def baselines(self, source: Datasets) -> list[Baseline]:
        return []

    def claim(self, scenario: Scenario, truth: Truth, trial: Trial) -> Claim:
        if self.given_claim:
            return self.given_claim
        stream, should_reject = judged_step(scenario, self.step), self.power is not None
        if stream:
            return Monitor(should_reject, trial.told_level, *stream)
        return Decision(should_reject, trial.told_level)


def labels_of(question: Question, source: Datasets) -> float:
    return float(labels_at(source.scenario, question.step) or source.labels or nan)


def _of_scenario(source: Datasets) -> list[Baseline]:
    if (found := source.baselines) is None:
        return []
    origin: Any = "form unknown" if found.vectorized is None else "trusted"
    return [
        Baseline(
            Estimator(function, name, vectorized=found.vectorized is not False), source, origin
        )
        for function, name in [(found.true_only, TRUE_ONLY), (found.proxy_only, PROXY_ONLY)]
    ]
