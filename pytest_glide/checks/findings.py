"""A cell's verdict in words."""

from dataclasses import dataclass
from math import inf, isfinite

from ..cells import Basis, Figures
from ..claims.base import Claim
from ..claims.slack import infinite_in_words
from ..claims.tally import Tally
from ..criteria.efficiency import RatioAtLeast
from ..criteria.rates import RateAtMost
from ..criteria.rulings import Cellmates, Rulings


@dataclass(frozen=True)
class Outcome:
    """All that is known of one cell once its study has ended."""

    names: list[str]
    """Those of the tested method and its baselines."""
    coordinate: str
    claim: Claim
    level: float
    rate: RateAtMost
    ess: RatioAtLeast | None
    labels: float
    rulings: Rulings
    tallies: Cellmates
    figures: Figures
    basis: Basis

    def in_own_terms(self, rate_of_misses: float) -> float:
        return rate_of_misses if self.claim.terms.counts_misses else 1 - rate_of_misses

    @property
    def setting(self) -> str:
        setting = self.claim.terms.setting.format(level=100 * self.level, alpha=1 - self.level)
        return f"at {setting}"

    @property
    def name(self) -> str:
        return (
            f"Coordinate {self.coordinate} of {self.names[0]}" if self.coordinate else self.names[0]
        )


def finding(outcome: Outcome, stopped_by: str) -> str:
    """What was found, in a sentence or two."""
    rulings, figures, terms = outcome.rulings, outcome.figures, outcome.claim.terms
    if rulings.broken is not None:
        name = "The baseline" if rulings.broken else outcome.names[0]
        return _breakage(name, outcome.tallies[rulings.broken])
    total, counted = figures.replications, _counted(outcome.tallies[0], outcome.basis)
    does = f"{outcome.name} {terms.does.format(rate=f'{figures.rate:.1%}')} {outcome.setting}"
    if rulings.rate.verdict == "fail":
        limit = outcome.rate.least if rulings.rate.too_few else outcome.rate.allowed
        side = "above" if terms.counts_misses != rulings.rate.too_few else "below"
        clearly = "" if outcome.basis == "exact" else "clearly "
        target = f"{outcome.in_own_terms(limit):.1%}"
        target = (
            f"the {target} that calibrated=True allows"
            if rulings.rate.too_few
            else f"its target of {target}"
        )
        return f"{does}, {clearly}{side} {target} ({counted}).{_among_the_rest(outcome)}"
    if rulings.verdict == "error":
        return _no_baseline(outcome)
    if rulings.ess.verdict == "fail":
        return _shortfall(outcome)
    if rulings.verdict == "pass":
        return f"{does} ({counted}).{_among_the_rest(outcome)}"
    needed = f"up to {outcome.rate.longest:,}"
    if outcome.ess and rulings.rate.verdict == rulings.baseline.verdict == "pass":
        more = outcome.ess.needed(outcome.tallies[0])
        needed = f"about {more:,}" if more else "finite widths, not more"
    return (
        f"Inconclusive: {does}, but {stopped_by} ended the check after {total:,} "
        f"replications. Settling it needs {needed} replications."
    )


def _counted(tally: Tally, basis: Basis) -> str:
    total = f"{tally.replications:,}"
    if basis == "guided":
        return f"guided, with {tally.misses:,} misses in {total} replications"
    return f"exactly, over {total} outcomes" if basis == "exact" else f"{total} replications"


def _among_the_rest(outcome: Outcome) -> str:
    tally, terms = outcome.tallies[0], outcome.claim.terms
    if not (tally.errors and tally.usable):
        return ""
    does = terms.does.format(rate=f"{outcome.figures.unbroken_rate:.1%}")
    return f" Without the {tally.errors:,} that broke, it {does}."


def _no_baseline(outcome: Outcome) -> str:
    baseline, terms = outcome.tallies[1], outcome.claim.terms
    total = baseline.replications
    fault = f"is infinite in {baseline.infinite:,} of {total:,} replications"
    if baseline.is_exact:
        fault = "is infinite for some outcomes"
    if not baseline.infinite:
        rate = f"{outcome.in_own_terms(baseline.missed_mass / baseline.mass):.1%}"
        fault = f"is itself rejected: it {terms.does.format(rate=rate)}"
    return (
        f"{outcome.name} has no ESS {outcome.setting}, since its baseline, {outcome.names[1]}, "
        f"{fault}. Pass baseline= a method that is valid and finite in this scenario."
    )


def _shortfall(outcome: Outcome) -> str:
    assert outcome.ess is not None
    figures, least, labels = outcome.figures, outcome.ess.minimum, outcome.labels
    ratio = figures.ess_ratio
    worth, needs = f"{ratio:.3g} times its baseline", f"{least:.3g} times"
    if isfinite(labels):
        worth = f"{figures.ess:,.0f} labels, {ratio:.3g} times the {labels:,.0f} it has,"
        needs = f"{least * labels:,.0f}"
    excess, size = (least / ratio) ** 0.5 - 1 if ratio else inf, outcome.claim.terms.size
    why = f"Its mean {size} is {excess:.1%} more than that allows."
    if figures.infinite_width:
        infinite = infinite_in_words(outcome.tallies[0], f"{outcome.claim.terms.name}s")
        why = f"{infinite} That makes its mean {size} infinite."
    return (
        f"{outcome.name} is worth {worth} {outcome.setting} "
        f"({figures.replications:,} replications; it needs {needs}). {why}"
    )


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
        f"({tally.broken_mass / tally.mass:.1%}). First, in replication {first.replication}, "
        f"it {first.what.rstrip('.')}.{''.join(others[:5])}"
    )
