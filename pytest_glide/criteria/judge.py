"""Follows one cell from look to look, and words its verdict."""

from collections.abc import Mapping
from math import inf, isfinite, nan
from typing import NamedTuple

from ..cells import Verdict
from ..measures.figures import Figures
from ..measures.tally import Tally
from .coverage import CoverageCriterion
from .diagnosis import Cause, diagnose, is_conservative, too_wide
from .efficiency import EssCriterion


class Judge:
    """A verdict on coverage, once reached, stands while the ESS is being settled."""

    def __init__(
        self,
        tally: Tally,
        coverage: CoverageCriterion,
        allow_errors: float,
        ess: "EssCheck | None" = None,
    ) -> None:
        self.tally, self.coverage, self.ess = tally, coverage, ess
        self.allow_errors = allow_errors
        self.bound = nan
        self._on_coverage: Verdict = "inconclusive"
        self._on_ess: Verdict = "inconclusive" if ess else "pass"
        self._overcovers = False

    @property
    def verdict(self) -> Verdict:
        if self._broken():
            return "error"
        parts = {self._on_coverage, self._on_ess}
        return "fail" if "fail" in parts else "pass" if parts == {"pass"} else "inconclusive"

    @property
    def settled(self) -> bool:
        # Coverage is settled even after the ESS has failed, since it is the graver fault.
        return self.verdict == "error" or "inconclusive" not in (self.verdict, self._on_coverage)

    def look(self) -> None:
        misses, total = self.tally.misses, self.tally.replications
        if self._on_coverage == "inconclusive" and total > 1:
            self._on_coverage = self.coverage.verdict(misses, total)
            self._overcovers = self.coverage.overcovers(misses, total)
            self.bound = self.coverage.bound(misses, total)
        if self.ess and self._on_ess == "inconclusive":
            self._on_ess = self.ess.criterion.verdict(*self.tally.ess_ratio())

    def finding(self, name: str, figures: Figures, stopped_by: str) -> str:
        """What was found, in a sentence or two."""
        total, level = figures.replications, f"{100 * self.tally.level:g}%"
        if broken := self._broken():
            return _breakage(name if broken is self.tally else "The baseline", broken)
        things = "whole paths" if figures.steps else "the time"
        covers = f"{name} covers {figures.coverage:.1%} of {things} at the {level} level"
        if self._on_coverage == "fail":
            needs = f"it needs {self.coverage.target:.1%}"
            if self._overcovers:
                most = 1 - (1 - self.coverage.rule.tolerance) * self.coverage.alpha
                needs = f"calibrated=True allows {most:.1%}"
            return f"{covers} ({total:,} replications; {needs})."
        if self.ess and self._on_ess == "fail":
            return self._shortfall(name, figures, level)
        if self.verdict == "pass":
            return f"{covers} ({total:,} replications)."
        needed = f"up to {self.coverage.last_look:,}"
        if self.ess and self._on_coverage == "pass":
            more = self.ess.criterion.needed(*self.tally.ess_ratio(), total)
            needed = f"about {more:,}" if more else "finite widths, not more"
        return (
            f"Inconclusive: {covers}, but {stopped_by} ended the check after {total:,} "
            f"replications. Settling it needs {needed} replications."
        )

    def causes(self, figures: Figures, widths: Mapping[float, float]) -> list[Cause]:
        if broken := self._broken():
            raises = any(kind.startswith("raises") for kind in broken.faults)
            return [Cause("raising" if raises else "unusable", "")]
        if self._on_coverage == "fail" and not self._overcovers:
            return list(diagnose(figures, self.tally.level, self.tally.zero_width_misses, widths))
        causes = [Cause("inefficient", "")] if self._on_ess == "fail" else []
        # Sequences are conservative by nature, which does not explain a low ESS.
        if self._overcovers or (
            is_conservative(figures, self.tally.level) and not (causes and figures.steps)
        ):
            causes.append(too_wide(figures))
        return causes

    def _broken(self) -> Tally | None:
        tallies = [self.tally, self.ess.baseline] if self.ess else [self.tally]
        return next((t for t in tallies if t.errors > self.allow_errors * t.replications), None)

    def _shortfall(self, name: str, figures: Figures, level: str) -> str:
        assert self.ess is not None
        ratio, least = figures.ess_ratio, self.ess.criterion.minimum
        worth, needs = f"{ratio:.3g} times its baseline", f"{least:.3g} times"
        if isfinite(labels := self.ess.labels):
            worth = f"{figures.ess:,.0f} labels, {ratio:.3g} times the {labels:,.0f} it has,"
            needs = f"{least * labels:,.0f}"
        excess = (least / ratio) ** 0.5 - 1 if ratio else inf
        why = f"Its intervals are {excess:.1%} wider than that allows."
        if figures.infinite_width:
            why = "An infinite interval makes its mean width infinite."
        return (
            f"{name} is worth {worth} at the {level} level "
            f"({figures.replications:,} replications; it needs {needs}). {why}"
        )


class EssCheck(NamedTuple):
    criterion: EssCriterion
    baseline: Tally
    labels: float


def _breakage(name: str, tally: Tally) -> str:
    assert tally.first_fault is not None
    first = tally.first_fault
    others = [
        f" It also {kind} in {times:,}."
        for kind, times in tally.faults.items()
        if not first.what.startswith(kind)
    ]
    return (
        f"{name} breaks in {tally.errors:,} of {tally.replications:,} replications "
        f"({tally.errors / tally.replications:.1%}). First, in replication {first.replication}, "
        f"it {first.what.rstrip('.')}.{''.join(others)}"
    )
