"""Judging a cell against the same cell of a stored run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..cells import OTHER_DATASETS, Cell, datasets_differ
from ..criteria.base import Criterion, Shift
from ..criteria.shifts import size_shifts
from .conclusions import BROKEN
from .pairing import Pairing

MEASURES = 3
"""A cell has at most this many, and they share the false-failure rate."""
UNDECIDED = "Its answers changed, and the run ended before it could tell whether it is worse."


@dataclass(frozen=True)
class Comparison:
    stored: Callable[[Cell], Cell | None]
    allow_known: bool = False
    """Whether a cell that failed in the stored run too lets its test pass, unless it is worse."""

    def judged(
        self,
        cell: Cell,
        criteria: Sequence[Criterion],
        false_failure: float,
        pairing: Pairing | None = None,
    ) -> Cell:
        if cell.role != "tested":
            return cell
        old = self.stored(cell)
        if old is None or old.judged < 2 or old.is_unfinished_sum:
            return cell.replace(change="new")
        if cell.searched and cell.expect == "invalid":
            # It is rejected now here and now there, so its figures are not comparable.
            return cell.replace(change="same" if cell.ok else "")
        if cell.judged < 2 or cell.is_unfinished_sum:
            if cell.ok:
                return cell.replace(change="same")
            return cell.replace(change="worse", change_note="It gave nothing to compare.")
        shifts = _shifts(old, cell, criteria, false_failure / MEASURES, pairing)
        shifts = [s if self._counts(s, old, cell) else s._replace(sign=0) for s in shifts]
        signs = {shift.sign for shift in shifts}
        change: Literal["same", "better", "worse"]
        change = "worse" if -1 in signs else "better" if 1 in signs else "same"
        said = "; ".join(shift.sentence for shift in shifts if shift.sign)
        lead = f"At {cell.setting}, {cell.subject} is {change} than in the stored run"
        caveat = f" {OTHER_DATASETS}" if datasets_differ(old, cell) else ""
        note = said and f"{lead}: {said}.{caveat}"
        if change == "same" and pairing and pairing.leaves_undecided(cell):
            note = UNDECIDED
        known = self.allow_known and change != "worse" and _fails_as_before(old, cell)
        return cell.replace(
            ok=(cell.ok or known) and change != "worse",
            known=known,
            false_failure=cell.false_failure + false_failure * bool(shifts),
            change=change,
            change_note=note,
            detectable={shift.measure: shift.detectable for shift in shifts},
        )

    def _counts(self, shift: Shift, old: Cell, new: Cell) -> bool:
        """Narrowness is no gain unless the rate is kept, and width may mend a known shortfall."""
        if shift.measure == new.measure:
            return True
        if shift.sign > 0:
            return new.is_valid
        fell_short = old.verdict == "fail" and old.expect == "valid" and not old.is_valid
        return not (self.allow_known and fell_short and shift.measure in (new.width_name, "ESS"))


def _shifts(
    old: Cell, new: Cell, criteria: Sequence[Criterion], risk: float, pairing: Pairing | None
) -> list[Shift]:
    paired = pairing.paired(old, new, risk) if pairing else None
    if paired and paired.is_unchanged:
        return []
    shifts = [shift for criterion in criteria for shift in criterion.compare(old, new, risk)]
    shifts[1:1] = size_shifts(old, new, risk)
    sharper = {shift.measure: shift for shift in (paired[1:] if paired else ()) if shift}
    return [sharper.get(shift.measure, shift) for shift in shifts]


def _fails_as_before(old: Cell, new: Cell) -> bool:
    """A method that was only too wide, or only undercovered, gets no licence for other faults."""
    if new.ok or (old.ok and not old.known):
        return False
    if new.verdict == "error":
        return old.verdict == "error" and old.diagnosis in BROKEN and new.diagnosis in BROKEN
    is_same_kind = new.verdict == old.verdict and (new.is_valid or not old.is_valid)
    return is_same_kind or new.verdict == "inconclusive"
