"""Running one replication alone, with nothing caught."""

import sys
from collections.abc import Sequence
from types import FrameType, TracebackType
from typing import Any, NoReturn

import numpy as np

from ..claims.base import Claim, screened
from ..claims.scores import by_coordinate
from ..methods.answers import Answers
from ..methods.calling import Caller
from ..methods.isolation import reproducible
from ..methods.reading.base import Unreadable
from .ask import fault_of

__tracebackhide__ = True


class BadReplication(AssertionError):
    """The answer was wrong or unusable. Its traceback ends where the estimator returned."""


def replay(caller: Caller, claim: Claim, index: int, levels: Sequence[float]) -> str:
    """Raise if the estimator raises or misses. Otherwise say what it returned."""
    intro = f"In replication {index} of {caller.datasets.scenario}, {caller.estimator.name}"
    with reproducible():
        batch, size = caller.alone(index), 1 if caller.estimator.vectorized else None
        values, truth = caller.values(batch), batch.truth
        for level in levels:
            seed = caller.datasets.estimator_seed(index)
            result, frame = _watched(caller, values, level, seed)
            try:
                answer = claim.read(result, level, size, truth if size else truth[0])
            except Unreadable as error:
                _stop_in(frame, f"{intro} {fault_of(caller, index, error).what}.")
            answers = [np.asarray(part if size else [part]) for part in answer]
            for fault in screened(
                claim, Answers(np.array([index]), answers, truth, []), level
            ).faults:
                _stop_in(frame, f"{intro} {fault.what}.")
            said = f"{intro} {claim.describe(tuple(part[0] for part in answers), truth[0], level)}."
            scores = by_coordinate(claim.score(answers, truth, level), 1, len(claim.coordinates))
            if scores.missed.any():
                _stop_in(frame, said)
    return said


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
