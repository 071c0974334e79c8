"""A method's answers for a batch of datasets, with each replication that breaks set apart."""

import random
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..claims.base import Answer, Answers, Claim, Unreadable
from ..claims.tally import Fault
from ..methods.calling import HOPELESS_AFTER, Caller, Misbehaviour
from ..scenarios.base import Array
from ..scenarios.batch import Batch
from ..scenarios.datasets import Datasets
from ..scenarios.span import Piece

__tracebackhide__ = True

InTime: TypeAlias = Callable[[int], bool]
"""Asked between calls, with the index that has been reached."""


class Method(NamedTuple):
    caller: Caller
    claim: Claim

    def on(self, datasets: Datasets) -> "Method":
        """The same method, for other datasets of its scenario."""
        if datasets is self.caller.datasets:
            return self
        return Method(replace(self.caller, datasets=datasets), self.claim)


class Answered(NamedTuple):
    """The answers at one level, for the datasets with these indices, and the faults of the rest."""

    rows: Array
    answers: Answers
    truth: Array
    faults: list[Fault]

    @property
    def size(self) -> int:
        return len(self.rows) + len(self.faults)


def answers_on(
    method: Method, piece: Piece, levels: Sequence[float], in_time: InTime | None = None
) -> list[Answered]:
    """One for each level. With ``in_time`` it may stop short, and gives up on a hopeless method."""

    def by_batch() -> Iterator[list[Answered]]:
        for batch in method.caller.batches(piece):
            yield (found := answer(method, batch, levels, in_time))
            if in_time and not in_time(batch.start + found[0].size):
                break

    if in_time:
        return gathered(by_batch(), piece.start)
    return [joined(by_level) for by_level in zip(*by_batch(), strict=True)]


def gathered(batches: Iterable[list[Answered]], start: int) -> list[Answered]:
    """Join the answers for consecutive batches, as far as the method is worth calling."""
    parts, reached, broken = [], start, 0
    for found in batches:
        parts.append(found)
        reached += found[0].size
        broken += min(len(by_level.faults) for by_level in found)
        if _is_hopeless(reached, broken):
            break
    return [joined(by_level) for by_level in zip(*parts, strict=True)]


def answer(
    method: Method,
    batch: Batch,
    levels: Sequence[float],
    in_time: InTime | None = None,
    reseeding: int = 0,
) -> list[Answered]:
    """``reseeding`` gives the estimator the random numbers of a replication so much later."""
    random.seed(method.caller.datasets.estimator_seed(batch.start + reseeding))
    if method.caller.estimator.vectorized:
        return _together(method, batch, levels, in_time, reseeding, [])
    return _one_by_one(method, batch, levels, in_time, reseeding)


def _is_hopeless(reached: int, broken: int) -> bool:
    return broken == reached >= HOPELESS_AFTER


def joined(parts: Sequence[Answered]) -> Answered:
    faults = [fault for part in parts for fault in part.faults]
    usable = [part for part in parts if len(part.rows)] or parts[:1]
    if len(usable) == 1:
        return usable[0]._replace(faults=faults)
    rows, answers, truth, _ = zip(*usable, strict=True)
    columns = [np.concatenate(column) for column in zip(*answers, strict=True)]
    return Answered(np.concatenate(rows), columns, np.concatenate(truth), faults)


def screened(claim: Claim, answered: Answered, level: float) -> Answered:
    """Move the answers that were readable but unusable, such as NaN, to the faults."""
    rows, answers, truth, faults = answered
    if not (len(rows) and (unusable := claim.screen(answers, truth, level))):
        return answered
    found = [Fault(int(rows[position]), what) for position, what in unusable.items()]
    kept = np.delete(np.arange(len(rows)), list(unusable))
    return Answered(rows[kept], [part[kept] for part in answers], truth[kept], faults + found)


def _one_by_one(
    method: Method, batch: Batch, levels: Sequence[float], in_time: InTime | None, reseeding: int
) -> list[Answered]:
    caller, read = method.caller, method.claim.read
    columns = {name: batch.column(name) for name in caller.arguments.data}
    by_level: list[tuple[float, list[Answer], list[Fault]]] = [(at, [], []) for at in levels]
    refit = bool(caller.arguments.level)
    for row, truth in enumerate(batch.truth):
        values, index = {name: column[row] for name, column in columns.items()}, batch.start + row
        seed, fitted = caller.datasets.estimator_seed(index + reseeding), False
        for level, answers, faults in by_level:
            try:
                if refit or not fitted:
                    result, fitted = caller.call(values, level, seed), True
                answers.append(read(result, level, None, truth))
            except (Exception, SystemExit) as error:
                faults.append(fault_of(caller, index, error, traced=not faults))
        if in_time and not in_time(index + 1):
            break
    found = []
    for _, answers, faults in by_level:
        rows = np.delete(np.arange(row + 1), [fault.replication - batch.start for fault in faults])
        parts = [np.array(part) for part in zip(*answers, strict=True)]
        found.append(Answered(batch.start + rows, parts, batch.truth[rows], faults))
    return found


def _together(
    method: Method,
    batch: Batch,
    levels: Sequence[float],
    in_time: InTime | None,
    reseeding: int,
    culprits: list[int],
) -> list[Answered]:
    """Call once for the batch. If that fails, halve it until each culprit stands alone."""
    (caller, claim), rows = method, np.arange(batch.start, batch.start + batch.size)
    values, seed = caller.values(batch), caller.datasets.estimator_seed(batch.start + reseeding)
    found: list[Answered] = []
    try:
        for level in levels:
            if caller.arguments.level or not found:
                result = caller.call(values, level, seed)
            answers = claim.read(result, level, batch.size, batch.truth)
            found.append(Answered(rows, answers, batch.truth, []))
        return found
    except (Exception, SystemExit) as error:
        fault = fault_of(caller, batch.start, error, traced=not culprits)
    if batch.size == 1:
        culprits.append(batch.start)
        return [Answered(rows[:0], [], batch.truth[:0], [fault]) for _ in levels]
    middle = batch.size // 2
    halves = [_together(method, batch.part(0, middle), levels, in_time, reseeding, culprits)]
    reached = batch.start + halves[0][0].size
    if in_time and (_is_hopeless(reached, len(culprits)) or not in_time(reached)):
        return halves[0]
    halves.append(
        _together(method, batch.part(middle, batch.size), levels, in_time, reseeding, culprits)
    )
    found = [joined(by_level) for by_level in zip(*halves, strict=True)]
    if not found[0].faults:
        raise Misbehaviour(
            "inconsistent",
            f"{caller.estimator.name} works on each half of a batch of {batch.size} datasets, "
            f"but on the whole it {fault.what}. Datasets lie on the first axis: reduce over "
            "axis=-1, and give one answer for each.",
            fault.trace,
        )
    return found


def fault_of(caller: Caller, index: int, error: BaseException, traced: bool) -> Fault:
    if not isinstance(error, Unreadable):
        what = f"raises {type(error).__name__}: {str(error).strip()[:200]}".rstrip(": ")
        return Fault(index, what, _users_traceback(error) if traced else "")
    what = str(error)
    wrapper = f"Wrap it, as in: {caller.wrapped(error.wrapper)}" if traced and error.wrapper else ""
    return Fault(index, what, wrapper)


def _users_traceback(error: BaseException) -> str:
    frames: Any = error.__traceback__
    package = Path(__file__).parent.parent
    while frames and Path(frames.tb_frame.f_code.co_filename).is_relative_to(package):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).strip()
