"""What must hold for a verdict to mean anything: few broken replications, and a sound baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from ..cells import Cell, Verdict
from ..claims.base import Terms
from ..claims.scores import MASS, Scored
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..scenarios.base import Array
from .base import Criterion, Finding, Ruling
from .bounded_mean import BoundedMean, mean_at_most
from .rule import Rule


@dataclass(frozen=True)
class Breakage(Criterion):
    """Where some may break, their share is judged as a rate, with the same two promises."""

    promises: Rule
    allowed: float
    method: int = 0
    """0 for the tested method, and 1 for its baseline."""

    @property
    def failure(self) -> Verdict:
        return "error"

    @property
    def false_failure(self) -> float:
        return self.promises.false_failure if self.allowed else 0.0

    @property
    def longest(self) -> int:
        return self._rate.longest if self.allowed else 0

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        own = scored[self.method]
        broken = np.full(len(own.scores.missed), own.broken_mass)
        if not self.allowed:
            return Sums({"total": broken})
        return self._rate.of_counts(broken, np.full(len(broken), own.replications))

    def rule(self, sums: Sums) -> Ruling:
        if self.allowed and not sums.is_exact:
            return self._rate.rule(sums)
        # The share is of all outcomes, and not only of those that have been met so far.
        return Ruling(passes=True, fails=sums["total"] > self.allowed * MASS)

    def outlook(self, sums: Sums) -> Array | float:
        return self._rate.outlook(sums) if self.allowed else 0

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        return {}

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        tally, name = tallies[self.method], "The baseline" if self.method else cell.estimator
        first = tally.faults[0]
        share = tally.broken_mass / MASS if tally.is_exact else tally.errors / tally.replications
        allowed = f", where {100 * self.allowed:.3g}% may" if self.allowed else ""
        others = [
            f" It also {kind} in {times:,}."
            for kind, times in tally.fault_counts.items()
            if not first.what.startswith(kind)
        ]
        said = (
            f"{name} breaks in {tally.errors:,} of {tally.replications:,} replications "
            f"({share:.1%}{allowed}). First, in replication {first.replication}, "
            f"it {first.what.rstrip('.')}.{''.join(others[:5])}"
        )
        replay = None if self.method else first.replication
        return Finding(said, tally.breakage, replication=replay, trace=first.trace)

    @cached_property
    def _rate(self) -> BoundedMean:
        usual = Rule(false_failure=self.promises.false_failure, false_pass=self.promises.false_pass)
        rule = usual if self.promises.detect else replace(usual, tolerance=0, detect=None)
        return mean_at_most(rule, self.allowed, min(self.allowed, 1 - self.allowed), bold=True)


@dataclass(frozen=True)
class OnBaseline(Criterion):
    """The check's own criterion, applied to a baseline on the same datasets."""

    criterion: Criterion
    method: int
    name: str
    is_required: bool
    """An ESS means nothing against a baseline that is invalid or infinite. Others are shown."""

    @property
    def failure(self) -> Verdict:
        return "error"

    @property
    def is_conditional(self) -> bool:
        return True

    @property
    def false_failure(self) -> float:
        return self.criterion.false_failure if self.is_required else 0.0

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        own = scored[self.method]
        sums = self.criterion.summarise([own])
        if not self.is_required or own.scores.size is None:
            return sums
        return replace(sums, totals={**sums.totals, "infinite": own.total(own.scores.size == inf)})

    def rule(self, sums: Sums) -> Ruling:
        if not self.is_required:
            return Ruling(passes=True, fails=False)
        passes, fails = self.criterion.rule(sums)
        return Ruling(passes, fails | (sums["infinite"] > 0))

    def outlook(self, sums: Sums) -> Array | float:
        return self.criterion.outlook(sums) if self.is_required else 0

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        return {}

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        tally = tallies[self.method]
        if not tally.infinite:
            rate = f"{terms.rate(tally.missed_mass / tally.mass):.1%}"
            fault = f"is itself rejected: it {terms.does.format(rate=rate)}"
        elif tally.is_exact:
            fault = "is infinite for some outcomes"
        else:
            fault = f"is infinite in {tally.infinite:,.0f} of {tally.replications:,} replications"
        said = (
            f"{cell.name} has no ESS {terms.at(cell.level)}, since its baseline, {self.name}, "
            f"{fault}. Pass baseline= a method that is valid and finite in this scenario."
        )
        return Finding(said, "no baseline")
