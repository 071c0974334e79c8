"""From a request to its plan: what each method's first calls show, and how long the run may be."""

import random
from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import isnan

from ..claims.intervals import Interval
from ..criteria.efficiency import RatioAtLeast
from ..criteria.requirements import Requirements
from ..engine.answering import Method
from ..engine.consistency import confirm_fast_form, ever_answers, takes_batches
from ..engine.determinism import RANDOM_NAMES, confirm_deterministic, names_in_calls
from ..engine.guiding import FITTED_ON, Guides
from ..engine.independence import confirm_fresh_draws, confirm_no_memory
from ..engine.plan import Plan
from ..errors import MAX_REPLICATIONS, InputError
from ..methods.calling import Caller
from ..methods.first_calls import FirstCalls
from ..methods.isolation import reproducible, silenced
from ..methods.registry import Estimator
from ..questions.base import Baseline, Question, labels_of
from ..scenarios import baselines as reference
from .settings import Settings

__tracebackhide__ = True

ESS_CAP = 1_000_000
"""Widths with very heavy tails might never settle an ESS."""
AMPLE = 1000
"""The least to run where calls are cheap, or where more than a rate of misses is judged."""
MOST_FURTHER = 40
"""With this many datasets of its own for each call, a guide's error costs 4% more calls."""


@dataclass(frozen=True)
class Request:
    caller: Caller
    baselines: list[tuple[Baseline, Caller]]
    guide: Caller | None
    settings: Settings
    question: Question


def planned(request: Request) -> Plan:
    source, rule = request.caller.datasets, request.settings.rule
    with reproducible(), silenced():
        tested, levels = examined(request, request.caller)
        methods = (tested, *_baselines(request, tested, levels))
        requirements = {level: _requirements(request, level) for level in levels}
        label_ratio = _label_ratio(request, methods)
        if source.listing is not None:
            count = len(source.listing.chances)
            if request.guide or (request.settings.max_replications or count) < count:
                raise InputError(
                    f"{source.scenario} runs each of its {count:,} outcomes once, so it takes no "
                    "guide and no lower limit on replications."
                )
            return Plan(source, methods, requirements, count, count)
        estimator, judges_ess = request.caller.estimator, requirements[levels[0]].ess is not None
        ample = judges_ess or estimator.allow_errors or (estimator.vectorized and not request.guide)
        least = rule.replications or (AMPLE if ample else FITTED_ON)
        longest = max(ESS_CAP, least, *(each.rate.longest for each in requirements.values()))
        most = request.settings.max_replications or min(longest, MAX_REPLICATIONS)
        guides = _guides(request, tested, levels, can_save=least < min(most, 2 * AMPLE))
    return Plan(source, methods, requirements, least, most, guides, label_ratio)


def examined(request: Request, caller: Caller) -> tuple[Method, tuple[float, ...]]:
    """A user's method with its claim and its levels, once it is known to be fit to run."""
    listing = caller.datasets.listing
    if listing is None:
        confirm_fresh_draws(caller)
    with nullcontext(set[str]()) if listing is None else names_in_calls() as names:
        method, levels, trial = recognised(request, caller)
    if listing is None:
        confirm_no_memory(method, levels[0])
    else:
        confirm_deterministic(method, levels[0], names, len(listing.chances))
    confirm_fast_form(method, levels[0])
    if listing is not None and not caller.estimator.vectorized and names.isdisjoint(RANDOM_NAMES):
        (index, level), result = next(reversed(trial._results.items()))
        if result is not None and method.caller.arguments == caller.arguments:
            made = {(caller.datasets.estimator_seed(index), level or 0): result}
            method = method._replace(caller=replace(method.caller, made=made))
    return method, levels


def recognised(request: Request, caller: Caller) -> tuple[Method, tuple[float, ...], FirstCalls]:
    settings, question, source = request.settings, request.question, caller.datasets
    trial = FirstCalls(caller, settings.levels)
    trial.returned(0, settings.levels[0])
    used = random.getstate() != random.Random(source.estimator_seed(0)).getstate()
    claim = question.claim(source.scenario, source.truth, trial)
    caller, levels = trial.settle(
        claim, stated=settings.levels_stated, stated_as=question.stated_as
    )
    return Method(replace(caller, uses_random_module=used), claim), levels, trial


