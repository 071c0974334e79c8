"""One estimator in one scenario, beside its baselines, run until every level is settled."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite, nan
from typing import Any

from .cells import PROXY_ONLY, TRUE_ONLY, Cell
from .criteria.conclusions import compared, concluded, refused
from .criteria.coverage import coverage_criterion, looks
from .criteria.efficiency import EssCriterion
from .criteria.judge import EssCheck, Judge
from .engine.calling import Caller, Misbehaviour
from .engine.consistency import confirm_fast_form
from .engine.datasets import Datasets
from .engine.isolation import reproducible, silenced
from .errors import MAX_REPLICATIONS, InputError, number, whole
from .measures.paths import PathTally
from .measures.tally import Observed, Tally
from .progress import Progress
from .registry import Estimator
from .scenarios.base import Scenario
from .scenarios.describing import describe
from .scenarios.stream import Stream
from .settings import Settings

__tracebackhide__ = True

ESS_CAP = 1_000_000
"""Widths with very heavy tails might never settle an ESS."""


@dataclass(frozen=True)
class EssGoal:
    labels: float | None = None
    ratio: float | None = None
    baseline: Estimator | None = None
    step: int | None = None

    def __post_init__(self) -> None:
        if (self.labels is None) == (self.ratio is None):
            raise InputError("Give ess_at_least one of labels= and ratio=, such as ratio=1.5.")
        name = "ratio" if self.labels is None else "labels"
        number(name, getattr(self, name), 0, inf)


@dataclass(frozen=True)
class Method:
    caller: Caller
    tallies: dict[float, Tally]


class Study:
    """Making one refuses bad input; nothing is simulated until ``run``."""

    def __init__(
        self,
        estimator: Estimator,
        scenario: Scenario,
        settings: Settings,
        goal: EssGoal | None = None,
    ) -> None:
        self.estimator, self.scenario = estimator, scenario
        self.settings, self.goal = settings, goal
        self.datasets = Datasets(scenario, settings.seed)
        self.labels = float(scenario.labels or nan)
        if goal and goal.step is not None:
            if not isinstance(scenario, Stream):
                raise InputError(f"step= needs a Stream, and {scenario} is not one.")
            self.labels = whole("step", goal.step, scenario.start, scenario.steps) * scenario.batch
        self.caller = Caller(estimator, self.datasets)
        self.criteria = {
            level: coverage_criterion(settings.rule, level) for level in settings.levels
        }
        # The first of these is the baseline of the effective sample size.
        beside = [goal.baseline] if goal and goal.baseline else []
        for function, name in zip(scenario.baselines or (), (TRUE_ONLY, PROXY_ONLY), strict=False):
            beside.append(Estimator(function, name, vectorized=True))
        self.beside = [Caller(other, self.datasets) for other in beside]
        if goal and not beside:
            raise InputError(f"{scenario} has no True only to compare with. Pass baseline=.")
        if goal and goal.ratio is None and not isfinite(self.labels):
            raise InputError(f"{scenario} has no n_labeled parameter, so give ratio=, not labels=.")

    def run(self, progress: Progress) -> list[Cell]:
        tested, *beside = (
            Method(caller, {level: self._tally(level) for level in self.criteria})
            for caller in [self.caller, *self.beside]
        )
        judges = {level: self._judge(level, tested, beside) for level in self.criteria}
        progress.begin(f"{self.estimator.name} in {self.scenario}")
        with reproducible(), silenced() as noise, closing(self.datasets):
            try:
                confirm_fast_form(self.caller, self.settings.levels[0])
                if self.goal and self.goal.baseline:
                    confirm_fast_form(self.beside[0], self.settings.levels[0])
                stopped_by = self._simulate(tested, beside, judges, progress)
            except Misbehaviour as error:
                return [refused(self._blank(level), error) for level in self.criteria]
        blanks = [replace(self._blank(level), notes=noise.summary()) for level in judges]
        cells = concluded(blanks, list(judges.values()), stopped_by)
        for method in beside:
            for level, tally in method.tallies.items():
                judge = Judge(tally, self.criteria[level], allow_errors=0)
                name, first = method.caller.estimator.name, method is beside[0]
                cells.append(compared(self._blank(level), name, judge, is_baseline=first))
        return cells

    def _simulate(
        self, tested: Method, beside: list[Method], judges: dict[float, Judge], progress: Progress
    ) -> str:
        """Returns the name of the limit that would have ended it early."""
        longest = max(ESS_CAP, *(criterion.last_look for criterion in self.criteria.values()))
        cap = self.settings.max_replications or min(longest, MAX_REPLICATIONS)
        budget = self.settings.time_budget
        done, levels = 0, list(judges)

        def carry_on(reached: int) -> bool:
            return progress.tick(reached, goal) < budget

        for look in looks(self.settings.rule):
            goal = min(look, cap)
            for start, stop in self.datasets.spans(done, goal):
                done = self._measure(tested, beside, start, stop, levels, carry_on)
                if done < goal and (tested.caller.hopeless or not carry_on(done)):
                    return f"time_budget={budget:g}"
            for level in levels:
                judges[level].look()
            levels = [level for level in levels if not judges[level].settled]
            if not levels or done == cap:
                break
        return f"max_replications={cap:,}"

    def _measure(
        self,
        tested: Method,
        beside: list[Method],
        start: int,
        stop: int,
        levels: list[float],
        carry_on: Callable[[int], bool],
    ) -> int:
        """Run every method on the same datasets, as far as the tested one gets."""
        answers = tested.caller.run(start, stop, levels, carry_on)
        stop = start + len(answers[0].lower)
        truth = self.datasets.truth(start, stop)
        baseline: dict[float, Observed] = {}
        for method in [*beside, tested]:
            given = answers if method is tested else method.caller.run_all(start, stop, levels)
            for level, answer in zip(levels, given, strict=True):
                observed = method.tallies[level].add(answer, truth, baseline.get(level))
                baseline.setdefault(level, observed)
        return stop

    def _tally(self, level: float) -> Tally:
        if isinstance(self.scenario, Stream):
            return PathTally(
                level,
                self.scenario.start,
                self.scenario.steps,
                int(self.labels) // self.scenario.batch,
            )
        return Tally(level)

    def _judge(self, level: float, tested: Method, beside: list[Method]) -> Judge:
        ess = None
        if self.goal:
            least = self.goal.ratio or (self.goal.labels or nan) / self.labels
            criterion = EssCriterion(self.settings.rule, float(least))
            ess = EssCheck(criterion, beside[0].tallies[level], self.labels)
        return Judge(tested.tallies[level], self.criteria[level], self.estimator.allow_errors, ess)

    def _blank(self, level: float) -> Cell:
        return replace(self._subject, level=level, target=self.criteria[level].target)

    @cached_property
    def _subject(self) -> Cell:
        parameters = {
            name: value if _fits_json(value) else describe(value)
            for name, value in self.scenario.parameters.items()
            if value is not None
        }
        correlation = parameters.get("correlation")
        return Cell(
            check="ess" if self.goal else "coverage",
            estimator=self.estimator.name,
            role="tested",
            scenario=str(self.scenario),
            family=self.scenario.family,
            parameters=parameters,
            correlation=float(correlation) if isinstance(correlation, int | float) else nan,
            n_labeled=float(self.labels),
            level=nan,
            seed=self.settings.seed,
            verdict="inconclusive",
            expect="valid" if self.goal else self.estimator.expect,
        )


def _fits_json(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))
