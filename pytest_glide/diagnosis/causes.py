"""Which cells get a cause, and which module finds it for each kind of claim.

A cause states what was measured. It offers a remedy only if that was tried on the answers, and
names a slip in the code only if two levels show it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, ndtr, stdtr, stdtrit

from ..cells import Cell
from ..claims.averages import AverageOfIntervals, AverageOfSets
from ..claims.base import Cause, Claim, Evidence
from ..claims.decisions import Decision, IntervalTest
from ..claims.estimates import PointEstimate
from ..claims.intervals import Interval
from ..claims.losses import Loss
from ..claims.monitors import Monitor
from ..claims.paths import Path
from ..claims.posteriors import Posterior
from ..claims.sets import Region
from ..claims.tally import Tally
from ..claims.vectors import Band
from ..scenarios.base import Array
from . import bands, decisions, interval_tests, intervals, means, posteriors, sets, streams
from .remedies import CLEAR
from .wording import percent, rate_against_claim

RARE = 1e-4
"""The chance at which a method that keeps its level exactly is called conservative."""


class Kind(NamedTuple):
    """How one kind of claim is diagnosed."""

    too_many: Callable[[Any, Evidence], Sequence[Cause]]
    """From the claim and the evidence, why it misses too often."""
    too_few: Callable[[Any, Evidence], Sequence[Cause]]
    stretches: Callable[[Evidence], Array] | None = None
    """For each answer, the factor on its width at which it would just hold the truth."""
    is_average: bool = False


KINDS: dict[type, Kind] = {
    Interval: Kind(intervals.too_many, intervals.too_few, intervals.stretches),
    Band: Kind(bands.too_many, bands.too_few, bands.stretches),
    Path: Kind(streams.path_too_many, streams.path_too_few, bands.stretches),
    Region: Kind(sets.too_many, sets.too_few),
    Decision: Kind(decisions.too_many, decisions.too_few),
    Monitor: Kind(streams.monitor_too_many, streams.monitor_too_few),
    IntervalTest: Kind(interval_tests.too_many, interval_tests.too_few),
    AverageOfIntervals: Kind(means.average_too_many, means.average_too_few, is_average=True),
    AverageOfSets: Kind(means.sets_too_many, means.sets_too_few, is_average=True),
}
"""A subclass is diagnosed as its parent is, unless it is listed or has its own ``explain``."""
WITHOUT_MISSES: dict[type, Callable[[Cell, Tally], list[Cause]]] = {
    PointEstimate: means.of_bias,
    Loss: means.of_loss,
    Posterior: posteriors.of_posterior,
}
"""The claims that are not about a rate of misses."""


def causes(claim: Claim, evidence: Evidence) -> list[Cause]:
    """Say why a cell misses too often, or less often than it may.

    Parameters
    ----------
    claim : Claim
        What the method claims.
    evidence : Evidence
        What was measured in the cell, and the verdict on its rate of misses.

    Returns
    -------
    list of Cause
        The largest first. It is empty for an ordinary pass, and never for a failure.

    Examples
    --------
    >>> from pytest_glide import Custom, evaluate
    >>> normal = Custom(lambda rng: {"x": rng.normal()}, truth=0)
    >>> evaluate(lambda x: (x - 1, x + 1), normal, levels=0.9).diagnosis[0]
    'too narrow'
    """
    kind, failed = _kind_of(claim), evidence.verdict == "fail"
    if broke := _breakage(evidence):
        if len(evidence.tally.kept("row")) and evidence.beyond(evidence.nominal) > CLEAR:
            return [broke, *kind.too_many(claim, evidence)]
        return [broke]
    if not evidence.too_many:
        if failed or _is_conservative(kind, evidence):
            return list(kind.too_few(claim, evidence))
        return []
    if failed or (evidence.verdict == "inconclusive" and evidence.beyond(evidence.allowed) > CLEAR):
        return list(kind.too_many(claim, evidence))
    return []


def causes_without_misses(claim: Claim, cell: Cell, tally: Tally) -> list[Cause]:
    """Say why a bias, a mean or a posterior fails, or why its pass says little."""
    explain = WITHOUT_MISSES.get(type(claim))
    return explain(cell, tally) if explain and len(tally.kept("row")) > 1 else []


def _kind_of(claim: Claim) -> Kind:
    for parent in type(claim).__mro__:
        if parent in KINDS:
            return KINDS[parent]
    return Kind(_explained_by_itself, _explained_by_itself)


def _explained_by_itself(claim: Claim, evidence: Evidence) -> list[Cause]:
    found = list(claim.explain(evidence))
    if any(cause.sentence for cause in found):
        return found
    default = "unexplained" if evidence.too_many else "conservative"
    labels = [cause.label for cause in found] or [default]
    return [Cause(", ".join(labels), rate_against_claim(evidence, "misses"))]


def _breakage(evidence: Evidence) -> Cause | None:
    """Broken replications count as misses. They are named from a quarter of the shortfall on."""
    tally = evidence.tally
    if evidence.verdict == "pass" or not tally.errors:
        return None
    broken = tally.broken_mass / tally.mass
    shortfall = tally.missed_mass / tally.mass - evidence.nominal
    if not 0 < shortfall <= 4 * broken:
        return None
    sentence = f"{percent(broken)} of its replications broke, and count as misses."
    return Cause(tally.breakage, sentence)


def _is_conservative(kind: Kind, evidence: Evidence) -> bool:
    tally, nominal = evidence.tally, evidence.nominal
    if not evidence.rate < 0.9 * nominal:
        return False
    if tally.is_exact:
        return True
    if kind.is_average:
        return means.is_clearly_below(evidence)
    chance = float(bdtr(round(tally.missed_mass), round(tally.mass), nominal))
    if evidence.guided and evidence.rate_se:
        chance = float(ndtr((evidence.rate - nominal) / evidence.rate_se))
    # A method that is far too wide passes before the count of its misses can show it.
    if RARE <= chance < 0.1 and kind.stretches and not tally.misses:
        chance = _chance_of_such_room(kind.stretches(evidence), evidence.level)
    return chance < RARE


def _chance_of_such_room(stretches: Array, level: float) -> float:
    """That no answer of an exact method comes nearer to a miss, with tails as heavy as t(2)."""
    nearest = np.max(stretches, initial=0) * stdtrit(2, (1 + level) / 2)
    return float((2 * stdtr(2, nearest) - 1) ** len(stretches))
