"""Consecutive datasets, as the named values that an estimator can ask for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glide_estimators.inputs import numbers

from .base import Array, Derived


@dataclass(frozen=True)
class Batch:
    start: int
    """The index of the first dataset."""
    size: int
    columns: dict[str, Array | list[Any]]
    truth: Array
    derived: Derived

    @property
    def names(self) -> list[str]:
        return [name for name in {**self.columns, **self.derived} if name != "truth"]

    def column(self, name: str) -> Array | list[Any]:
        if name not in self.columns:
            self.columns[name] = self.derived[name](self.columns)
        return self.columns[name]

    def part(self, first: int, last: int) -> "Batch":
        """The datasets from position ``first`` up to ``last``."""
        last = min(last, self.size)
        columns = {name: column[first:last] for name, column in self.columns.items()}
        truth = self.truth[first:last]
        return Batch(self.start + first, last - first, columns, truth, self.derived)


def _split(source: str, labeled: bool, columns: Mapping[str, Any]) -> Array | list[Any]:
    values, y_true = columns[source], columns["y_true"]
    if isinstance(y_true, np.ndarray) and values.shape == y_true.shape:
        index = np.flatnonzero(np.isnan(y_true) != labeled)
        ends = np.searchsorted(index, np.arange(1, len(y_true) + 1) * y_true.shape[1])
        if np.ptp(np.diff(ends, prepend=0)) == 0:
            return np.asarray(values.take(index).reshape(len(y_true), -1))
        return np.split(values.take(index), ends[:-1])
    pairs = zip(values, y_true, strict=True)
    return [numbers(source, v)[np.isnan(numbers("y_true", y)) != labeled] for v, y in pairs]


SPLITS: Derived = {
    "y_labeled": partial(_split, "y_true", True),
    "proxy_labeled": partial(_split, "y_proxy", True),
    "proxy_unlabeled": partial(_split, "y_proxy", False),
}
