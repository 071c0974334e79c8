"""The mean of a loss must not exceed a limit: exactly if it has bounds, and else approximately."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri

from ..cells import Cell
from ..claims.base import Terms
from ..claims.scores import Scored
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..scenarios.base import Array
from .base import Criterion, Finding, Ruling, Shift, so_far
from .bounded_mean import MARGIN, ROUNDING, BoundedMean, mean_at_most
from .normal_mean import (
    ENOUGH,
    Z_OF_BAR,
    Limit,
    NormalMean,
    faulty_of,
    rate_figures,
    raw_moments,
)
from .rule import Rule
from .shifts import error_between, shift_of, tail_factor, z_at_any_time


@dataclass(frozen=True)
class ExpectedLoss(Criterion):
    """The words and the comparison, which do not depend on how the verdict is reached."""

    promises: Rule
    limit: float

    @property
    def false_failure(self) -> float:
        return self.promises.false_failure

    def measured(self, cell: Cell, terms: Terms) -> str:
        return f"has a mean of {cell.rate:.4g}, for a limit of {self.limit:g}"

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        measured, tolerance = f"{cell.name} {self.measured(cell, terms)}", self.promises.tolerance
        if cell.rate < self.limit:
            allowed = f"calibrated=True allows no less than {self.limit * (1 - tolerance):.4g}"
            return Finding(f"{measured}, and {allowed} ({cell.counted}).")
        excess, rows = tallies[0].kept("deviation"), tallies[0].kept("row")
        said = (
            f"{measured}. That is above the {cell.target:.4g} that is tolerated ({cell.counted})."
        )
        return Finding(said, replication=int(rows[excess.argmax()]) if len(rows) else None)

    def bound(self, cell: Cell, terms: Terms, failed: bool) -> float:
        if not (failed or self.promises.detect is None or cell.basis == "exact"):
            return self.limit * (1 + self.promises.detect)
        sign = 1 if failed and cell.rate > self.limit else -1
        return cell.rate + sign * float(ndtri(self.promises.false_failure)) * cell.rate_se

    def compare(self, old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
        least = max(MARGIN, error_between(old, new, risk) / self.limit)
        yield shift_of(new.measure, old.rate, new.rate, (new.rate - old.rate) / self.limit, least)

    def _ruling_out(self, bound: float) -> tuple[float, str]:
        return bound, so_far(f"a mean above {bound:.3g}", self.promises.false_pass)


@dataclass(frozen=True)
class BoundedLoss(ExpectedLoss):
    """Each value is judged as its share of the way from ``low`` to ``high``."""

    low: float
    high: float

    @cached_property
    def shares(self) -> BoundedMean:
        span = self.high - self.low
        return mean_at_most(self.promises, self._share(self.limit), self.limit / span, bold=True)

    @property
    def longest(self) -> int:
        return self.shares.longest

    @property
    def sensitivity(self) -> float:
        return self.shares.sensitivity

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        return self.shares.summarise(scored)

    def rule(self, sums: Sums) -> Ruling:
        return self.shares.rule(sums)

    def outlook(self, sums: Sums) -> Array | float:
        return self.shares.outlook(sums)

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        figures = dict(self.shares.figures(sums, terms))
        for name in ("rate", "rate_low", "rate_high", "unbroken_rate", "target"):
            figures[name] = self._value(figures[name])
        se = figures["rate_se"] * (self.high - self.low)
        return figures | {"rate_se": se, "nominal": self.limit}

    def ruled_out(self, cell: Cell, terms: Terms) -> tuple[float, str]:
        share, said = self.shares.ruled_out(cell.replace(rate=self._share(cell.rate)), terms)
        return self._ruling_out(self._value(share)) if share < 1 else (self._value(share), said)

    def _share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def _value(self, share: Any) -> Any:
        return self.low + share * (self.high - self.low)


@dataclass(frozen=True)
class UnboundedLoss(ExpectedLoss, NormalMean):
    """The bets are on the mean's excess over the limit, as a share of that limit."""

    passes_from: ClassVar[int] = ENOUGH

    @property
    def limits(self) -> Sequence[Limit]:
        rule = self.promises
        signs = (1, -1) if rule.calibrated else (1,)
        return [Limit(sign, rule.tolerance, faulty_of(rule)) for sign in signs]

    @property
    def sensitivity(self) -> float:
        # A change on however few datasets can move it. This one would have shown in a first run.
        return float(-np.log(self.promises.false_pass) / ENOUGH)

    def estimate(self, sums: Sums) -> Array:
        return next(raw_moments(sums, self.limit))

    def variance(self, sums: Sums, at: Array | float) -> Array:
        """Values that are skewed towards ``at`` would vary more if that were their mean."""
        first, second, third, _ = raw_moments(sums, self.limit)
        variance = np.maximum(second - first**2, ROUNDING * (second + ROUNDING))
        skew = third - 3 * first * second + 2 * first**3
        return np.asarray(variance + np.maximum((at - first) * skew / variance, 0))

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        mean, se = self.limit * (1 + self.estimate(sums)), self.limit * self.se(sums)
        figures = rate_figures(mean, se, mean - Z_OF_BAR * se, mean + Z_OF_BAR * se, sums)
        target = self.limit * (1 + self.promises.tolerance)
        return {**figures, "nominal": self.limit, "target": target}

    def ruled_out(self, cell: Cell, terms: Terms) -> tuple[float, str]:
        if cell.basis == "exact":
            return nan, ""
        if cell.judged - cell.errors < ENOUGH:
            return nan, f"Without bounds=, nothing is ruled out before {ENOUGH} replications."
        z = z_at_any_time(self.promises.false_pass)
        margin = z * cell.rate_se * tail_factor(z, cell.rate_reach, cell.judged)
        return self._ruling_out(cell.rate + margin)
