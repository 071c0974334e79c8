"""Consecutive datasets that are measured together."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .base import Array
from .batch import Batch
from .datasets import Datasets


@dataclass(frozen=True)
class Span:
    """The datasets that every method reads in turn, drawn once for them all."""

    datasets: Datasets
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def between(self, start: int, stop: int) -> "Span":
        return (
            self if (start, stop) == (self.start, self.stop) else Span(self.datasets, start, stop)
        )

    def batches(self, on_counts: bool) -> Iterable[Batch]:
        if on_counts:
            return [self._counts]
        # As rows, a span of a tabulated scenario would not fit in memory.
        return self.datasets.rows(self.start, self.stop) if self.datasets.tabulation else self._rows

    def truths(self) -> Array:
        truth = self.datasets.truth
        if truth.is_drawn:
            return np.concatenate([batch.truth for batch in self._rows])
        return np.broadcast_to(truth.value, (len(self), *truth.value.shape))

    def costs(self) -> Array | None:
        if not self.datasets.has_cost:
            return None
        return np.concatenate([batch.columns["cost"] for batch in self._rows], dtype=float)

    @cached_property
    def _counts(self) -> Batch:
        return self.datasets.counts(self.start, self.stop)

    @cached_property
    def _rows(self) -> list[Batch]:
        return list(self.datasets.rows(self.start, self.stop))
