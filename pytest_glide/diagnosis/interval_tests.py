"""Why an interval, used as a test, rejects too often or too seldom."""

import numpy as np

from ..claims.base import Cause, Evidence
from ..claims.decisions import IntervalTest
from . import intervals
from .remedies import quantile
from .wording import number, percent


def too_many(claim: IntervalTest, evidence: Evidence) -> list[Cause]:
    if not claim.should_reject:
        premise = Cause("", "This takes the null to be the truth, so check that it is.")
        return [*intervals.too_many(claim, evidence), *[premise] * (claim.null is not None)]
    tally = evidence.tally
    distance, widths = tally.kept("deviation"), tally.kept("size")
    sentence = f"{percent(evidence.rate)} of its intervals hold the null."
    if np.isfinite(distance).all() and np.isfinite(widths).all():
        sentence += (
            f" In the median, its estimate lies {number(quantile(abs(distance), 0.5))} from the "
            f"null, and its interval reaches {number(quantile(widths, 0.5) / 2)} to either side."
        )
    return [Cause("underpowered", sentence)]


def too_few(claim: IntervalTest, evidence: Evidence) -> list[Cause]:
    return [] if claim.should_reject else list(intervals.too_few(claim, evidence))
