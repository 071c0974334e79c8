"""Why intervals miss on one side more than on the other: a bias, or skew."""

from math import inf, sqrt

from .base import CLEAR, HINT, Cause, Evidence
from .kept import Kept, enough, widening_remedy


def imbalance(evidence: Evidence, kept: Kept) -> float:
    """By how many standard errors the two tails differ."""
    below, above = kept.tails
    return abs(below - above) / sqrt((below + above) / evidence.count) if below + above else 0


def tails_in_words(kept: Kept) -> str:
    below, above = kept.tails
    return f"{below:.1%} lie below the truth and {above:.1%} above it"


def bias_in_words(evidence: Evidence, size: float) -> str:
    way, side = ("upward", "above") if size > 0 else ("downward", "below")
    figures, size = evidence.figures, abs(size)
    lie = f"estimates lie {size:.3g} {side} the truth on average"
    if figures.point_estimate == "midpoint":
        lie = f"intervals lie {size:.3g} too {'high' if way == 'upward' else 'low'}"
    spreads = f", {size / figures.spread:.1f} times their spread" if figures.spread else ""
    return f"It is biased {way}: its {lie}{spreads * (figures.spread > 1e-6 * size)}."


def biased(evidence: Evidence, kept: Kept) -> list[Cause]:
    """The estimates are off, the misses are on that side, and moving back wins much coverage."""
    figures, (below, above) = evidence.figures, kept.tails
    size, spread = figures.bias, figures.spread
    if not (abs(size) > CLEAR * figures.bias_se and (above - below) * size > 0):
        return []
    if figures.point_estimate == "midpoint":
        # The midpoint of an asymmetric interval is no estimate, so the bounds must be off too.
        size = min(size, kept.offset, key=abs)
    moved = kept.moved(-size)
    wins = kept.rate - moved.rate >= (kept.rate - evidence.nominal) / 2
    if imbalance(evidence, kept) < CLEAR - 1 or abs(size) <= (0.25 if wins else 0.5) * spread:
        return []
    sentence = (
        f"{bias_in_words(evidence, size)} Without the bias it would cover {1 - moved.rate:.1%}."
    )
    still = evidence.beyond(1.1 * evidence.nominal, moved.rate)
    if still < CLEAR:
        return [Cause("biased", sentence, settled=still < 1)]
    if _is_lopsided(evidence, moved):
        rest = f"Its misses would still be lopsided: {tails_in_words(moved)}."
        return [Cause("biased", sentence), Cause("lopsided", rest)]
    short = 1 - 1 / enough(moved.needs, evidence.level)
    rest = f"Its intervals are also about {short:.0%} too narrow."
    return [Cause("biased", sentence), Cause("too narrow", rest)]


def lopsided(evidence: Evidence, kept: Kept) -> list[Cause]:
    if not _is_lopsided(evidence, kept):
        return []
    figures, factor = evidence.figures, enough(kept.needs, evidence.level)
    sentence = f"Its misses are lopsided: of its intervals, {tails_in_words(kept)}."
    may_be_bias = abs(figures.bias) > max(HINT * figures.bias_se, 0.25 * figures.spread)
    found = [Cause("lopsided", sentence + widening_remedy(factor), settled=not may_be_bias)]
    if factor < inf and evidence.beyond(evidence.nominal / 2, min(kept.tails)) > CLEAR:
        found.append(Cause("too narrow", "Even the lighter tail misses more than α/2."))
    return found


def _is_lopsided(evidence: Evidence, kept: Kept) -> bool:
    return max(kept.tails) > 2 * min(kept.tails) and imbalance(evidence, kept) > CLEAR
