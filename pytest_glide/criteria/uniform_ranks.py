"""The truth must lie below each of five quantiles of the draws as often as that quantile says.

A share p where q is due is off by Φ⁻¹(p) − Φ⁻¹(q), which for a normal posterior is its shift in
standard deviations. Each quantile has bets on both sides. To pass, all ten must rule out the faulty
share. To fail, their mean wealth must grow, which is itself a fair bet.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log, nan, sqrt
from typing import Any

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from ..cells import Cell
from ..claims.base import Terms
from ..claims.posteriors import QUANTILES
from ..claims.scores import Scored
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..scenarios.base import Array
from .base import Criterion, Finding, Ruling, Shift, so_far
from .betting import highest_mean
from .bounded_mean import ROUNDING, BoundedMean
from .normal_mean import Z_OF_BAR, faulty_of, gap_between
from .rule import Rule
from .shifts import rate_shift, shift_of

SIDES = np.concatenate([QUANTILES, 1 - QUANTILES])
"""The shares that are due below each quantile, and then above it. None may be exceeded."""
MARGIN = 0.05
"""By how much the ranks may be further off than in a stored run."""


@dataclass(frozen=True)
class UniformRanks(Criterion):
    promises: Rule

    @property
    def false_failure(self) -> float:
        return self.promises.false_failure

    @property
    def sensitivity(self) -> float:
        tolerance = self.promises.tolerance
        gaps = _off_by(tolerance + gap_between(self.promises)) - _off_by(tolerance)
        return float(gaps.min())

    @property
    def longest(self) -> int:
        return max(each.longest for each in self._rates)

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        own = scored[0]
        none = np.zeros((*own.scores.missed.shape, len(QUANTILES)))
        below = own.total(own.scores.summed.get("ranks below", none))
        return Sums({"count": own.usable_mass, "below": below})

    @np.errstate(all="ignore")
    def rule(self, sums: Sums) -> Ruling:
        rule, count = self.promises, sums["count"]
        totals, allowed = _by_side(sums["below"], count), _off_by(rule.tolerance)
        if sums.is_exact:
            return Ruling(True, (totals / count[:, None] > allowed + ROUNDING).any(axis=1))
        if rule.detect is None:
            chances = bdtrc(np.floor(totals) - 1, count[:, None].astype(int), allowed)
            return Ruling(count >= 2, chances.min(axis=1) < rule.false_failure / len(SIDES))
        to_pass, to_fail = [], []
        for rate, total in zip(self._rates, totals.T, strict=True):
            # A fraction wins at least what the 0s and 1s with its mean would, as log is concave.
            (side,) = rate.sides
            to_pass.append(side.to_pass.log_wealth(side.to_pass.won_on_counts(total, count)))
            to_fail.append(side.to_fail.log_wealth(side.to_fail.won_on_counts(total, count)))
        return Ruling(
            np.min(to_pass, axis=0) >= -log(rule.false_pass),
            np.logaddexp.reduce(to_fail, axis=0) >= log(len(SIDES) / rule.false_failure),
        )

    def outlook(self, sums: Sums) -> Array | float:
        if sums.is_exact or self.promises.detect is None:
            return 0
        count = sums["count"]
        pairs = zip(self._rates, _by_side(sums["below"], count).T, strict=True)
        outlooks = [rate.outlook(rate.of_counts(total, count)) for rate, total in pairs]
        waits = np.array(outlooks).max(axis=0)
        # One side alone can fail it, and soon, where the ranks are far off.
        error, _ = _worst(sums["below"], count)
        is_far_off = error > faulty_of(self.promises) + 3 / np.sqrt(np.maximum(count, 1))
        return np.asarray(np.where(is_far_off, np.minimum(waits, count / 4), waits))

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        error, se = _worst(sums["below"], sums["count"])
        se = 0 * se if sums.is_exact else se
        return {
            "rate": error,
            "rate_se": se,
            "rate_low": np.maximum(error - Z_OF_BAR * se, 0),
            "rate_high": error + Z_OF_BAR * se,
            "nominal": 0.0,
            "target": self.promises.tolerance,
        }

    def measured(self, cell: Cell, terms: Terms) -> str:
        return (
            f"has ranks that are off by {cell.rate:.2f} on the probit scale, and a contraction of "
            f"{cell.contraction:.0%}"
        )

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        tally = tallies[0]
        below = tally.total("ranks below")
        k = int(abs(_offsets(below, tally.usable)).argmax())
        return Finding(
            f"{cell.name} is not calibrated: the truth lies below the {QUANTILES[k]:.0%} quantile "
            f"of its draws {below[k] / tally.usable:.1%} of the time. That is off by "
            f"{cell.rate:.2f} on the probit scale, where {cell.target:g} is tolerated "
            f"({cell.counted})."
        )

    def bound(self, cell: Cell, terms: Terms, failed: bool) -> float:
        return nan if failed or cell.basis == "exact" else faulty_of(self.promises)

    def ruled_out(self, cell: Cell, terms: Terms) -> tuple[float, str]:
        if cell.basis == "exact" or not cell.curve:
            return nan, ""
        # Only the side that is truly the worst has to hold, so the ten do not share the risk.
        risk, (totals, count) = self.promises.false_pass, _counts(cell)
        highest = [highest_mean(total, count, risk) for total in totals]
        bound = float(np.max(ndtri(highest) - ndtri(SIDES)))
        if np.isinf(bound):
            return bound, "Nothing is ruled out yet."
        return bound, so_far(f"an error above {bound:.2f}", risk)

    def compare(self, old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
        if not (old.curve and new.curve):
            return
        rise = new.rate - old.rate
        if old.basis == new.basis == "exact":
            yield shift_of(new.measure, old.rate, new.rate, rise, MARGIN)
            return
        (before, old_count), (after, new_count) = _counts(old), _counts(new)
        moved, seen = False, []
        for a, b in zip(map(round, before.tolist()), map(round, after.tolist()), strict=True):
            sign, least = rate_shift(a, old_count, b, new_count, 0, risk / len(SIDES))
            moved |= bool(sign)
            share = (a + 0.5) / (old_count + 1)
            seen.append(float(ndtri(min(share + least, 1)) - ndtri(share)))
        shift = shift_of(new.measure, old.rate, new.rate, rise * moved, MARGIN)
        yield shift._replace(detectable=max(min(seen), MARGIN))

    @cached_property
    def _rates(self) -> list[BoundedMean]:
        """Each side as a rate, with the probit margins turned into differences of shares."""
        rule, rates = self.promises, []
        allowed, faulty = _off_by(rule.tolerance) - SIDES, _off_by(faulty_of(rule)) - SIDES
        for due, tolerance, detect in zip(SIDES, allowed, faulty, strict=True):
            own = Rule(
                max(tolerance, 0),
                rule.false_failure / len(SIDES),
                None if rule.detect is None else detect,
                rule.false_pass,
            )
            rates.append(BoundedMean(own, due, unit=1))
        return rates


def _off_by(offset: float) -> Array:
    return np.asarray(ndtr(ndtri(SIDES) + offset))


def _by_side(below: Array, count: Array) -> Array:
    return np.hstack([below, np.maximum(count[:, None] - below, 0)])


def _shares(below: Array, count: Any) -> Array:
    """Half a count on either side keeps their probits finite."""
    return np.asarray((below + 0.5) / (count + 1))


def _offsets(below: Array, count: Any) -> Array:
    return np.asarray(ndtri(_shares(below, count)) - ndtri(QUANTILES))


@np.errstate(all="ignore")
def _worst(below: Array, count: Array) -> tuple[Array, Array]:
    """For each coordinate, the largest offset and its standard error."""
    offsets = abs(_offsets(below, count[:, None]))
    share = _shares(below, count[:, None])[np.arange(len(count)), offsets.argmax(axis=1)]
    density = np.exp(-(ndtri(share) ** 2) / 2) / sqrt(2 * np.pi)
    error = np.where(count > 0, offsets.max(axis=1), nan)
    return error, np.sqrt(share * (1 - share) / count) / density


def _counts(cell: Cell) -> tuple[Array, int]:
    """The total on each side, and the count, of its usable replications."""
    count = cell.judged - cell.errors
    below = count * np.interp(QUANTILES, *np.transpose(cell.curve))
    return np.concatenate([below, count - below]), count
