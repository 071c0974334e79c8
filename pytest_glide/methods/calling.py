"""Calling a method in its form: plain, vectorized, or on counts."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from ..scenarios.batch import Batch
from ..scenarios.datasets import Datasets
from ..scenarios.seeding import seed_for_method
from ..scenarios.span import Span
from .arguments import Arguments, as_lambda, match_arguments
from .registry import Estimator, declares

__tracebackhide__ = True

HOPELESS_AFTER = 40
"""A method that breaks on this many datasets from the first one on is not called again."""
RANDOM_BATCH = 500
"""A bootstrap holds thousands of draws for each dataset, so it gets fewer datasets at a time."""


class Misbehaviour(Exception):
    """A fault of the method or the scenario as a whole, rather than of one replication."""

    def __init__(self, label: str, message: str, trace: str = "") -> None:
        super().__init__(label, message, trace)
        self.label, self.message, self.trace = label, message, trace


class OutOfBudget(BaseException):
    """It is no Exception, or it would be taken for one that the method raised."""


@dataclass
class Meter:
    """Counts the calls of a method."""

    budget: float = inf
    calls: int = 0
    before_second_call: Callable[[], None] | None = None

    @property
    def left(self) -> float:
        return self.budget - self.calls


@dataclass(frozen=True)
class Caller:
    estimator: Estimator
    datasets: Datasets
    arguments: Arguments
    is_random: bool = False
    repeats: bool = True
    """Whether the same dataset and seed give the same answer."""
    seeds_globals: bool = True
    """Whether the global generators are seeded for every call. Otherwise they are watched."""
    first_answer: tuple[float, Any] | None = None
    """A level, and what the method answered there on the first dataset, in this process."""
    meter: Meter | None = None
    """For the first calls. A run counts its own, since they may be made in other processes."""

    @classmethod
    def of(cls, estimator: Estimator, datasets: Datasets, **more: Any) -> "Caller":
        arguments = match_arguments(estimator, datasets)
        return cls(estimator, datasets, arguments, is_random=bool(arguments.random), **more)

    @property
    def on_counts(self) -> bool:
        return self.arguments.counts is not None and self.datasets.tabulation is not None

    @property
    def in_batches(self) -> bool:
        """Random numbers that a batch shares would tie its replications together."""
        is_safe = not self.is_random or declares(self.estimator.function, "independent_draws")
        return bool(self.estimator.vectorized) and is_safe

    @property
    def depends_on_batch(self) -> bool:
        """Whether an answer's random numbers depend on where its batch begins."""
        return self.is_random and self.in_batches

    def using_globals(self) -> "Caller":
        return replace(self, is_random=True, seeds_globals=True)

    def batches(self, span: Span) -> Iterator[Batch]:
        for batch in span.batches(self.on_counts):
            size = RANDOM_BATCH if self.depends_on_batch else batch.size
            if self.estimator.vectorized and (not self.in_batches or self._is_ragged(batch)):
                size = 1
            if size >= batch.size:
                yield batch
            else:
                yield from (batch.part(first, first + size) for first in range(0, batch.size, size))

    def alone(self, index: int) -> Batch:
        return next(self.batches(Span(self.datasets, index, index + 1)))

    def values(self, batch: Batch) -> dict[str, Any]:
        """The data arguments for a batch; for a plain method, those of its first dataset."""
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
        """Call with copies, so that a method may write into its inputs."""
        if self.meter:
            if self.meter.left < 1:
                raise OutOfBudget
            if self.meter.calls == 1 and self.meter.before_second_call:
                self.meter.before_second_call()
            self.meter.calls += 1
        arguments = self.arguments
        named = {name: _copied(value) for name, value in values.items()}
        for name in arguments.constants:
            named[name] = _copied(self.datasets.constants[name])
        for name, scale in arguments.level.items():
            named[name] = scale.of(level)
        for name in arguments.random:
            named[name] = np.random.default_rng(seed) if name == "rng" else seed
        if self.seeds_globals:
            seed_for_method(seed)
        if not arguments.positional:
            return self.estimator.function(**named)
        positional = [named.pop(name) for name in arguments.positional]
        return self.estimator.function(*positional, **named)

    def wrapped(self, expression: str) -> str:
        """The source of a lambda that takes the same arguments and evaluates the expression."""
        return as_lambda(self.estimator, self.arguments.filled, expression)

    def _is_ragged(self, batch: Batch) -> bool:
        return any(_differ_in_shape(batch.column(name)) for name in self.arguments.data)


def _copied(value: Any) -> Any:
    if type(value) is not np.ndarray or value.dtype.hasobject:
        return copy.deepcopy(value)
    # The distinct rows are few, so reductions are fastest with datasets adjacent in memory.
    return value.copy("F" if value.ndim > 1 and value.strides[0] <= value.itemsize else "C")


def _differ_in_shape(column: Any) -> bool:
    if not isinstance(column, list) or set(map(type, column)) <= {int, float, np.float64}:
        return False
    return len({item.shape if type(item) is np.ndarray else np.shape(item) for item in column}) > 1
