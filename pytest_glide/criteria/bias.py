"""The mean error, in units of the errors' standard deviation, must be close to 0.

With b that standardised bias, the bets are on b/√(1 + b²): the mean over the root mean square.
That lies between −1 and 1 even where the errors have no spread.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import hypot, isinf, nan, sqrt
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..cells import Cell
from ..claims.base import Terms
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..scenarios.base import Array
from .base import Finding, Shift, so_far
from .bounded_mean import MARGIN, ROUNDING
from .normal_mean import (
    ENOUGH,
    Z_OF_BAR,
    Limit,
    NormalMean,
    faulty_of,
    gap_between,
    rate_figures,
    raw_moments,
)
from .shifts import error_between, shift_of, z_at_any_time


@dataclass(frozen=True)
class Bias(NormalMean):
    @property
    def limits(self) -> Sequence[Limit]:
        allowed, faulty = _bounded(self.promises.tolerance), _bounded(faulty_of(self.promises))
        return [Limit(sign, allowed, faulty) for sign in (1, -1)]

    @property
    def sensitivity(self) -> float:
        # Errors of any size on a share s of the datasets make a bias of at most about √s.
        return min(gap_between(self.promises) ** 2, 1)

    def estimate(self, sums: Sums) -> Array:
        first, second, _, _ = raw_moments(sums)
        return np.where(second == 0, 0, np.clip(first / np.sqrt(second), -1, 1))

    def variance(self, sums: Sums, at: Array | float) -> Array:
        """By the delta method, as for a Sharpe ratio, and never less than that of normal errors."""
        _, second, third, fourth = raw_moments(sums)
        return np.asarray(
            np.fmax(1 - at * third / second**1.5 + at**2 * (fourth / second**2 - 1) / 4, 1)
        )

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        estimate, se = self.estimate(sums), self.se(sums)
        bias, low, high = (_standardised(estimate + k * Z_OF_BAR * se) for k in (0, -1, 1))
        figures = rate_figures(bias, se * (1 + bias**2) ** 1.5, low, high, sums)
        return {**figures, "nominal": 0.0, "target": self.promises.tolerance}

    def measured(self, cell: Cell, terms: Terms) -> str:
        if isinf(cell.rate):
            return f"has a bias of {cell.bias:+.3g}, and next to no spread"
        return f"has a bias of {cell.bias:+.3g}, which is {abs(cell.rate):.2f} standard errors"

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        allowed = f"where {cell.target:g} standard errors are tolerated"
        return Finding(f"{cell.name} {self.measured(cell, terms)}, {allowed} ({cell.counted}).")

    def bound(self, cell: Cell, terms: Terms, failed: bool) -> float:
        if not (failed or self.promises.detect is None or cell.basis == "exact"):
            return self.promises.detect
        z = float(ndtri(self.promises.false_failure / 2))
        return _size_at(cell, z if failed else -z)

    def ruled_out(self, cell: Cell, terms: Terms) -> tuple[float, str]:
        if cell.basis == "exact" or cell.judged - cell.errors < 2:
            return nan, ""
        risk = self.promises.false_pass
        bound = _size_at(cell, z_at_any_time(risk / 2))
        said = so_far(f"a bias above {bound:.2f} standard errors", risk)
        said = "Nothing is ruled out yet." if isinf(bound) else said
        if abs(cell.rate) > faulty_of(self.promises) and cell.judged < ENOUGH:
            said += f" Rare errors could still make up for it, so it fails no sooner than {ENOUGH}."
        return bound, said

    def compare(self, old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
        yield bias_shift(old.bias, new.bias, old.spread, error_between(old, new, risk, "bias"))


def bias_shift(before: float, after: float, spread: float, error: float) -> Shift:
    """The bias itself is compared, since an estimator that only gains precision is no worse."""
    least = max(MARGIN * spread, error, 1e-9 * abs(before))
    shift = shift_of("bias", before, after, abs(after) - abs(before), least)
    return shift._replace(detectable=least / spread if spread else 0.0)


def _bounded(bias: float) -> float:
    return float(np.sign(bias)) if isinf(bias) else bias / hypot(1, bias)


@np.errstate(all="ignore")
def _standardised(bounded: Any) -> Any:
    rest = 1 - np.square(bounded)
    return bounded / np.sqrt(np.where(rest < ROUNDING, 0, rest))


def _size_at(cell: Cell, z: float) -> float:
    """The size of its standardised bias, moved by so many Monte Carlo errors."""
    se = 1 / sqrt(cell.judged) if isinf(cell.rate) else cell.rate_se / hypot(1, cell.rate) ** 3
    return float(_standardised(abs(_bounded(cell.rate)) + z * se * (cell.basis != "exact")))
