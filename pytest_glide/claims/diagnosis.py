"""Why intervals miss too often. Each cause is tried on the intervals that were kept."""

from collections.abc import Sequence
from math import inf

import numpy as np

from ..scenarios.base import Array
from . import slack, slips
from .base import CLEAR, HINT, UNEXPLAINED, Cause, Evidence
from .kept import Kept, enough
from .noise import heavy_tails, noisy
from .oddities import collapsing, degenerate, discrete, outliers
from .sides import biased, imbalance, lopsided, tails_in_words

ESTIMATE_AND_ERROR = (
    "they look like an estimate and its standard error, which "
    "glide_estimators.Estimate(estimate, se) turns into an interval"
)


def causes(evidence: Evidence) -> Sequence[Cause]:
    if not evidence.too_many:
        return [slack.too_wide(evidence)]
    tally, kept = evidence.tally, Kept.of(evidence.tally)
    first, second, truth = (tally.kept(name) for name in ("lower", "upper", "truth"))
    if is_estimate_and_error(first, second, truth) and not _move_together(first, second):
        return [Cause("not bounds", f"Its two numbers are no bounds: {ESTIMATE_AND_ERROR}.")]
    if kept.is_one_sided:
        return [_too_close(evidence, kept)]
    if (
        found := degenerate(evidence, kept)
        or collapsing(evidence, kept)
        or outliers(evidence, kept)
    ):
        return [found]
    bias = biased(evidence, kept)
    if found := discrete(evidence, kept, bool(bias)):
        return [found]
    return bias or lopsided(evidence, kept) or _on_both_sides(evidence, kept)


def signs(evidence: Evidence) -> Sequence[Cause]:
    if not evidence.too_many:
        return slack.signs(evidence)
    return causes(evidence) if evidence.beyond(evidence.nominal) > CLEAR else []


@np.errstate(all="ignore")
def is_estimate_and_error(first: Array, second: Array, truth: Array) -> bool:
    """Whether (first − truth) / second is about standard normal."""
    z = ((first - truth) / second)[np.isfinite(first + second)]
    if len(z) < 30 or (second < 0).any():
        return False
    low, middle, high = np.quantile(np.nan_to_num(z), [0.16, 0.5, 0.84])
    return bool(abs(middle) < 0.5 and 1.2 < high - low < 3.2)


@np.errstate(all="ignore")
def _move_together(first: Array, second: Array) -> bool:
    return bool(np.corrcoef(first, second)[0, 1] > 0.7)


def _too_close(evidence: Evidence, kept: Kept) -> Cause:
    if not 0 < (further := enough(-kept.clearance, evidence.level)) < inf:
        return UNEXPLAINED
    sentence = f"Its finite bound lies too far in. Moved out by {further:.3g}, it would cover."
    return Cause("too narrow", sentence)


def _on_both_sides(evidence: Evidence, kept: Kept) -> list[Cause]:
    factor = slack.widening(evidence, kept)
    if not 1 < factor < inf:
        return [UNEXPLAINED]
    slip = _slip(evidence, kept)
    noise = None if slip else noisy(evidence, kept)
    if noise and noise.label:
        return [noise]
    short = 1 - 1 / factor
    amount = f"{short:.0%}" if 0.02 < short < 0.98 else f"{short:.2%}"
    figures, uneven = evidence.figures, imbalance(evidence, kept)
    if _is_asymmetric(evidence, kept) or abs(figures.bias) > max(
        (CLEAR - 1) * figures.bias_se, 0.1 * figures.spread
    ):
        sentence = f"Its intervals are about {amount} too narrow: {tails_in_words(kept)}."
    else:
        sentence = f"Its intervals are centred, but about {amount} too narrow."
    settled = noise is None and (uneven < HINT or max(kept.tails) < 1.5 * min(kept.tails))
    return [Cause("too narrow", sentence + (slip or heavy_tails(evidence, kept)), settled)]


def _is_asymmetric(evidence: Evidence, kept: Kept) -> bool:
    """Whether the midpoints lie off to one side, though the misses do not."""
    figures = evidence.figures
    off = abs(figures.bias - kept.offset) > max(CLEAR * figures.bias_se, 0.2 * figures.spread)
    return figures.point_estimate == "midpoint" and off and abs(figures.bias) > abs(kept.offset)


def _slip(evidence: Evidence, kept: Kept) -> str:
    if slips.ignores_level(evidence):
        return " Their width is the same at every level, so it ignores the level."
    if slips.rate_fits(evidence, slips.confused) and (slips.growth(evidence) or 0) < 1:
        return " Confusing the level with α would give this width."
    # At one level alone, any missing variance term could look like this in a symmetric interval.
    if slips.rate_fits(evidence, slips.not_halved) and (
        slips.widths_follow(evidence, slips.not_halved) or _is_asymmetric(evidence, kept)
    ):
        return (
            " Both tails miss about α, as with a one-sided quantile in a two-sided interval. "
            "Check that α is halved."
        )
    return ""
