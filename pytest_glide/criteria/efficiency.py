"""The criterion for a least effective sample size."""

from dataclasses import dataclass
from math import ceil, inf, isfinite

from scipy.special import ndtri

from ..cells import Verdict
from ..settings import Rule

PRECISION = 0.01
MOST_LOOKS = 50
"""Looks grow by half each time, so the limit on replications allows fewer than this."""


@dataclass(frozen=True)
class EssCriterion:
    rule: Rule
    minimum: float
    """The least ESS, as a multiple of the label count."""

    def margin(self, se: float) -> float:
        """Half the width of the interval on the ratio."""
        risk = self.rule.false_failure / (1 if self.rule.detect is None else MOST_LOOKS)
        return -float(ndtri(risk)) * se

    def verdict(self, ratio: float, se: float) -> Verdict:
        margin = self.margin(se)
        # A method that equals its baseline must not fail on rounding.
        if ratio + margin < self.minimum * (1 - 1e-9):
            return "fail"
        settled = ratio - margin >= self.minimum or margin <= PRECISION * ratio
        return "pass" if settled or (self.rule.detect is None and margin < inf) else "inconclusive"

    def needed(self, ratio: float, se: float, total: int) -> int | None:
        """About how many replications would settle it."""
        factor = self.margin(se) / max(PRECISION * ratio, abs(ratio - self.minimum), 1e-300)
        return ceil(total * factor**2) if isfinite(factor) else None
