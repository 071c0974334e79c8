"""Reading a test's p-value or decision, once or at each step of a stream."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np

from ...scenarios.base import Array
from ..first_calls import FirstCalls
from .adapters import DECISIONS, P_VALUES, entry
from .base import Answer, Unreadable, WrongShape
from .hints import lacking
from .numbers import as_array, batched, shaped

__tracebackhide__ = True

REJECTING_LEVELS = (0.0, -1e-12)
"""Every test rejects at α = 1, or just above it if it asks whether p < α."""


class Form(IntEnum):
    """How an answer was given."""

    DECISION = 0
    """As a bool. It stands as a p-value of 0 if it rejects, and else of 1."""
    WHOLE_NUMBER = 1
    BARE_FLOAT = 2
    NAMED = 3
    """Under a name, and so a p-value beyond doubt."""
    DOUBTFUL_FLOAT = 4
    """As a bare float, by a test whose first answer could have been a decision."""


@dataclass(frozen=True)
class PValueReader:
    """Reads a p-value, and the form in which it was given.

    Parameters
    ----------
    shape
        That of one dataset's p-values: ``()``, or the steps of a stream.
    bare
        The form of a float that has no name.

    Examples
    --------
    >>> PValueReader().read({"p_value": 0.03}, 0.95, None, None)
    (0.03, <Form.NAMED: 3>)
    """

    parts: ClassVar[tuple[str, ...]] = ("pvalue", "form")

    shape: tuple[int, ...] = ()
    bare: Form = Form.BARE_FLOAT

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        held = _held(returned)
        form = self.bare if held is returned else Form.NAMED
        if isinstance(held, float) and size is None and not self.shape:
            return held, form
        if isinstance(held, tuple) and len(held) != (self.shape[0] if self.shape else size):
            raise Unreadable(
                f"returns {len(held)} values, and which is the p-value cannot be told",
                "{call}[<position of the p-value>]",
            )
        try:
            array = as_array(held)
            if array.dtype.kind not in "bfiu":
                raise lacking(held, "a p-value or a bool")
            values = shaped(array, batched(size, self.shape), "an answer")
        except WrongShape as error:
            raise error.hinted(size, "answer" if self.shape else "") from None
        if array.dtype == bool:
            values, form = 1 - values, Form.DECISION
        elif array.dtype.kind != "f" and held is returned:
            form = Form.WHOLE_NUMBER
        return values, form if size is None else np.full(size, form.value)

    def follows_level(self, returned: Any) -> bool:
        return as_array(_held(returned)).dtype != bool


def p_value_reader(first: FirstCalls, steps: int | None = None) -> PValueReader:
    """The reader for a test's answers, set by what its first calls show.

    Parameters
    ----------
    first
        The test's first calls.
    steps
        The length of the stream, if the test answers at each step of one.

    Returns
    -------
    A reader whose parts are ``pvalue`` and ``form``.
    """
    reader = PValueReader(() if steps is None else (steps,))
    if only_zeros_and_ones_is_ambiguous(first, reader):
        return replace(reader, bare=Form.DOUBTFUL_FLOAT)
    return reader


def only_zeros_and_ones_is_ambiguous(first: FirstCalls, reader: PValueReader) -> bool:
    """Whether a test that is told the level may be giving its decisions as floats.

    A 0 that means "do not reject" turns into 1 where every test rejects. A p-value of 0 stays.
    """
    if not first.told_level:
        return False
    for index, _, (p, form) in first.answers(reader):
        if not _are_zeros_and_ones(p, form) or np.all(form == Form.WHOLE_NUMBER):
            return False
        if np.any(p != 0):
            return True
        results = ((first.returned(index, level), level) for level in REJECTING_LEVELS)
        answers = (first.read(reader, index, result, level) for result, level in results)
        return any(answer is None or np.any(answer[0] != 0) for answer in answers)
    return True


def ambiguity(pvalue: Array, form: Array) -> str:
    """Why a run's answers cannot be trusted: a 1 that means "reject" reads as the opposite.

    Parameters
    ----------
    pvalue, form
        The parts of the first answers, with the datasets on the first axis.

    Returns
    -------
    What completes "The estimator ...", or "" if there is no doubt.

    Examples
    --------
    >>> ambiguity(np.array([0.0, 0.0]), np.full(2, Form.BARE_FLOAT))
    ''
    >>> ambiguity(np.array([0.0, 1.0]), np.full(2, Form.BARE_FLOAT))[:32]
    'returns only the numbers 0 and 1'
    """
    is_mixed = (pvalue == 0).any() and (pvalue == 1).any()
    is_doubtful = is_mixed or np.any(form != Form.BARE_FLOAT)
    if not (is_doubtful and _are_zeros_and_ones(pvalue, form)):
        return ""
    return (
        "returns only the numbers 0 and 1, which could be p-values or decisions. Return a "
        "bool for a decision, or for a p-value a result with .pvalue."
    )


def _are_zeros_and_ones(p: Any, form: Any) -> bool:
    """Bare ones. A monitor may give NaN at the steps before it is watched."""
    is_bare = (form != Form.DECISION) & (form != Form.NAMED)
    return bool(np.all(is_bare) and np.all((p == 0) | (p == 1) | np.isnan(p)))


def _held(returned: Any) -> Any:
    if isinstance(returned, float):
        return returned
    if (p := entry(returned, P_VALUES)) is not None:
        return p
    for name in DECISIONS:
        if (found := entry(returned, [name])) is not None:
            array = as_array(found)
            if not np.isin(array, (0, 1)).all():
                raise Unreadable(f"returns {name} that are not all True or False")
            return array.astype(bool)
    return returned
