"""Whether a figure has moved between two runs, whatever their seeds and wherever they stopped."""

from bisect import bisect_left
from collections.abc import Iterator
from math import hypot, inf, isinf, log, sqrt

import numpy as np

from ..cells import Cell
from .base import Shift
from .betting import log_likelihood, log_mixture

WIDTH_MARGIN = 0.01
DELAY_MARGIN = 0.05
DELAY_REACH = 10
"""A delay is bounded by the length of its stream, and is taken to have no heavier tail."""
EPOCHS = 50
"""Counts that grow by half each time reach the limit on replications in fewer steps than this."""


def size_shifts(old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
    """Widths and delays, which no criterion judges in a single run."""
    if isinf(old.width_mean) or isinf(new.width_mean):
        before, after = (round(cell.infinite_width * cell.judged) for cell in (old, new))
        sign, least = rate_shift(before, old.judged, after, new.judged, 0, risk)
        shares = f"{before:,} of {old.judged:,} to {after:,} of {new.judged:,}"
        yield Shift("infinite", sign, f"infinite intervals went from {shares}", least)
        return
    reach = float(np.fmax(old.width_reach, new.width_reach))
    yield from mean_shift(new.width_name, "width_mean", old, new, reach, -WIDTH_MARGIN, risk)
    yield from mean_shift("delay", "delay_mean", old, new, DELAY_REACH, -DELAY_MARGIN, risk)


def mean_shift(
    measure: str, field: str, old: Cell, new: Cell, reach: float, margin: float, risk: float
) -> Iterator[Shift]:
    """``margin`` is the share by which it may worsen, and is negative if less is better."""
    before, after = getattr(old, field), getattr(new, field)
    if not (before >= 0 and after >= 0 and 0 < before + after < inf):
        return
    z = z_at_any_time(risk, runs=2)
    errors = (getattr(c, f"{field}_se") * tail_factor(z, reach, c.judged) for c in (old, new))
    yield moved(measure, before, after, z * hypot(*errors), margin)


def error_between(old: Cell, new: Cell, risk: float, field: str = "rate") -> float:
    """How far two runs' means of the same values lie apart only at that risk.

    One run may have missed the rare values that the other saw, so both get the larger spread.
    """
    z, runs = z_at_any_time(risk, runs=2), (old, new)
    spread: float = max(getattr(cell, f"{field}_se") * sqrt(cell.judged) for cell in runs)
    reach = float(np.fmax(old.rate_reach, new.rate_reach))
    return z * spread * hypot(*(tail_factor(z, reach, c.judged) / sqrt(c.judged) for c in runs))


def shift_of(measure: str, before: float, after: float, rise: float, least: float) -> Shift:
    """Of a figure of which less is better. It counts if its ``rise`` exceeds the ``least``."""
    sentence = f"{measure} went from {before:.3g} to {after:.3g}"
    return Shift(measure, int(rise < -least) - int(rise > least), sentence, least)


def moved(measure: str, before: float, after: float, error: float, margin: float) -> Shift:
    """A shift counts if it exceeds both its error and its margin."""
    threshold = max(error, abs(margin) * before)
    gain = after - before if margin > 0 else before - after
    sign = int(gain > threshold) - int(gain < -threshold)
    by = f"by {abs(after / before - 1):.1%}" if before else f"from 0 to {after:.3g}"
    sentence = f"{measure} {'rose' if after > before else 'fell'} {by}"
    return Shift(measure, sign, sentence, float(threshold / before) if before else inf)


def rate_shift(
    old: int, old_total: int, new: int, new_total: int, margin: float, risk: float
) -> tuple[int, float]:
    """Whether a rate of bad events moved, and the least rise that would count.

    The evidence is each run's likelihood under Jeffreys' prior, over the best one that they can
    have with a common rate. By Ville's inequality it holds wherever the two runs stopped.
    """

    def rose(a: int, a_total: int, b: int, b_total: int) -> bool:
        apart = log_mixture(a, a_total) + log_mixture(b, b_total)
        events, total = a + b, a_total + b_total
        together = log_likelihood(events, total, events / total)
        return b / b_total - a / a_total > margin and apart - together >= -log(risk)

    least = bisect_left(
        range(new_total + 1), True, key=lambda b: rose(old, old_total, b, new_total)
    )
    sign = rose(new, new_total, old, old_total) - (new >= least)
    return sign, least / new_total - old / old_total


def z_at_any_time(risk: float, runs: int = 1) -> float:
    """How many standard errors a normal mean strays only at that risk, wherever its runs stop.

    Each epoch gets a share of the risk, and one straight boundary serves it at a cost of 1%.
    """
    return sqrt(2 * 1.0104 * log(EPOCHS**runs / risk))


def tail_factor(z: float, reach: float, count: float) -> float:
    """What turns z standard errors of a mean into a margin that heavy tails do not break.

    Bernstein's inequality adds z²/3 times the largest deviation, over the count. A sample that
    misleads is one that lacks its largest values, so twice the deviation that was seen stands in.
    """
    return 1 + 2 * z * reach / (3 * sqrt(max(count, 1)))
