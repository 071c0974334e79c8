"""Why intervals miss too often. Each cause is tried on the intervals that were kept."""

from collections.abc import Sequence
from math import inf, isfinite, log, sqrt

import numpy as np
from scipy.special import stdtrit

from ..scenarios.base import Array
from . import slack, slips
from .base import CLEAR, HINT, UNCLEAR, UNEXPLAINED, Cause, Evidence
from .kept import Kept, degrees_of_freedom, enough, enough_within, widening_remedy, wider, z_of
from .sides import biased, imbalance, lopsided, tails_in_words

ESTIMATE_AND_ERROR = (
    "they look like an estimate and its standard error, which "
    "glide_estimators.Estimate(estimate, se) turns into an interval"
)
FAR = 5
"""An outlier lies this many robust standard deviations from the median estimate."""


def causes(evidence: Evidence) -> Sequence[Cause]:
    if not evidence.too_many:
        return [slack.too_wide(evidence)]
    tally, kept = evidence.tally, Kept.of(evidence.tally)
    first, second, truth = (tally.kept(name) for name in ("lower", "upper", "truth"))
    if is_estimate_and_error(first, second, truth) and not _move_together(first, second):
        return [Cause("not bounds", f"Its two numbers are no bounds: {ESTIMATE_AND_ERROR}.")]
    if kept.is_one_sided:
        return [_too_close(evidence, kept)]
    if found := _degenerate(evidence, kept) or _outliers(evidence, kept):
        return [found]
    bias = biased(evidence, kept)
    if found := _discrete(evidence, kept, bool(bias)):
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


def _degenerate(evidence: Evidence, kept: Kept) -> Cause | None:
    """Zero widths that are only the far end of one heavy tail are not the cause."""
    points = kept.low == kept.high
    share, below, above = np.mean(points & kept.missed), *kept.tails
    rest = Kept(kept.low[~points], kept.high[~points], kept.centre[~points])
    even = max(below, above) - share < 3 * min(below, above)
    if not share or not (
        share >= kept.rate / 2 or (even and share >= 0.6 * (kept.rate - evidence.nominal) > 0)
    ):
        return None
    sentence = f"It is degenerate: {points.mean():.1%} of its intervals have zero width."
    if not points.all():
        sentence += f" The rest cover {1 - rest.rate:.1%}."
    return Cause("degenerate", sentence)


def _outliers(evidence: Evidence, kept: Kept) -> Cause | None:
    if not kept.finite.any():
        return None
    distance = np.where(kept.finite, abs(kept.centre - np.median(kept.centre[kept.finite])), 0)
    usual = np.median(distance[kept.finite]) / z_of(0.5)
    # A rare value of a discrete estimate is far out when most of the others are equal.
    far = (distance > FAR * usual) & (kept.needs > 2) & (usual > 0)
    if far.sum() < 4 or far.mean() < 0.15 * kept.rate:
        return None
    rest = float(kept.missed[~far].mean())
    # The end of a long tail has most of that tail just inside it.
    near = kept.missed & ~far & (distance > 0.6 * FAR * usual)
    if far.mean() < (kept.rate - evidence.nominal) / 2 or near.sum() > far.sum():
        return None
    first = int(evidence.tally.kept("row")[far].min())
    sentence = (
        f"{far.mean():.1%} of its estimates are outliers, typically "
        f"{np.median(distance[far]) / usual:,.0f} times as far out as the spread of the rest. "
        f"The first is in replication {first}. The rest cover {1 - rest:.1%}."
    )
    # Intervals that are stretched to reach the outliers are no remedy.
    factor = enough(kept.needs, evidence.level)
    return Cause("outliers", sentence + widening_remedy(factor) * (factor < 2))


def _discrete(evidence: Evidence, kept: Kept, seems_biased: bool) -> Cause | None:
    """The whole shortfall is one outcome, which only just misses or has an off-centre midpoint."""
    factor = enough(kept.needs, evidence.level)
    off_centre = seems_biased and evidence.figures.point_estimate == "midpoint"
    if not 1 < factor < (2 if off_centre else 1.1):
        return None
    nearest = np.isclose(kept.needs, factor, rtol=1e-9)
    if nearest.sum() < 10 or not kept.rate - evidence.nominal <= nearest.mean() < kept.rate * 0.99:
        return None
    sentence = (
        f"Its intervals take few values, and the shortfall is due to one that comes "
        f"{nearest.mean():.1%} of the time.{widening_remedy(factor)}"
    )
    return Cause("discrete", sentence)


def _on_both_sides(evidence: Evidence, kept: Kept) -> list[Cause]:
    factor = slack.widening(evidence, kept)
    if not 1 < factor < inf:
        return [UNEXPLAINED]
    slip = _slip(evidence, kept)
    noisy = None if slip else _noisy(evidence, kept)
    if noisy and noisy.label:
        return [noisy]
    short = 1 - 1 / factor
    amount = f"{short:.0%}" if 0.02 < short < 0.98 else f"{short:.2%}"
    figures, uneven = evidence.figures, imbalance(evidence, kept)
    if _is_asymmetric(evidence, kept) or abs(figures.bias) > max(
        (CLEAR - 1) * figures.bias_se, 0.1 * figures.spread
    ):
        sentence = f"Its intervals are about {amount} too narrow: {tails_in_words(kept)}."
    else:
        sentence = f"Its intervals are centred, but about {amount} too narrow."
    settled = noisy is None and (uneven < HINT or max(kept.tails) < 1.5 * min(kept.tails))
    return [Cause("too narrow", sentence + slip, settled)]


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


def _noisy(evidence: Evidence, kept: Kept) -> Cause | None:
    """Widths that vary for no reason in the estimates. With no label, that is still open."""
    level, usable = evidence.level, kept.finite & (kept.high > kept.low)
    widths, errors = (kept.high - kept.low)[usable], abs(kept.centre[usable])
    freedom = degrees_of_freedom(widths)
    if freedom > 40 or not errors.any():
        return None
    # Where a width is right to vary, the error grows in step with it, and the slope is 1.
    x, y = widths / widths.mean() - 1, errors / errors.mean() - 1
    slope = float(x @ y / (x @ x))
    slope_se = sqrt(np.sum((x * (y - slope * x)) ** 2) * len(x) / evidence.count) / (x @ x)

    def t_factor(df: float) -> float:
        return float(stdtrit(df, (1 + level) / 2)) / z_of(level)

    ends = min(evidence.by_level), max(evidence.by_level)
    normal_growth = z_of(ends[1]) / z_of(ends[0])
    has_t = (slips.growth(evidence) or 0) > normal_growth * (1 + 0.1 / freedom)
    factor = enough(kept.needs, level)
    least, most = enough_within(kept.needs, level, evidence.count, HINT)
    # Few units also shrink a plug-in variance, which takes about as much again.
    explained = 3 * log(t_factor(freedom))
    if has_t or slope - HINT * slope_se > 0.5 or log(max(least, 1)) > explained:
        return None
    covering = [df for df in range(round(freedom), 0, -1) if t_factor(df) >= factor]
    if not (covering and slope < min(0.5, 1 - 3 * slope_se) and log(max(factor, 1)) < explained):
        return UNCLEAR
    sentence = (
        f"Its standard error is itself noisy: it varies by {x.std():.0%} between datasets, as one "
        f"with {freedom:.0f} degrees of freedom does. A t quantile with {covering[0]} in place of "
        f"a normal one would cover, with intervals {wider(t_factor(covering[0]))}."
    )
    return Cause("noisy", sentence, settled=isfinite(most) and log(most) < explained)
