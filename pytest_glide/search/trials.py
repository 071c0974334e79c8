"""Running a method at the settings of a search: quick probes, and full checks."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isclose, isnan, sqrt
from time import monotonic
from typing import Any

from ..cells import Cell, Verdict
from ..checks.planning import Request
from ..checks.settings import Settings
from ..checks.study import Context, Study
from ..criteria.base import Criterion
from ..criteria.rule import Rule
from ..methods.registry import Estimator
from .box import Box, Setting

__tracebackhide__ = True

MOST_CHECKS = 100
"""A search makes no more full checks than this, and each gets an equal share of its risk."""
FEWEST_CALLS = 60
"""With less of a budget left, another study could not get far beyond its first calls."""
BROKEN, DOUBTED = 2000.0, 1000.0
"""Scores above that of any rate of misses."""


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Subject:
    """What is searched, and how a study of it is made."""

    box: Box
    request: Request
    study: Callable[[Request], Study]

    @property
    def estimator(self) -> Estimator:
        return self.request.estimator

    @property
    def settings(self) -> Settings:
        return self.request.settings

    def study_at(self, setting: Setting, **changes: Any) -> Study:
        return self.study(replace(self.request, scenario=self.box.at(setting), **changes))


@dataclass(frozen=True)
class Trial:
    setting: Setting
    cells: list[Cell]
    criteria: Mapping[float, Sequence[Criterion]]
    subject: Subject

    @property
    def tested(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.role == "tested"]

    @property
    def verdict(self) -> Verdict:
        gravest: tuple[Verdict, ...] = "error", "fail", "inconclusive", "pass"
        return min((cell.verdict for cell in self.tested), key=gravest.index)

    @property
    def is_exact(self) -> bool:
        return self.tested[0].basis == "exact"

    @property
    def broke(self) -> bool:
        """Where none is allowed, one broken replication is proof, on whichever datasets."""
        return not self.subject.estimator.allow_errors and any(c.errors for c in self.tested)

    @property
    def worst(self) -> Cell:
        return max(self.tested, key=self._score)

    @property
    def score(self) -> float:
        """How far its worst cell lies beyond what is allowed, in standard deviations of a miss."""
        return BROKEN if self.broke else self._score(self.worst)

    @property
    def excess(self) -> float:
        """The furthest that a failed cell lies from its claim, in the units of the rule."""
        failed = (cell for cell in self.tested if cell.verdict == "fail")
        return max((abs(_off_by(cell)) for cell in failed), default=0)

    def _score(self, cell: Cell) -> float:
        if cell.verdict == "error" or isnan(cell.rate):
            return DOUBTED
        rule, allowed = self.subject.settings.rule, self.subject.estimator.allow_errors
        gap = _off_by(cell)
        score = min((abs(gap) if rule.calibrated else gap) - rule.tolerance, DOUBTED - 1)
        if cell.has_level:
            score *= sqrt(cell.alpha / cell.level)
        if allowed and cell.errors:
            too_many = cell.errors / cell.replications - allowed
            return max(score, too_many / sqrt(allowed * (1 - allowed)))
        return score


def _off_by(cell: Cell) -> float:
    """How far it lies beyond its claim, in the units of ``tolerance`` and ``detect``."""
    if cell.has_level:
        return _miss_rate(cell) / cell.alpha - 1
    return cell.rate / cell.nominal - 1 if cell.check == "mean" else abs(cell.rate)


def _miss_rate(cell: Cell) -> float:
    counts_misses = cell.is_test if cell.alpha == 0.5 else isclose(cell.nominal, cell.alpha)
    return cell.rate if counts_misses else 1 - cell.rate


@dataclass
class Trials:
    """Probes only choose where to check, and have seeds of their own.

    A check runs under the user's seed. Datasets depend on the scenario's description too, and no
    setting is checked twice, so each check sees datasets that had no part in choosing it.
    """

    subject: Subject
    context: Context
    checked: dict[Setting, Trial] = field(default_factory=dict)
    probed: dict[Setting, Trial] = field(default_factory=dict)
    """The latest probe of each setting."""
    calls: int = 0
    """Of the method so far. A budget is for the whole search."""
    began: float = field(default_factory=monotonic)

    def check(self, setting: Setting) -> Trial:
        if setting not in self.checked:
            assert len(self.checked) < MOST_CHECKS
            settings = replace(self.subject.settings, rule=self._rule)
            study = self._study(setting, settings)
            with self.subject.box.naming(setting):
                outcome = study.run(self.context)
            self.calls += outcome.cells[0].calls
            self.checked[setting] = Trial(setting, outcome.cells, outcome.criteria, self.subject)
        return self.checked[setting]

    def probe(self, settings: Sequence[Setting], replications: int | None) -> list[Trial]:
        """Run each for that many replications at most, with no baselines."""
        subject, found = self.subject, []
        digest = hashlib.sha256(f"probe {subject.settings.seed} {replications}".encode()).digest()
        brief = replace(
            subject.settings,
            rule=replace(self._rule, replications=None if self._rule.detect else replications),
            seed=int.from_bytes(digest[:4]),
            max_replications=replications,
        )
        workers, alone = self.context.workers, Context(place=self.context.place)
        at_once = 4 * workers.count if workers and not subject.settings.budget else 1
        for first in range(0, len(settings), at_once):
            some = settings[first : first + at_once]
            studies = [self._study(each, brief, has_baselines=False) for each in some]
            if workers:
                outcomes = list(workers.map(Study.run, ((study, alone) for study in studies)))
            else:
                with subject.box.naming(some[0]):
                    outcomes = [studies[0].run(replace(alone, progress=self.context.progress))]
            self.calls += sum(outcome.cells[0].calls for outcome in outcomes)
            self.require_time()
            for setting, outcome in zip(some, outcomes, strict=True):
                found.append(Trial(setting, outcome.cells, outcome.criteria, subject))
            self.probed |= {trial.setting: trial for trial in found[first:]}
        return found

    def require_time(self) -> None:
        if self._time_left <= 0 or self.is_out_of_calls:
            raise OutOfTime

    @property
    def is_out_of_calls(self) -> bool:
        budget = self.subject.settings.budget
        return budget is not None and budget - self.calls < FEWEST_CALLS

    @property
    def _rule(self) -> Rule:
        rule = self.subject.settings.rule
        return replace(rule, false_failure=rule.false_failure / MOST_CHECKS)

    @property
    def _time_left(self) -> float:
        return self.subject.settings.time_budget - (monotonic() - self.began)

    def _study(self, setting: Setting, settings: Settings, **changes: Any) -> Study:
        calls_left = settings.budget and max(settings.budget - self.calls, 1)
        timed = replace(settings, time_budget=max(self._time_left, 0), budget=calls_left)
        return self.subject.study_at(setting, settings=timed, **changes)
