"""Comparing a cell with the same cell of a stored run, whatever the two seeds."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from math import hypot, inf, isinf, log
from typing import Literal, NamedTuple

from numpy import fmax
from scipy.special import betaln, xlogy

from ..cells import Cell
from ..claims.sums import tail_factor, z_at_any_time
from ..reports.matching import OTHER_DATASETS, datasets_differ

MISS_MARGIN = 0.1
"""The share of α by which coverage may fall."""
WIDTH_MARGIN = 0.01
ESS_MARGIN = 0.02
DELAY_MARGIN = 0.05
DELAY_REACH = 10
"""A delay is bounded by the length of its stream, and is taken to have no heavier tail."""
MEASURES = 3
"""A cell has at most this many, and they share the false-failure rate."""


class Shift(NamedTuple):
    measure: str
    sign: int
    """+1 if it is better, −1 if it is worse, and 0 if it is within error or margin."""
    sentence: str
    detectable: float
    """The least worsening that would have counted."""


def compare(stored: Cell | None, cell: Cell, false_failure: float) -> Cell:
    if cell.role != "tested":
        return cell
    if stored is None or stored.replications < 2:
        return replace(cell, change="new")
    if cell.replications < 2:
        return replace(cell, change="worse", change_note="It gave nothing to compare.", ok=False)
    shifts = list(_shifts(stored, cell, false_failure / MEASURES))
    signs = {shift.sign for shift in shifts}
    change: Literal["same", "better", "worse"]
    change = "worse" if -1 in signs else "better" if 1 in signs else "same"
    said = "; ".join(shift.sentence for shift in shifts if shift.sign)
    lead = f"At {cell.setting}, {cell.subject} is {change} than in the stored run"
    caveat = f" {OTHER_DATASETS}" if datasets_differ(stored, cell) else ""
    return replace(
        cell,
        ok=cell.ok and change != "worse",
        false_failure=cell.false_failure + false_failure,
        change=change,
        change_note=said and f"{lead}: {said}.{caveat}",
        detectable={shift.measure: shift.detectable for shift in shifts},
    )


def _shifts(old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
    claimed = new.alpha if new.check != "power" else min(new.nominal, 1 - new.nominal)
    margin = MISS_MARGIN * claimed
    sign, least = _rate_shift(
        old.misses, old.replications, new.misses, new.replications, margin, risk
    )
    before, after = (_raw_rate(cell) for cell in (old, new))
    if old.basis == new.basis == "exact":
        gain = (after - before) * (-1 if new.check == "size" else 1)
        sign, least = (gain > margin) - (gain < -margin), margin
    moved = "rose" if after > before else "fell"
    yield Shift(new.measure, sign, f"{new.measure} {moved} from {before:.1%} to {after:.1%}", least)

    if isinf(old.width_mean) or isinf(new.width_mean):
        before, after = (round(c.infinite_width * c.replications) for c in (old, new))
        sign, least = _rate_shift(before, old.replications, after, new.replications, 0, risk)
        shares = f"{before:,} of {old.replications:,} to {after:,} of {new.replications:,}"
        yield Shift("infinite", sign, f"infinite intervals went from {shares}", least)
        return
    z = z_at_any_time(risk, runs=2)
    for measure, name, reach, allowed, better in [
        (new.width_name, "width_mean", fmax(old.width_reach, new.width_reach), WIDTH_MARGIN, -1),
        ("ESS", "ess_ratio", fmax(old.ess_reach, new.ess_reach), ESS_MARGIN, +1),
        ("delay", "delay_mean", DELAY_REACH, DELAY_MARGIN, -1),
    ]:
        before, after = getattr(old, name), getattr(new, name)
        if before >= 0 and after >= 0 and 0 < before + after < inf:
            errors = (
                getattr(cell, f"{name}_se") * tail_factor(z, reach, cell.replications)
                for cell in (old, new)
            )
            threshold = max(z * hypot(*errors), allowed * before)
            gain = better * (after - before)
            sign = int(gain > threshold) - int(gain < -threshold)
            by = f"by {abs(after / before - 1):.1%}" if before else f"from 0 to {after:.3g}"
            sentence = f"{measure} {'rose' if after > before else 'fell'} {by}"
            yield Shift(measure, sign, sentence, float(threshold / before) if before else inf)


def _raw_rate(cell: Cell) -> float:
    """Runs are compared on their counts, which no guide has had a hand in."""
    if cell.basis != "guided":
        return cell.rate
    missed = cell.misses / cell.replications
    return missed if cell.check == "size" else 1 - missed


def _rate_shift(
    old: int, old_total: int, new: int, new_total: int, margin: float, risk: float
) -> tuple[int, float]:
    """Whether a rate of bad events moved, and the least rise that would count.

    The evidence is each run's likelihood under Jeffreys' prior, over the best one that they can
    have with a common rate. By Ville's inequality it holds wherever the two runs stopped.
    """

    def rose(a: int, a_total: int, b: int, b_total: int) -> bool:
        apart = sum(
            betaln(k + 0.5, n - k + 0.5) - betaln(0.5, 0.5) for k, n in [(a, a_total), (b, b_total)]
        )
        events, total = a + b, a_total + b_total
        together = xlogy(events, events / total) + xlogy(total - events, 1 - events / total)
        return bool(b / b_total - a / a_total > margin and apart - together >= -log(risk))

    least = bisect_left(
        range(new_total + 1), True, key=lambda b: rose(old, old_total, b, new_total)
    )
    sign = rose(new, new_total, old, old_total) - (new >= least)
    return sign, least / new_total - old / old_total
