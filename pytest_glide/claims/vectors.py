"""Intervals for several numbers from one fit, judged one by one or as a joint band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Figures
from ..scenarios.base import Array
from . import bands
from .base import Answer, Answers, Cause, Evidence, Terms
from .intervals import Interval, described, interval_scores, unusable
from .kept import needed_by_all
from .tally import Scores, Tally

__tracebackhide__ = True


@dataclass(frozen=True)
class Vector(Interval):
    names: tuple[str, ...]

    @property
    def coordinates(self) -> Sequence[str]:
        return self.names

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        lower, upper, _ = answers
        return {
            row: f"{what}: coordinate {self.names[min(unusable(lower[row], upper[row]))]}"
            for row, what in unusable(lower, upper).items()
        }

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        columns = zip(*(np.ascontiguousarray(part.T) for part in (*answers, truth)), strict=True)
        return [
            interval_scores(lower, upper, estimate, true, upper < true, lower > true)
            for lower, upper, estimate, true in columns
        ]

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        lower, upper, _ = answer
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

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        low, high = answers[0] - truth, answers[1] - truth
        above = low > 0
        missed = above | (high < 0)
        share = np.count_nonzero(missed, axis=1) / len(self.names)
        summed = {"misses by coordinate": missed, "above by coordinate": above}
        kept = {"needs": needed_by_all(low, high, share > 0), "share missed": share}
        return [Scores(share > 0, (high - low).mean(axis=1), summed=summed, kept=kept)]

    def figures(self, tally: Tally, level: float) -> Figures:
        return Figures()

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        return bands.causes(evidence, self.names)

    def signs(self, evidence: Evidence) -> Sequence[Cause]:
        return []
