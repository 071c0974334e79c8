"""Intervals or sets for many coordinates or test points, which claim to cover on average."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Figures
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from .base import BuiltIn, Terms
from .scores import Scores
from .sums import reach
from .tally import Tally
from .vectors import Band, stretch_needed

MEASURE, DOES = "average coverage", "covers {rate} on average"
KEPT_POINTS = 20
"""A cause is worked out from so many coordinates of each dataset, spread evenly."""


@dataclass(frozen=True)
class AverageOfIntervals(Band):
    """A dataset misses by the share of its coordinates that lie outside their intervals."""

    @property
    def terms(self) -> Terms:
        return Terms("interval", MEASURE, DOES, size="width")

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        low, high = answers[0] - truth, answers[1] - truth
        above, below = low > 0, high < 0
        outside = above | below
        missed = outside.mean(axis=1)
        points = np.unique(np.linspace(0, low.shape[1] - 1, KEPT_POINTS).round().astype(int))
        needs = stretch_needed(
            low[:, points].reshape(-1, 1),
            high[:, points].reshape(-1, 1),
            outside[:, points].ravel(),
        )
        summed = {"above": above.mean(axis=1), "below": below.mean(axis=1)}
        kept = {"share": missed, "needs": needs.reshape(len(low), -1)}
        return Scores(missed, (high - low).mean(axis=1), summed=summed, kept=kept)

    def figures(self, tally: Tally, level: float) -> Figures:
        sides = {f"miss_{side}": tally.total(side) / tally.mass for side in ("below", "above")}
        return Figures(rate_reach=reach(tally.kept("share")), **sides)

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        return _described((answer[0] <= truth) & (truth <= answer[1]), "intervals", level)


@dataclass(frozen=True)
class AverageOfSets(BuiltIn):
    """An answer is, for each test point, whether its set holds the truth, and that set's size."""

    @property
    def terms(self) -> Terms:
        return Terms("set", MEASURE, DOES, size="set size")

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return {}

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        held, size = answers
        missed = (held == 0).mean(axis=1)
        summed = {"empty": (size == 0).mean(axis=1)}
        return Scores(missed, size.mean(axis=1), summed=summed, kept={"share": missed})

    def figures(self, tally: Tally, level: float) -> Figures:
        return Figures(rate_reach=reach(tally.kept("share")))

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        return _described(answer[0], "sets", level)


def _described(held: Array, what: str, level: float) -> str:
    return (
        f"returns {len(held):,} {what} at level {level:g}, of which "
        f"{np.count_nonzero(held):,} hold the truth"
    )
