"""Running every method of a plan on one span of datasets."""

from collections.abc import Callable, Sequence

import numpy as np

from ..claims.base import Claim
from ..measures.tally import Scored, Scores, tallied
from .answering import HOPELESS_AFTER, Answered, CarryOn, Method, answer, joined, screened
from .datasets import Piece
from .isolation import reproducible, silenced
from .plan import Key, Plan, Span, Summary

__tracebackhide__ = True


def measure(plan: Plan, span: Span, in_time: Callable[[int], bool] = lambda _: True) -> Summary:
    """It stops short if ``in_time`` says so, or if the tested method has only ever broken."""
    summary = Summary(span.start)
    with reproducible():
        for start, stop in plan.pieces(span.start, span.stop):
            summary += _measure_piece(plan, Piece(plan.source, start, stop), span.levels, in_time)
            if summary.stop < stop:
                break
    return summary


def _measure_piece(
    plan: Plan, piece: Piece, levels: Sequence[float], in_time: Callable[[int], bool]
) -> Summary:
    def carry_on(reached: int, broken: int) -> bool:
        return not broken == reached >= HOPELESS_AFTER and in_time(reached)

    tested, *baselines = plan.methods
    with silenced() as heard:
        given = [_answers(tested, piece, piece.stop, levels, carry_on)]
    stop = piece.start + given[0][0].size
    with silenced():
        given += [_answers(other, piece, stop, levels, lambda *_: True) for other in baselines]
        tallies = {}
        for level, answered in zip(levels, zip(*given, strict=True), strict=True):
            by_method = [
                _scored(method.claim, found, level)
                for method, found in zip(plan.methods, answered, strict=True)
            ]
            for part, (own, *others) in enumerate(zip(*by_method, strict=True)):
                paired = tallied(own, others[0] if others else None)
                tallies[Key(level, part)] = (paired, *map(tallied, others))
    return Summary(stop, tallies, heard)


def _answers(
    method: Method, piece: Piece, stop: int, levels: Sequence[float], carry_on: CarryOn
) -> list[Answered]:
    parts, earlier = [], 0
    for batch in method.caller.batches(piece, stop):
        parts.append(
            answer(method, batch, levels, lambda at, broken, e=earlier: carry_on(at, e + broken))  # type: ignore[misc]
        )
        reached = batch.start + parts[-1][0].size
        earlier += min(len(found.faults) for found in parts[-1])
        if reached < batch.start + batch.size or not carry_on(reached, earlier):
            break
    return [joined(by_level) for by_level in zip(*parts, strict=True)]


def _scored(claim: Claim, answered: Answered, level: float) -> list[Scored]:
    rows, answers, truth, faults = screened(claim, answered, level)
    if not len(rows):
        return [Scored(rows, Scores(np.zeros(0, bool)), faults) for _ in claim.coordinates]
    return [Scored(rows, scores, faults) for scores in claim.score(answers, truth, level)]
