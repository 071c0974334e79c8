"""From span to span, until every cell is settled, and a little further for a cause."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ..claims.base import Cause
from ..claims.tally import Tally
from ..criteria.rulings import Rulings
from ..diagnosis.causes import causes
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
RUN_ON = 500
"""The most replications that a cell takes after its verdict, while its cause is unclear."""


@dataclass(frozen=True)
class State:
    rulings: Mapping[Key, Rulings]
    outlook: Mapping[Key, float]
    """For each open cell, about how many more replications it will take."""
    summary: Summary = field(default_factory=Summary)
    """A settled cell takes no more replications, unless it runs on for its cause."""
    predictions: Mapping[Key, Prediction] = field(default_factory=dict)
    at_verdict: Mapping[Key, Tally] = field(default_factory=dict)
    """For each cell that ran on, what its verdict rests on."""
    _causes: dict[Key, list[Cause]] = field(default_factory=dict, init=False, compare=False)

    def judged(self, key: Key) -> Tally:
        return self.at_verdict.get(key, self.summary.tallies[key][0])

    def causes(self, plan: Plan, key: Key) -> list[Cause]:
        if key not in self._causes:
            tallies, required = self.summary.tallies, plan.requirements[key.level]
            by_level = {at: tallies[Key(at, key.coordinate)][0] for at in plan.requirements}
            self._causes[key] = causes(
                plan.claim, required, self.rulings[key], tallies[key], key.level, by_level
            )
        return self._causes[key]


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
        return _run_on(plan, state, in_time, workers)


def _run_on(
    plan: Plan, state: State, in_time: Callable[[int, int], bool], workers: Workers | None
) -> State:
    """It comes after every verdict, and only a replication that breaks can change one."""
    is_control = plan.methods[0].caller.estimator.expect == "invalid"
    one_look = any(required.rate.rule.detect is None for required in plan.requirements.values())
    if one_look or (is_control and any(r.verdict == "fail" for r in state.rulings.values())):
        return state
    # Further widths could contradict a ruling on the ESS.
    keys = [
        key
        for key in plan.keys
        if not plan.requirements[key.level].ess or state.rulings[key].rate.verdict == "fail"
    ]
    last = state.summary.stop
    limits = {key: min(plan.most, state.judged(key).replications + RUN_ON) for key in keys}
    while True:
        done = {key: state.summary.tallies[key][0].replications for key in keys}
        keys = [
            key
            for key in keys
            if done[key] < limits[key] and not all(c.settled for c in state.causes(plan, key))
        ]
        if not keys or not in_time(furthest := max(done.values()), furthest):
            return state
        # Those that stopped first catch up with the others, and then share their calls.
        start = min(done[key] for key in keys)
        due = [key for key in keys if done[key] == start]
        stops = (limits[key] if key in due else done[key] for key in keys)
        stop = min(start + max(2 * SHORTEST, start // 4), *stops)
        predictions = {key: state.predictions[key] for key in due if key in state.predictions}
        span = Span(start, stop, tuple(sorted({key.level for key in due})), predictions)
        measured = measure(plan, span, partial(in_time, stop), workers)
        further = Summary(last, {key: measured.tallies[key] for key in due}, measured.heard)
        at_verdict = {**state.at_verdict, **{key: state.judged(key) for key in due}}
        summary, rulings = state.summary + further, dict(state.rulings)
        for key in due:
            rulings[key] = plan.requirements[key.level].breakage(rulings[key], summary.tallies[key])
        state = replace(state, rulings=rulings, summary=summary, at_verdict=at_verdict)
