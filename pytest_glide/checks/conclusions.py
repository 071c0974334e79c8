"""Filling in a study's cells once it has run."""

from dataclasses import replace
from math import nan
from typing import Any

from ..cells import Cell, Figures
from ..claims.base import Cause, Claim, Evidence
from ..claims.intervals import first_intervals
from ..claims.tally import Tally
from ..criteria.dependence import follow_each_other
from ..criteria.rates import Estimate
from ..diagnosis.causes import causes
from ..engine.guiding import Key
from ..engine.loop import State
from ..engine.plan import Plan
from ..measures.shared import ess_figures, rate_figures, reach_figures, size_figures
from .findings import Outcome, finding

BROKEN = ("raising", "unusable")


def concluded(blank: Cell, plan: Plan, state: State, stopped_by: str) -> list[Cell]:
    """The tested method's cells, and then those of each baseline."""
    outcomes = {key: _outcome(plan, state, key, blank.n_labeled) for key in plan.keys}
    blank = replace(blank, notes=str(state.summary.heard))
    cells = [
        _tested(blank, outcome, _causes(plan, state, key, outcome), outcome.tallies[0], stopped_by)
        for key, outcome in outcomes.items()
    ]
    if blank.expect == "invalid":
        cells = _as_control(cells)
    for position, method in enumerate(plan.methods[1:], 1):
        cells += [
            _compared(blank, outcome, method.claim, position) for outcome in outcomes.values()
        ]
    return cells


def _causes(plan: Plan, state: State, key: Key, outcome: Outcome) -> list[Cause]:
    rulings, tally, required = outcome.rulings, outcome.tallies[0], outcome.rate
    if rulings.broken is not None:
        return [Cause(outcome.tallies[rulings.broken].breakage, "")]
    if rulings.verdict == "error":
        return [Cause("no baseline", "")]
    estimate = required.estimate(tally)
    guided = estimate.basis == "guided" and not tally.errors
    evidence = Evidence(
        tally=tally,
        figures=outcome.figures,
        level=key.level,
        by_level={
            at: state.summary.tallies[Key(at, key.coordinate)][0] for at in plan.requirements
        },
        too_many=estimate.rate > required.nominal,
        nominal=required.nominal,
        rate=estimate.rate if guided else _unbroken_misses(tally),
        guided=guided,
        verdict=rulings.rate.verdict,
        allowed=required.allowed,
        rate_se=estimate.se,
    )
    found = [Cause("inefficient", "")] if rulings.ess.verdict == "fail" else []
    if rulings.rate.verdict == "fail":
        return causes(plan.claim, evidence)
    return [*found, *causes(plan.claim, evidence)]


def figures_of(claim: Claim, tally: Tally, level: float, estimate: Estimate) -> dict[str, Any]:
    terms = claim.terms
    unbroken = _unbroken_misses(tally) if tally.errors else estimate.rate
    rate, unbroken = (r if terms.counts_misses else 1 - r for r in (estimate.rate, unbroken))
    figures = vars(claim.figures(tally, level)) if tally.usable else {}
    figures = figures | size_figures(tally, level) | rate_figures("rate", rate, estimate.se)
    if terms.measure == "coverage":
        figures |= rate_figures("coverage", rate, estimate.se)
    counts = {"replications": tally.replications, "errors": tally.errors, "misses": tally.misses}
    return figures | counts | {"unbroken_rate": unbroken}


def _unbroken_misses(tally: Tally) -> float:
    return (tally.missed_mass - tally.broken_mass) / (tally.usable or nan)


def _outcome(plan: Plan, state: State, key: Key, labels: float) -> Outcome:
    tallies, required = state.summary.tallies[key], plan.requirements[key.level]
    estimate = required.rate.estimate(tallies[0])
    figures = figures_of(plan.claim, tallies[0], key.level, estimate) | reach_figures(tallies[0])
    if len(tallies) > 1:
        figures |= ess_figures(tallies[0], tallies[1], labels)
    return Outcome(
        names=[method.caller.estimator.name for method in plan.methods],
        coordinate=plan.claim.coordinates[key.coordinate],
        claim=plan.claim,
        level=key.level,
        rate=required.rate,
        ess=required.ess,
        labels=labels,
        rulings=state.rulings[key],
        tallies=tallies,
        figures=Figures(**_without_errors(figures) if tallies[0].is_exact else figures),
        basis=estimate.basis,
    )


