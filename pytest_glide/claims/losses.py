"""A number for each dataset, such as a share of false discoveries, whose mean has a limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Figures, with_errors
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from .base import BuiltIn, Terms
from .estimates import not_finite
from .scores import Scores
from .sums import reach
from .tally import Tally

SLACK = 1e-9
"""A sum of shares may round to just beyond its bound."""


@dataclass(frozen=True)
class Loss(BuiltIn):
    """With bounds, a value misses by its share of the way from the lower to the upper one."""

    limit: float
    bounds: tuple[float, float] | None
    enough: int
    """So many values that are all alike leave their spread unknown."""

    @property
    def terms(self) -> Terms:
        return Terms("loss", "mean", counts_misses=True, setting="")

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        (values,) = answers
        if self.bounds is None:
            return not_finite(values)
        low, high = self.bounds
        rows = np.flatnonzero(abs(self._share(values) - 0.5) > 0.5 + SLACK).tolist()
        outside = f"returns a value outside bounds=({low:g}, {high:g})"
        return {row: f"{outside}: {values[row]:.12g}" for row in rows} | not_finite(values)

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        (values,) = answers
        excess = values - self.limit
        missed = self._share(values).clip(0, 1) if self.bounds else np.zeros(len(values), bool)
        return Scores(missed, deviation=excess, kept={"deviation": excess})

    def figures(self, tally: Tally, level: float) -> Figures:
        excess = with_errors(bias=tally.deviations.mean(), spread=tally.deviations.deviation())
        return Figures(rate_reach=reach(tally.kept("deviation")), **excess)

    def doubt(self, tally: Tally) -> str:
        excess = tally.kept("deviation")
        if self.bounds or tally.is_exact or len(excess) < self.enough:
            return ""
        if np.ptp(excess) or excess[0] >= 0:
            return ""
        return (
            f"returns {excess[0] + self.limit:g} in each of {len(excess):,} replications, which "
            "says nothing of how large a rare value might be. State that, as in bounds=(0, 1)."
        )

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        return f"returns {answer[0]:.6g}, where the limit on its mean is {self.limit:g}"

    def _share(self, values: Array) -> Array:
        assert self.bounds is not None
        low, high = self.bounds
        return (values - low) / (high - low)
