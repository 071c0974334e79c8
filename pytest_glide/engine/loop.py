"""From span to span, until every cell is settled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ..claims.tally import Tally
from ..criteria.rulings import Rulings
from ..methods.calling import HOPELESS_AFTER
from ..methods.isolation import keep_freed_memory, reproducible, silenced
from .guiding import FITTED_ON, Key, Prediction, fitted, has_failed
from .measuring import measure
from .plan import Plan, Span, Summary
from .workers import Workers

__tracebackhide__ = True

CAUTION = 0.6
"""A span is this share of what a verdict is expected to take, since luck may bring it sooner."""
SHORTEST = 10


@dataclass(frozen=True)
class State:
    rulings: Mapping[Key, Rulings]
    outlook: Mapping[Key, float]
    """For each open cell, about how many more replications it will take."""
    summary: Summary = field(default_factory=Summary)
    """A settled cell takes no more replications."""
    predictions: Mapping[Key, Prediction] = field(default_factory=dict)


def opening(plan: Plan) -> State:
    rulings = {key: plan.requirements[key.level].opening() for key in plan.keys}
    nothing = [Tally()] * len(plan.methods)
    outlook = {key: plan.requirements[key.level].outlook(rulings[key], nothing) for key in rulings}
    return State(rulings, outlook)


def next_span(plan: Plan, state: State) -> Span | None:
    done, stop = state.summary.stop, plan.most
    if not state.outlook or done >= stop:
        return None
    levels = tuple(sorted({key.level for key in state.outlook}))
    if plan.cuts_anywhere and done >= plan.least:
        waits = (max(w for key, w in state.outlook.items() if key.level == at) for at in levels)
        length = max(SHORTEST, done // 25, min(done, int(CAUTION * min(waits))))
        stop = min(stop, done + length)
    edge = next((edge for edge in plan.edges() if edge > done), stop)
    predictions = {key: each for key, each in state.predictions.items() if key in state.outlook}
    return Span(*next(plan.pieces(done, min(edge, stop))), levels, predictions)


def advance(plan: Plan, state: State, measured: Summary) -> State:
    """Add the next span's summary, and rule on the open cells."""
    wanted = {key: tallies for key, tallies in measured.tallies.items() if key in state.outlook}
    summary = state.summary + replace(measured, tallies=wanted)
    is_look = summary.stop >= min(plan.least, plan.most)
    rulings, outlook = dict(state.rulings), {}
    for key in state.outlook:
        required, tallies = plan.requirements[key.level], summary.tallies[key]
        rulings[key] = (required.look if is_look else required.breakage)(rulings[key], tallies)
        hopeless = tallies[0].errors == tallies[0].replications >= HOPELESS_AFTER
        if not (hopeless or (is_look and rulings[key].settled)):
            outlook[key] = required.outlook(rulings[key], tallies)
    own = {key: summary.tallies[key][0] for key in outlook}
    predictions = {
        key: prediction
        for key, prediction in state.predictions.items()
        if not has_failed(summary.tallies[key][0].guided)
    }
    if plan.guides and own and summary.stop == FITTED_ON < plan.most:
        with silenced():
            predictions = fitted(plan.guides, own)
    return State(rulings, outlook, summary, predictions)


def run(
    plan: Plan,
    in_time: Callable[[int, int], bool] = lambda expected, done: True,
    workers: Workers | None = None,
) -> State:
    """``in_time`` is told the replications that are expected and those so far, and may end it."""
    keep_freed_memory()
    state = opening(plan)
    with reproducible():
        while span := next_span(plan, state):
            expected = max(plan.least, span.stop, span.start + int(max(state.outlook.values())))
            watch = partial(in_time, min(expected, plan.most))
            state = advance(plan, state, measure(plan, span, watch, workers))
            if not watch(state.summary.stop):
                return state
        return state
