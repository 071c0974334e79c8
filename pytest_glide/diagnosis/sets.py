"""Why sets miss too often, or too seldom. A set tells only its size and whether it held."""

import numpy as np

from ..claims.base import Cause, Evidence
from ..claims.sets import Region
from .remedies import is_to_blame
from .slips import misused_level
from .wording import infinite, joined, percent, rate_against_claim, rest_cover


def too_many(claim: Region, evidence: Evidence) -> list[Cause]:
    missed, empty = evidence.tally.kept("held") == 0, evidence.tally.kept("size") == 0
    if is_to_blame(empty.mean(), evidence):
        sentence = f"{percent(empty.mean())} of its sets are empty."
        slip = misused_level(evidence, "sizes")
        return [Cause("empty", joined(sentence, rest_cover(missed[~empty]), slip))]
    if missed.all():
        sentence = (
            f"Its sets hold the truth in 0 of {evidence.tally.replications:,} replications. Check "
            f"that their members are of the truth's kind: a true value is {claim.truth.given!r}."
        )
        return [Cause("disjoint", sentence)]
    if left_out := _left_out(evidence):
        return [left_out]
    slip = misused_level(evidence, "sizes") or _level_that_covers(evidence)
    return [Cause("small or misplaced", joined(rate_against_claim(evidence, "misses"), slip))]


def too_few(claim: Region, evidence: Evidence) -> list[Cause]:
    sentence = joined(
        rate_against_claim(evidence, "misses"),
        infinite(evidence.tally, "sets"),
        misused_level(evidence, "sizes"),
    )
    return [Cause("conservative", sentence)]


def _left_out(evidence: Evidence) -> Cause | None:
    """True labels that are never held, though chance alone would have held them."""
    truth, held = evidence.tally.kept("true label"), evidence.tally.kept("held")
    if not len(truth):
        return None
    labels, which, seen = np.unique(truth, return_inverse=True, return_counts=True)
    never_held = np.bincount(which, weights=held) == 0
    left_out = never_held & (len(labels) * evidence.rate**seen < 1e-3)
    share = left_out[which].mean()
    if not is_to_blame(share, evidence):
        return None
    first = labels[left_out][:5].tolist()
    names = " or ".join(f"{x:g}" if isinstance(x, float) else repr(x) for x in first)
    sentence = f"It never holds {names}, the truth in {percent(share)} of datasets."
    return Cause("left out", joined(sentence, rest_cover(held[~left_out[which]] == 0)))


def _level_that_covers(evidence: Evidence) -> str:
    for level, tally in sorted(evidence.by_level.items()):
        coverage = 1 - tally.missed_mass / tally.mass
        if level > evidence.level and coverage >= evidence.level:
            return f"Its sets for level {level:g} cover {percent(coverage)}."
    return ""
