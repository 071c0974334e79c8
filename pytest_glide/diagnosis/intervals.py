"""Why intervals for one number miss too often, or too seldom."""

from dataclasses import dataclass, replace
from math import copysign, inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..claims.base import Cause, Claim, Evidence
from ..scenarios.base import Array
from .remedies import CLEAR, Amount, is_to_blame, needed, quantile
from .slips import misplaced_half, misused_level
from .swapped import hint_for_swapped
from .wording import (
    infinite,
    joined,
    likely_range,
    more_width,
    number,
    percent,
    rest_cover,
    spare_width,
)

NEGLIGIBLE_BIAS = 0.1
"""In spreads of the estimates. It costs a 95% interval a tenth of a point of coverage."""


class Sides(NamedTuple):
    """The shares of the answers that miss on either side, and how many answers there are."""

    below: float
    above: float
    answers: float

    @property
    def differ(self) -> bool:
        return abs(self.above - self.below) > CLEAR * sqrt((self.below + self.above) / self.answers)

    @property
    def are_lopsided(self) -> bool:
        return self.differ and max(self.below, self.above) > 2 * min(self.below, self.above)

    def __str__(self) -> str:
        return f"{percent(self.below)} lie below the truth and {percent(self.above)} above it"


@dataclass(frozen=True, eq=False)
class Intervals:
    """Bounds and centres, less the truth. A centre is the estimate, or else the midpoint."""

    low: Array
    high: Array
    centre: Array

    @classmethod
    @np.errstate(invalid="ignore")
    def of(cls, evidence: Evidence) -> "Intervals":
        kept = evidence.tally.kept
        truth, estimate = kept("truth"), kept("deviation")
        low, high = kept("lower") - truth, kept("upper") - truth
        inside = (low < estimate) & (estimate < high)
        return cls(low, high, np.where(inside, estimate, (low + high) / 2))

    def moved(self, by: float) -> "Intervals":
        return Intervals(self.low + by, self.high + by, self.centre + by)

    def sides(self, count: float) -> Sides:
        return Sides(float(np.mean(self.high < 0)), float(np.mean(self.low > 0)), count)

    @property
    def overshoot(self) -> Array:
        """How far the truth lies outside each. It is negative for a hit."""
        return np.asarray(np.maximum(self.low, -self.high))

    @property
    def missed(self) -> Array:
        return self.overshoot > 0

    @property
    def are_one_sided(self) -> bool:
        return bool(np.mean(np.isfinite(self.low) != np.isfinite(self.high)) > 0.5)

    @property
    @np.errstate(all="ignore")
    def stretches(self) -> Array:
        """The factor by which each must be stretched about its centre to just reach the truth."""
        reach = np.where(self.centre > 0, self.centre - self.low, self.high - self.centre)
        factor = abs(self.centre) / reach
        return np.where(np.isnan(factor), np.where(self.missed, inf, 0), factor)


def too_many(claim: Claim, evidence: Evidence) -> list[Cause]:
    kept, intervals = evidence.tally.kept, Intervals.of(evidence)
    if hint := hint_for_swapped(kept("lower"), kept("upper"), kept("truth")):
        sentence = f"As bounds, its two numbers miss {percent(evidence.rate)} of the time: {hint}."
        return [Cause("not bounds", sentence)]
    sides = intervals.sides(evidence.count)
    if intervals.are_one_sided:
        sentence = f"Of its intervals, {sides}."
        return [Cause("too narrow", joined(sentence, _shift(evidence, intervals)))]
    if few := _zero_widths(evidence, intervals) or _far_misses(evidence, intervals):
        return [Cause(few.label, f"{few.sentence} Of them all, {sides}.")]
    if offset := _bias_of_bounds(evidence, intervals, sides):
        return _biased(evidence, intervals, offset)
    found = _narrow_or_lopsided(evidence, intervals)
    slip = misused_level(evidence) or misplaced_half(evidence)
    return [Cause(found.label, joined(found.sentence, slip))]


def too_few(claim: Claim, evidence: Evidence) -> list[Cause]:
    intervals = Intervals.of(evidence)
    sentences = [f"Of its intervals, {intervals.sides(evidence.count)}."]
    if intervals.are_one_sided:
        sentences.append(_shift(evidence, intervals))
    else:
        sentences.append(spare_width(needed(intervals.stretches, evidence)))
        sentences.append(infinite(evidence.tally, "intervals"))
        sentences.append(misused_level(evidence) or misplaced_half(evidence))
    return [Cause("conservative", joined(*sentences))]


@np.errstate(all="ignore")
def stretches(evidence: Evidence) -> Array:
    """A one-sided bound has no width, so it is given the margin that its spread calls for."""
    intervals = Intervals.of(evidence)
    if not intervals.are_one_sided:
        return intervals.stretches
    margin = ndtri((1 + evidence.level) / 2) * intervals.overshoot.std()
    return np.asarray(1 + intervals.overshoot / margin)


