"""Making a method's calls in other processes, through joblib."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from ..errors import whole
from ..methods.answers import Answers, joined_by_level
from ..methods.calling import RANDOM_BATCH
from ..methods.isolation import Heard, reproducible, silenced
from ..scenarios.datasets import cut
from ..scenarios.span import Span
from .ask import Method, ask
from .inputs import Reads, is_noting, loaded_sources, note, noting

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    count: int
    parallel: Any

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """The results in order, each as soon as it and those before it are done."""
        yield from self.parallel((function, task, {}) for task in tasks)

    def ask(
        self, method: Method, span: Span, levels: Sequence[float]
    ) -> tuple[list[Answers], Heard]:
        """Each worker draws its own datasets, so only the answers travel."""
        shares = list(self._shares(method, span))
        tasks = [(method, *share, levels, is_noting()) for share in shares]
        results = list(self.map(_ask_there, tasks))
        found, heard = [], Heard()
        for (start, stop), (answers, heard_there, reads) in zip(shares, results, strict=True):
            found.append(answers)
            heard += heard_there
            note(reads)
            if answers[0].replications < stop - start:
                break
        return joined_by_level(found), heard

    def _shares(self, method: Method, span: Span) -> Iterable[tuple[int, int]]:
        """A method whose batches matter gets those that it would get in this process."""
        caller, size = method.caller, -(-len(span) // self.count)
        if caller.in_batches and not caller.on_counts:
            return cut(span.start, span.stop, span.datasets.rows_block)
        if caller.in_batches:
            size = RANDOM_BATCH if caller.depends_on_batch else len(span)
        return pairwise([*range(span.start, span.stop, size), span.stop])


@contextmanager
def started(count: int, modules: Iterable[Any] = ()) -> Iterator[Workers | None]:
    """None for one, which is this process. What the ``modules`` define is sent, not imported."""
    if count != -1 and whole("workers, or -1 for one on each core,", count, 1, 100_000) == 1:
        yield None
        return
    import cloudpickle
    from joblib import Parallel, effective_n_jobs

    with ExitStack() as stack:
        for module in {m for m in modules if m is sys.modules.get(getattr(m, "__name__", ""), ())}:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        parallel = stack.enter_context(Parallel(n_jobs=count, batch_size=1, return_as="generator"))
        yield Workers(effective_n_jobs(count), parallel)


def _ask_there(
    method: Method, start: int, stop: int, levels: Sequence[float], notes_reads: bool
) -> tuple[list[Answers], Heard, Reads]:
    span, reads = Span(method.caller.datasets, start, stop), Reads()
    with reproducible(), silenced() as heard, noting(reads) if notes_reads else nullcontext():
        answers = ask(method, span, levels, lambda _: True)
    if notes_reads:
        reads.opened |= loaded_sources().keys()
    return answers, heard, reads
