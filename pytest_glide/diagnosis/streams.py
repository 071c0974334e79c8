"""Why a confidence sequence or a monitor goes wrong on too many paths, or on too few."""

import numpy as np

from ..claims.base import Cause, Evidence
from ..claims.monitors import Monitor
from ..claims.paths import Path
from ..scenarios.base import Array
from . import bands
from .intervals import Intervals, Sides, bias, bias_in_words
from .remedies import is_to_blame, needed, quantile
from .slips import misused_level
from .wording import joined, likely_range, more_width, percent, rate_against_claim


def path_too_many(claim: Path, evidence: Evidence) -> list[Cause]:
    tally, at_step = evidence.tally, Intervals.of(evidence)
    when = joined(_timing(tally.kept("first miss"), "first misses"), _later_start(claim, evidence))
    points = tally.kept("missed as a point").mean()
    if is_to_blame(points, evidence):
        sentence = f"{percent(points)} of its paths first miss with zero width."
        return [Cause("degenerate", joined(sentence, when))]
    below, above = (tally.total(side) / tally.usable for side in ("below", "above"))
    sides = Sides(below, above, evidence.count)
    where = f"At their first miss, {sides}."
    if sides.are_lopsided and (offset := bias(evidence, sides)):
        sentence = bias_in_words(evidence, offset, f" at step {claim.step:,}")
        return [Cause("biased", joined(sentence, where, when))]
    sentence = joined(
        f"At step {claim.step:,} alone its paths cover {percent(1 - at_step.missed.mean())}.",
        more_width(needed(bands.stretches(evidence), evidence), "To hold at every step, they"),
        where if sides.are_lopsided else "",
        when,
        misused_level(evidence),
    )
    return [Cause("lopsided" if sides.are_lopsided else "too narrow", sentence)]


def path_too_few(claim: Path, evidence: Evidence) -> list[Cause]:
    return [Cause("conservative", bands.too_wide(evidence, "paths"))]


def monitor_too_many(claim: Monitor, evidence: Evidence) -> list[Cause]:
    first = evidence.tally.kept("first alarm")
    if not claim.should_reject:
        rate = rate_against_claim(evidence, "raises a false alarm")
        return [Cause("liberal", joined(rate, _timing(first, "false alarms")))]
    is_early = first < claim.change
    early, late = float(is_early.mean()), float(np.mean(first > claim.step))
    found = []
    if early > min(late, evidence.nominal):
        sentence = f"{percent(early)} of its paths alarm before the change, which is no detection."
        found.append(Cause("early", sentence))
    if late >= min(early, evidence.nominal):
        sentence = (
            f"{percent(late)} of its paths have not alarmed by step {claim.step:,}, and "
            f"{percent(np.isinf(first).mean())} never do."
        )
        step = needed(np.where(is_early, np.inf, first), evidence, now=claim.step)
        if np.isfinite(step.about):
            likely = likely_range(step, "{:,.0f}".format, least=claim.step)
            sentence += f" It would have the power by about step {step.about:,.0f}{likely}."
        found.append(Cause("slow", sentence))
    return found if early > late else found[::-1]


def monitor_too_few(claim: Monitor, evidence: Evidence) -> list[Cause]:
    if claim.should_reject:
        return []
    return [Cause("conservative", rate_against_claim(evidence, "raises a false alarm"))]


def _timing(first: Array, events: str) -> str:
    steps = first[np.isfinite(first)]
    if not len(steps):
        return ""
    half, most = quantile(steps, 0.5), quantile(steps, 0.9)
    return f"Half of its {events} come by step {half:,.0f}, and 90% by step {most:,.0f}."


def _later_start(claim: Path, evidence: Evidence) -> str:
    """It is a remedy only while it leaves most of the stream to be watched."""
    start = needed(evidence.tally.kept("last miss"), evidence, now=0).about + 1
    if not claim.stream.start < start <= claim.stream.steps / 2:
        return ""
    return f"With start={start:.0f} these paths would have covered."
