"""Running one replication alone, with nothing caught."""

import sys
from collections.abc import Sequence
from types import FrameType, TracebackType
from typing import Any, NoReturn

import numpy as np

from .calling import Caller
from .isolation import reproducible, seed_global_generators
from .returns import Unreadable, read_interval

__tracebackhide__ = True


class BadReplication(AssertionError):
    """The interval missed or was unusable. Its traceback ends where the estimator returned."""


def replay(caller: Caller, index: int, levels: Sequence[float]) -> str:
    """Raise if the estimator raises or misses. Otherwise say what it returned."""
    datasets, first_step = caller.datasets, caller.first_step
    shape = (1, *caller.shape) if caller.estimator.vectorized else caller.shape
    intro = f"In replication {index} of {datasets.scenario}, {caller.estimator.name}"
    with reproducible():
        values = caller.values(next(caller.batches(index, index + 1)))
        truth = float(np.ravel(datasets.truth(index, index + 1))[0])
        for level in levels:
            seed_global_generators(seed := datasets.estimator_seed(index))
            result, frame = _watched(caller, values, level, seed)
            try:
                lower, upper = map(np.ravel, read_interval(result, level, shape))
            except Unreadable as error:
                _stop_in(frame, f"{intro} {error}.")
            missed = ~((lower <= truth) & (truth <= upper))[first_step - 1 :]
            at = first_step - 1 + int(missed.argmax()) if missed.any() else len(lower) - 1
            where = f" at step {at + 1}" if caller.shape else ""
            said = f"{intro} returns ({lower[at]:.6g}, {upper[at]:.6g}){where} at level {level:g}"
            if missed.any():
                _stop_in(frame, f"{said}, which misses the truth, {truth:.6g}.")
    return f"{said}, which holds the truth, {truth:.6g}."


def _watched(
    caller: Caller, values: dict[str, Any], level: float, seed: int
) -> tuple[Any, FrameType | None]:
    """Call the estimator and keep its frame, so that a debugger can show its variables."""
    frames: list[FrameType | None] = [None]

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_back and frame.f_back.f_code is Caller.call.__code__:
            frames[0] = frame

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        return caller.call(values, level, seed), frames[0]
    finally:
        sys.setprofile(previous)


def _stop_in(frame: FrameType | None, message: str) -> NoReturn:
    inside = frame and TracebackType(None, frame, frame.f_lasti, frame.f_lineno)
    raise BadReplication(message).with_traceback(inside) from None
