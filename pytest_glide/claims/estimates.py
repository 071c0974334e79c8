"""A point estimate, of one number or of several, which claims to be unbiased."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Figures, with_errors
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from .base import BuiltIn, Terms, shown
from .scores import Scores
from .sums import reach
from .tally import Tally

LARGEST = 1e70
"""The fourth power of anything larger would overflow when summed."""
SMALLEST = 1e-150
"""The square of anything smaller would vanish."""
ROUNDING = 1e-14


@dataclass(frozen=True)
class PointEstimate(BuiltIn):
    """No single estimate is a miss. Of an answer's parts, only the estimate is looked at."""

    names: tuple[str, ...] = ("",)

    @property
    def terms(self) -> Terms:
        return Terms("estimate", "standardised bias", setting="")

    @property
    def coordinates(self) -> Sequence[str]:
        return self.names

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return not_finite(self._estimate(answers), self.names)

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        error = errors_of(self._estimate(answers), truth)
        return Scores(np.zeros(error.shape, bool), deviation=error, kept={"deviation": error})

    def figures(self, tally: Tally, level: float) -> Figures:
        errors = tally.deviations
        return Figures(
            point_estimate="given",
            rate_reach=reach(tally.kept("deviation")),
            **with_errors(
                bias=errors.mean(), spread=errors.deviation(), rmse=errors.root_mean_square()
            ),
        )

    def doubt(self, tally: Tally) -> str:
        if not 0 < abs(tally.kept("deviation")).max(initial=0) < SMALLEST:
            return ""
        return "has errors that are too small to square. Scale it and the truth up."

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        return f"estimates {shown(self._estimate(answer))}, where the truth is {shown(truth)}"

    def _estimate(self, answer: Sequence[Array]) -> Array:
        return answer[self.parts.index("estimate")]


def errors_of(estimate: Array, truth: Array) -> Array:
    """An exact method has no spread, beside which its rounding would be a large bias."""
    error = estimate - truth
    return np.where(abs(error) <= ROUNDING * abs(truth.astype(float)), 0.0, error)


def not_finite(values: Array, names: Sequence[str] = ("",)) -> dict[int, str]:
    """The datasets with a number that no mean can be taken of, anywhere along the later axes."""
    values, faults = values.reshape(len(values), -1), {}
    usable = abs(values) < LARGEST
    for row in np.flatnonzero(~usable.all(axis=1)).tolist():
        k = int(usable[row].argmin())
        what = "returns NaN" if np.isnan(values[row, k]) else "returns an infinite or huge number"
        faults[row] = f"{what}: coordinate {names[k]}" if names[k] else what
    return faults
