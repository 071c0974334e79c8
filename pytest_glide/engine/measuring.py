"""Running every method of a plan on one span of datasets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..claims.base import Claim
from ..claims.tally import Scored, Scores, tallied
from ..errors import InputError
from ..methods.isolation import silenced
from ..scenarios.base import Array
from ..scenarios.span import Piece
from .answering import Answered, Method, answers_on, joined, screened
from .guiding import Key, compared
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
        given = [(own, piece.costs()), *(_beside(other, piece, levels) for other in baselines)]
        by_method = [
            _scored(method.claim, levels, *found, piece.start)
            for method, found in zip(plan.methods, given, strict=True)
        ]
        scored = {key: [each[key] for each in by_method] for key in by_method[0]}
        guided = {}
        if plan.guides and span.predictions:
            first = {key: cell[0] for key, cell in scored.items()}
            guided = compared(plan.guides, span.predictions, piece, first)
    tallies, listing = {}, plan.source.listing
    for key, (first_scored, *others) in scored.items():
        baseline = _per_cost(plan, others[0], given[1][1], given[0][1], piece) if others else None
        paired = tallied(first_scored, baseline, listing)
        if key in guided:
            paired = replace(paired, guided=guided[key])
        tallies[key] = (paired, *(tallied(other, None, listing) for other in others))
    return Summary(piece.stop, tallies, heard)


def _beside(
    method: Method, piece: Piece, levels: Sequence[float]
) -> tuple[list[Answered], Array | None]:
    """A baseline's answers and costs. One with a design of its own has pieces of another size."""
    source = method.caller.datasets
    if source is piece.datasets:
        return answers_on(method, piece, levels), piece.costs()
    parts = (Piece(source, *edges) for edges in source.pieces(piece.start, piece.stop))
    answered, costs = zip(*((answers_on(method, p, levels), p.costs()) for p in parts), strict=True)
    by_level = [joined(found) for found in zip(*answered, strict=True)]
    return by_level, np.concatenate(costs) if source.has_cost else None


def _scored(
    claim: Claim, levels: Sequence[float], by_level: list[Answered], costs: Array | None, start: int
) -> dict[Key, Scored]:
    found = {}
    for level, answered in zip(levels, by_level, strict=True):
        rows, answers, truth, faults = screened(claim, answered, level)
        nothing = [Scores(np.zeros(0, bool))] * len(claim.coordinates)
        for k, scores in enumerate(claim.score(answers, truth, level) if len(rows) else nothing):
            if costs is not None:
                spent = {"cost": costs[rows - start], "cost squared": costs[rows - start] ** 2}
                scores = replace(scores, summed={**scores.summed, **spent})
            found[Key(level, k)] = Scored(rows, scores, faults)
    return found


def _per_cost(
    plan: Plan, baseline: Scored, its_costs: Array | None, own_costs: Array | None, piece: Piece
) -> Scored:
    """The baseline as wide as it would be with the tested design's budget: width ∝ 1/√cost."""
    scale: Any = plan.label_ratio
    if scale == 1:
        return baseline
    if scale is None:
        assert its_costs is not None and own_costs is not None  # noqa: PT018
        theirs, ours = its_costs.mean(), own_costs.mean()
        if not (0 < theirs < np.inf and 0 < ours < np.inf):
            raise InputError('A design\'s "cost" must be a positive number.')
        # To first order, so that the costs' own noise reaches the error of the ratio.
        noise = (its_costs / theirs - own_costs / ours)[baseline.rows - piece.start] / 2
        scale = np.sqrt(theirs / ours) * (1 + noise)
    else:
        scale = np.sqrt(scale)
    size, deviation = (
        None if part is None else part * scale
        for part in (baseline.scores.size, baseline.scores.deviation)
    )
    return baseline._replace(scores=replace(baseline.scores, size=size, deviation=deviation))
