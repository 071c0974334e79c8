"""From look to look, until every cell is settled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ..criteria.rulings import Rulings
from .answering import HOPELESS_AFTER
from .isolation import keep_freed_memory
from .measuring import measure
from .plan import Key, Plan, Span, Summary

__tracebackhide__ = True


@dataclass(frozen=True)
class State:
    rulings: Mapping[Key, Rulings]
    open: frozenset[Key]
    summary: Summary = field(default_factory=Summary)
    """A settled cell takes no more replications, so its figures are those of its verdict."""


def opening(plan: Plan) -> State:
    rulings = {key: plan.requirements[key.level].opening() for key in plan.keys}
    return State(rulings, frozenset(rulings))


def next_span(plan: Plan, state: State) -> Span | None:
    done = state.summary.stop
    if not state.open or done >= plan.most:
        return None
    levels = tuple(sorted({key.level for key in state.open}))
    return Span(*next(plan.pieces(done, plan.look_after(done))), levels)


def advance(plan: Plan, state: State, measured: Summary) -> State:
    """Add the next span's summary, and rule on the open cells if it ends at a look."""
    wanted = {key: tallies for key, tallies in measured.tallies.items() if key in state.open}
    summary = state.summary + replace(measured, tallies=wanted)
    at_look = summary.stop == plan.look_after(state.summary.stop)
    rulings, still_open = dict(state.rulings), set()
    for key in state.open:
        required, tallies = plan.requirements[key.level], summary.tallies[key]
        rulings[key] = (required.look if at_look else required.breakage)(rulings[key], tallies)
        hopeless = tallies[0].errors == tallies[0].replications >= HOPELESS_AFTER
        if not (hopeless or (at_look and rulings[key].settled)):
            still_open.add(key)
    return State(rulings, frozenset(still_open), summary)


def run(plan: Plan, in_time: Callable[[int, int], bool] = lambda done, goal: True) -> State:
    """``in_time`` is told the replications so far and those of the next look, and may end it."""
    keep_freed_memory()
    state = opening(plan)
    while span := next_span(plan, state):
        goal = plan.look_after(span.start)
        measured = measure(plan, span, lambda done, goal=goal: in_time(done, goal))  # type: ignore[misc]
        state = advance(plan, state, measured)
        if not in_time(measured.stop, goal):
            break
    return state
