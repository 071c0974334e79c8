"""One question about one method in one scenario: from the request to its cells."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from typing import Any, NamedTuple

from ..cells import Cell
from ..criteria.base import Criterion
from ..engine import loop
from ..engine.replay import replay
from ..engine.supply import Asker
from ..engine.workers import Workers
from ..methods.calling import Meter, Misbehaviour
from ..methods.isolation import reproducible, silenced
from ..scenarios.base import Array
from ..scenarios.describing import describe
from .comparison import Comparison
from .conclusions import Conclusions, Stop, refused
from .planning import Request, planned, recognised
from .progress import Progress

__tracebackhide__ = True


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
        blank = self._blank(context.place)
        with closing(request.datasets):
            try:
                outcome = self._measured(blank, context)
            except Misbehaviour as fault:
                at_levels = (
                    replace(blank, level=at, alpha=round(1 - at, 12)) for at in settings.levels
                )
                outcome = Outcome([refused(cell, fault) for cell in at_levels])
        return compared(outcome, context, settings.rule.false_failure)

    def replay(self, index: int) -> str:
        with reproducible(), silenced():
            (caller, claim), levels = recognised(self.request, self.request.caller)
        return replay(replace(caller, seeds_globals=True), claim, index, levels)

    def _measured(self, blank: Cell, context: Context) -> Outcome:
        settings, meter = self.request.settings, Meter()
        plan = planned(self.request, meter)

        def carry_on(expected: int, reached: int) -> bool:
            return context.progress.tick(reached, expected) < settings.time_budget

        asker = Asker(plan.methods[0], meter, context.workers)
        supplies = [asker, *map(Asker, plan.methods[1:])]
        state = loop.run(plan, supplies, carry_on, has_workers=bool(context.workers))
        if state.reached == plan.most:
            stop = Stop(f"{'' if settings.is_fixed else 'max_'}replications={plan.most:,}")
        else:
            stop = Stop(f"time_budget={settings.time_budget:g}")
        conclusions = Conclusions(replace(blank, notes=str(asker.heard)), plan, state, stop)
        widths = {
            (level, name): Widths(tally.kept("row"), tally.kept("size"))
            for level, tallies in conclusions.tallies.items()
            for name, (tally, *_) in zip(plan.claim.coordinates, tallies, strict=True)
        }
        return Outcome(conclusions.cells(), plan.criteria, widths)

    def _blank(self, place: Place) -> Cell:
        request, scenario = self.request, self.request.datasets.scenario
        parameters = {
            name: value if _fits_json(value) else describe(value)
            for name, value in scenario.parameters.items()
            if value is not None
        }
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
            verdict="inconclusive",
            expect=request.estimator.expect if request.question.has_controls else "valid",
        )


def compared(outcome: Outcome, context: Context, false_failure: float) -> Outcome:
    if not (comparison := context.comparison):
        return outcome
    cells = [
        comparison.judged(cell, outcome.criteria.get(cell.level, ()), false_failure)
        for cell in outcome.cells
    ]
    return outcome._replace(cells=cells)


def _fits_json(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))
