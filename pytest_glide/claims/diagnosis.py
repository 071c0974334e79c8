"""Why intervals miss. A cause is named only when it stands well clear of Monte Carlo error."""

from collections.abc import Callable, Sequence
from math import hypot, isclose, isfinite, sqrt

import numpy as np
from scipy.special import ndtri

from ..measures.figures import Figures
from ..scenarios.base import Array
from .base import Cause, Evidence

CLEAR = 4.0
"""Standard errors by which a sign must stand out."""
ESTIMATE_AND_ERROR = (
    "they look like an estimate and its standard error, which "
    "glide_estimators.Estimate(estimate, se) turns into an interval"
)


def causes(evidence: Evidence) -> Sequence[Cause]:
    tally, figures = evidence.tally, evidence.figures
    if not evidence.too_many:
        return [too_wide(figures)]
    if is_estimate_and_error(*(tally.kept(name) for name in ("lower", "upper", "truth"))):
        return [Cause("not bounds", f"Its two numbers are no bounds: {ESTIMATE_AND_ERROR}.")]
    if found := degenerate(evidence):
        return [found]
    bias = biased(figures)
    if bias:
        without = f" Without the bias it would cover {figures.debiased_coverage:.1%}."
        bias = bias._replace(sentence=bias.sentence + without)
    signs = [bias, narrow(evidence, centred=not bias), None if bias else lopsided(figures)]
    return [cause for cause in signs if cause] or [_unexplained(figures)]


def signs(evidence: Evidence) -> Sequence[Cause]:
    ratio, se = spread_ratio(evidence.figures)
    wide = too_wide(evidence.figures) if ratio - 1 > CLEAR * se else None
    bias = biased(evidence.figures)
    return [cause for cause in (bias, wide, narrow(evidence, centred=not bias)) if cause]


@np.errstate(all="ignore")
def is_estimate_and_error(first: Array, second: Array, truth: Array) -> bool:
    """Whether (first − truth) / second is about standard normal."""
    z = ((first - truth) / second)[np.isfinite(first + second)]
    if len(z) < 30 or (second < 0).any():
        return False
    low, middle, high = np.quantile(np.nan_to_num(z), [0.16, 0.5, 0.84])
    return bool(abs(middle) < 0.5 and 1.2 < high - low < 3.2)


def too_wide(figures: Figures) -> Cause:
    ratio, se = spread_ratio(figures)
    if figures.infinite_width:
        return Cause("conservative", f"{figures.infinite_width:.1%} of its intervals are infinite.")
    if not ratio - 1 > CLEAR * se:
        return Cause("conservative", "")
    how = (
        f"{ratio - 1:.0%} too wide"
        if ratio < 2
        else f"{ratio:.2g} times as wide as their spread calls for"
    )
    return Cause("conservative", f"Its intervals are about {how}.")


def degenerate(evidence: Evidence) -> Cause | None:
    figures = evidence.figures
    if evidence.tally.share("zero-width misses")[0] < (evidence.level - figures.rate) / 3:
        return None
    return Cause(
        "degenerate",
        f"It is degenerate: {figures.zero_width:.1%} of its intervals have zero width.",
    )


def _z(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def spread_ratio(figures: Figures) -> tuple[float, float]:
    """The spread that the intervals imply, over that of the estimates."""
    if not figures.spread:
        return float("nan"), float("nan")
    ratio = figures.implied_spread / figures.spread
    return ratio, hypot(figures.implied_spread_se, ratio * figures.spread_se) / figures.spread


def biased(figures: Figures) -> Cause | None:
    size = abs(figures.bias)
    # Below a fifth of the spread, a bias costs under one point of coverage.
    if not (size > CLEAR * figures.bias_se and size > 0.2 * figures.spread):
        return None
    subject = "midpoints" if figures.point_estimate == "midpoint" else "estimates"
    way, side = ("upward", "above") if figures.bias > 0 else ("downward", "below")
    sentence = f"It is biased {way}: its {subject} lie {size:.3g} {side} the truth on average"
    if figures.spread > 1e-6 * size:
        sentence += f", {size / figures.spread:.1f} times their spread"
    return Cause("biased", sentence + ".")


def narrow(evidence: Evidence, centred: bool, when: str = "") -> Cause | None:
    figures, level = evidence.figures, evidence.level
    widths = {at: measured.width_mean for at, measured in evidence.by_level.items()}
    ratio, se = spread_ratio(figures)
    # Once bias is ruled out, the failure is itself evidence of narrowness.
    if not (1 - ratio > (3 if centred else CLEAR) * se and ratio < 0.98):
        return None
    lead = "Its intervals are centred, but" if centred else "Its intervals are also"
    sentence = f"{lead} about {1 - ratio:.0%} too narrow{when}."

    def as_if(mistaken: Callable[[float], float]) -> bool:
        """Whether using this level in place of the right one gives the width, at every level."""
        expected = _z(mistaken(level)) / _z(level)
        if not (abs(ratio - expected) < CLEAR * se and 1 - expected > 2.5 * CLEAR * se):
            return False
        unit = figures.width_mean / _z(mistaken(level))
        return all(isclose(w, unit * _z(mistaken(at)), rel_tol=0.02) for at, w in widths.items())

    levels_differ = _z(max(widths)) > 1.1 * _z(min(widths))
    if levels_differ and isclose(min(widths.values()), max(widths.values()), rel_tol=0.02):
        sentence += " Their width is the same at every level, so it ignores the level."
    elif as_if(lambda asked: 1 - asked):
        sentence += " Confusing the level with α would give this width."
    # At one level alone, any missing variance term could look like this.
    elif levels_differ and as_if(lambda asked: 2 * asked - 1):
        sentence += " A one-sided quantile in a two-sided interval would give this width."
    return Cause("too narrow", sentence)


def lopsided(figures: Figures) -> Cause | None:
    below, above = figures.miss_below, figures.miss_above
    se = sqrt((below + above) / figures.replications)
    if figures.infinite_width > 0.5 or abs(below - above) <= max(CLEAR * se, min(below, above)):
        return None
    return Cause(
        "lopsided",
        f"Its misses are lopsided: {below:.1%} of its intervals lie below the truth "
        f"and {above:.1%} above it.",
    )


def _unexplained(figures: Figures) -> Cause:
    if not isfinite(figures.implied_spread):
        below, above = figures.miss_below, figures.miss_above
        return Cause(
            "too narrow",
            f"Its finite bounds lie too far in: {below:.1%} of its intervals lie below the truth "
            f"and {above:.1%} above it.",
        )
    return Cause(
        "unexplained",
        "Neither bias nor the average width clearly explains it. The width may vary too much "
        "between datasets, or the estimates may have heavy tails.",
    )
