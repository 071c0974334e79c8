"""From a request to its plan: what each method's first calls show, and how long the run may be."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan

from ..claims.intervals import Interval
from ..criteria.base import Criterion
from ..criteria.betting import UNGUIDED
from ..criteria.bounded_mean import BoundedMean
from ..criteria.ratio_of_means import RatioOfMeans
from ..criteria.rule import Rule
from ..criteria.soundness import Breakage, OnBaseline
from ..engine.ask import Method
from ..engine.guards import ever_answers, in_safe_form, without_memory
from ..engine.guide import Guides
from ..engine.plan import Plan
from ..engine.repetition import confirm_answers_vary, confirm_fresh_blocks
from ..errors import MAX_REPLICATIONS, InputError
from ..methods.calling import Caller, Meter, Misbehaviour
from ..methods.first_calls import FirstCalls
from ..methods.isolation import reproducible, silenced
from ..methods.reading.bounds import IntervalReader
from ..methods.registry import Estimator, is_shipped
from ..scenarios import baselines as reference
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.seeding import GeneratorWatch
from .questions.base import Baseline, Question
from .settings import Settings

__tracebackhide__ = True

LONGEST = 1_000_000
"""Widths with very heavy tails might never settle an ESS, so a run ends here at the latest."""
AMPLE = 1000
"""The least to run where calls are cheap, or where widths are judged."""
MOST_FURTHER = 40
"""With this many datasets of its own for each call, a guide's error costs 4% more calls."""


@dataclass(frozen=True)
class Request:
    """One question about one method in one scenario."""

    estimator: Estimator
    scenario: Scenario
    settings: Settings
    question: Question
    guide: Estimator | None = None
    given_criterion: Callable[[Rule, float], Criterion] | None = None
    has_baselines: bool = True

    @cached_property
    def datasets(self) -> Datasets:
        scenario = self.question.adapted(self.scenario)
        return Datasets(scenario, self.settings.seed, self.question.offered(scenario))

    @cached_property
    def caller(self) -> Caller:
        return Caller.of(self.estimator, self.datasets)

    @cached_property
    def baselines(self) -> list[Baseline]:
        return self.question.baselines(self.datasets) if self.has_baselines else []

    def criterion(self, level: float, rule: Rule | None = None) -> Criterion:
        return (self.given_criterion or self.question.criterion)(rule or self.settings.rule, level)

    def checked(self) -> "Request":
        """Refuse what bad input can be seen without calling a method."""
        self.question.require_of(self.caller)
        self.question.least_ratio(self.datasets)
        for estimator, datasets, _ in self.baselines:
            Caller.of(estimator, datasets)
        if self.guide:
            Caller.of(self.guide, self.datasets)
        for level in self.settings.levels:
            criteria = (
                self.criterion(level),
                Breakage(self.settings.rule, self.estimator.allow_errors),
            )
            if (
                not self.datasets.listing
                and max(c.longest for c in criteria) > 2 * MAX_REPLICATIONS
            ):
                raise InputError(
                    f"Settling so low an error rate could take more than the limit of "
                    f"{MAX_REPLICATIONS:,} replications. Use a higher rate, or a larger detect."
                )
        return self


def planned(request: Request, meter: Meter) -> Plan:
    """``meter`` counts the tested method's first calls."""
    settings, listing = request.settings, request.datasets.listing
    if listing and (request.guide or (settings.max_replications or LONGEST) < len(listing.chances)):
        raise InputError(
            f"{request.datasets.scenario} runs each of its {len(listing.chances):,} outcomes once, "
            "so it takes no guide and no lower limit on replications."
        )
    with reproducible(), silenced():
        tested, levels = examined(request, request.caller, meter)
        methods = (tested, *_baselines(request, tested, levels))
        criteria = {level: _criteria(request, methods, level) for level in levels}
        if listing:
            count = len(listing.chances)
            return Plan(methods, criteria, count, count, is_sequential=False)
        judges_widths = request.question.least_ratio(request.datasets) is not None
        is_cheap = tested.caller.in_batches and not request.guide
        least = settings.rule.replications or (AMPLE if judges_widths or is_cheap else UNGUIDED)
        longest = max(LONGEST, least, *(c.longest for each in criteria.values() for c in each))
        most = settings.max_replications or min(longest, MAX_REPLICATIONS)
        guides = _guides(request, tested, levels, can_save=least < min(most, 2 * AMPLE))
    return Plan(methods, criteria, least, most, guides, settings.rule.detect is not None)


def examined(request: Request, caller: Caller, meter: Meter) -> tuple[Method, tuple[float, ...]]:
    """A user's method with its claim and its levels, once it is known to be fit to run."""
    method, levels = recognised(request, replace(caller, meter=meter))
    if is_shipped(caller.estimator.function) and caller.datasets.scenario.is_built_in:
        return Method(replace(method.caller, meter=None), method.claim), levels
    if not caller.datasets.listing:
        confirm_fresh_blocks(caller)
        method, first_answers = without_memory(method, levels[0])
        method = method._replace(
            caller=replace(method.caller, first_answer=(levels[0], first_answers[0]))
        )
        confirm_answers_vary(method, levels[0], first_answers, calls=meter.left / 2)
    caller, claim = in_safe_form(method, levels[0])
    return Method(replace(caller, meter=None), claim), levels


