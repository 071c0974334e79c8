"""Does it hold the truth as often as it claims, and is it worth so many labels?"""

from dataclasses import dataclass, replace
from math import inf, isfinite, nan

from ...cells import PROXY_ONLY, TRUE_ONLY, Check
from ...claims.averages import AverageOfIntervals, AverageOfSets
from ...claims.base import Claim
from ...claims.intervals import Interval
from ...claims.paths import Path
from ...claims.sets import Region
from ...claims.steps import judged_step
from ...claims.vectors import Band, Vector
from ...criteria.base import Criterion
from ...criteria.bounded_mean import mean_at_most
from ...criteria.rule import Rule
from ...errors import InputError, number
from ...methods.calling import Misbehaviour
from ...methods.first_calls import FirstCalls
from ...methods.reading.bounds import IntervalReader, interval_reader
from ...methods.reading.draws import returns_draws
from ...methods.reading.sets import SetReader, SetsReader, returns_lists_of_sets, returns_sets
from ...methods.registry import Estimator, EstimatorLike, resolve
from ...scenarios.base import Scenario
from ...scenarios.datasets import Datasets
from ...scenarios.sweep import scenarios_in
from ...scenarios.truth import Truth
from .base import Baseline, Origin, Question

__tracebackhide__ = True


@dataclass(frozen=True, kw_only=True)
class Coverage(Question):
    joint: bool = False
    average: bool = False
    given_claim: Claim | None = None
    step: int | None = None
    baseline: EstimatorLike | None = None
    baseline_scenario: Scenario | None = None

    def __post_init__(self) -> None:
        if self.joint and self.average:
            raise InputError("Give one of joint=True and average=True. Make a check for each.")

    @property
    def check(self) -> Check:
        return "coverage"

    def criterion(self, rule: Rule, level: float) -> Criterion:
        if (1 + max(rule.tolerance, rule.detect or 0)) * (1 - level) >= 1:
            raise InputError(
                f"Level {level:g} is too low to be checked. A level is the coverage, not α: "
                f"did you mean {1 - level:g}?"
            )
        return mean_at_most(rule, 1 - level, 1 - level, bold=self.average)

    def baselines(self, datasets: Datasets) -> list[Baseline]:
        own = [] if self.given_claim else _of_scenario(datasets)
        given = None if self.baseline is None else resolve(self.baseline)
        if self.baseline_scenario is None:
            return [Baseline(given, datasets, "given"), *own] if given else own
        design, *more = scenarios_in(self.baseline_scenario)
        if more:
            raise InputError("baseline_scenario is one scenario. Make a check for each.")
        other = datasets.of(design)
        first = [Baseline(given, other, "given")] if given else _of_scenario(other)
        if not first:
            raise InputError(f"{other.scenario} has no True only to compare with. Pass baseline=.")
        name = f"{first[0].estimator.name}, other design"
        return [first[0]._replace(estimator=replace(first[0].estimator, name=name)), *own]

    def claim(self, first: FirstCalls) -> Claim:
        if self.given_claim:
            return self.given_claim
        scenario, truth = first.caller.datasets.scenario, first.caller.datasets.truth
        if truth.given is None:
            raise InputError(
                f"{scenario} needs one truth: either pass truth=, or have draw return it under "
                '"truth". To check a test, which needs none, use size_check.'
            )
        stream, axes = judged_step(scenario, self.step), truth.value.ndim
        if self.average and (stream or axes != 1):
            raise InputError(
                f"average=True needs a truth with one entry for each coordinate or test point, "
                f"unlike {scenario}."
            )
        if self.average and returns_lists_of_sets(first):
            return AverageOfSets(SetsReader(SetReader(Truth(truth.value[0]))))
        if not (stream or self.average) and returns_sets(first):
            return Region(SetReader(truth), truth)
        if not truth.is_numeric or axes > (0 if stream else 1) or not truth.value.size:
            wanted = "one number" if stream else "a number, or a list, Series or dict of numbers"
            sets = "" if stream else " For any other truth, return a set or a region."
            raise InputError(
                f"The truth of {scenario} must be {wanted}, not {truth.given!r}.{sets}"
            )
        if axes:
            kind = AverageOfIntervals if self.average else Band if self.joint else Vector
            return kind(_unless_draws(first, truth), truth.names)
        if self.joint:
            raise InputError(
                f"joint=True needs a truth with several coordinates, unlike {scenario}."
            )
        if stream:
            return Path(interval_reader(first, truth, stream[0].steps), *stream)
        return Interval(_unless_draws(first, truth))


@dataclass(frozen=True, kw_only=True)
class Efficiency(Coverage):
    least_labels: float | None = None
    ratio: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.least_labels is None) == (self.ratio is None):
            raise InputError("Give ess_at_least one of labels= and ratio=, such as ratio=1.5.")
        name, value = (
            ("ratio", self.ratio) if self.least_labels is None else ("labels", self.least_labels)
        )
        number(name, value, 0, inf)

    @property
    def check(self) -> Check:
        return "ess"

    @property
    def has_controls(self) -> bool:
        return False

    def least_ratio(self, datasets: Datasets) -> float:
        least = self.ratio or (self.least_labels or nan) / self.labels(datasets)
        if not isfinite(least):
            raise InputError(
                f"{datasets.scenario} has no label count, so give ratio=, not labels=."
            )
        return float(least)

    def baselines(self, datasets: Datasets) -> list[Baseline]:
        if not (found := super().baselines(datasets)):
            raise InputError(
                f"{datasets.scenario} has no True only to compare with. Pass baseline=."
            )
        return found


def _unless_draws(first: FirstCalls, truth: Truth) -> IntervalReader:
    reader = interval_reader(first, truth)
    if returns_draws(first, truth) and not any(first.answers(reader)):
        raise Misbehaviour(
            "draws",
            f"{first.caller.estimator.name} returns the wrong shape: many numbers in place of "
            "(lower, upper). If they are posterior draws, check them with calibration_check, or "
            "return two of their quantiles.",
        )
    return reader


def _of_scenario(datasets: Datasets) -> list[Baseline]:
    if (found := datasets.baselines) is None:
        return []
    origin: Origin = "form unknown" if found.vectorized is None else "trusted"
    return [
        Baseline(
            Estimator(function, name, vectorized=found.vectorized is not False), datasets, origin
        )
        for function, name in [(found.true_only, TRUE_ONLY), (found.proxy_only, PROXY_ONLY)]
    ]
