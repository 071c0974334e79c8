"""The criterion for a least effective sample size."""

from dataclasses import dataclass
from math import ceil, inf, isfinite

from scipy.special import ndtri

from ..cells import Verdict
from ..claims.sums import tail_factor, z_at_any_time
from ..claims.tally import Tally
from .rule import Rule
from .rulings import Cellmates, Ruling

PRECISION = 0.01


@dataclass(frozen=True)
class RatioAtLeast:
    rule: Rule
    minimum: float
    """The least ESS, as a multiple of the label count."""

    def judge(self, tallies: Cellmates) -> Ruling:
        return Ruling(self.verdict(*self._interval(tallies[0])))

    def verdict(self, ratio: float, margin: float) -> Verdict:
        # A method that equals its baseline must not fail on rounding.
        if ratio + margin < self.minimum * (1 - 1e-9):
            return "fail"
        settled = ratio - margin >= self.minimum or margin <= PRECISION * ratio
        return "pass" if settled or (self.rule.detect is None and margin < inf) else "inconclusive"

    def needed(self, tally: Tally) -> int | None:
        """About how many replications would settle it."""
        ratio, margin = self._interval(tally)
        factor = margin / max(PRECISION * ratio, abs(ratio - self.minimum), 1e-300)
        return ceil(tally.replications * factor**2) if isfinite(factor) else None

    def _interval(self, tally: Tally) -> tuple[float, float]:
        """The ratio, and half the width of the interval on it."""
        ratio, se = tally.ess_ratio()
        if self.rule.detect is None:
            return ratio, -float(ndtri(self.rule.false_failure)) * se
        z = z_at_any_time(self.rule.false_failure)
        return ratio, se and z * se * tail_factor(z, tally.ess_reach(), tally.paired_sizes.count)
