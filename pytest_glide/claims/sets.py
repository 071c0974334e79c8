"""A prediction set or a confidence region: anything that can say whether it holds the truth."""

from collections.abc import Mapping, Sequence, Set, Sized
from dataclasses import dataclass
from math import nan
from numbers import Real
from typing import Any

import numpy as np

from ..measures.tally import Scores
from ..scenarios.base import Array
from ..truths import Truth
from .base import Answer, Answers, Cause, Claim, Evidence, Terms, Trial, Unreadable
from .numbers import as_array, kind

__tracebackhide__ = True

SIZES = ("size", "volume", "area", "measure")


@dataclass(frozen=True)
class Region(Claim):
    """An answer is whether the truth is held, and the size, which is NaN where there is none."""

    truth: Truth

    @property
    def terms(self) -> Terms:
        return Terms("set", size="set size")

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        if size is None:
            return self._one(returned, truth)
        if not isinstance(returned, list | tuple | np.ndarray) or len(returned) != size:
            raise Unreadable(f"returns {kind(returned)} in place of a list of {size} sets")
        return tuple(np.transpose([self._one(*pair) for pair in zip(returned, truth, strict=True)]))

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        return {}

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        held, size = answers
        return [Scores(held == 0, size, summed={"empty": size == 0})]

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        if not evidence.too_many:
            return [Cause("conservative", "")]
        tally, level = evidence.tally, evidence.level
        if tally.misses == tally.replications:
            sentence = "It never holds the truth. Check that its members are of the truth's kind"
            return [Cause("disjoint", f"{sentence}: a true value is {self.truth.given!r}.")]
        empty = tally.share("empty")[0]
        if empty >= (level - evidence.figures.rate) / 2:
            return [Cause("empty", f"{empty:.1%} of its sets are empty.")]
        return []

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        size = "" if np.isnan(answer[1]) else f" of size {answer[1]:g}"
        outcome = "holds" if answer[0] else "misses"
        return f"returns a set{size} at level {level:g}, which {outcome} the truth, {truth}"

    def _one(self, region: Any, truth: Any) -> tuple[float, float]:
        if isinstance(region, Set | range):
            member = tuple(truth.tolist()) if isinstance(truth, np.ndarray) else truth
            return float(member in region), float(len(region))
        if not _is_region(region):
            raise Unreadable(
                f"returns {kind(region)} in place of a set", "" if region is None else "set({call})"
            )
        held = as_array(region.contains(self.truth.as_given(truth)))
        if held.dtype != bool or held.size != 1:
            raise Unreadable(
                f"returns a region whose contains(truth) gives {held!r} in place of True or False"
            )
        return float(held.item()), _size(region)


def returns_sets(trial: Trial) -> bool:
    _, first = next(trial.results(), (0, None))
    if trial.size is not None and isinstance(first, list | tuple | np.ndarray) and len(first):
        first = first[0]
    return isinstance(first, Set | range) or _is_region(first)


def _is_region(value: Any) -> bool:
    """An interval may have ``contains`` too, and its bounds tell more."""
    has_bounds = any(hasattr(value, name) for name in ("interval", "confidence_interval"))
    return callable(getattr(value, "contains", None)) and not has_bounds


def _size(region: Any) -> float:
    for name in SIZES:
        size = getattr(region, name, None)
        if isinstance(size := size() if callable(size) else size, Real):
            return float(size)
    return float(len(region)) if isinstance(region, Sized) else nan
