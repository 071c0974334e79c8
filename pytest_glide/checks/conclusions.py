"""Filling in a study's cells once it has run: their figures, their verdicts and the words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ..cells import Cell, Figures, Verdict
from ..claims.base import Cause, Claim, Evidence, Terms
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..criteria.base import Criterion, Finding
from ..criteria.bounded_mean import BoundedMean
from ..criteria.soundness import Breakage, OnBaseline
from ..diagnosis.causes import causes, causes_without_misses
from ..diagnosis.swapped import hint_for_swapped
from ..engine.loop import State
from ..engine.plan import Plan
from ..engine.repetition import repetition
from ..engine.steps import outlook
from ..methods.calling import Misbehaviour
from ..methods.isolation import reproducible, silenced

BROKEN = ("raising", "unusable")


class Stop(NamedTuple):
    """What ends a run whose cells are not all settled."""

    limit: str
    is_budget: bool = False
    """A budget lets an open cell pass. Any other limit fails it."""


@dataclass(frozen=True)
class Conclusions:
    blank: Cell
    plan: Plan
    state: State
    stop: Stop

    def cells(self) -> list[Cell]:
        """The tested method's cells, and then those of each baseline."""
        coordinates = range(len(self.plan.claim.coordinates))
        places = [(level, k) for k in coordinates for level in self.plan.criteria]
        cells = [self._tested(level, k) for level, k in places]
        if self.blank.expect == "invalid":
            cells = _as_control(cells)
        for method in range(1, len(self.plan.methods)):
            cells += [self._beside(method, level, k) for level, k in places]
        return cells

    @cached_property
    def tallies(self) -> dict[float, list[list[Tally]]]:
        """By level, coordinate and method."""
        coordinates = range(len(self.plan.claim.coordinates))
        return {
            level: [[Tally(each, k) for each in summary.tallies] for k in coordinates]
            for level, summary in self.state.summaries.items()
        }

    def _tested(self, level: float, k: int) -> Cell:
        claim, rulings, tallies = self.plan.claim, self.state.rulings[level], self.tallies[level][k]
        verdict, failed = rulings.verdict(k)
        own, tally = own_criterion(rulings.criteria), tallies[0]
        risks = (criterion.false_failure for criterion in rulings.criteria)
        cell = self._cell(
            claim,
            tally,
            level,
            k,
            self._figures[level],
            verdict=verdict,
            ok=verdict == "pass" or (verdict == "inconclusive" and self.stop.is_budget),
            false_failure=0.0 if tally.is_exact else sum(risks),
            width_reach=tally.width_reach,
            intervals=[] if verdict == "pass" else claim.first_intervals(tally),
        )
        if cell.is_unfinished_sum:
            # The outcomes that come first say nothing of the rest.
            counts = {
                name: getattr(cell, name) for name in ("replications", "judged", "errors", "misses")
            }
            return cell.replace(
                **vars(Figures(**counts)), finding=self._unfailed(own, cell, level, k)
            )
        if not isinstance(failed, Breakage) and (doubt := self._doubts[k]):
            return refused(cell, doubt)
        row = rulings.criteria.index(own)
        own_verdict = _verdict(rulings.passed[row, k], rulings.failed[row, k])
        bound = _bound(own, cell, claim.terms, own_verdict)
        if failed:
            finding = failed.finding(cell, claim.terms, tallies)
        else:
            finding = Finding(self._unfailed(own, cell, level, k))
        found = [Cause(finding.label, finding.cause)] if finding.label else []
        if isinstance(own, BoundedMean) and verdict != "error":
            found += causes(claim, self._evidence(own, cell, own_verdict, k))
        elif verdict != "error":
            found += causes_without_misses(claim, cell, tally)
        return cell.replace(
            bound=bound,
            diagnosis=", ".join(dict.fromkeys(cause.label for cause in found if cause.label)),
            finding=" ".join(filter(None, [finding.sentence, *self._asides(cell, tally, failed)])),
            cause=" ".join(cause.sentence for cause in found if cause.sentence),
            first_bad=-1 if finding.replication is None else finding.replication,
            trace=finding.trace,
        )

    def _beside(self, method: int, level: float, k: int) -> Cell:
        """A baseline's cell, judged once on the same datasets."""
        claim, tally = self.plan.methods[method].claim, self.tallies[level][k][method]
        criterion, figures, passes, fails = self._of_baselines[level][method]
        verdict, labels = _verdict(passes[k], fails[k]), self.blank.n_labeled
        more: dict[str, Any] = {}
        if method == 1 and tally.sizes.n and not tally.infinite:
            more = {"ess_ratio": 1.0, "ess": labels, "ess_mse": labels}
            more |= {f"{name}_se": 0 * value for name, value in more.items()}
        cell = self._cell(
            claim,
            tally,
            level,
            k,
            figures,
            estimator=self.plan.methods[method].name,
            role="comparison",
            expect="",
            notes="",
            verdict="error" if tally.errors else verdict,
            **more,
        )
        if verdict == "inconclusive":
            return cell
        return cell.replace(bound=_bound(criterion, cell, claim.terms, verdict))

    def _cell(
        self,
        claim: Claim,
        tally: Tally,
        level: float,
        k: int,
        figures: Mapping[str, Any],
        **more: Any,
    ) -> Cell:
        terms = claim.terms
        values = vars(claim.figures(tally, level)) if tally.usable else {}
        of_criteria = {name: _of_coordinate(value, k) for name, value in figures.items()}
        extras = values.get("extras", {}) | of_criteria.pop("extras", {})
        values = values | tally.figures(level) | of_criteria | more | {"extras": extras}
        if tally.is_exact:
            values |= {name: 0 * value for name, value in values.items() if name.endswith("_se")}
        place: dict[str, Any] = {
            "claim": terms.name,
            "measure": terms.measure,
            "width_name": terms.size,
            "coordinate": claim.coordinates[k],
            "level": level,
            "alpha": round(1 - level, 12),
            "basis": "exact" if tally.is_exact else "sampled",
        }
        return self.blank.replace(**place | values)

    def _unfailed(self, own: Criterion, cell: Cell, level: float, k: int) -> str:
        terms, listing = self.plan.claim.terms, self.plan.datasets.listing
        does = f"{cell.name} {own.measured(cell, terms)}"
        if cell.verdict == "pass":
            return f"{does} ({cell.counted})."
        if listing:
            return (
                f"Inconclusive: {self.stop.limit} ended the check after {cell.replications:,} of "
                f"{len(listing.chances):,} outcomes, and a verdict needs them all."
            )
        if not cell.judged:
            does = f"{cell.name} has met no dataset of its subgroup"
        more = max(self._outlooks[level][k], self.plan.least - cell.replications)
        needs = f"These data would need about {_rounded_up(more):,} more." if more > 0 else ""
        said = f"Inconclusive: {does}, but {self.stop.limit} ended the check after "
        said += f"{cell.replications:,} replications."
        return " ".join(filter(None, [said, own.ruled_out(cell, terms)[1], needs]))

    def _asides(self, cell: Cell, tally: Tally, failed: Criterion | None) -> list[str]:
        claim, said = self.plan.claim, []
        if isinstance(failed, Breakage):
            numbers = np.array([fault.numbers for fault in tally.faults if fault.numbers])
            if claim.gives_bounds and len(numbers):
                hint = hint_for_swapped(numbers[:, 0], numbers[:, 1], numbers[:, -1])
                said.append(hint and f"As for its two numbers, {hint}.")
        elif tally.errors and not cell.has_level:
            fate = "are left out" if np.isnan(cell.unbroken_rate) else "count as the upper bound"
            said.append(f"The {tally.errors:,} that broke {fate}.")
        elif tally.errors and tally.usable and not np.isnan(cell.unbroken_rate):
            does = claim.terms.does.format(rate=f"{cell.unbroken_rate:.1%}")
            said.append(f"Without the {tally.errors:,} that broke, it {does}.")
        if cell.verdict == "fail" and cell.has_level:
            said.append(self.plan.methods[0].caller.arguments.told(cell.level))
        return said

    def _evidence(self, own: BoundedMean, cell: Cell, verdict: Verdict, k: int) -> Evidence:
        terms, tally = self.plan.claim.terms, self.tallies[cell.level][k][0]
        return Evidence(
            tally=tally,
            figures=cell,
            level=cell.level,
            by_level={level: tallies[k][0] for level, tallies in self.tallies.items()},
            verdict=verdict,
            too_many=terms.rate(cell.rate) > own.nominal,
            nominal=own.nominal,
            allowed=own.allowed,
            rate=terms.rate(cell.unbroken_rate),
            rate_se=cell.rate_se,
            guided=cell.basis == "guided" and not tally.errors,
        )

    @cached_property
    def _figures(self) -> dict[float, dict[str, Any]]:
        found: dict[float, dict[str, Any]] = {}
        for level, criteria in self.plan.criteria.items():
            found[level] = {}
            for criterion, sums in zip(criteria, self.state.summaries[level].sums, strict=True):
                found[level] |= _listed(criterion, sums, self.plan.claim.terms)
        return found

    @cached_property
    def _of_baselines(self) -> dict[float, dict[int, tuple[Criterion, dict[str, Any], Any, Any]]]:
        """By level and method: its criterion, its figures, and where it passes and fails."""
        found: dict[float, dict[int, Any]] = {level: {} for level in self.plan.criteria}
        coordinates = np.ones(len(self.plan.claim.coordinates), bool)
        for level, criteria in self.plan.criteria.items():
            for each, sums in zip(criteria, self.state.summaries[level].sums, strict=True):
                if isinstance(each, OnBaseline):
                    figures = _listed(each.criterion, sums, self.plan.claim.terms)
                    ruling = (coordinates & side for side in each.criterion.rule(sums))
                    found[level][each.method] = each.criterion, figures, *ruling
        return found

    @cached_property
    def _outlooks(self) -> dict[float, Any]:
        state = self.state
        return {at: outlook(state.rulings[at], state.summaries[at]) for at in state.open_levels}

    @cached_property
    def _doubts(self) -> list[Misbehaviour | None]:
        """For each coordinate, any reason not to trust the replications, whatever they say."""
        (caller, claim), found = self.plan.methods[0], []
        with reproducible(), silenced():
            for k in range(len(claim.coordinates)):
                by_level = (tallies[k][0] for tallies in self.tallies.values())
                longest = max(by_level, key=lambda tally: tally.usable)
                reason = claim.doubt(longest) if longest.usable else ""
                doubt = Misbehaviour("ambiguous", f"{caller.estimator.name} {reason}")
                found.append(doubt if reason else repetition(caller, longest, with_data=k == 0))
        return found


