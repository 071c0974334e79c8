"""Why a joint band misses too often, or too seldom."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from scipy.special import rel_entr

from ..scenarios.base import Array
from . import slack, slips
from .base import CLEAR, HINT, UNEXPLAINED, Cause, Evidence
from .kept import enough, widening_remedy

UNEVEN, MAYBE_UNEVEN = 1e-3, 0.2
"""Bounds on the chance that coordinates which miss equally often would seem so unlike."""


def causes(evidence: Evidence, names: Sequence[str]) -> Sequence[Cause]:
    tally, alpha = evidence.tally, evidence.nominal
    factor = enough(tally.kept("needs"), evidence.level)
    if not evidence.too_many:
        said = [slack.infinite_in_words(tally, "bands")]
        if 0 < factor < 0.98 and tally.infinite < tally.usable / 2:
            said.append(f"Its intervals are about {slack.how_much(factor)}.")
        return [Cause("conservative", " ".join(filter(None, said)))]
    rates = tally.total("misses by coordinate") / tally.usable
    order = np.argsort(-rates, kind="stable")
    counts, remedy = rates[order] * evidence.count, widening_remedy(factor, "A band")
    culprits, chance = _standing_out(counts)
    if chance < UNEVEN:
        found = _concentrated(evidence, names, rates, order[:culprits], order[culprits:])
        # With few misses, one may be named that was unlucky, or one left out that was lucky.
        last_in, first_out = counts[culprits - 1 : culprits + 1]
        is_apart = last_in - first_out > HINT * sqrt(last_in + first_out)
        return [found._replace(settled=is_apart and chance < UNEVEN**2)]
    if chance < MAYBE_UNEVEN:
        return [UNEXPLAINED._replace(sentence=UNEXPLAINED.sentence + remedy)]
    mean, count = float(rates.mean()), len(names)
    # Coordinates may miss together, so the error is that of their mean on each dataset.
    error = float(tally.kept("share missed").std()) / sqrt(evidence.count)
    follows = slips.widths_follow(evidence, slips.none)
    off = max(abs(mean - alpha) - 0.1 * alpha, 0)
    if count > 1 and follows is not False and off < (CLEAR - 1) * error + 1e-9:
        sentence = (
            f"Each coordinate alone covers about {1 - mean:.0%}, as a pointwise interval would. "
            f"A joint band needs more, such as level 1 − α/{count} for each.{remedy}"
        )
        return [Cause("pointwise", sentence, settled=bool(follows) or error < 0.1 * alpha)]
    sentence = (
        f"Its misses are spread over the coordinates, which each miss {rates.min():.1%} to "
        f"{rates.max():.1%} of the time.{remedy}"
    )
    return [Cause("spread out", sentence)]


def _standing_out(counts: Array) -> tuple[int, float]:
    """How many of the leading counts stand out most, and Chernoff's bound on the chance of that."""
    total, size = max(counts.sum(), 1), len(counts)
    top = np.arange(1, size)
    held, even = np.minimum(counts.cumsum()[top - 1] / total, 1), top / size
    ways = np.log((size - top + 1) / top).cumsum()
    chances = ways - total * (rel_entr(held, even) + rel_entr(1 - held, 1 - even))
    chances[held / top < 3 * (1 - held) / (size - top)] = 0
    if size == 1:
        return 1, 1.0
    best = int(chances.argmin()) + 1
    # The last of them may be only the unluckiest of the rest.
    while best > 1 and counts[best - 1] < counts[: best - 1].mean() / 3:
        best -= 1
    return best, float(np.exp(chances.min()))


def _concentrated(
    evidence: Evidence, names: Sequence[str], rates: Array, culprits: Array, others: Array
) -> Cause:
    against = f"of the time, against {rates[others].mean():.1%} for the others."
    if len(culprits) > 1:
        listed = ", ".join(names[k] for k in sorted(culprits[:8])) + ", …" * (len(culprits) > 8)
        sentence = f"Coordinates {listed} miss most, {rates[culprits].mean():.1%} {against}"
        return Cause("some coordinates", sentence)
    worst, tally = culprits[0], evidence.tally
    sentence = f"Coordinate {names[worst]} misses most, {rates[worst]:.1%} {against}"
    above = tally.total("above by coordinate")[worst] / tally.usable / rates[worst]
    if abs(above - 0.5) > 0.45:
        sentence += f" It misses by lying {'above' if above > 0.5 else 'below'} the truth."
    return Cause("one coordinate", sentence)
