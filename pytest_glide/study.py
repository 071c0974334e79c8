"""One question about one estimator in one scenario: from the request to its cells."""

from contextlib import closing
from dataclasses import replace
from math import isfinite, nan
from typing import Any

from .cells import Cell
from .conclusions import concluded
from .criteria.efficiency import RatioAtLeast
from .criteria.requirements import Requirements
from .engine import loop
from .engine.answering import Method
from .engine.calling import Caller, Misbehaviour
from .engine.consistency import confirm_fast_form
from .engine.datasets import Datasets
from .engine.independence import confirm_fresh_draws, confirm_no_memory
from .engine.isolation import reproducible, silenced
from .engine.plan import Plan
from .engine.replay import replay
from .engine.trial import FirstCalls
from .errors import MAX_REPLICATIONS, InputError
from .progress import Progress
from .questions import Question
from .registry import Estimator
from .scenarios.base import Scenario
from .scenarios.describing import describe
from .settings import Settings

__tracebackhide__ = True

ESS_CAP = 1_000_000
"""Widths with very heavy tails might never settle an ESS."""


class Study:
    """Making one refuses what bad input it can; the estimator is first called by ``plan``."""

    def __init__(
        self, estimator: Estimator, scenario: Scenario, settings: Settings, question: Question
    ) -> None:
        scenario = question.adapted(scenario)
        self.estimator, self.scenario = estimator, scenario
        self.settings, self.question = settings, question
        self.datasets = Datasets(scenario, settings.seed, question.offered(scenario))
        self.caller = Caller.of(estimator, self.datasets)
        question.require_of(self.caller)
        self.baselines = [Caller.of(other, self.datasets) for other in question.baselines(scenario)]
        self.least_ratio = question.least_ratio(scenario)
        for level in settings.levels:
            question.requirement(settings.rule, level)

    def run(self, progress: Progress) -> list[Cell]:
        progress.begin(f"{self.estimator.name} in {self.scenario}")
        budget = self.settings.time_budget
        with closing(self.datasets):
            try:
                plan = self.plan()
                state = loop.run(plan, lambda done, goal: progress.tick(done, goal) < budget)
            except Misbehaviour as error:
                return [self._refused(level, error) for level in self.settings.levels]
        capped = state.summary.stop == plan.most
        limit = f"max_replications={plan.most:,}" if capped else f"time_budget={budget:g}"
        return concluded(self.blank(), plan, state, limit)

    def replay(self, index: int) -> str:
        with reproducible(), silenced():
            method, levels = self._method(self.caller)
        return replay(method, index, levels)

    def plan(self) -> Plan:
        with reproducible(), silenced():
            confirm_fresh_draws(self.caller)
            tested, levels = self._method(self.caller)
            methods = [tested, *self._baselines(tested, levels)]
            for method in methods[: 1 + self.question.has_own_baseline]:
                confirm_no_memory(method, levels[0])
                confirm_fast_form(method, levels[0])
        requirements = {level: self._requirements(level) for level in levels}
        longest = max(ESS_CAP, *(required.rate.last_look for required in requirements.values()))
        most = self.settings.max_replications or min(longest, MAX_REPLICATIONS)
        return Plan(self.datasets, tuple(methods), requirements, self.settings.rule, most)

    def _method(self, caller: Caller) -> tuple[Method, tuple[float, ...]]:
        """The method with the claim that it makes, and the levels at which it can be judged."""
        levels, stated = self.settings.levels, self.settings.levels_stated
        trial, name = FirstCalls(caller, levels), caller.estimator.name
        method = Method(caller, self.question.claim(self.scenario, self.datasets.truth, trial))
        bound = caller.arguments.bound_level
        if (stated and bound is None) or not trial.has_fixed_level(method.claim):
            return method, levels
        if bound is None:
            raise InputError(
                f"{name} is never told the level, so its answers cannot be judged at one that you "
                "did not state. Give it an argument named confidence_level or alpha, or state the "
                f"one that it uses, as in {self.question.stated_as}."
            )
        if stated and levels != (bound,):
            raise InputError(
                f"{name} has its level bound to {bound:g} (α = {1 - bound:g}), and the check asks "
                f"for {', '.join(f'{level:g}' for level in levels)}. Leave out one of the two."
            )
        return method, (bound,)

    def _baselines(self, tested: Method, levels: tuple[float, ...]) -> list[Method]:
        """Those whose sizes can be set beside the tested method's."""
        methods = []
        for position, caller in enumerate(self.baselines):
            if position == 0 and self.question.has_own_baseline:
                method, own_levels = self._method(caller)
                if not set(levels) <= set(own_levels):
                    raise InputError(f"The baseline has its level bound to {own_levels[0]:g}.")
            else:
                trial = FirstCalls(caller, levels)
                method = Method(
                    caller, self.question.claim(self.scenario, self.datasets.truth, trial)
                )
            if method.claim.terms == tested.claim.terms:
                methods.append(method)
            elif position == 0 and self.least_ratio is not None:
                raise InputError(
                    f"{self.estimator.name} gives a {tested.claim.terms.name}, unlike its baseline "
                    f"{caller.estimator.name}. Pass baseline= a method of the same kind."
                )
        return methods

    def _requirements(self, level: float) -> Requirements:
        rule, allow_errors = self.settings.rule, self.estimator.allow_errors
        rate = self.question.requirement(rule, level)
        if self.least_ratio is None:
            return Requirements(rate, allow_errors)
        valid = self.question.requirement(replace(rule, calibrated=False), level)
        return Requirements(rate, allow_errors, RatioAtLeast(rule, self.least_ratio), valid)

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
            n_labeled=self.question.labels(self.scenario),
            level=nan,
            alpha=nan,
            nominal=nan,
            seed=self.settings.seed,
            verdict="inconclusive",
            expect="valid" if check in ("ess", "power") else self.estimator.expect,
        )


def _fits_json(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))
