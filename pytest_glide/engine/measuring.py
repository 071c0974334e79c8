"""Running every method of a plan on one span of datasets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..claims.base import Claim
from ..measures.tally import Scored, Scores, tallied
from .answering import Answered, answers_on, screened
from .datasets import Piece
from .guiding import Key, compared
from .isolation import silenced
from .plan import Plan, Span, Summary
from .workers import Workers

__tracebackhide__ = True


def measure(
    plan: Plan,
    span: Span,
    in_time: Callable[[int], bool] = lambda done: True,
    workers: Workers | None = None,
) -> Summary:
    """It stops short if ``in_time`` says so, or if the tested method has only ever broken."""
    summary = Summary(span.start)
    for start, stop in plan.pieces(span.start, span.stop):
        summary += _measure_piece(plan, span, Piece(plan.source, start, stop), in_time, workers)
        if summary.stop < stop:
            break
    return summary


def _measure_piece(
    plan: Plan, span: Span, piece: Piece, in_time: Callable[[int], bool], workers: Workers | None
) -> Summary:
    (tested, *baselines), levels = plan.methods, span.levels
    if workers:
        own, heard = workers.answers_on(tested, piece, levels)
    else:
        with silenced() as heard:
            own = answers_on(tested, piece, levels, in_time)
    piece = piece.up_to(piece.start + own[0].size)
    with silenced():
        given = [own, *(answers_on(other, piece, levels) for other in baselines)]
        scored: dict[Key, tuple[Scored, ...]] = {}
        for level, answered in zip(levels, zip(*given, strict=True), strict=True):
            claims = (method.claim for method in plan.methods)
            by_method = map(_scored, claims, answered, [level] * len(given))
            scored |= {Key(level, k): cell for k, cell in enumerate(zip(*by_method, strict=True))}
        guided = {}
        if plan.guides and span.predictions:
            first = {key: cell[0] for key, cell in scored.items()}
            guided = compared(plan.guides, span.predictions, piece, first)
    tallies, listing = {}, plan.source.listing
    for key, (first_scored, *others) in scored.items():
        paired = tallied(first_scored, others[0] if others else None, listing)
        if key in guided:
            paired = replace(paired, guided=guided[key])
        tallies[key] = (paired, *(tallied(other, None, listing) for other in others))
    return Summary(piece.stop, tallies, heard)


def _scored(claim: Claim, answered: Answered, level: float) -> list[Scored]:
    rows, answers, truth, faults = screened(claim, answered, level)
    if not len(rows):
        return [Scored(rows, Scores(np.zeros(0, bool)), faults) for _ in claim.coordinates]
    return [Scored(rows, scores, faults) for scores in claim.score(answers, truth, level)]
