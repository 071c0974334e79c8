"""Accumulates whole paths of a confidence sequence, keeping a few numbers per step."""

from dataclasses import replace
from math import nan

import numpy as np

from ..engine.answers import Answers
from ..scenarios.base import Array
from .figures import Figures
from .tally import Observed, Tally


class PathTally(Tally):
    """A path misses on the side of its first miss. Widths and errors are those at ``step``."""

    def __init__(self, level: float, start: int, steps: int, step: int) -> None:
        super().__init__(level)
        self._start, self._step = start, step
        round_steps = np.outer(10 ** np.arange(7), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9])
        listed = np.unique(np.r_[round_steps.ravel(), start, step, steps].astype(int))
        self._listed = listed[(start <= listed) & (listed <= steps)]
        self._first_misses = np.zeros(steps + 1, np.int64)
        self._width_sums = np.zeros(len(self._listed))

    def add(self, answers: Answers, truth: float | Array, baseline: Observed | None) -> Observed:
        lower, upper, estimate, faults = answers
        judged, per_path = slice(self._start - 1, None), np.reshape(truth, (-1, 1))
        below = upper[:, judged] < per_path
        outside = below | (lower[:, judged] > per_path)
        first, paths = outside.argmax(axis=1), np.arange(len(lower))
        missed, below = outside[paths, first], below[paths, first]
        np.add.at(self._first_misses, self._start + first[missed], 1)
        self._width_sums += np.nansum(
            upper[:, self._listed - 1] - lower[:, self._listed - 1], axis=0
        )
        at = self._step - 1
        at_step = Answers(lower[:, at], upper[:, at], estimate[:, at], faults)
        return self._add(at_step, truth, baseline, below, missed & ~below)

    def figures(self, labels: float) -> Figures:
        if (usable := self.replications - self.errors) == 0:
            return super().figures(labels)
        so_far = np.cumsum(self._first_misses)
        columns = {
            "step": self._listed,
            "miscoverage": (so_far[self._listed] + self.errors) / self.replications,
            "first_misses": np.diff(so_far[self._listed], prepend=0),
            "width_mean": self._width_sums / usable,
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return replace(
            super().figures(labels),
            median_first_miss=float(np.searchsorted(so_far, so_far[-1] / 2)) if so_far[-1] else nan,
            steps=[dict(zip(columns, row, strict=True)) for row in rows],
        )
