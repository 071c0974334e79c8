"""What a method in a study gives: an estimate, an interval, a p-value, or several of these.

Each is read as a check would read it, so that the two share their stored answers.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..cells import Check
from ..checks.questions.base import Question
from ..claims.base import BuiltIn, Claim, Terms
from ..claims.decisions import not_p_values
from ..claims.estimates import not_finite
from ..claims.intervals import unusable
from ..claims.scores import Scores
from ..criteria.base import Criterion
from ..criteria.bounded_mean import mean_at_most
from ..criteria.rule import Rule
from ..errors import InputError
from ..methods.answers import Answers
from ..methods.calling import Caller
from ..methods.first_calls import MOST_UNSETTLED, FirstCalls
from ..methods.reading import adapters
from ..methods.reading.base import Answer, Reader
from ..methods.reading.bounds import IntervalReader, interval_reader
from ..methods.reading.estimates import EstimateReader
from ..methods.reading.p_values import Form, PValueReader, ambiguity, p_value_reader
from ..scenarios.base import Array

__tracebackhide__ = True


def _p_values_in(result: Any) -> Any:
    """statsmodels and linearmodels say ``pvalues``, and pyfixest has a method."""
    found = adapters.entry(result, (*adapters.P_VALUES, "pvalues"))
    if found is None and callable(getattr(result, "pvalue", None)):
        return result.pvalue()
    return found


FURTHER_PARTS: Mapping[str, Callable[[Any], Any]] = {
    "estimate": adapters.estimate_in,
    "se": adapters.standard_error_in,
    "pvalue": _p_values_in,
}


@dataclass(frozen=True)
class FullerReader:
    """Adds what a result offers beyond the parts that a check would read."""

    main: Reader
    further: tuple[str, ...]
    numbers: IntervalReader
    """It matches each further part to the coordinates of the truth."""

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return *self.main.parts, *self.further

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        further = (self.numbers.extra(FURTHER_PARTS[n], returned, None, size) for n in self.further)
        return *self.main.read(returned, level, size, truth), *further

    def follows_level(self, returned: Any) -> bool:
        return self.main.follows_level(returned)


@dataclass(frozen=True)
class Measured(BuiltIn):
    """It is never judged. Its misses only tell the store which answers to ask for again."""

    @property
    def terms(self) -> Terms:
        return Terms("answer")

    @property
    def gives_bounds(self) -> bool:
        return self.parts[0] == "lower"

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        if self.gives_bounds:
            return unusable(answers[0], answers[1])
        return (not_p_values if self.parts[0] == "pvalue" else not_finite)(answers[0])

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        if not self.gives_bounds or truth.dtype == object:
            return Scores(np.zeros(len(truth), bool))
        missed = (truth < answers[0]) | (answers[1] < truth)
        return Scores(np.asarray(missed.reshape(len(truth), -1).any(axis=1)))


@dataclass(frozen=True)
class Measuring(Question):
    """No question at all: whatever the method gives is kept."""

    replications: int
    stated_as = "level=0.95"

    @property
    def check(self) -> Check:
        return "coverage"

    def criterion(self, rule: Rule, level: float) -> Criterion:
        """The store confirms old answers as closely as it would for a check of coverage."""
        return mean_at_most(rule, 1 - level, 1 - level)

    def claim(self, first: FirstCalls) -> Claim:
        """The first result that holds a number shows what the method gives.

        In a hard setting that may come late, and the fits that worked must still be counted.
        """
        truth, level, unreadable = first.caller.datasets.truth, first.levels[0], 0
        plain = IntervalReader(truth.value.shape, truth.names if truth.labels else ())
        for index in range(self.replications):
            if (result := first.returned(index, level)) is None:
                continue
            read = partial(first.read, index=index, result=result, level=level)
            candidates = _candidates(read, plain, has_truth=truth.given is not None)
            reader, answer = next(((r, a) for r in candidates if (a := read(r))), (None, None))
            if reader is None or answer is None:
                if (unreadable := unreadable + 1) == MOST_UNSETTLED:
                    break
            elif not np.isnan(answer[0]).all():
                return Measured(_fuller(_settled_reader(reader, first), result, plain))
        return Measured(plain)

    def settled(
        self, first: FirstCalls, claim: Claim, stated: bool
    ) -> tuple[Caller, tuple[float, ...]]:
        caller = first.caller
        if claim.parts[0] != "estimate":
            return super().settled(first, claim, stated)
        if caller.arguments.optional_alpha:
            # An estimate has no level, so this alpha is more likely a penalty.
            untold = replace(caller.arguments, level={}, optional_alpha=False)
            caller = replace(caller, arguments=untold)
        return caller, tuple(first.levels)


def confirm_p_values(name: str, claim: Claim, answers: Answers) -> None:
    if claim.parts[0] != "pvalue" or not len(answers.rows):
        return
    if doubt := ambiguity(*answers.parts[:2]):
        raise InputError(f"{name} {doubt}")


def _candidates(
    read: Callable[[Reader], Answer | None], plain: IntervalReader, has_truth: bool
) -> Iterator[Reader]:
    """In order of preference. Only a truth tells a bare estimate from a bare p-value."""
    yield from (replace(plain, axis=axis) for axis in range(len(plain.shape) + 2))
    tested = read(PValueReader())
    form = None if tested is None else np.max(tested[1])
    if form == Form.DECISION or (form != Form.NAMED and not has_truth):
        yield PValueReader()
    yield EstimateReader(plain.shape, plain.names)
    yield PValueReader()


def _settled_reader(reader: Reader, first: FirstCalls) -> Reader:
    """One of the same kind that has looked at the first calls, as a check's does."""
    if isinstance(reader, IntervalReader):
        return interval_reader(first, first.caller.datasets.truth)
    return p_value_reader(first) if isinstance(reader, PValueReader) else reader


def _fuller(main: Reader, result: Any, plain: IntervalReader) -> Reader:
    further = []
    for name in (name for name in FURTHER_PARTS if name not in main.parts):
        with suppress(Exception):
            further += [name] * (FURTHER_PARTS[name](result) is not None)
    return FullerReader(main, tuple(further), plain) if further else main
