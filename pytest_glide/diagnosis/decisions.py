"""Why a test rejects too often or too seldom."""

from decimal import ROUND_DOWN, Context
from math import sqrt

import numpy as np

from ..claims.base import Cause, Evidence
from ..claims.decisions import Decision
from ..scenarios.base import Array
from .remedies import CLEAR, LIKELY, Amount, needed, quantile
from .wording import joined, likely_range, number, percent, rate_against_claim


def too_many(claim: Decision, evidence: Evidence) -> list[Cause]:
    p = _p_values(evidence)
    if claim.should_reject:
        return [_lacks_power(evidence, p)]
    rate = rate_against_claim(evidence, "rejects")
    if not len(p):
        return [Cause("liberal", rate)]
    zeros = f"{percent(np.mean(p == 0))} of its p-values are exactly 0." if (p == 0).any() else ""
    if zeros and (remedy := _plus_one(evidence, p)):
        return [Cause("zero p-values", joined(zeros, remedy))]
    return [Cause("liberal", joined(rate, zeros, _cut_off(evidence, p), _if_shares(p)))]


def too_few(claim: Decision, evidence: Evidence) -> list[Cause]:
    if claim.should_reject:
        return []
    p, rate = _p_values(evidence), rate_against_claim(evidence, "rejects")
    return [Cause("conservative", joined(rate, _floor(evidence, p), _if_shares(p)))]


def _if_shares(p: Array) -> str:
    """Under a true null, p-values spread from 0 to 1. Shares of false discoveries seldom do."""
    if not len(p) or np.ptp(p) > 0.6:
        return ""
    return "If they are shares, such as of false discoveries, check their mean with mean_at_most."


def _p_values(evidence: Evidence) -> Array:
    """There are none where it gives only decisions."""
    p = evidence.tally.kept("p")
    return np.asarray(p[~np.isnan(p)])


def _cut_off(evidence: Evidence, p: Array) -> str:
    # The smaller a p-value, the more it takes to keep it from rejecting. One at α rejects too.
    negated = needed(-p, evidence, now=-evidence.nominal * (1 + 1e-9))
    if not negated.about < 0:
        return ""
    # Rounding up could let in a value that many p-values share.
    cut_off = float(Context(2, ROUND_DOWN).create_decimal(repr(-negated.about)))
    likely = likely_range(Amount(cut_off, -negated.high, -negated.low))
    return f"In this scenario it would keep its size by rejecting at about p < {cut_off:g}{likely}."


def _plus_one(evidence: Evidence, p: Array) -> str:
    """Where p-values are shares of some resamples, try counting the data as one of them."""
    gap = np.diff(np.unique(p)).min(initial=1)
    if not 1e-5 < gap < 1:
        return ""
    resamples = round(1 / gap)
    counts = np.round(p * resamples)
    if not np.allclose(counts, p * resamples, rtol=0, atol=1e-6):
        return ""
    rate = np.mean((counts + 1) / (resamples + 1) <= evidence.nominal * (1 + 1e-9))
    if evidence.beyond(evidence.allowed, rate) > LIKELY:
        return ""
    return (
        f"All are a count over {resamples}. As (count + 1) / {resamples + 1} they would reject "
        f"{percent(rate)} of the time."
    )


def _floor(evidence: Evidence, p: Array) -> str:
    """Few rows or few resamples may leave it no way to reject."""
    if len(p) and p.min() > 1 - evidence.level and np.sum(p == p.min()) >= 5:
        return f"Its p-values go no lower than {p.min():.3g}."
    return ""


def _lacks_power(evidence: Evidence, p: Array) -> Cause:
    alpha, power = 1 - evidence.level, 1 - evidence.rate
    rate = f"It rejects {percent(power)} of the time"
    median = f"Its median p-value is about {number(quantile(p, 0.5))}." if len(p) else ""
    floor = _floor(evidence, p)
    # Under a true null, p-values have a mean of 1/2 and a variance of 1/12.
    too_large = (p.mean() - 0.5) * sqrt(12 * evidence.count) if len(p) else 0
    if max(-too_large, evidence.beyond(alpha, power)) < LIKELY:
        sentence = (
            f"{rate}, and {evidence.tally.replications:,} replications do not tell that from α."
        )
        advice = "Check that the null is false in this scenario: null= sets another."
        is_as_under_null = not floor and too_large < CLEAR
        return Cause("no power", joined(sentence, median, advice if is_as_under_null else floor))
    enough = needed(p, evidence, now=alpha)
    remedy = ""
    if alpha < enough.about < 0.5:
        remedy = f"It would have the power at about α = {number(enough.about)}"
        remedy += f"{likely_range(enough, least=alpha)}."
    return Cause("underpowered", joined(floor or median or f"{rate}.", remedy))
