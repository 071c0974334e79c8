"""Consecutive datasets, as the named values that an estimator can ask for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..scenarios.base import Array

# The split arrays: the column that each is cut from, and whether it keeps the labelled rows.
SPLITS = {
    "y_labeled": ("y_true", True),
    "proxy_labeled": ("y_proxy", True),
    "proxy_unlabeled": ("y_proxy", False),
}


@dataclass(frozen=True)
class Batch:
    start: int
    """The index of the first dataset."""
    size: int
    columns: dict[str, Array | list[Any]]

    @property
    def names(self) -> list[str]:
        names = [name for name in self.columns if name != "truth"]
        if "y_true" in names and "y_proxy" in names:
            names += [name for name in SPLITS if name not in names]
        return names

    def column(self, name: str) -> Array | list[Any]:
        if name not in self.columns:
            source, labeled = SPLITS[name]
            self.columns[name] = _split(self.columns[source], self.columns["y_true"], labeled)
        return self.columns[name]

    def part(self, first: int, last: int) -> "Batch":
        """The datasets from position ``first`` up to ``last``."""
        last = min(last, self.size)
        columns = {name: column[first:last] for name, column in self.columns.items()}
        return Batch(self.start + first, last - first, columns)


def _split(values: Any, y_true: Any, labeled: bool) -> Array | list[Any]:
    if isinstance(y_true, np.ndarray) and values.shape == y_true.shape:
        index = np.flatnonzero(np.isnan(y_true) != labeled)
        ends = np.searchsorted(index, np.arange(1, len(y_true) + 1) * y_true.shape[1])
        if np.ptp(np.diff(ends, prepend=0)) == 0:
            return np.asarray(values.take(index).reshape(len(y_true), -1))
        return np.split(values.take(index), ends[:-1])
    return [np.asarray(v)[np.isnan(y) != labeled] for v, y in zip(values, y_true, strict=True)]
