"""Is it unbiased, is its mean loss within a limit, and is its posterior calibrated?

None of these has a level, so a method is called once for each dataset.
"""

from dataclasses import dataclass, replace
from inspect import signature
from math import inf
from typing import Any

from ...cells import USUAL_LEVEL, Check
from ...claims.base import Claim
from ...claims.estimates import PointEstimate
from ...claims.losses import Loss
from ...claims.posteriors import Posterior
from ...criteria.base import Criterion
from ...criteria.bias import Bias
from ...criteria.expected_loss import BoundedLoss, UnboundedLoss
from ...criteria.normal_mean import ENOUGH
from ...criteria.rule import Rule
from ...criteria.uniform_ranks import UniformRanks
from ...errors import InputError, number
from ...methods.calling import Caller
from ...methods.first_calls import FirstCalls
from ...methods.reading.bounds import IntervalReader
from ...methods.reading.draws import draws_reader
from ...methods.reading.estimates import ValueReader, estimate_reader
from ...scenarios.truth import Truth
from ..settings import Levels, Options, Settings
from .base import Question

__tracebackhide__ = True


class WithoutLevel(Question):
    def settings(self, profile: Settings, levels: Levels | None, options: Options) -> Settings:
        if options.get("levels") is not None:
            raise InputError(f"A check of {self.check} has no levels=. Leave it out.")
        if options.get("calibrated") and self.check != "mean":
            raise InputError(f"A check of {self.check} is two-sided. Leave out calibrated=.")
        return replace(profile, levels=(USUAL_LEVEL,)).changed(options)

    def settled(
        self, first: FirstCalls, claim: Claim, stated: bool
    ) -> tuple[Caller, tuple[float, ...]]:
        """Only a method that gives intervals is told a level. Any other keeps its defaults."""
        caller = first.caller
        if claim.parts != IntervalReader.parts:
            caller = _untold(caller, self.check)
        elif first.told_level:
            return super().settled(first, claim, stated)
        return caller, (USUAL_LEVEL,)


@dataclass(frozen=True)
class Unbiasedness(WithoutLevel):
    @property
    def check(self) -> Check:
        return "bias"

    def require_of(self, caller: Caller) -> None:
        _numeric_truth(caller)

    def criterion(self, rule: Rule, level: float) -> Criterion:
        return Bias(rule)

    def claim(self, first: FirstCalls) -> Claim:
        truth = _numeric_truth(first.caller)
        return PointEstimate(estimate_reader(first, truth), coordinates_of(truth))


@dataclass(frozen=True)
class LimitOnMean(WithoutLevel):
    limit: float
    bounds: Any = None

    def __post_init__(self) -> None:
        if not number("limit", self.limit, -inf, inf) > 0:
            raise InputError(
                f"limit must be above 0, not {self.limit:g}, since tolerance and detect are shares "
                "of it. Return a loss that is 0 at best, such as 1 − accuracy."
            )
        if self.bounds is None:
            return
        try:
            low, high = (number("A bound", each, -inf, inf) for each in self.bounds)
        except (TypeError, ValueError):
            raise InputError(
                f"bounds must be two finite numbers, such as (0, 1), not {self.bounds!r}. "
                "Leave it out if the values have none."
            ) from None
        number("limit, like the values,", self.limit, low, high)
        object.__setattr__(self, "bounds", (low, high))

    @property
    def check(self) -> Check:
        return "mean"

    def require_of(self, caller: Caller) -> None:
        _untold(caller, self.check)

    def criterion(self, rule: Rule, level: float) -> Criterion:
        limit = float(self.limit)
        if self.bounds is None:
            return UnboundedLoss(rule, limit)
        (low, high), margin = self.bounds, limit * (rule.detect or rule.tolerance)
        if limit + margin >= high or (rule.calibrated and limit - margin <= low):
            raise InputError(
                f"A mean that is off by {margin:g} from the limit of {limit:g} cannot be caught "
                f"within bounds=({low:g}, {high:g}). Lower tolerance and detect, or return a loss "
                "that is 0 at best."
            )
        return BoundedLoss(rule, limit, low, high)

    def claim(self, first: FirstCalls) -> Claim:
        return Loss(ValueReader(), float(self.limit), self.bounds, ENOUGH)


@dataclass(frozen=True)
class Calibration(WithoutLevel):
    @property
    def check(self) -> Check:
        return "calibration"

    def settings(self, profile: Settings, levels: Levels | None, options: Options) -> Settings:
        # On the probit scale, the usual 0.1 and 0.3 become 0.05 and 0.25.
        rule, lower = profile.rule, profile.rule.tolerance / 2
        detect = rule.detect and round(rule.detect - lower, 12)
        own = replace(profile, rule=replace(rule, tolerance=lower, detect=detect))
        return super().settings(own, levels, options)

    def require_of(self, caller: Caller) -> None:
        _untold(caller, self.check)
        if not caller.datasets.truth.is_drawn:
            raise InputError(
                f"{caller.datasets.scenario} does not draw its truth, and a posterior is "
                'calibrated only over its prior. Draw the truth, and return it under "truth".'
            )
        _numeric_truth(caller)

    def criterion(self, rule: Rule, level: float) -> Criterion:
        number("On the probit scale, detect", rule.detect or rule.tolerance, 0, 2, closed=True)
        return UniformRanks(rule)

    def claim(self, first: FirstCalls) -> Claim:
        truth = first.caller.datasets.truth
        return Posterior(draws_reader(truth), coordinates_of(truth))


def coordinates_of(truth: Truth) -> tuple[str, ...]:
    return truth.names if truth.value.ndim else ("",)


def _numeric_truth(caller: Caller) -> Truth:
    scenario, truth = caller.datasets.scenario, caller.datasets.truth
    if truth.given is None:
        raise InputError(
            f'{scenario} needs one truth: either pass truth=, or have draw return it under "truth".'
        )
    if not truth.is_numeric or truth.value.ndim > 1 or not truth.value.size:
        raise InputError(
            f"The truth of {scenario} must be a number, or a list, Series or dict of numbers, "
            f"not {truth.given!r}."
        )
    return truth


def _untold(caller: Caller, check: Check) -> Caller:
    """An ``alpha`` may well be a penalty or a prior's parameter, so no value is made up for it."""
    estimator, arguments = caller.estimator, caller.arguments
    parameters = signature(estimator.function).parameters
    for name in arguments.level:
        if parameters[name].default is parameters[name].empty or name in arguments.positional:
            raise InputError(
                f"{estimator.name} needs {name}, and a check of {check} has no level to give it. "
                f"Bind it, as in functools.partial({estimator.name}, {name}=...)."
            )
    return replace(caller, arguments=replace(arguments, level={}, optional_alpha=False))
