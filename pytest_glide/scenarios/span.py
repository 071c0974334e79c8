"""Consecutive datasets that are measured together."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .base import Array
from .batch import Batch
from .datasets import Datasets


@dataclass(frozen=True)
class Piece:
    """The datasets that every method reads in turn, drawn once for them all."""

    datasets: Datasets
    start: int
    stop: int

    def up_to(self, stop: int) -> "Piece":
        return self if stop == self.stop else Piece(self.datasets, self.start, stop)

    def batches(self, on_counts: bool) -> Iterable[Batch]:
        if on_counts:
            return [self._counts]
        # As rows, a piece of a tabulated scenario would not fit in memory.
        return self.datasets.rows(self.start, self.stop) if self.datasets.tabulation else self._rows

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
