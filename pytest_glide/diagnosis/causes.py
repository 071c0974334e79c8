"""Which causes a cell is given: those that any claim can have, and those that its own finds."""

from collections.abc import Mapping
from typing import Any

from scipy.special import bdtr

from ..cells import Figures
from ..claims.base import CLEAR, UNCLEAR, Cause, Claim, Evidence
from ..claims.tally import Tally
from ..criteria.rates import Estimate
from ..criteria.requirements import Requirements
from ..criteria.rulings import Cellmates, Rulings
from ..measures.shared import rate_figures, size_figures

BROKEN = ("raising", "unusable")


def causes(
    claim: Claim,
    required: Requirements,
    rulings: Rulings,
    tallies: Cellmates,
    level: float,
    by_level: Mapping[float, Tally],
) -> list[Cause]:
    if rulings.broken is not None:
        return [Cause(_how_broken(tallies[rulings.broken]), "")]
    if rulings.verdict == "error":
        return [Cause("no baseline", "")]
    tally, nominal = tallies[0], required.rate.nominal
    estimate = required.rate.estimate(tally)

    def evidence(too_many: bool) -> Evidence:
        figures = Figures(**figures_of(claim, tally, level, estimate))
        guided = estimate.basis == "guided" and not tally.errors
        rate = estimate.rate if guided else _unbroken_misses(tally)
        return Evidence(tally, figures, level, by_level, too_many, nominal, rate, guided)

    if rulings.rate.verdict == "fail" and not rulings.rate.too_few:
        return _of_misses(claim, evidence(too_many=True), required.rate.allowed)
    if rulings.rate.verdict == "inconclusive":
        return list(claim.signs(evidence(estimate.rate > nominal))) if tally.usable >= 5 else []
    found = [Cause("inefficient", "")] if rulings.ess.verdict == "fail" else []
    if rulings.rate.too_few:
        return [*claim.explain(evidence(too_many=False)), *found]
    # Missing seldom explains a low ESS only if the baseline misses clearly more.
    if estimate.rate >= 0.9 * nominal or (
        rulings.ess.verdict == "fail" and tally.missed_mass >= 0.7 * tallies[1].missed_mass
    ):
        return found
    if estimate.basis == "sampled":
        chance = float(bdtr(tally.misses, tally.replications, nominal))
        if chance < 1e-4:
            return [*found, *claim.explain(evidence(too_many=False))]
        hint = chance < 0.1 and estimate.rate < 0.75 * nominal
        return [*found, *claim.signs(evidence(too_many=False))] if hint else found
    if estimate.rate + CLEAR * estimate.se < nominal:
        return [*found, *claim.explain(evidence(too_many=False))]
    return [*found, UNCLEAR] if estimate.rate < 0.7 * nominal else found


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
    return (tally.missed_mass - tally.broken_mass) / (tally.usable or float("nan"))


def _how_broken(tally: Tally) -> str:
    return BROKEN[not any(kind.startswith("raises") for kind in tally.faults)]


def _of_misses(claim: Claim, evidence: Evidence, allowed: float) -> list[Cause]:
    """Broken replications count as misses, and may be all that is wrong or only a part."""
    tally = evidence.tally
    share = tally.broken_mass / tally.mass
    excess = tally.missed_mass / tally.mass - evidence.nominal
    if not share or share < excess / 4:
        return list(claim.explain(evidence))
    broke = Cause(
        _how_broken(tally), f"{share:.1%} of its replications broke, and count as misses."
    )
    if tally.usable and evidence.beyond(allowed) > CLEAR:
        return [broke, *claim.explain(evidence)]
    return [broke._replace(settled=not tally.usable or evidence.beyond(allowed) < 1)]
