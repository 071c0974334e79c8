"""Why a test rejects too often or too seldom. ``p`` is empty where it gives only decisions."""

import numpy as np

from ..scenarios.base import Array
from .base import CLEAR, HINT, UNCLEAR, Cause, Evidence
from .kept import enough


def too_often(evidence: Evidence, p: Array) -> Cause:
    alpha = evidence.nominal
    if not len(p):
        if evidence.rate > 0.5 and abs(evidence.beyond(1 - alpha)) < CLEAR - 1:
            sentence = (
                "It rejects about as often as it should not. Check that True means a rejection, "
                "and that it does not confuse α with the level."
            )
            return Cause("reversed", sentence, settled=evidence.count * alpha >= 10)
        return Cause("liberal", "", settled=evidence.rate < 0.5 or evidence.count >= 200)

    def keeps_size(mended: Array) -> bool:
        return evidence.beyond(1.1 * alpha, float(np.mean(mended <= alpha))) < CLEAR - 1

    zeros, values = float(np.mean(p == 0)), np.unique(p)
    sentence = f"{zeros:.1%} of its p-values are exactly 0."
    draws = round(1 / max(np.diff(values).min(), 1e-9)) if len(values) > 2 else 0
    counts = p * draws
    if zeros and 0 < draws < 1e5 and np.allclose(counts, counts.round(), rtol=0, atol=1e-6):
        if keeps_size((counts.round() + 1) / (draws + 1)):
            remedy = f" From {draws} resamples, take (count + 1) / {draws + 1}."
            return Cause("zero p-values", sentence + remedy)
    elif zeros >= (evidence.rate - alpha) / 2 and (zeros == 1 or keeps_size(p[p > 0])):
        return Cause("zero p-values", sentence)
    if np.mean(p <= 0.5) > 0.99 and np.mean(p > 0.25) > 0.3 and keeps_size(2 * p):
        sentence = "Its p-values end at 0.5, as the smaller tail's would if it were not doubled."
        return Cause("one tail", sentence)
    # The largest cut-off at which no more than α of the p-values reject.
    allowed = p[p < np.sort(p)[int(alpha * len(p))]]
    sentence = "Its p-values are too small."
    if 0 < (cut_off := allowed.max(initial=0)) < alpha:
        sentence += " In this scenario it would keep its size by rejecting at about "
        sentence += f"p ≤ {cut_off:.2g}."
    return Cause("liberal", sentence)


def too_seldom(evidence: Evidence, p: Array) -> Cause:
    alpha, rate = evidence.nominal, evidence.rate
    sentence = f"It rejects {rate:.1%} of the time, where it may reject {100 * alpha:.3g}%."
    return Cause("conservative", f"{sentence} {_floor(evidence, p)}".strip())


def _floor(evidence: Evidence, p: Array) -> str:
    """Few rows or few resamples may leave it no way to reject."""
    if len(p) and p.min() > 1 - evidence.level and np.sum(p == p.min()) >= 5:
        return f"Its p-values go no lower than {p.min():.3g}."
    return ""


def lacks_power(evidence: Evidence, p: Array) -> Cause:
    alpha, power = 1 - evidence.level, 1 - evidence.rate
    # Values of exactly 1 come from a cap or from ties, and tell nothing of a direction.
    high = float(np.mean((p > 0.9) & (p < 1))) if len(p) else 0
    if power <= alpha and high > 0.3 and evidence.beyond(0.1, high) > CLEAR:
        sentence = f"{high:.0%} of its p-values exceed 0.9. Check the direction of the test."
        return Cause("wrong direction", sentence)
    if floor := _floor(evidence, p):
        return Cause("underpowered", floor)
    leans = len(p) and evidence.beyond(0.25, float(np.mean(p <= 0.25))) > CLEAR
    if leans or evidence.beyond(alpha, power) > CLEAR - 0.5:
        reached = enough(p, 1 - evidence.nominal) if len(p) else 1
        remedy = f"It would have the power at α = {reached:.2g}." if alpha < reached < 0.5 else ""
        return Cause("underpowered", remedy)
    if evidence.beyond(alpha, power) > HINT or evidence.beyond(min(2.5 * alpha, 0.9), power) > -3:
        return UNCLEAR
    sentence = (
        "It rejects no more often than a true null would be rejected. Check that the null is "
        "false in this scenario: null= sets another."
    )
    return Cause("no power", sentence)
