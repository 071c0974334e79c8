"""Comparing a cell with the same cell of a stored run, whatever the two seeds."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import exp, hypot, isfinite, isinf, log
from typing import Literal, NamedTuple

from scipy.special import bdtrc, ndtri

from ..cells import Cell

MISS_MARGIN = 0.1
"""The share of α by which coverage may fall."""
WIDTH_MARGIN = 0.01
ESS_MARGIN = 0.02
SHARES = 3 * 12 * 12
"""The false-failure rate is split over three measures and the looks at which two runs may end."""


class Shift(NamedTuple):
    measure: str
    sign: int
    """+1 if it is better, −1 if it is worse, and 0 if it is within error or margin."""
    sentence: str
    detectable: float
    """The least worsening that would have counted."""


class StoredRun:
    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells: dict[object, list[Cell]] = defaultdict(list)
        for cell in cells:
            if cell.role == "tested":
                self._cells[cell.key].append(cell)

    def compare(self, cell: Cell, earlier: Iterable[Cell], false_failure: float) -> Cell:
        """``earlier`` are its test's cells so far, since a test may repeat a check."""
        if cell.role != "tested":
            return cell
        repeat = sum(other.role == "tested" and other.key == cell.key for other in earlier)
        stored = self._cells.get(cell.key, [])
        if repeat >= len(stored) or stored[repeat].replications < 2:
            return replace(cell, change="new")
        if cell.replications < 2:
            return replace(
                cell, change="worse", change_note="It gave nothing to compare.", ok=False
            )
        shifts = list(_shifts(stored[repeat], cell, false_failure / SHARES))
        signs = {shift.sign for shift in shifts}
        change: Literal["same", "better", "worse"]
        change = "worse" if -1 in signs else "better" if 1 in signs else "same"
        said = "; ".join(shift.sentence for shift in shifts if shift.sign)
        lead = f"At level {cell.level:g}, {cell.estimator} is {change} than in the stored run"
        return replace(
            cell,
            ok=cell.ok and change != "worse",
            false_failure=cell.false_failure + false_failure,
            change=change,
            change_note=said and f"{lead}: {said}.",
            detectable={shift.measure: shift.detectable for shift in shifts},
        )


def _shifts(old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
    margin, z = MISS_MARGIN * (1 - new.level), -float(ndtri(risk))
    sign, least = _rate_shift(
        old.misses, old.replications, new.misses, new.replications, margin, risk
    )
    moved = "rose" if sign > 0 else "fell"
    yield Shift(
        "coverage", sign, f"coverage {moved} from {old.coverage:.1%} to {new.coverage:.1%}", least
    )

    if isinf(old.width_mean) or isinf(new.width_mean):
        before, after = (round(c.infinite_width * c.replications) for c in (old, new))
        sign, least = _rate_shift(before, old.replications, after, new.replications, 0, risk)
        shares = f"{old.infinite_width:.1%} to {new.infinite_width:.1%}"
        yield Shift("infinite", sign, f"infinite intervals went from {shares}", least)
        return
    for name, allowed, better in [("width_mean", WIDTH_MARGIN, -1), ("ess_ratio", ESS_MARGIN, +1)]:
        before, after = getattr(old, name), getattr(new, name)
        if before > 0 and after > 0 and isfinite(before + after):
            error = z * hypot(
                getattr(old, f"{name}_se") / before, getattr(new, f"{name}_se") / after
            )
            threshold = max(error, abs(log(1 - better * allowed)))
            gain = better * log(after / before)
            sign = (gain > threshold) - (gain < -threshold)
            measure = "ESS" if better > 0 else "width"
            sentence = (
                f"{measure} {'rose' if after > before else 'fell'} by {abs(after / before - 1):.1%}"
            )
            yield Shift(measure, sign, sentence, abs(exp(-better * threshold) - 1))


def _rate_shift(
    old: int, old_total: int, new: int, new_total: int, margin: float, risk: float
) -> tuple[int, float]:
    """Whether a rate of bad events moved, and the least rise that would count.

    Given the two counts' sum, the binomial tail bounds that of Fisher's exact test.
    """

    def rose(a: int, a_total: int, b: int, b_total: int) -> bool:
        unlikely = bdtrc(b - 1, a + b, b_total / (a_total + b_total)) <= risk
        return bool(unlikely and b / b_total - a / a_total > margin)

    least = bisect_left(
        range(new_total + 1), True, key=lambda b: rose(old, old_total, b, new_total)
    )
    sign = rose(new, new_total, old, old_total) - (new >= least)
    return sign, least / new_total - old / old_total