def recognised(request: Request, caller: Caller) -> tuple[Method, tuple[float, ...]]:
    settings, question = request.settings, request.question
    first = FirstCalls(caller, settings.levels)
    first.returned(0, settings.levels[0])
    uses_globals = GeneratorWatch.were_used_since(caller.datasets.estimator_seed(0))
    claim = question.claim(first)
    caller, levels = question.settled(first, claim, settings.levels_stated)
    caller = caller.using_globals() if uses_globals else replace(caller, seeds_globals=False)
    return Method(caller, claim), levels


def _criteria(request: Request, methods: tuple[Method, ...], level: float) -> tuple[Criterion, ...]:
    """The check's own comes right after those on breakage."""
    rule, allow_errors = request.settings.rule, request.estimator.allow_errors
    least_ratio = request.question.least_ratio(request.datasets)
    judges_widths = least_ratio is not None
    criteria: list[Criterion] = [Breakage(rule, allow_errors)]
    if judges_widths:
        criteria.append(Breakage(rule, allow_errors, method=1))
    criteria.append(request.criterion(level))
    validity = request.criterion(level, replace(rule, calibrated=False) if judges_widths else rule)
    for position, method in enumerate(methods[1:], 1):
        criteria.append(
            OnBaseline(validity, position, method.name, judges_widths and position == 1)
        )
    if len(methods) > 1:
        labels = request.question.labels(request.datasets)
        criteria.append(RatioOfMeans(rule, least_ratio, labels, _label_ratio(request, methods[1])))
    return tuple(criteria)


def _baselines(request: Request, tested: Method, levels: tuple[float, ...]) -> list[Method]:
    """Those whose sizes can be set beside the tested method's."""
    methods = []
    for position, (estimator, datasets, origin) in enumerate(request.baselines):
        caller = Caller.of(estimator, datasets, seeds_globals=False)
        if origin == "given":
            method = _companion(request, estimator, datasets, levels)
        elif origin == "trusted" and type(tested.claim) is Interval:
            method = Method(caller, Interval(IntervalReader()))
        else:
            method = Method(caller, request.question.claim(FirstCalls(caller, levels)))
            if origin == "form unknown" and not _takes_batches(method, levels[0]):
                plain = Caller.of(replace(estimator, vectorized=False), datasets)
                method = Method(plain, request.question.claim(FirstCalls(plain, levels)))
        if method.claim.terms == tested.claim.terms:
            methods.append(method)
        elif position == 0 and (origin == "given" or request.question.check == "ess"):
            raise _unlike(tested, method, "baseline")
    return methods


def _takes_batches(method: Method, level: float) -> bool:
    try:
        return ever_answers(in_safe_form(method, level), level)
    except Misbehaviour:
        return False


def _label_ratio(request: Request, baseline: Method) -> float | None:
    """How many times more labels the baseline's design has. None where costs decide instead."""
    own, other = request.datasets, baseline.caller.datasets
    if other is own:
        return 1.0
    if own.listing or other.listing or own.has_cost != other.has_cost:
        raise InputError(
            "Two designs can be compared only if both are drawn at random, and either both or "
            'neither return a number under "cost".'
        )
    ratio = request.question.labels(other) / request.question.labels(own)
    return None if own.has_cost else 1.0 if isnan(ratio) else ratio


def _guides(
    request: Request, tested: Method, levels: tuple[float, ...], can_save: bool
) -> Guides | None:
    datasets, per_call = request.datasets, MOST_FURTHER
    scenario, tabulation = datasets.scenario, datasets.tabulation
    criterion = request.criterion(levels[0])
    is_rate = isinstance(criterion, BoundedMean) and not criterion.bold
    if request.guide and not is_rate:
        raise InputError("Only a check of a rate of misses takes a guide. Leave out guide=.")
    if request.settings.rule.detect is None or not is_rate:
        return None
    if request.guide:
        methods = [_companion(request, request.guide, datasets, levels)]
        if methods[0].claim.terms != tested.claim.terms:
            raise _unlike(tested, methods[0], "guide")
        if not ever_answers(methods[0], levels[0]):
            name = request.guide.name
            raise InputError(f"The guide {name} breaks on every dataset. Check it by itself first.")
    elif (
        can_save and tabulation and type(tested.claim) is Interval and not tested.caller.in_batches
    ):
        powered = reference.guides(datasets.names, "quantile" in datasets.constants)
        functions = [*powered, *(scenario.baselines[:2] if scenario.baselines else ())]
        estimators = (Estimator(function, "guide", vectorized=True) for function in functions)
        callers = (Caller.of(each, datasets, seeds_globals=False) for each in estimators)
        methods = [Method(each, Interval(IntervalReader())) for each in callers if each.on_counts]
        # The guide's datasets should cost no more than a few calls of the cheapest estimator.
        affordable = (3000 + tabulation.rows) // (7 * len(tabulation.distinct["y_true"]))
        per_call = min(per_call, max(4, affordable))
    else:
        return None
    further = datasets.of(scenario, series="guide ")
    return Guides(tuple(methods), further, per_call) if methods else None


def _companion(
    request: Request, estimator: Estimator, datasets: Datasets, levels: tuple[float, ...]
) -> Method:
    """A user's baseline or guide, which must answer at the tested method's levels."""
    at_levels = replace(request, settings=replace(request.settings, levels=levels))
    method, own = examined(at_levels, Caller.of(estimator, datasets), Meter())
    if own != levels:
        raise InputError(f"{estimator.name} has its level bound to {own[0]:g}. Unbind it.")
    return method


def _unlike(tested: Method, other: Method, role: str) -> InputError:
    return InputError(
        f"{tested.name} gives a {tested.claim.terms.name}, unlike its {role} {other.name}. "
        f"Pass {role}= a method of the same kind."
    )
