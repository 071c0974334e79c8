"""Intervals for several numbers from one fit, judged one by one or as a joint band."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Figures
from ..errors import InputError
from ..scenarios.base import Array
from . import bands, bounds
from .base import Answer, Answers, Cause, Evidence, Terms, Trial, Unreadable
from .intervals import Interval, described, interval_scores, unusable
from .kept import needed_by_all
from .numbers import as_array, batched
from .tally import Scores, Tally

__tracebackhide__ = True

MOST_UNDECIDED = 5


@dataclass(frozen=True)
class Vector(Interval):
    names: tuple[str, ...]
    named: bool
    """Whether the truth came with names, by which a labelled answer is then matched."""
    axis: int = 0
    """The axis of a bare answer along which the lower and the upper bound lie."""

    @property
    def coordinates(self) -> Sequence[str]:
        return self.names

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        shape = batched(size, (len(self.names),))
        found = bounds.unwrapped(returned, level)
        if _is_table(found):
            found = _bounds_first(as_array(self._in_order(found)), 1)
        elif self.axis and not isinstance(found, bounds.Named):
            found = _bounds_first(as_array(self._in_order(found)), self.axis)
        elif hasattr(found, "columns"):
            found = [side for _, side in found.iterrows()]
        if isinstance(found, tuple | list):
            found = [self._in_order(side) for side in found]
        lower, upper = bounds.pair(found, shape)
        estimate = None
        with suppress(Unreadable):
            estimate = self._in_order(bounds.point_estimate(returned))
        return lower, upper, bounds.estimate_or_nan(estimate, shape)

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

    def _in_order(self, values: Any) -> Any:
        """The entries of a dict, a Series or a table in the order of the truth's names."""
        if isinstance(values, Mapping):
            labels, entries = list(values), list(values.values())
        elif hasattr(values, "iloc") and (values.ndim == 1 or values.shape[1] == 2):
            labels, entries = list(values.index), list(np.asarray(values))
        else:
            return values
        unlabelled = labels == list(range(len(labels))) and not self.names[0].isdigit()
        if unlabelled or not self.named:
            return entries
        by_name = dict(zip(map(str, labels), entries, strict=True))
        if missing := [name for name in self.names if name not in by_name]:
            raise Unreadable(
                f"returns no coordinate named {missing[0]!r}: it has {', '.join(by_name)}. "
                "Give the truth the same names, or give it as a list"
            )
        return [by_name[name] for name in self.names]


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


def bounds_axis(trial: Trial, count: int) -> int:
    """Where a bare answer has its two bounds. With two coordinates its shape does not tell."""
    shape, level = batched(trial.size, (count,)), trial.levels[0]
    higher = trial.levels[-1] if len(trial.levels) > 1 else (1 + level) / 2
    undecided = []
    for index, returned in trial.results():
        try:
            found = bounds.unwrapped(returned, level)
            if isinstance(found, bounds.Named) or _is_table(found):
                return 0
            narrow = wide = as_array(found).copy()
        except Unreadable:
            continue
        axes = [a for a in range(narrow.ndim) if narrow.shape == (*shape[:a], 2, *shape[a:])]
        if len(axes) < 2 or narrow.dtype.kind not in "fiu":
            return axes[0] if axes else 0
        with suppress(Unreadable):
            again = as_array(bounds.unwrapped(trial.returned(index, higher), higher))
            wide = again if again.shape == narrow.shape else narrow
        if len(possible := [axis for axis in axes if _widens(narrow, wide, axis)]) == 1:
            return possible[0]
        is_pair = type(found) is tuple and hasattr(found[0], "__array__")
        undecided.append(is_pair and not _likelier_by_rows(narrow, trial.truth(index)))
        if len(undecided) == MOST_UNDECIDED:
            break
    if 2 * sum(undecided) > len(undecided) or not undecided:
        return 0
    raise InputError(
        "A 2 × 2 answer that does not widen with the level could be read either way round. "
        "Take the level as an argument, or name the bounds: "
        '{"lower": table[:, 0], "upper": table[:, 1]} for a table with a row per coordinate.'
    )


def _likelier_by_rows(pair: Array, truth: Array) -> bool:
    """Whether two arrays, read as an interval each, hold the truth and are narrower than as bounds.

    That is reason to refuse them, but never to read them so: it would flatter the method.
    """
    (lower, upper), by_rows = pair.reshape(2, 2), pair.reshape(2, 2).T
    holds = ((by_rows[0] <= truth) & (truth <= by_rows[1])).all()
    return bool(holds and (by_rows[1] - by_rows[0]).sum() < (upper - lower).sum())


def _widens(narrow: Array, wide: Array, axis: int) -> bool:
    """Read this way round, it is an interval, and no bound moves inwards as the level rises."""
    (low, high), (lower, upper) = np.moveaxis(narrow, axis, 0), np.moveaxis(wide, axis, 0)
    return bool(((lower <= low) & (low <= high) & (high <= upper)).all())


def _bounds_first(array: Array, axis: int) -> Array:
    if array.shape[axis : axis + 1] != (2,):
        raise Unreadable(f"returns the wrong shape: {array.shape} in place of a table of bounds")
    return np.moveaxis(array, axis, 0)


def _is_table(found: Any) -> bool:
    """Whether it has a row for each coordinate, by its shape or by the text that names them."""
    if not hasattr(found, "columns"):
        return isinstance(found, Mapping)
    named_rows = isinstance(found.index[0], str) and not isinstance(found.columns[0], str)
    return found.shape[1] == 2 and (len(found) != 2 or named_rows)