def _baselines(request: Request, tested: Method, levels: tuple[float, ...]) -> list[Method]:
    """Those whose sizes can be set beside the tested method's."""
    methods = []
    for position, (baseline, caller) in enumerate(request.baselines):
        if baseline.origin == "given":
            method = _companion(request, caller, levels)
        elif baseline.origin == "trusted" and tested.claim == Interval():
            method = Method(caller, Interval())
        else:
            method = _as_it_is(request, caller, levels)
            if baseline.origin == "form unknown" and not takes_batches(method, levels[0]):
                plain = Caller.of(replace(caller.estimator, vectorized=False), caller.datasets)
                method = _as_it_is(request, plain, levels)
        if method.claim.terms == tested.claim.terms:
            methods.append(method)
        elif position == 0 and (baseline.origin == "given" or request.question.check == "ess"):
            raise _unlike(tested, method, "baseline")
    return methods


def _as_it_is(request: Request, caller: Caller, levels: tuple[float, ...]) -> Method:
    source, trial = caller.datasets, FirstCalls(caller, levels)
    return Method(caller, request.question.claim(source.scenario, source.truth, trial))


def _label_ratio(request: Request, methods: tuple[Method, ...]) -> float | None:
    """How many times more labels the baseline's design has. None where costs decide instead."""
    own, other = methods[0].caller.datasets, methods[min(1, len(methods) - 1)].caller.datasets
    if other is own:
        return 1.0
    if own.listing or other.listing or own.has_cost != other.has_cost:
        raise InputError(
            "Two designs can be compared only if both are drawn at random, and either both or "
            'neither return a number under "cost".'
        )
    ratio = labels_of(request.question, other) / labels_of(request.question, own)
    return None if own.has_cost else 1.0 if isnan(ratio) else ratio


def _guides(
    request: Request, tested: Method, levels: tuple[float, ...], can_save: bool
) -> Guides | None:
    source, settings = tested.caller.datasets, request.settings
    scenario, tabulation, per_call = source.scenario, source.tabulation, MOST_FURTHER
    if settings.rule.detect is None:
        return None
    if request.guide:
        methods = [_companion(request, request.guide, levels)]
        if methods[0].claim.terms != tested.claim.terms:
            raise _unlike(tested, methods[0], "guide")
        if not ever_answers(methods[0], levels[0]):
            name = request.guide.estimator.name
            raise InputError(f"The guide {name} breaks on every dataset. Check it by itself first.")
    elif (
        can_save
        and tabulation
        and tested.claim == Interval()
        and not tested.caller.estimator.vectorized
    ):
        powered = reference.guides(source.names, "quantile" in source.constants)
        functions = [*powered, *(scenario.baselines[:2] if scenario.baselines else ())]
        callers = [Caller.of(Estimator(f, "guide", vectorized=True), source) for f in functions]
        methods = [Method(caller, Interval()) for caller in callers if caller.on_counts]
        # The guide's datasets should cost no more than a few calls of the cheapest estimator.
        affordable = (3000 + tabulation.rows) // (7 * len(tabulation.distinct["y_true"]))
        per_call = min(per_call, max(4, affordable))
    else:
        return None
    further = source.of(scenario, series="guide ")
    return Guides(tuple(methods), further, per_call) if methods else None


def _companion(request: Request, caller: Caller, levels: tuple[float, ...]) -> Method:
    """A user's baseline or guide, which must answer at the tested method's levels."""
    settings = replace(request.settings, levels=levels)
    method, own = examined(replace(request, settings=settings), caller)
    if own != levels:
        raise InputError(f"{caller.estimator.name} has its level bound to {own[0]:g}. Unbind it.")
    return method


def _unlike(tested: Method, other: Method, role: str) -> InputError:
    return InputError(
        f"{tested.caller.estimator.name} gives a {tested.claim.terms.name}, unlike its {role} "
        f"{other.caller.estimator.name}. Pass {role}= a method of the same kind."
    )


def _requirements(request: Request, level: float) -> Requirements:
    rule, question = request.settings.rule, request.question
    rate, allow_errors = question.requirement(rule, level), request.caller.estimator.allow_errors
    if (least_ratio := question.least_ratio(request.caller.datasets)) is None:
        return Requirements(rate, allow_errors)
    valid = question.requirement(replace(rule, calibrated=False), level)
    return Requirements(rate, allow_errors, RatioAtLeast(rule, least_ratio), valid)
