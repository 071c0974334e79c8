"""One question about one method in one scenario: from the request to its cells."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from math import inf, nan
from typing import NamedTuple

from ..cells import Cell
from ..criteria.base import Criterion
from ..engine import loop
from ..engine.plan import Plan
from ..engine.replay import replay
from ..engine.reuse import Reuser
from ..engine.supply import Asker, Supply
from ..engine.workers import Workers
from ..methods.calling import Meter, Misbehaviour, OutOfBudget
from ..methods.isolation import reproducible, silenced
from ..scenarios.base import Array
from ..scenarios.span import Span
from .comparison import Comparison
from .conclusions import Conclusions, Stop, own_criterion, refused
from .pairing import Pairing
from .planning import Request, planned, recognised
from .progress import Progress
from .supplies import Keeper, Keeping, parameters_of, saving, until_fresh

__tracebackhide__ = True

BANKED = 2500
"""A failing test stores this many answers, against which a later run can see it get worse."""


class Place(NamedTuple):
    """Where a study stands in its run. These are fields of its cells."""

    test: str = ""
    sweep: str = ""
    study: int = 0


@dataclass(frozen=True)
class Context:
    """What a study is run with. None of it changes a figure."""

    progress: Progress = field(default_factory=lambda: Progress(None))
    workers: Workers | None = None
    place: Place = Place()  # noqa: RUF009
    comparison: Comparison | None = None
    keeping: Keeping | None = None


class Widths(NamedTuple):
    rows: Array
    values: Array


class Outcome(NamedTuple):
    cells: list[Cell]
    criteria: Mapping[float, Sequence[Criterion]] = {}
    widths: Mapping[tuple[float, str], Widths] = {}
    """Those behind each tested cell, by level and coordinate."""


class Study:
    """Making one refuses what bad input it can, and calls no method."""

    def __init__(self, request: Request) -> None:
        self.request = request.checked()

    def run(self, context: Context) -> Outcome:
        request, settings = self.request, self.request.settings
        context.progress.begin(f"{request.estimator.name} in {request.datasets.scenario}")
        blank, meter = self._blank(context.place), Meter(settings.budget or inf)
        with closing(request.datasets):
            try:
                outcome = self._measured(blank, context, meter)
            except (Misbehaviour, OutOfBudget) as error:
                fault = error if isinstance(error, Misbehaviour) else self._starved(meter)
                cells = [blank.replace(level=at, alpha=round(1 - at, 12)) for at in settings.levels]
                outcome = Outcome([refused(cell, fault) for cell in cells])
                outcome = compared(outcome, context, settings.rule.false_failure)
        cells = [c.replace(calls=meter.calls) if c.role == "tested" else c for c in outcome.cells]
        return outcome._replace(cells=cells)

    def replay(self, index: int) -> str:
        with reproducible(), silenced():
            (caller, claim), levels = recognised(self.request, self.request.caller)
        return replay(replace(caller, seeds_globals=True), claim, index, levels)

    def _measured(self, blank: Cell, context: Context, meter: Meter) -> Outcome:
        request, settings, keeper = self.request, self.request.settings, None
        if context.keeping:
            given = [each.estimator for each in request.baselines if each.origin == "given"]
            keeper = Keeper(context.keeping, [request.estimator, *given], request.scenario)
        with keeper.watching(meter) if keeper else nullcontext():
            plan = planned(request, meter)

        def carry_on(expected: int, reached: int) -> bool:
            return context.progress.tick(reached, expected) < settings.time_budget

        asker = Asker(plan.methods[0], meter, context.workers)
        supplies = _supplies(plan, [asker, *map(Asker, plan.methods[1:])], keeper, context.place)

        def concluded() -> Outcome:
            state = loop.run(plan, supplies, carry_on, has_workers=bool(context.workers))
            if not state.reached:
                raise OutOfBudget
            stop = self._stop(plan, state, is_in_time=carry_on(state.reached, state.reached))
            conclusions = Conclusions(blank.replace(notes=str(asker.heard)), plan, state, stop)
            outcome = Outcome(conclusions.cells(), plan.criteria, _widths(conclusions))
            if not isinstance(reuser := supplies[0], Reuser):
                return compared(outcome, context, settings.rule.false_failure)
            asked, pairing = dict(reuser.asked), Pairing(plan, reuser, carry_on)
            outcome = compared(outcome, context, settings.rule.false_failure, pairing)
            if context.place.test:
                _bank(plan, reuser, outcome.cells, carry_on)
            cells = [_with_reuse(cell, pairing, asked) for cell in outcome.cells]
            return outcome._replace(cells=cells)

        with saving([supply for supply in supplies if isinstance(supply, Reuser)]):
            return until_fresh(concluded)

    def _stop(self, plan: Plan, state: loop.State, is_in_time: bool) -> Stop:
        settings = self.request.settings
        if state.reached == plan.most:
            return Stop(f"{'' if settings.is_fixed else 'max_'}replications={plan.most:,}")
        if is_in_time and settings.budget:
            return Stop(f"its budget of {settings.budget:,} calls", is_budget=True)
        return Stop(f"time_budget={settings.time_budget:g}")

    def _starved(self, meter: Meter) -> Misbehaviour:
        """A check that has seen nothing must not pass."""
        name = self.request.estimator.name
        return Misbehaviour(
            "budget",
            f"The budget of {meter.budget:,} went on the first calls of {name}, "
            "which show what it returns and that it has no memory. Raise the budget. If it is 20 "
            "or more already, the method may be breaking: run without one to see how.",
        )

    def _blank(self, place: Place) -> Cell:
        request, scenario = self.request, self.request.datasets.scenario
        parameters = parameters_of(scenario)
        correlation, check = parameters.get("correlation"), request.question.check
        return Cell(
            **place._asdict(),
            check=check,
            measure="coverage" if check == "ess" else check,
            estimator=request.estimator.name,
            role="tested",
            scenario=str(scenario),
            family=scenario.family,
            parameters=parameters,
            correlation=float(correlation) if isinstance(correlation, int | float) else nan,
            n_labeled=request.question.labels(request.datasets),
            level=nan,
            alpha=nan,
            nominal=nan,
            seed=request.settings.seed,
            datasets=request.datasets.digest,
            rests_on_labels=scenario.rests_on_labels,
            verdict="inconclusive",
            expect=request.estimator.expect if request.question.has_controls else "valid",
        )


def compared(
    outcome: Outcome, context: Context, false_failure: float, pairing: Pairing | None = None
) -> Outcome:
    if not (comparison := context.comparison):
        return outcome
    cells = [
        comparison.judged(cell, outcome.criteria.get(cell.level, ()), false_failure, pairing)
        for cell in outcome.cells
    ]
    return outcome._replace(cells=cells)


def _supplies(plan: Plan, askers: list[Asker], keeper: Keeper | None, place: Place) -> list[Supply]:
    """The user's own methods are stored. The scenario's baselines are quicker to ask again."""
    if keeper is None:
        return list(askers)
    user = f"{place.test} {place.study}" if place.test else ""
    sensitivities = {at: own_criterion(each).sensitivity for at, each in plan.criteria.items()}
    return [
        keeper.reuser(asker, sensitivities, user and f"{user} {position}")
        if keeper.keeps(asker.method) and asker.method.caller.datasets is plan.datasets
        else asker
        for position, asker in enumerate(askers)
    ]


def _bank(
    plan: Plan, reuser: Reuser, cells: Sequence[Cell], carry_on: Callable[[int, int], bool]
) -> None:
    """A gross shortfall fails after a few answers, which would be too few to pair with later."""
    failed = (
        c for c in cells if c.role == "tested" and c.verdict == "fail" and c.expect == "valid"
    )
    stop = min(BANKED, plan.most)
    for level in {cell.level for cell in failed if cell.change != "worse" and reuser.is_reusable}:
        for ends in plan.datasets.spans(min(reuser.trusted(level), stop), stop):
            span = Span(plan.datasets, *ends)
            (found,) = reuser.answers(span, [level], lambda reached: carry_on(stop, reached))
            if found.replications < len(span):
                return


def _with_reuse(cell: Cell, pairing: Pairing, asked: Mapping[float, int]) -> Cell:
    if cell.role != "tested":
        return cell
    reused = max(cell.replications - asked.get(pairing.reuser.slot(cell.level), 0), 0)
    return cell.replace(reused=reused, answers_note=pairing.note(cell))


def _widths(conclusions: Conclusions) -> dict[tuple[float, str], Widths]:
    return {
        (level, name): Widths(tally.kept("row"), tally.kept("size"))
        for level, tallies in conclusions.tallies.items()
        for name, (tally, *_) in zip(conclusions.plan.claim.coordinates, tallies, strict=True)
    }