def own_criterion(criteria: Sequence[Criterion]) -> Criterion:
    return next(each for each in criteria if not isinstance(each, Breakage))


def refused(cell: Cell, fault: Misbehaviour) -> Cell:
    words = {"diagnosis": fault.label, "finding": fault.message, "trace": fault.trace}
    return cell.replace(verdict="error", ok=False, **words)


def _verdict(passes: bool, fails: bool) -> Verdict:
    return "fail" if fails else "pass" if passes else "inconclusive"


def _bound(criterion: Criterion, cell: Cell, terms: Terms, verdict: Verdict) -> float:
    if verdict == "inconclusive":
        return criterion.ruled_out(cell, terms)[0]
    return criterion.bound(cell, terms, failed=verdict == "fail")


def _listed(criterion: Criterion, sums: Sums, terms: Terms) -> dict[str, Any]:
    """A criterion's figures, with each array as a tuple of plain values."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(each) for name, each in value.items()}
        if isinstance(value, np.ndarray | np.generic):
            return tuple(value.tolist()) if value.ndim else value.item()
        return value

    with np.errstate(all="ignore"):
        return {name: plain(value) for name, value in criterion.figures(sums, terms).items()}


def _of_coordinate(value: Any, k: int) -> Any:
    if type(value) is dict:
        return {name: _of_coordinate(each, k) for name, each in value.items()}
    return value[k] if type(value) is tuple else value


def _rounded_up(count: float) -> int:
    """To two figures."""
    step = 10 ** max(len(str(int(min(count, 1e12)))) - 2, 0)
    return int(ceil(min(count, 1e12) / step) * step)


def _as_control(cells: list[Cell]) -> list[Cell]:
    """One rejected cell shows a method to be invalid. Raising shows nothing."""
    rejected = any(cell.verdict == "fail" and cell.diagnosis not in BROKEN for cell in cells)
    may_yet_be = any(cell.verdict == "inconclusive" and cell.ok for cell in cells)
    reason = " As a control it must be rejected for its answers, and it was not."
    return [
        cell.replace(ok=True, false_failure=0.0, intervals=[], first_bad=-1)
        if (rejected or may_yet_be) and cell.verdict != "error"
        else cell.replace(
            ok=False,
            false_failure=0.0,
            finding=cell.finding + reason * (cell.verdict != "inconclusive"),
        )
        for cell in cells
    ]
