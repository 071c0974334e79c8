"""One method's answers at one level, from the first dataset on, and how others differ from them."""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from ..methods.answers import Answers, Fault, joined
from ..methods.isolation import reproducible, silenced
from ..scenarios.base import Array
from ..scenarios.span import Span
from .guards import INFINITE, as_table

OF_SCATTER, OF_SIZE = 1e-6, 1e-10
"""A number may move by these shares of its scatter over datasets and of itself, as rounding."""
SCATTER_SAMPLE = 200


class Record:
    def __init__(self, chunks: Iterable[Answers] = ()) -> None:
        self._chunks: list[Answers] = []
        self._starts = [0]
        for chunk in chunks:
            self.extend(len(self), chunk)

    def __len__(self) -> int:
        return self._starts[-1]

    def copy(self) -> "Record":
        """It shares the answers themselves, which are never changed."""
        return Record(self._chunks)

    def extend(self, start: int, answers: Answers) -> None:
        """Add those of the answers from ``start`` on that it lacks, unless that leaves a gap."""
        stop = start + answers.replications
        if start <= len(self) < stop:
            self._chunks.append(answers if start == len(self) else answers.between(len(self), stop))
            self._starts.append(stop)

    def between(self, start: int, stop: int) -> Answers:
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, stop - 1)
        return joined([chunk.between(start, stop) for chunk in self._chunks[first:last]])

    def first(self, count: int) -> Answers:
        return self.between(0, count)

    def whole(self) -> Answers:
        return self.between(0, len(self))

    def faults(self, stop: int) -> list[Fault]:
        """Those of the first answers."""
        faults = (fault for chunk in self._chunks for fault in chunk.faults)
        return [fault for fault in faults if fault.replication < stop]

    def on(self, span: Span) -> Answers:
        """With the truths as the scenario now gives them."""
        answers = self.between(span.start, span.stop)
        with reproducible(), silenced():
            truths = span.truths()
        return answers._replace(
            truth=truths[answers.rows - span.start] if answers.faults else truths
        )

    def differences(self, start: int, given: Answers) -> Array:
        """For each dataset that both have, whether the answers differ by more than rounding."""
        stop = min(len(self), start + given.replications)
        if stop <= start:
            return np.zeros(0, bool)
        old, new = (as_table(each.between(start, stop), start) for each in (self, given))
        if old.shape != new.shape:
            # One of them has only broken here, or gives another number of values.
            return np.ones(len(old), bool)
        rounding = OF_SCATTER * self._scatter(old.shape[1]) + OF_SIZE * abs(old)
        return np.asarray((abs(old - new) > rounding).any(axis=1))

    def _scatter(self, columns: int) -> Array:
        """The median absolute deviation of each number in an answer, or 0 where it has none."""
        sample = as_table(self.first(SCATTER_SAMPLE), 0)
        if sample.shape[1] != columns:
            return np.zeros(columns)
        scatter = np.median(abs(sample - np.median(sample, axis=0)), axis=0)
        return np.where(scatter < INFINITE / 10, scatter, 0)
