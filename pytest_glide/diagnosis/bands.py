"""Why a joint band misses too often, or too seldom."""

from math import sqrt

import numpy as np
from scipy.special import bdtrc

from ..claims.base import Cause, Evidence
from ..claims.vectors import Band
from ..scenarios.base import Array
from .remedies import LIKELY, needed
from .slips import misused_level
from .wording import infinite, joined, more_width, percent, rate_against_claim, spare_width

LISTED = 8


def stretches(evidence: Evidence) -> Array:
    """For a band or a path, the factor on all its widths at which it would just hold the truth."""
    return evidence.tally.kept("needs")


def too_many(claim: Band, evidence: Evidence) -> list[Cause]:
    rates = evidence.tally.total("misses by coordinate") / evidence.tally.usable
    worst = _standing_out(rates, evidence.count)
    if worst.any():
        return [Cause("some coordinates", _named(claim, evidence, rates, worst))]
    alpha, mean = evidence.nominal, rates.mean()
    label, sentence = "too narrow", f"Its intervals each cover {percent(1 - mean)} on average"
    error = sqrt(alpha * (1 - alpha) / (evidence.count * len(rates)))
    if len(rates) > 1 and abs(mean - alpha) < max(LIKELY * error, evidence.allowed - alpha):
        label, sentence = "pointwise", f"{sentence}, as pointwise intervals would."
    else:
        sentence += f", from {percent(1 - rates.max())} to {percent(1 - rates.min())}."
    remedy = more_width(needed(stretches(evidence), evidence))
    return [Cause(label, joined(sentence, remedy, misused_level(evidence)))]


def too_few(claim: Band, evidence: Evidence) -> list[Cause]:
    return [Cause("conservative", too_wide(evidence, "bands"))]


def too_wide(evidence: Evidence, what: str) -> str:
    spare = spare_width(needed(stretches(evidence), evidence), f"Its {what}")
    return joined(
        spare or rate_against_claim(evidence, "misses"),
        infinite(evidence.tally, what),
        misused_level(evidence),
    )


def _standing_out(rates: Array, count: float) -> Array:
    """The coordinates that miss over twice as often as the others, and not by chance."""
    misses, size = np.round(rates * min(count, 1e6)).astype(int), len(rates)
    chance = size * bdtrc(misses - 1, misses.sum(), 1 / size)
    others = (rates.sum() - rates) / max(size - 1, 1)
    return np.asarray((chance < 1e-3) & (rates > 2 * others))


def _named(claim: Band, evidence: Evidence, rates: Array, worst: Array) -> str:
    names = [claim.names[k] for k in np.argsort(-rates, kind="stable") if worst[k]]
    listed = ", ".join(names[:LISTED]) + (", …" if len(names) > LISTED else "")
    subject = f"Coordinates {listed} miss" if len(names) > 1 else f"Coordinate {listed} misses"
    above = evidence.tally.total("above by coordinate")[worst].mean() / evidence.tally.usable
    rate = rates[worst].mean()
    return (
        f"{subject} most, {percent(rate)} of the time: {percent(max(rate - above, 0))} below the "
        f"truth and {percent(above)} above it. No other misses more than "
        f"{percent(rates[~worst].max())}."
    )
