"""A prediction set or a confidence region: anything that can say whether it holds the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..methods.reading.base import Answer
from ..scenarios.base import Array
from ..scenarios.truth import Truth
from .base import BuiltIn, Terms
from .scores import Scores


@dataclass(frozen=True)
class Region(BuiltIn):
    """An answer is whether the truth is held, and the size, which is NaN where there is none."""

    truth: Truth

    @property
    def terms(self) -> Terms:
        return Terms("set", size="set size")

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return {}

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        held, size = answers
        kept = {"held": held} | ({"true label": truth} if truth.ndim == 1 else {})
        return Scores(held == 0, size, kept=kept)

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        size = "" if np.isnan(answer[1]) else f" of size {answer[1]:g}"
        outcome = "holds" if answer[0] else "misses"
        return f"returns a set{size} at level {level:g}, which {outcome} the truth, {truth}"
