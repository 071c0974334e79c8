"""Making an estimator's calls in other processes, through joblib."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, TypeVar

from ..methods.isolation import Heard, reproducible, silenced
from ..scenarios.batch import Batch
from ..scenarios.span import Piece
from .answering import Answered, Method, answer, gathered

T = TypeVar("T")

_ONE_AT_A_TIME = threading.RLock()
"""Seeds and standard streams belong to a whole process, and Dask may run threads in it."""


@dataclass(frozen=True)
class Workers:
    count: int
    parallel: Any

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> list[T]:
        return list(self.parallel((_alone, (function, *task), {}) for task in tasks))

    def answers_on(
        self, method: Method, piece: Piece, levels: Sequence[float]
    ) -> tuple[list[Answered], Heard]:
        """A vectorized method gets the batches that it would get in this process."""
        share = -(-(piece.stop - piece.start) // self.count)

        def parts() -> Iterator[Batch]:
            for batch in method.caller.batches(piece):
                size = batch.size if method.caller.estimator.vectorized else share
                yield from (batch.part(first, first + size) for first in range(0, batch.size, size))

        results = self.map(_heard_answering, ((method, part, levels) for part in parts()))
        found = gathered((answered for answered, _, _ in results), piece.start)
        wanted = [heard for _, heard, start in results if start < piece.start + found[0].size]
        return found, reduce(add, wanted)


@contextmanager
def started(count: int) -> Iterator[Workers]:
    from joblib import Parallel, effective_n_jobs

    with Parallel(n_jobs=count, batch_size=1) as parallel:
        yield Workers(effective_n_jobs(count), parallel)


def _alone(function: Callable[..., T], *arguments: Any) -> T:
    with _ONE_AT_A_TIME:
        return function(*arguments)


def _heard_answering(
    method: Method, batch: Batch, levels: Sequence[float]
) -> tuple[list[Answered], Heard, int]:
    with reproducible(), silenced() as heard:
        return answer(method, batch, levels, lambda _: True), heard, batch.start
