"""From span to span, until every cell is settled."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..claims.scores import Scored
from ..claims.tally import Tally
from ..criteria.betting import UNGUIDED
from ..methods.answers import Answers
from ..methods.calling import HOPELESS_AFTER
from ..methods.isolation import keep_freed_memory, reproducible, silenced
from ..scenarios.span import Span
from .guide import Predictor
from .plan import Plan
from .steps import Rulings, Summary, outlook, rule, score, summarise
from .supply import Supply

__tracebackhide__ = True

CAUTION = 0.6
"""A span is this share of what a verdict is expected to take, since luck may bring it sooner."""
SHORTEST = 10


@dataclass(frozen=True)
class State:
    """What is known at each level. A settled cell takes no more replications."""

    rulings: Mapping[float, Rulings]
    summaries: Mapping[float, Summary] = field(default_factory=dict)
    predictors: Mapping[float, Predictor] = field(default_factory=dict)
    reached: int = 0

    @property
    def open_levels(self) -> list[float]:
        return [level for level, rulings in self.rulings.items() if rulings.is_open.any()]


def run(
    plan: Plan,
    supplies: Sequence[Supply],
    carry_on: Callable[[int, int], bool] = lambda expected, reached: True,
    *,
    has_workers: bool = False,
) -> State:
    """``supplies`` answer for the plan's methods. ``carry_on`` hears of progress, and may stop."""
    keep_freed_memory()
    coordinates = len(plan.claim.coordinates)
    state = State({at: Rulings.none_yet(each, coordinates) for at, each in plan.criteria.items()})
    # Workers may be threads of this process, which must take their turns.
    with nullcontext() if has_workers else reproducible():
        while (levels := state.open_levels) and state.reached < plan.most:
            span, expected = next_span(plan, state)
            watch = partial(carry_on, expected)
            own = supplies[0].answers(span, levels, watch)
            is_whole = own[0].replications == len(span)
            if span := span.between(span.start, span.start + own[0].replications):
                with reproducible(), silenced():
                    state = _with_guides_fitted(plan, state)
                    scored = _scored(plan, state, supplies, span, own)
                state = advance(plan, state, scored, is_whole)
                # Or two spans of answers would be in memory at once.
                del own, scored
            if not (is_whole or _is_hopeless(plan, state)) or not watch(state.reached) or not span:
                return _at_a_stop(plan, state)
    return state


def next_span(plan: Plan, state: State) -> tuple[Span, int]:
    """The datasets to ask about next, and how many replications the run is expected to take."""
    reached, stop, expected = state.reached, plan.most, plan.least
    if plan.cuts_anywhere and reached >= plan.least:
        waits = [
            np.nan_to_num(outlook(state.rulings[level], state.summaries[level]).max(), nan=reached)
            for level in state.open_levels
        ]
        length = max(SHORTEST, reached // 25, int(min(reached, CAUTION * min(waits))))
        stop, expected = min(stop, reached + length), reached + int(min(max(waits), plan.most))
    edge = next((edge for edge in plan.edges() if edge > reached), stop)
    start, stop = next(plan.datasets.spans(reached, min(edge, stop)))
    return Span(plan.datasets, start, stop), min(max(expected, stop), plan.most)


def advance(
    plan: Plan, state: State, scored: Mapping[float, Sequence[Scored]], is_whole: bool = True
) -> State:
    """Add the scores of the next span, and rule on the open cells if it ends at a look."""
    summaries, predictors, reached = dict(state.summaries), dict(state.predictors), state.reached
    for level, by_method in scored.items():
        more = summarise(plan.criteria[level], by_method).only(state.rulings[level].is_open)
        summaries[level] = summaries[level] + more if level in summaries else more
        reached = by_method[0].start + by_method[0].replications
        if by_method[0].guidance:
            predictors[level] = predictors[level].after(by_method[0])
    state = State(state.rulings, summaries, predictors, reached)
    is_look = is_whole and reached >= min(plan.least, plan.most)
    if not (is_look or _is_hopeless(plan, state)):
        return state
    rulings = dict(state.rulings)
    for level in scored:
        everything = [True] * len(plan.criteria[level])
        rulings[level] = rule(rulings[level], summaries[level], everything, may_pass=is_look)
    return replace(state, rulings=rulings)


def _at_a_stop(plan: Plan, state: State) -> State:
    """A run that is cut short may fail on its evidence. It passes only where any run would look."""
    rulings = dict(state.rulings)
    for level in state.open_levels if state.reached else ():
        asked = [
            plan.is_sequential or (each.failure == "error" and not each.is_conditional)
            for each in plan.criteria[level]
        ]
        rulings[level] = rule(rulings[level], state.summaries[level], asked, may_pass=False)
    return replace(state, rulings=rulings)


def _is_hopeless(plan: Plan, state: State) -> bool:
    if state.reached < HOPELESS_AFTER or plan.datasets.listing:
        return False
    tallies = [summary.tallies[0] for summary in state.summaries.values()]
    return any(each.faults and Tally(each, 0).errors == state.reached for each in tallies)


def _with_guides_fitted(plan: Plan, state: State) -> State:
    if not (plan.guides and state.reached == UNGUIDED):
        return state
    first_answers = {level: state.summaries[level].tallies[0] for level in state.open_levels}
    return replace(state, predictors=plan.guides.fitted(first_answers))


def _scored(
    plan: Plan, state: State, supplies: Sequence[Supply], span: Span, own: Sequence[Answers]
) -> dict[float, list[Scored]]:
    """Ask the baselines and any guide about the datasets that were answered, and score them all."""
    levels = state.open_levels
    answers = [own, *(supply.answers(span, levels) for supply in supplies[1:])]
    scored: dict[float, list[Scored]] = {level: [] for level in levels}
    for (caller, claim), by_level in zip(plan.methods, answers, strict=True):
        its_span = (
            span if caller.datasets is span.datasets else replace(span, datasets=caller.datasets)
        )
        for level, each in zip(levels, by_level, strict=True):
            scored[level].append(score(claim, each, level, its_span))
    predictors = {
        level: predictor
        for level, predictor in state.predictors.items()
        if (predictor.is_guided & state.rulings[level].is_open).any()
    }
    if plan.guides and predictors:
        for level, guidance in plan.guides.guidance(predictors, span).items():
            scored[level][0] = replace(scored[level][0], guidance=guidance)
    return scored
