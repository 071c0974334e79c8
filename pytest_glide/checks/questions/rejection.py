"""Does a test keep its size, and has it so much power?"""

from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

from ...cells import Check
from ...claims.base import Claim
from ...claims.decisions import Decision, IntervalTest
from ...claims.monitors import Monitor
from ...claims.steps import judged_step, watched_throughout
from ...criteria.base import Criterion
from ...criteria.bounded_mean import mean_at_most
from ...criteria.rule import Rule
from ...errors import InputError, number
from ...methods.calling import Caller
from ...methods.first_calls import FirstCalls
from ...methods.reading.bounds import interval_reader
from ...methods.reading.interval_tests import tests_by_interval
from ...methods.reading.p_values import p_value_reader
from ...scenarios.base import Array, Scenario
from ...scenarios.truth import Truth
from ..settings import Levels, Options, Settings, levels_of
from .base import Question
from .means import coordinates_of

__tracebackhide__ = True


@dataclass(frozen=True, kw_only=True)
class Rejection(Question):
    """How often a test rejects: at most α, or with ``power`` at least that."""

    alpha: Levels | None = None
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

    @property
    def has_controls(self) -> bool:
        return self.power is None

    def settings(self, profile: Settings, levels: Levels | None, options: Options) -> Settings:
        if options.get("levels") is not None:
            raise InputError("A test has no levels=. Give its error rate, as in alpha=0.05.")
        rule = profile.rule
        if self.power is not None:
            # A least power is its user's own choice of margin, and so gets no tolerance.
            detect = None if rule.detect is None else round(rule.detect - rule.tolerance, 12)
            rule = replace(rule, tolerance=0, detect=detect)
        usual = replace(profile, levels=(0.95,), rule=rule)
        return usual.changed({"levels": levels_of(self.alpha) or levels}).changed(options)

    def adapted(self, scenario: Scenario) -> Scenario:
        return watched_throughout(scenario)

    def require_of(self, caller: Caller) -> None:
        name, arguments = caller.estimator.name, caller.arguments
        level = signature(caller.estimator.function).parameters.get("level")
        if "level" in arguments.level and level and level.default is level.empty:
            raise InputError(
                f"The level of {name} could be α or 1 − α. Name it alpha or confidence_level."
            )

    def offered(self, scenario: Scenario) -> dict[str, Any]:
        return {"null": self.null}

    def criterion(self, rule: Rule, level: float) -> Criterion:
        if self.power is None:
            if (1 + max(rule.tolerance, rule.detect or 0)) * (1 - level) >= 1:
                raise InputError(
                    f"α = {1 - level:g} is too high to be checked. It is the error rate, not the "
                    f"confidence: did you mean {level:g}?"
                )
            return mean_at_most(rule, 1 - level, 1 - level)
        if rule.calibrated:
            raise InputError("calibrated=True goes with size_check: no power is too high.")
        if (rule.detect or 0) >= 1 or rule.tolerance >= 1:
            raise InputError("For a power, tolerance and detect must lie below 1.")
        # To reject at least so often is to miss at most the rest of the time.
        power = float(self.power)
        return mean_at_most(rule, 1 - power, min(power, 1 - power))

    def claim(self, first: FirstCalls) -> Claim:
        caller, should_reject = first.caller, self.power is not None
        stream = None if self.given_claim else judged_step(caller.datasets.scenario, self.step)
        has_spare_null = self.null is not None and "null" not in caller.arguments.constants
        if not (self.given_claim or stream):
            estimand = self._estimand(caller)
            if tests_by_interval(first, estimand, is_expected=has_spare_null):
                reader, null = interval_reader(first, estimand), self._null(caller, estimand)
                return IntervalTest(reader, should_reject, null, coordinates_of(estimand))
        if has_spare_null:
            raise InputError(
                f"null= would have no effect: {caller.estimator.name} has no free argument named "
                "null, and gives no interval in place of a p-value."
            )
        if self.given_claim:
            return self.given_claim
        if stream:
            return Monitor(p_value_reader(first, stream[0].steps), should_reject, *stream)
        return Decision(p_value_reader(first), should_reject)

    def _estimand(self, caller: Caller) -> Truth:
        """What an interval would be for, as far as its coordinates go."""
        candidates = (Truth(self.null), caller.datasets.truth)
        numeric = [each for each in candidates if _is_numbers(each)]
        return max(numeric, key=lambda each: (each.value.ndim, bool(each.labels)), default=Truth(0))

    def _null(self, caller: Caller, estimand: Truth) -> Array | None:
        name, truth = caller.estimator.name, caller.datasets.truth
        if self.null is None and self.power is None and _is_numbers(truth):
            return None
        if not _is_numbers(null := Truth(self.null)):
            raise InputError(
                f"{name} gives an interval, which rejects what lies outside it. Say which value "
                "is tested, as in null=0."
            )
        if null.value.ndim and null.value.shape != estimand.value.shape:
            raise InputError(
                f"null has {null.value.size} entries, and the truth {estimand.value.size}. Give "
                "one for each coordinate, or one number for all."
            )
        return null.value


def _is_numbers(truth: Truth) -> bool:
    return truth.is_numeric and truth.value.ndim <= 1 and truth.value.size > 0
