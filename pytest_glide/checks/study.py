"""One question about one estimator in one scenario: from the request to its cells."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from math import isfinite, nan
from typing import Any, Protocol

from ..api.ranking import Measured, Widths
from ..cells import Cell
from ..engine import loop
from ..engine.replay import replay
from ..engine.workers import Workers, started
from ..errors import whole
from ..methods.calling import Caller, Misbehaviour
from ..methods.isolation import reproducible, silenced
from ..methods.registry import Estimator
from ..questions.base import Question, labels_of
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.describing import describe
from .conclusions import concluded
from .planning import Request, planned, recognised
from .progress import Progress
from .settings import Settings

__tracebackhide__ = True


class Study:
    """Making one refuses what bad input it can, and calls no estimator."""

    def __init__(
        self,
        estimator: Estimator,
        scenario: Scenario,
        settings: Settings,
        question: Question,
        guide: Estimator | None = None,
    ) -> None:
        scenario = question.adapted(scenario)
        self.estimator, self.scenario = estimator, scenario
        self.settings, self.question = settings, question
        self.datasets = Datasets(scenario, settings.seed, question.offered(scenario))
        caller = Caller.of(estimator, self.datasets)
        question.require_of(caller)
        baselines = [
            (b, Caller.of(b.estimator, b.source)) for b in question.baselines(self.datasets)
        ]
        guiding = None if guide is None else Caller.of(guide, self.datasets)
        self.request = Request(caller, baselines, guiding, settings, question)
        question.least_ratio(self.datasets)
        for level in settings.levels:
            question.requirement(settings.rule, level)

    def run(self, progress: Progress, workers: Workers | None = None) -> list[Cell]:
        return self.measure(progress, workers).cells

    def measure(self, progress: Progress, workers: Workers | None = None) -> Measured:
        progress.begin(f"{self.estimator.name} in {self.scenario}")
        budget = self.settings.time_budget

        def in_time(expected: int, done: int) -> bool:
            return progress.tick(done, expected) < budget

        with closing(self.datasets):
            try:
                plan = planned(self.request)
                state = loop.run(plan, in_time, workers)
            except Misbehaviour as error:
                return Measured([self._refused(at, error) for at in self.settings.levels], {})
        capped = state.summary.stop == plan.most
        limit = f"max_replications={plan.most:,}" if capped else f"time_budget={budget:g}"
        names, widths = plan.claim.coordinates, {}
        for (level, k), (tally, *_) in state.summary.tallies.items():
            widths[level, names[k]] = Widths(tally.kept("row"), tally.kept("size"))
        return Measured(concluded(self.blank(), plan, state, limit), widths)

    def replay(self, index: int) -> str:
        with reproducible(), silenced():
            method, levels, _ = recognised(self.request, self.request.caller)
        return replay(method, index, levels)

    def _refused(self, level: float, error: Misbehaviour) -> Cell:
        return replace(
            self.blank(),
            level=level,
            alpha=round(1 - level, 12),
            verdict="error",
            ok=False,
            diagnosis=error.label,
            finding=error.message,
            trace=error.trace,
        )

    def blank(self) -> Cell:
        parameters = {
            name: value if _fits_json(value) else describe(value)
            for name, value in self.scenario.parameters.items()
            if value is not None
        }
        correlation, check = parameters.get("correlation"), self.question.check
        return Cell(
            check=check,
            measure="coverage" if check == "ess" else check,
            estimator=self.estimator.name,
            role="tested",
            scenario=str(self.scenario),
            family=self.scenario.family,
            parameters=parameters,
            correlation=float(correlation) if isinstance(correlation, int | float) else nan,
            n_labeled=labels_of(self.question, self.datasets),
            level=nan,
            alpha=nan,
            nominal=nan,
            seed=self.settings.seed,
            datasets=self.datasets.digest,
            verdict="inconclusive",
            expect="valid" if check in ("ess", "power") else self.estimator.expect,
        )


def _fits_json(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))


class Measurable(Protocol):
    def measure(self, progress: Progress, workers: Workers | None = None) -> Measured: ...


def run_all(studies: Sequence[Measurable], workers: int) -> list[Measured]:
    """Many studies are spread whole. Of a few, each one's calls are spread in turn."""
    with closing(Progress(sys.stderr if sys.stderr.isatty() else None)) as progress:
        if (
            workers != -1
            and whole("workers, or -1 for one on each core,", workers, 1, 100_000) == 1
        ):
            return [study.measure(progress) for study in studies]
        with started(workers) as pool:
            if len(studies) < pool.count:
                return [study.measure(progress, pool) for study in studies]
            return pool.map(lambda study: study.measure(Progress(None)), zip(studies))
