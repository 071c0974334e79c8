"""The three steps that follow asking: score, summarise, rule. Each is a pure function."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import add

import numpy as np

from ..cells import Verdict
from ..claims.base import Claim, screened
from ..claims.scores import Scored, Scores, by_coordinate
from ..claims.sums import Sums
from ..claims.tally import Tallies
from ..criteria.base import Criterion
from ..methods.answers import Answers
from ..scenarios.base import Array
from ..scenarios.span import Span


@dataclass(frozen=True)
class Summary:
    """What is remembered of the scores at one level. Those of consecutive spans merge with +."""

    tallies: tuple[Tallies, ...]
    """One for each method."""
    sums: tuple[Sums, ...]
    """One for each criterion."""

    def __add__(self, later: "Summary") -> "Summary":
        tallies = tuple(map(add, self.tallies, later.tallies))
        return Summary(tallies, tuple(map(add, self.sums, later.sums)))

    def only(self, coordinates: Array) -> "Summary":
        if coordinates.all():
            return self
        tallies = tuple(each.only(coordinates) for each in self.tallies)
        return Summary(tallies, tuple(each.only(coordinates) for each in self.sums))


@dataclass(frozen=True)
class Rulings:
    """At one level, with a row for each criterion and a column for each coordinate."""

    criteria: Sequence[Criterion]
    passed: Array
    failed: Array

    @classmethod
    def none_yet(cls, criteria: Sequence[Criterion], coordinates: int) -> "Rulings":
        nothing = np.zeros((len(criteria), coordinates), bool)
        return cls(criteria, nothing, nothing)

    @property
    def undecided(self) -> Array:
        return ~(self.passed | self.failed)

    @property
    def is_open(self) -> Array:
        """The coordinates that take more replications."""
        undecided = self.undecided
        if not self.failed.any():
            return np.asarray(undecided.any(axis=0))
        is_conditional = np.array([[criterion.is_conditional] for criterion in self.criteria])
        waits = is_conditional & np.logical_or.accumulate(undecided)
        return np.asarray(undecided.any(axis=0) & ~(self.failed & ~waits).any(axis=0))

    def verdict(self, coordinate: int) -> tuple[Verdict, Criterion | None]:
        """A cell's verdict, and the gravest criterion that it failed."""
        for criterion, failed in zip(self.criteria, self.failed[:, coordinate], strict=True):
            if failed:
                return criterion.failure, criterion
        return "pass" if self.passed[:, coordinate].all() else "inconclusive", None


def score(claim: Claim, answers: Answers, level: float, span: Span) -> Scored:
    rows, parts, truth, faults = screened(claim, answers, level)
    coordinates, listing = len(claim.coordinates), span.datasets.listing
    if len(rows):
        scores = by_coordinate(claim.score(parts, truth, level), len(rows), coordinates)
    else:
        scores = Scores(np.zeros((coordinates, 0), bool))
    return Scored(scores, rows, faults, span.start, listing and listing.chances, span.costs())


def summarise(criteria: Sequence[Criterion], scored: Sequence[Scored]) -> Summary:
    sums = [criterion.summarise(scored) for criterion in criteria]
    if scored[0].chances is not None:
        sums = [replace(each, is_exact=True) for each in sums]
    return Summary(tuple(map(Tallies.of, scored)), tuple(sums))


def rule(so_far: Rulings, summary: Summary, asked: Sequence[bool], may_pass: bool) -> Rulings:
    """A ruling stands once it is reached, but an error can still come after a pass."""
    passed, failed, is_open = so_far.passed.copy(), so_far.failed.copy(), so_far.is_open
    undecided = so_far.undecided & is_open
    for row, (criterion, sums) in enumerate(zip(so_far.criteria, summary.sums, strict=True)):
        may_fail = is_open if criterion.failure == "error" else undecided[row]
        if asked[row] and may_fail.any():
            passes, fails = criterion.rule(sums)
            failed[row] |= may_fail & fails
            passed[row] = (passed[row] | undecided[row] & passes & may_pass) & ~failed[row]
    return Rulings(so_far.criteria, passed, failed)


def outlook(rulings: Rulings, summary: Summary) -> Array:
    """For each coordinate, about how many more replications it will take. NaN if unknown."""
    waits, undecided = np.zeros(rulings.passed.shape[1]), rulings.undecided & rulings.is_open
    for criterion, sums, is_undecided in zip(
        rulings.criteria, summary.sums, undecided, strict=True
    ):
        if is_undecided.any():
            waits = np.maximum(waits, np.where(is_undecided, criterion.outlook(sums), 0))
    return waits
