"""Intervals for several numbers from one fit, judged one by one or as a joint band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from ..cells import Figures
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from .base import Terms
from .intervals import Interval, described, unusable
from .scores import Scores
from .tally import Tally


@dataclass(frozen=True)
class Vector(Interval):
    names: tuple[str, ...]

    @property
    def coordinates(self) -> Sequence[str]:
        return self.names

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        lower, upper = answers[:2]
        return {
            row: f"{what}: coordinate {self.names[min(unusable(lower[row], upper[row]))]}"
            for row, what in unusable(lower, upper).items()
        }

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        lower, upper = answer[:2]
        missed = np.flatnonzero(~((lower <= truth) & (truth <= upper))).tolist() or [0]
        return "; and ".join(
            described(lower[k], upper[k], truth[k], f" for {self.names[k]} at level {level:g}")
            for k in missed[:5]
        )


@dataclass(frozen=True)
class Band(Vector):
    """A hit holds every coordinate at once. Its width is the mean over the coordinates."""

    @property
    def terms(self) -> Terms:
        return Terms("band", does="covers all coordinates at once {rate} of the time", size="width")

    @property
    def coordinates(self) -> Sequence[str]:
        return ("",)

    @property
    def gives_bounds(self) -> bool:
        return False

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        low, high = answers[0] - truth, answers[1] - truth
        above = low > 0
        outside = above | (high < 0)
        missed = np.asarray(outside.any(axis=1))
        summed = {"misses by coordinate": outside, "above by coordinate": above}
        kept = {"needs": stretch_needed(low, high, missed)}
        return Scores(missed, (high - low).mean(axis=1), summed=summed, kept=kept)

    def figures(self, tally: Tally, level: float) -> Figures:
        return Figures()

    def first_intervals(self, tally: Tally) -> list[list[float]]:
        return []


@np.errstate(all="ignore")
def stretch_needed(low: Array, high: Array, missed: Array) -> Array:
    """For each row of intervals, the stretch about their midpoints at which they all reach 0."""
    factor = np.fmax.reduce(abs(low + high) / (high - low), axis=1, initial=0)
    # No stretch moves the finite bound of a one-sided interval.
    return np.where(missed & (factor <= 1), inf, factor)
