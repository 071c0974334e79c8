"""Judging a cell against the same cell of a stored run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..cells import OTHER_DATASETS, Cell, datasets_differ
from ..criteria.base import Criterion, Shift
from ..criteria.shifts import size_shifts

MEASURES = 3
"""A cell has at most this many, and they share the false-failure rate."""


@dataclass(frozen=True)
class Comparison:
    stored: Callable[[Cell], Cell | None]
    allow_known: bool = False
    """Whether a cell that failed in the stored run too lets its test pass, unless it is worse."""

    def judged(self, cell: Cell, criteria: Sequence[Criterion], false_failure: float) -> Cell:
        if cell.role != "tested":
            return cell
        old, risk = self.stored(cell), false_failure / MEASURES
        if old is None or old.judged < 2:
            return replace(cell, change="new")
        if cell.searched and cell.expect == "invalid":
            # It is rejected now here and now there, so its figures are not comparable.
            return replace(cell, change="same" if cell.ok else "")
        if cell.judged < 2 or cell.is_unfinished_sum or old.is_unfinished_sum:
            if cell.ok or old.is_unfinished_sum:
                return replace(cell, change="same" if cell.ok else "")
            return replace(cell, change="worse", change_note="It gave nothing to compare.")
        shifts = [shift for criterion in criteria for shift in criterion.compare(old, cell, risk)]
        shifts[1:1] = size_shifts(old, cell, risk)
        return self._with_shifts(cell, old, shifts, false_failure)

    def _with_shifts(
        self, cell: Cell, old: Cell, shifts: list[Shift], false_failure: float
    ) -> Cell:
        signs = {shift.sign for shift in shifts}
        change: Literal["same", "better", "worse"]
        change = "worse" if -1 in signs else "better" if 1 in signs else "same"
        said = "; ".join(shift.sentence for shift in shifts if shift.sign)
        lead = f"At {cell.setting}, {cell.subject} is {change} than in the stored run"
        caveat = f" {OTHER_DATASETS}" if datasets_differ(old, cell) else ""
        return replace(
            cell,
            ok=cell.ok and change != "worse",
            false_failure=cell.false_failure + false_failure,
            change=change,
            change_note=said and f"{lead}: {said}.{caveat}",
            detectable={shift.measure: shift.detectable for shift in shifts},
        )