def _without_errors(figures: dict[str, Any]) -> dict[str, Any]:
    return figures | {name: 0 * value for name, value in figures.items() if name.endswith("_se")}


def _placed(outcome: Outcome) -> dict[str, Any]:
    """The fields that say which cell it is, and what was claimed there."""
    terms, rate = outcome.claim.terms, outcome.rate
    return {
        "claim": terms.name,
        "measure": terms.measure,
        "width_name": terms.size,
        "coordinate": outcome.coordinate,
        "level": outcome.level,
        "alpha": round(1 - outcome.level, 12),
        "nominal": round(outcome.in_own_terms(rate.nominal), 12),
        "target": outcome.in_own_terms(rate.allowed),
    }


def _tested(
    blank: Cell, outcome: Outcome, found: list[Cause], judged: Tally, stopped_by: str
) -> Cell:
    rulings, tally, ess = outcome.rulings, outcome.tallies[0], outcome.ess
    verdict, said = rulings.verdict, finding(outcome, stopped_by)
    labels = [cause.label for cause in found if cause.label]
    if rulings.broken is None and (doubt := _doubt(outcome, judged)):
        verdict, found, labels, said = "error", [], [doubt.label], doubt.sentence
    fault = None if rulings.broken is None else outcome.tallies[rulings.broken].first_fault
    undercovers = rulings.rate.verdict == "fail" and not rulings.rate.too_few
    first_bad = fault.replication if fault else tally.first_miss if undercovers else None
    return replace(
        blank,
        **vars(
            replace(outcome.figures, intervals=[] if verdict == "pass" else first_intervals(tally))
        ),
        **_placed(outcome),
        basis=outcome.basis,
        verdict=verdict,
        ok=verdict == "pass",
        # The ESS and the rate of its baseline are two more ways to fail.
        false_failure=outcome.rate.rule.false_failure * (0 if tally.is_exact else 3 if ess else 1),
        bound=outcome.in_own_terms(rulings.rate.bound),
        ess_minimum=ess.minimum * outcome.labels if ess else nan,
        diagnosis=", ".join(dict.fromkeys(labels)),
        finding=said,
        cause=" ".join(cause.sentence for cause in found if cause.sentence),
        first_bad=-1 if first_bad is None or rulings.broken else first_bad,
        trace=fault.trace if fault else "",
    )


def _doubt(outcome: Outcome, tally: Tally) -> Cause | None:
    """A reason not to trust the replications, whatever they say."""
    name = outcome.names[0]
    if reason := outcome.claim.doubt(tally):
        return Cause("ambiguous", f"{name} {reason}")
    if follow_each_other(tally):
        return Cause(
            "dependent",
            f"Each answer of {name} resembles the one before, so its replications are not "
            "independent. Either it or the scenario's draw carries something over between calls.",
        )
    return None


def _as_control(cells: list[Cell]) -> list[Cell]:
    """One rejected cell shows a method to be invalid. Raising shows nothing."""
    rejected = any(cell.verdict == "fail" and cell.diagnosis not in BROKEN for cell in cells)
    reason = " As a control it must be rejected for its answers, and it was not."
    return [
        replace(cell, ok=True, false_failure=0.0, intervals=[], first_bad=-1)
        if rejected and cell.verdict != "error"
        else replace(
            cell,
            ok=False,
            false_failure=0.0,
            finding=cell.finding + reason * (cell.verdict != "inconclusive"),
        )
        for cell in cells
    ]


def _compared(blank: Cell, outcome: Outcome, claim: Claim, position: int) -> Cell:
    """A cell that stands beside the tested one, judged once on the same datasets."""
    tally, rate = outcome.tallies[position], outcome.rate
    estimate = rate.estimate(tally)
    figures = figures_of(claim, tally, outcome.level, estimate)
    if position == 1:
        figures |= ess_figures(tally, tally, outcome.labels)
    ruling = rate.judge([tally])
    return replace(
        blank,
        **_without_errors(figures) if tally.is_exact else figures,
        **_placed(outcome),
        estimator=outcome.names[position],
        role="comparison",
        basis=estimate.basis,
        expect="",
        notes="",
        verdict="error" if tally.errors else ruling.verdict,
        bound=outcome.in_own_terms(ruling.bound),
    )
