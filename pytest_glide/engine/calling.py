"""Calling an estimator in its form: plain, vectorized, or on counts."""

import copy
import random
import traceback
from collections.abc import Callable, Iterator, Sequence
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from ..registry import Estimator
from ..scenarios.stream import Stream
from .answers import Answers, Fault, joined, screened
from .arguments import match_arguments
from .batch import Batch
from .datasets import Datasets
from .returns import Unreadable, read_estimate, read_interval

__tracebackhide__ = True

HOPELESS_AFTER = 50
"""An estimator that breaks on this many datasets from the first one on is not called again."""
RANDOMISED_BATCH = 500
"""A bootstrap holds thousands of draws for each dataset, so it gets fewer datasets at a time."""


class Misbehaviour(Exception):
    """A fault of the estimator as a whole, rather than of one replication."""

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace


class Caller:
    def __init__(self, estimator: Estimator, datasets: Datasets) -> None:
        self.estimator = estimator
        self.datasets = datasets
        self.arguments = match_arguments(estimator, datasets)
        self.on_counts = self.arguments.counts is not None and datasets.tabulation is not None
        scenario = datasets.scenario
        self.shape = (scenario.steps,) if isinstance(scenario, Stream) else ()
        self.first_step = scenario.start if isinstance(scenario, Stream) else 1
        self._traces: dict[str, str] = {}
        self._broken_in_a_row = 0

    @property
    def hopeless(self) -> bool:
        return self._broken_in_a_row >= HOPELESS_AFTER

    def batches(self, start: int, stop: int) -> Iterator[Batch]:
        whole = (
            [self.datasets.counts(start, stop)]
            if self.on_counts
            else self.datasets.rows(start, stop)
        )
        for batch in whole:
            size = RANDOMISED_BATCH if self.arguments.random else batch.size
            if self.estimator.vectorized and any(
                _ragged(batch.column(n)) for n in self.arguments.data
            ):
                size = 1
            yield from (batch.part(first, first + size) for first in range(0, batch.size, size))

    def run(
        self, start: int, stop: int, levels: Sequence[float], carry_on: Callable[[int], bool]
    ) -> list[Answers]:
        """Answer at each level, for datasets from ``start`` until ``stop`` or told to end."""
        parts = []
        for batch in self.batches(start, stop):
            parts.append(self.answer(batch, levels, carry_on))
            end = batch.start + len(parts[-1][0].lower)
            if end < batch.start + batch.size or self.hopeless or not carry_on(end):
                break
        return [joined(list(by_level)) for by_level in zip(*parts, strict=True)]

    def run_all(self, start: int, stop: int, levels: Sequence[float]) -> list[Answers]:
        """Answer for every dataset, as a method must that is paired with another."""
        # No dataset has this index, so the count stays put and it is never given up on.
        self._broken_in_a_row = -1
        return self.run(start, stop, levels, lambda _: True)

    def answer(
        self,
        batch: Batch,
        levels: Sequence[float],
        carry_on: Callable[[int], bool] = lambda _: True,
        attempt: int = 0,
    ) -> list[Answers]:
        """Another ``attempt`` gives the estimator other random numbers."""
        random.seed(self.datasets.estimator_seed(batch.start + attempt))
        if self.estimator.vectorized:
            answers = self._together(batch, levels, attempt)
        else:
            answers = self._one_by_one(batch, levels, carry_on)
        answers = [screened(by_level, batch.start, self.first_step) for by_level in answers]
        for fault in min((by_level.faults for by_level in answers), key=len):
            self._count_broken(fault.replication)
        return answers

    def call(self, values: dict[str, Any], level: float, seed: int) -> Any:
        """Call with copies, so that an estimator may write into its inputs."""
        arguments = self.arguments
        named = {name: _copied(value) for name, value in values.items()}
        for name in arguments.constants:
            named[name] = _copied(self.datasets.constants[name])
        for name in arguments.level:
            named[name] = level if name == "confidence_level" else round(1 - level, 12)
        for name in arguments.random:
            named[name] = np.random.default_rng(seed) if name == "rng" else seed
        positional = [named.pop(name) for name in arguments.positional]
        np.random.seed(seed + 2**31)
        return self.estimator.function(*positional, **named)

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

    def _one_by_one(
        self, batch: Batch, levels: Sequence[float], carry_on: Callable[[int], bool]
    ) -> list[Answers]:
        columns = {name: batch.column(name) for name in self.arguments.data}
        answers = [_unanswered((batch.size, *self.shape), []) for _ in levels]
        by_level = list(zip(levels, answers, strict=True))
        refit, shape = bool(self.arguments.level), self.shape
        for row, index in enumerate(range(batch.start, batch.start + batch.size)):
            values = {name: column[row] for name, column in columns.items()}
            seed, fitted, usable = self.datasets.estimator_seed(index), False, False
            for level, (lower, upper, estimates, broken) in by_level:
                try:
                    if refit or not fitted:
                        result = self.call(values, level, seed)
                        estimate, fitted = read_estimate(result, shape), True
                    lower[row], upper[row] = read_interval(result, level, shape)
                    estimates[row], usable = estimate, True
                except (Exception, SystemExit) as error:
                    broken.append(self._fault(index, error))
            if not usable:
                self._count_broken(index)
            if self.hopeless or not carry_on(index + 1):
                break
        done = slice(row + 1)
        return [Answers(a.lower[done], a.upper[done], a.estimate[done], a.faults) for a in answers]

    def _together(self, batch: Batch, levels: Sequence[float], attempt: int) -> list[Answers]:
        """Call once for the batch. If that fails, halve it until each culprit stands alone."""
        shape, values = (batch.size, *self.shape), self.values(batch)
        answers: list[Answers] = []
        seed = self.datasets.estimator_seed(batch.start + attempt)
        try:
            for level in levels:
                if self.arguments.level or not answers:
                    result = self.call(values, level, seed)
                    estimate = np.broadcast_to(read_estimate(result, shape), shape)
                answers.append(Answers(*read_interval(result, level, shape), estimate, []))
            return answers
        except (Exception, SystemExit) as error:
            fault = self._fault(batch.start, error)
        if batch.size == 1:
            self._count_broken(batch.start)
            return [_unanswered(shape, [fault]) for _ in levels]
        halves = [self._together(batch.part(0, batch.size // 2), levels, attempt)]
        if not self.hopeless:
            halves.append(self._together(batch.part(batch.size // 2, batch.size), levels, attempt))
        answers = [joined(list(by_level)) for by_level in zip(*halves, strict=True)]
        if not answers[0].faults:
            raise Misbehaviour(
                f"{self.estimator.name} works on each half of a batch of {batch.size} datasets, "
                f"but on the whole it {fault.what}. Datasets lie on the first axis: reduce over "
                "axis=-1, and return (lower, upper).",
                fault.trace,
            )
        return answers

    def _count_broken(self, index: int) -> None:
        self._broken_in_a_row += index == self._broken_in_a_row

    def _fault(self, index: int, error: BaseException) -> Fault:
        if isinstance(error, Unreadable):
            hint = ""
            if "wrong shape" in str(error) and self.shape:
                hint = ". A stream needs one bound for each label count, on the last axis"
            elif "wrong shape" in str(error) and self.estimator.vectorized:
                hint = ", so it may mix up its axes"
            return Fault(index, f"{error}{hint}")
        what = f"raises {type(error).__name__}"
        if what not in self._traces:
            self._traces[what] = _users_traceback(error)
        return Fault(index, f"{what}: {str(error).strip()[:200]}".rstrip(": "), self._traces[what])


def _unanswered(shape: tuple[int, ...], faults: list[Fault]) -> Answers:
    lower, upper, estimate = np.full((3, *shape), nan)
    return Answers(lower, upper, estimate, faults)


def _users_traceback(error: BaseException) -> str:
    frames, engine = error.__traceback__, Path(__file__).parent
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == engine:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).strip()


def _copied(value: Any) -> Any:
    if type(value) is not np.ndarray:
        return copy.deepcopy(value)
    # The distinct rows are few, so reductions are fastest with datasets adjacent in memory.
    return value.copy("F" if value.ndim > 1 and value.strides[0] <= value.itemsize else "C")


def _ragged(column: Any) -> bool:
    return isinstance(column, list) and len(set(map(np.shape, column))) > 1
