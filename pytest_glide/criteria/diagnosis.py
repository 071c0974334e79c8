"""Why intervals miss. A cause is named only when it stands well clear of Monte Carlo error."""

from collections.abc import Callable, Mapping, Sequence
from math import hypot, isclose, isfinite, sqrt
from typing import NamedTuple

from scipy.special import bdtr, ndtri

from ..measures.figures import Figures

CLEAR = 4.0
"""Standard errors by which a sign must stand out."""


class Cause(NamedTuple):
    label: str
    sentence: str


def is_conservative(figures: Figures, level: float) -> bool:
    alpha = 1 - level
    seldom = figures.misses < 0.9 * alpha * figures.replications
    return seldom and bool(bdtr(figures.misses, figures.replications, alpha) < 1e-4)


def too_wide(figures: Figures) -> Cause:
    ratio, se = _spread_ratio(figures)
    if figures.infinite_width:
        return Cause("conservative", f"{figures.infinite_width:.1%} of its intervals are infinite.")
    if figures.steps or not ratio - 1 > CLEAR * se:
        return Cause("conservative", "Its intervals miss less often than they may.")
    return Cause("conservative", f"Its intervals are about {ratio - 1:.0%} too wide.")


def diagnose(
    figures: Figures, level: float, zero_width_misses: int, widths: Mapping[float, float]
) -> Sequence[Cause]:
    """The causes of too many misses. ``widths`` are the mean widths at all levels."""
    excess = 1 - figures.coverage - (1 - level)
    broken = figures.errors / figures.replications
    if broken >= excess / 2:
        return [Cause("raising", f"{broken:.1%} of its replications broke, and count as misses.")]
    if zero_width_misses / figures.replications >= excess / 3:
        return [
            Cause(
                "degenerate",
                f"It is degenerate: {figures.zero_width:.1%} of its intervals have zero width.",
            )
        ]
    biased = _biased(figures)
    causes = [biased, _narrow(figures, level, widths, centred=not biased)]
    if figures.steps and not any(causes):
        return [_accumulating(figures)]
    if not biased:
        causes.append(_lopsided(figures))
    return [cause for cause in causes if cause] or [_unexplained(figures)]


def _z(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def _spread_ratio(figures: Figures) -> tuple[float, float]:
    """The spread that the intervals imply, over that of the estimates."""
    if not figures.spread:
        return float("nan"), float("nan")
    ratio = figures.implied_spread / figures.spread
    return ratio, hypot(figures.implied_spread_se, ratio * figures.spread_se) / figures.spread


def _biased(figures: Figures) -> Cause | None:
    size = abs(figures.bias)
    # Below a fifth of the spread, a bias costs under one point of coverage.
    if not (size > CLEAR * figures.bias_se and size > 0.2 * figures.spread):
        return None
    subject = "midpoints" if figures.point_estimate == "midpoint" else "estimates"
    way, side = ("upward", "above") if figures.bias > 0 else ("downward", "below")
    sentence = f"It is biased {way}: its {subject} lie {size:.3g} {side} the truth on average"
    if figures.spread > 1e-6 * size:
        sentence += f", {size / figures.spread:.1f} times their spread"
    if not figures.steps:
        sentence += f". Without the bias it would cover {figures.debiased_coverage:.1%}"
    return Cause("biased", sentence + ".")


def _narrow(
    figures: Figures, level: float, widths: Mapping[float, float], centred: bool
) -> Cause | None:
    ratio, se = _spread_ratio(figures)
    # Once bias is ruled out, the failure is itself evidence of narrowness.
    if not (1 - ratio > (3 if centred else CLEAR) * se and ratio < 0.98):
        return None
    lead = "Its intervals are centred, but" if centred else "Its intervals are also"
    sentence = (
        f"{lead} about {1 - ratio:.0%} too narrow{' even for a single look' * bool(figures.steps)}."
    )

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


def _lopsided(figures: Figures) -> Cause | None:
    below, above = figures.miss_below, figures.miss_above
    se = sqrt((below + above) / figures.replications)
    if figures.infinite_width > 0.5 or abs(below - above) <= max(CLEAR * se, min(below, above)):
        return None
    return Cause(
        "lopsided",
        f"Its misses are lopsided: {below:.1%} of its intervals lie below the truth "
        f"and {above:.1%} above it.",
    )


def _accumulating(figures: Figures) -> Cause:
    ratio, se = _spread_ratio(figures)
    start, median = figures.steps[0]["step"], figures.median_first_miss
    when = f"Half of its first misses come by step {median:,.0f}."
    if abs(ratio - 1) < CLEAR * se:
        lead = "Its misses add up over the steps: it is only as wide as a fixed-time interval."
        return Cause("accumulating", f"{lead} {when}")
    if median <= 1.5 * start:
        return Cause("early", f"Its misses come early. {when} A later start may help.")
    return Cause("accumulating", f"Its misses add up over the steps. {when}")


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
