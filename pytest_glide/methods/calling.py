"""Calling an estimator in its form: plain, vectorized, or on counts."""

import copy
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..scenarios.batch import Batch
from ..scenarios.datasets import Datasets
from ..scenarios.span import Piece
from .arguments import Arguments, match_arguments
from .registry import Estimator

__tracebackhide__ = True

HOPELESS_AFTER = 40
"""A method that breaks on this many datasets from the first one on is not called again."""
RANDOMISED_BATCH = 500
"""A bootstrap holds thousands of draws for each dataset, so it gets fewer datasets at a time."""


class Misbehaviour(Exception):
    """A fault of the estimator or the scenario as a whole, rather than of one replication."""

    def __init__(self, label: str, message: str, trace: str = "") -> None:
        super().__init__(label, message, trace)
        self.label, self.message, self.trace = label, message, trace


@dataclass(frozen=True)
class Caller:
    estimator: Estimator
    datasets: Datasets
    arguments: Arguments
    uses_random_module: bool = False
    """Seeding Python's generator is slow, so only a method that was seen to use it gets that."""
    made: dict[tuple[int, float], Any] = field(default_factory=dict)
    """A result to give in place of calling again, by seed and level."""

    @classmethod
    def of(cls, estimator: Estimator, datasets: Datasets) -> "Caller":
        return cls(estimator, datasets, match_arguments(estimator, datasets))

    @property
    def on_counts(self) -> bool:
        return self.arguments.counts is not None and self.datasets.tabulation is not None

    def batches(self, piece: Piece) -> Iterator[Batch]:
        """Their edges decide a vectorized call's random numbers."""
        for batch in piece.batches(self.on_counts):
            size = RANDOMISED_BATCH if self.arguments.random else batch.size
            if self.estimator.vectorized and any(
                _ragged(batch.column(name)) for name in self.arguments.data
            ):
                size = 1
            yield from (batch.part(first, first + size) for first in range(0, batch.size, size))

    def alone(self, index: int) -> Batch:
        return next(self.batches(Piece(self.datasets, index, index + 1)))

    def values(self, batch: Batch) -> dict[str, Any]:
        """The data arguments for a batch; for a plain estimator, those of its first dataset."""
        if not self.estimator.vectorized:
            return {name: batch.column(name)[0] for name in self.arguments.data}
        values = {name: np.asarray(batch.column(name)) for name in self.arguments.data}
        if (counts := self.arguments.counts) is not None:
            if "counts" in batch.columns:
                values["counts"] = np.asarray(batch.columns["counts"])
            elif counts.default is counts.empty:
                values["counts"] = np.ones(next(iter(values.values())).shape[:2], np.int64)
        return values

    def call(self, values: dict[str, Any], level: float, seed: int) -> Any:
        """Call with copies, so that an estimator may write into its inputs."""
        arguments = self.arguments
        if self.made and (key := (seed, level if arguments.level else 0)) in self.made:
            return self.made.pop(key)
        named = {name: _copied(value) for name, value in values.items()}
        for name in arguments.constants:
            named[name] = _copied(self.datasets.constants[name])
        for name, scale in arguments.level.items():
            named[name] = scale.of(level)
        for name in arguments.random:
            named[name] = np.random.default_rng(seed) if name == "rng" else seed
        positional = [named.pop(name) for name in arguments.positional]
        np.random.seed(seed + 2**31)
        if self.uses_random_module:
            random.seed(seed)
        return self.estimator.function(*positional, **named)

    def wrapped(self, expression: str) -> str:
        """The source of a lambda that takes the same arguments and evaluates the expression."""
        arguments = self.arguments
        counts = ["counts"] * bool(arguments.counts)
        names = [
            *arguments.data,
            *counts,
            *arguments.constants,
            *arguments.level,
            *arguments.random,
        ]
        passed = [
            *arguments.positional,
            *(f"{n}={n}" for n in names if n not in arguments.positional),
        ]
        name = self.estimator.name if self.estimator.name.isidentifier() else "method"
        call = f"{name}({', '.join(passed)})"
        return f"lambda {', '.join(names)}: {expression.replace('{call}', call)}"


def _copied(value: Any) -> Any:
    if type(value) is not np.ndarray:
        return copy.deepcopy(value)
    # The distinct rows are few, so reductions are fastest with datasets adjacent in memory.
    return value.copy("F" if value.ndim > 1 and value.strides[0] <= value.itemsize else "C")


def _ragged(column: Any) -> bool:
    if not isinstance(column, list) or set(map(type, column)) <= {int, float, np.float64}:
        return False
    return len({item.shape if type(item) is np.ndarray else np.shape(item) for item in column}) > 1
