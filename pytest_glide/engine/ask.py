"""Asking a method about a span of datasets. Each replication that breaks is set apart."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..claims.base import Claim
from ..methods.answers import NO_ANSWERS, Answers, Fault, joined_by_level
from ..methods.calling import HOPELESS_AFTER, Caller, Misbehaviour
from ..methods.isolation import breakages
from ..methods.reading.base import Answer, Unreadable
from ..scenarios.batch import Batch
from ..scenarios.datasets import Datasets
from ..scenarios.seeding import GeneratorWatch
from ..scenarios.span import Span

__tracebackhide__ = True

CarryOn: TypeAlias = Callable[[int], bool]
"""Asked between calls, with the index that has been reached."""


class Method(NamedTuple):
    caller: Caller
    claim: Claim

    @property
    def name(self) -> str:
        return self.caller.estimator.name

    def on(self, datasets: Datasets) -> "Method":
        """The same method, for other datasets of its scenario."""
        if datasets is self.caller.datasets:
            return self
        return Method(replace(self.caller, datasets=datasets), self.claim)


class PartlyAnswered(KeyboardInterrupt):
    """Ctrl-C, with the answers that had been given by then."""

    def __init__(self, answers: list[Answers]) -> None:
        super().__init__()
        self.answers = answers


def ask(
    method: Method, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
) -> list[Answers]:
    """The answers at each level. With ``carry_on`` it may stop short, as for a hopeless method."""
    asking, found = _Asking(method.caller, method.claim, levels, carry_on), []
    try:
        for batch in method.caller.batches(span):
            found.append(asking.about(batch))
            if asking.stops_at(batch.start + found[-1][0].replications):
                break
    except KeyboardInterrupt as interrupt:
        found += [asking.gathered(batch)] if asking.outcomes else []
        raise PartlyAnswered(joined_by_level(found)).with_traceback(
            interrupt.__traceback__
        ) from None
    return joined_by_level(found)


def ask_batch(method: Method, batch: Batch, level: float, reseeding: int = 0) -> Answers:
    """``reseeding`` gives the method the random numbers of a replication so much later."""
    return _Asking(method.caller, method.claim, [level], None, reseeding).about(batch)[0]


@dataclass
class _Asking:
    caller: Caller
    claim: Claim
    levels: Sequence[float]
    carry_on: CarryOn | None
    reseeding: int = 0
    broken: int = 0
    """The replications so far that broke at every level."""
    outcomes: list[list[Answer | Fault]] = field(default_factory=list)
    """Those so far of the batch that a plain method is being asked about."""

    def about(self, batch: Batch) -> list[Answers]:
        watch = None if self.caller.seeds_globals else GeneratorWatch(self._seed(batch.start))
        if not self.caller.estimator.vectorized:
            return self._one_by_one(batch, watch)
        if batch.size > 1 and not self.caller.in_batches:
            return joined_by_level([self.about(batch.part(k, k + 1)) for k in range(batch.size)])
        broken, found = self.broken, self._together(batch)
        if watch and watch.were_used():
            self.caller, self.broken = self.caller.using_globals(), broken
            return self.about(batch)
        return found

    def stops_at(self, reached: int) -> bool:
        if self.carry_on is None:
            return False
        is_hopeless = self.broken == reached >= HOPELESS_AFTER and not self.caller.datasets.listing
        return is_hopeless or not self.carry_on(reached)

    def _one_by_one(self, batch: Batch, watch: GeneratorWatch | None) -> list[Answers]:
        columns = {name: batch.column(name) for name in self.caller.arguments.data}
        outcomes, carry_on = self.outcomes, self.carry_on
        for row, truth in enumerate(batch.truth):
            values, index = (
                {name: column[row] for name, column in columns.items()},
                batch.start + row,
            )
            outcome = self._at_each_level(values, truth, index)
            if watch and watch.were_used():
                self.caller, watch = self.caller.using_globals(), None
                outcome = self._at_each_level(values, truth, index)
            outcomes.append(outcome)
            if carry_on and not carry_on(index + 1):
                break
        return self.gathered(batch)

    def gathered(self, batch: Batch) -> list[Answers]:
        outcomes, self.outcomes = self.outcomes, []
        found = [_as_answers(batch, at_level) for at_level in zip(*outcomes, strict=True)]
        self.broken += min(len(answers.faults) for answers in found)
        return found

    def _at_each_level(
        self, values: dict[str, Any], truth: Any, index: int
    ) -> list[Answer | Fault]:
        """A method that is not told the level is called once, even if it raises."""
        caller, seed, outcomes = self.caller, self._seed(index), list[Answer | Fault]()
        for level in self.levels:
            if caller.arguments.level or not outcomes:
                try:
                    result, fault = caller.call(values, level, seed), None
                except breakages() as error:
                    fault = fault_of(caller, index, error)
            try:
                outcomes.append(fault or self.claim.read(result, level, None, truth))
            except breakages() as error:
                outcomes.append(fault_of(caller, index, error))
        return outcomes

    def _together(self, batch: Batch) -> list[Answers]:
        """Call once for the batch. If that fails, halve it until each culprit stands alone."""
        caller, rows = self.caller, np.arange(batch.start, batch.start + batch.size)
        values, found = caller.values(batch), list[Answers]()
        try:
            for level in self.levels:
                if caller.arguments.level or not found:
                    result = caller.call(values, level, self._seed(batch.start))
                parts = self.claim.read(result, level, batch.size, batch.truth)
                found.append(Answers(rows, parts, batch.truth, []))
            return found
        except breakages() as error:
            fault = fault_of(caller, batch.start, error)
        if batch.size == 1:
            self.broken += 1
            return [NO_ANSWERS._replace(faults=[fault]) for _ in self.levels]
        middle = batch.size // 2
        first_half = self._together(batch.part(0, middle))
        reached = batch.start + first_half[0].replications
        if reached < batch.start + middle or self.stops_at(reached):
            return first_half
        found = joined_by_level([first_half, self._together(batch.part(middle, batch.size))])
        if not found[0].faults and found[0].replications == batch.size:
            raise Misbehaviour(
                "inconsistent",
                f"{caller.estimator.name} works on each half of a batch of {batch.size} datasets, "
                f"but on the whole it {fault.what}. Datasets lie on the first axis: reduce over "
                "axis=-1, and give one answer for each.",
                fault.trace,
            )
        return found

    def _seed(self, index: int) -> int:
        return self.caller.datasets.estimator_seed(index + self.reseeding)


def _as_answers(batch: Batch, outcomes: Sequence[Answer | Fault]) -> Answers:
    faults = [outcome for outcome in outcomes if type(outcome) is Fault]
    usable = [outcome for outcome in outcomes if type(outcome) is not Fault] if faults else outcomes
    rows = np.arange(len(outcomes))
    if faults:
        rows = np.delete(rows, [fault.replication - batch.start for fault in faults])
    parts = [np.array(part) for part in zip(*usable, strict=True)]
    return Answers(batch.start + rows, parts, batch.truth[rows], faults)


def fault_of(caller: Caller, index: int, error: BaseException) -> Fault:
    if isinstance(error, Unreadable):
        remedy = f"Wrap it, as in: {caller.wrapped(error.wrapper)}" if error.wrapper else ""
        return Fault(index, str(error), trace=remedy)
    what = f"raises {type(error).__name__}: {str(error).strip()[:200]}".rstrip(": ")
    return Fault(index, what, raised=True, trace=_users_traceback(error))


def _users_traceback(error: BaseException) -> str:
    frames: Any = error.__traceback__
    package = str(Path(__file__).parent.parent)
    while frames and frames.tb_frame.f_code.co_filename.startswith(package):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).strip()
