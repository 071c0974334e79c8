"""Why an estimate is biased, a mean loss too high, or an average coverage too low."""

import numpy as np

from ..cells import Cell
from ..claims.averages import AverageOfIntervals, AverageOfSets
from ..claims.base import Cause, Evidence
from ..claims.tally import Tally
from ..scenarios.base import Array
from .remedies import CLEAR, LIKELY, Amount, quantile
from .wording import infinite, joined, more_width, percent, spare_width


def of_bias(cell: Cell, tally: Tally) -> list[Cause]:
    errors = tally.kept("deviation")
    if cell.verdict != "fail":
        return _heavy_tails(errors)
    side = "high" if cell.bias > 0 else "low"
    if not np.ptp(errors):
        return [Cause("constant", f"Every estimate is too {side} by the same amount.")]
    share = float(np.mean(np.sign(errors) == np.sign(cell.bias)))
    sentence = (
        f"{percent(share)} of its estimates are too {side}. Their median error is "
        f"{np.median(errors):+.3g}, and their standard deviation {cell.spread:.3g}."
    )
    return [Cause(f"too {side}", sentence)]


def _heavy_tails(errors: Array) -> list[Cause]:
    """A few wild estimates inflate the yardstick, beside which any bias of the rest looks small."""
    low, median, high = np.quantile(errors, [0.25, 0.5, 0.75])
    if len(errors) < 40 or not errors.std() > 10 * (high - low) > 0:
        return []
    sentence = (
        f"A few wild estimates make its standard error {errors.std():.3g}, which may hide a bias "
        f"of the rest. Half of its errors lie between {low:.3g} and {high:.3g}, with a median of "
        f"{median:+.3g}."
    )
    return [Cause("heavy tails", sentence)]


def of_loss(cell: Cell, tally: Tally) -> list[Cause]:
    if cell.verdict != "fail":
        return []
    if cell.rate < cell.nominal:
        return [Cause("conservative", f"It uses {cell.rate / cell.nominal:.0%} of its limit.")]
    if tally.errors and cell.unbroken_rate <= cell.target:
        sentence = f"Without those that broke, its mean is {cell.unbroken_rate:.3g}."
        return [Cause(tally.breakage, sentence)]
    excess = tally.kept("deviation")
    values, exceeding = excess + cell.nominal, percent(float(np.mean(excess > 0)))
    sentence = (
        f"Its mean is {cell.rate / cell.nominal:.2f} times the limit, and {exceeding} of its "
        f"values exceed that limit. The median value is {np.median(values):.3g}, and the largest "
        f"{values.max():.3g}."
    )
    return [Cause("too high", sentence)]


def average_too_many(claim: AverageOfIntervals, evidence: Evidence) -> list[Cause]:
    cell = evidence.figures
    sides = (
        f"{percent(cell.miss_below)} of its intervals lie below the truth, and "
        f"{percent(cell.miss_above)} above."
    )
    is_lopsided = max(cell.miss_below, cell.miss_above) > 3 * min(cell.miss_below, cell.miss_above)
    remedy = more_width(_stretch(evidence))
    return [Cause("off centre" if is_lopsided and remedy else "too narrow", joined(sides, remedy))]


def average_too_few(claim: AverageOfIntervals, evidence: Evidence) -> list[Cause]:
    said = infinite(evidence.tally, "mean widths") or spare_width(_stretch(evidence))
    return [Cause("conservative", said or _misses(evidence))]


def sets_too_many(claim: AverageOfSets, evidence: Evidence) -> list[Cause]:
    empty = evidence.tally.total("empty") / evidence.tally.mass
    said = f"{percent(empty)} of them are empty." if empty else ""
    return [Cause("too small", joined(_misses(evidence), said))]


def sets_too_few(claim: AverageOfSets, evidence: Evidence) -> list[Cause]:
    return [Cause("conservative", _misses(evidence))]


def is_clearly_below(evidence: Evidence) -> bool:
    """Shares vary less than hits and misses do, so their own error is the yardstick."""
    return evidence.rate + (CLEAR + 1) * evidence.rate_se < 0.9 * evidence.nominal


def _misses(evidence: Evidence) -> str:
    return f"{percent(evidence.rate)} of its answers miss, where {percent(evidence.nominal)} may."


def _stretch(evidence: Evidence) -> Amount:
    """The factor on every width at which the kept intervals would cover as they claim."""
    needs = evidence.tally.kept("needs")
    covered = 1 - evidence.nominal
    about = quantile(needs, covered)
    # A dataset's intervals are not independent, so the error is that of a mean over datasets.
    margin = LIKELY * (needs <= about).mean(axis=1).std() / np.sqrt(len(needs))
    low, high = (quantile(needs, np.clip(covered + k * margin, 0, 1)) for k in (-1, 1))
    return Amount(about, low, high)