def bias(evidence: Evidence, sides: Sides) -> float:
    """How far the centres lie off the truth, if that is clear and the misses are on that side."""
    figures = evidence.figures
    is_clear = abs(figures.bias) > max(CLEAR * figures.bias_se, NEGLIGIBLE_BIAS * figures.spread)
    is_on_that_side = (sides.above - sides.below) * figures.bias > 0
    return figures.bias if is_clear and is_on_that_side else 0


def _bias_of_bounds(evidence: Evidence, intervals: Intervals, sides: Sides) -> float:
    """The midpoint of an asymmetric interval is no estimate, so the bound must be off as well."""
    offset = bias(evidence, sides)
    if not offset or evidence.figures.point_estimate != "midpoint":
        return offset
    bound = intervals.low if offset > 0 else -intervals.high
    too_far_in = quantile(bound, 1 - evidence.nominal / 2)
    if not sides.differ or too_far_in < abs(offset) / 2:
        return 0
    return copysign(min(abs(offset), too_far_in), offset)


def bias_in_words(evidence: Evidence, offset: float, when: str = "") -> str:
    figures, size = evidence.figures, abs(offset)
    way, too = ("upward", "high") if offset > 0 else ("downward", "low")
    what = "intervals" if figures.point_estimate == "midpoint" else "estimates"
    sentence = f"It is biased {way}: its {what} lie about {number(size)} too {too}{when}"
    # The spread of a constant estimate is rounding error.
    if figures.spread > 1e-6 * size:
        sentence += f", {number(size / figures.spread)} times their spread"
    return f"{sentence}."


def _biased(evidence: Evidence, intervals: Intervals, offset: float) -> list[Cause]:
    moved = intervals.moved(-offset)
    rate = float(moved.missed.mean())
    remedy = f"Moved back, its intervals would cover {percent(1 - rate)}."
    biased = Cause("biased", joined(bias_in_words(evidence, offset), remedy))
    left = replace(evidence, rate=rate, rate_se=sqrt(rate * (1 - rate) / evidence.count))
    if left.beyond(evidence.allowed) < CLEAR:
        return [biased]
    wins = intervals.missed.mean() - rate
    if is_to_blame(wins, evidence) or intervals.sides(evidence.count).are_lopsided:
        return [biased, _narrow_or_lopsided(left, moved, "Even then its")]
    return [_narrow_or_lopsided(evidence, intervals), biased]


def _narrow_or_lopsided(evidence: Evidence, intervals: Intervals, its: str = "Its") -> Cause:
    sides = intervals.sides(evidence.count)
    remedy = more_width(needed(intervals.stretches, evidence))
    if sides.are_lopsided:
        return Cause(
            "lopsided", joined(f"{its} intervals miss mostly on one side: {sides}.", remedy)
        )
    return Cause("too narrow", joined(f"{its} intervals are too narrow: {sides}.", remedy))


def _zero_widths(evidence: Evidence, intervals: Intervals) -> Cause | None:
    points = intervals.low == intervals.high
    if not is_to_blame(np.mean(points & intervals.missed), evidence):
        return None
    sentence = f"{percent(points.mean())} of its intervals have zero width."
    return Cause("degenerate", joined(sentence, rest_cover(intervals.missed[~points])))


def _far_misses(evidence: Evidence, intervals: Intervals) -> Cause | None:
    """A few answers unlike the rest: estimates that are thrown out, or widths that collapse."""
    widths = intervals.high - intervals.low
    far = intervals.overshoot > widths
    if not is_to_blame(far.mean(), evidence) or far.mean() > 0.5:
        return None
    rest = intervals.missed[~far]
    if evidence.beyond(evidence.allowed, rest.mean()) > CLEAR:
        return None
    sentence = (
        f"{percent(far.mean())} of its intervals miss by more than their own width, first in "
        f"replication {evidence.tally.kept('row')[far].min()}."
    )
    usual = np.median(widths[~far])
    if np.median(widths[far]) < usual / 2 < inf:
        sentence += f" These have about {np.median(widths[far]) / usual:.0%} of the usual width."
    return Cause("far misses", joined(sentence, rest_cover(rest)))


def _shift(evidence: Evidence, intervals: Intervals) -> str:
    shift, way = needed(intervals.overshoot, evidence, now=0), "out"
    if shift.about < 0:
        shift, way = Amount(-shift.about, -shift.high, -shift.low), "in"
    if not 0 < shift.about < inf:
        return ""
    return (
        f"Its finite bound would just cover if moved {way} by about "
        f"{number(shift.about)}{likely_range(shift)}."
    )
