"""What a search ended with, as cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..cells import Cell
from .box import Box, Setting
from .trials import Trial


@dataclass(frozen=True)
class Record:
    box: Box
    tried: Sequence[Setting]
    skipped: int
    false_failure: float
    """The risk that the checks shared, for each cell."""

    def passed(self, start: Trial, worst: Trial) -> list[Cell]:
        """The figures are those of the start, which is the same under every seed."""
        cell, name = worst.worst, start.tested[0].estimator
        figure = f"{cell.rate:.1%}" if cell.has_level else f"{cell.rate:.3g}"
        said = (
            f"{name}: no failure in {self._counts}, with {self.box.spans(self.tried)}.\n"
            f"Worst {cell.measure} in a full check: {figure} at {cell.setting} in "
            f"{self.box.code(worst.setting)}."
        )
        if cell.expect == "invalid":
            said += " As a control it must be rejected somewhere, and it was not."
        return self._cells(start, str(self.box), finding=said)

    def failed(self, found: Trial, simplest: Trial, seed: int) -> list[Cell]:
        first = next(c for c in simplest.tested if c.verdict == simplest.verdict)
        code = self.box.code(simplest.setting)
        if all(cell.ok for cell in simplest.cells):
            said = f"{first.estimator}: rejected in {code}, after {self._counts}.\n{first.finding}"
            return self._cells(simplest, str(self.box), finding=said)
        lines = [f"Simplest failing scenario: {code}"]
        if first.seed != seed:
            lines.append(f"- it seldom breaks there, so check it with seed={first.seed}.")
        if len(self.tried) > 1:
            where = "" if found is simplest else f", first in {self.box.code(found.setting)}"
            lines.append(f"- found after {self._counts}{where}.")
        cells = self._cells(simplest, "")
        lead = next(cell.finding for cell in cells if not cell.ok)
        said = "\n".join([*lines, lead])
        return [cell.replace(finding=said) if cell.finding == lead else cell for cell in cells]

    def unsettled(self, trial: Trial, reason: str) -> list[Cell]:
        said = f"Inconclusive: {reason}, after {self._counts}. Raise it, or leave it out."
        return self._cells(trial, "", verdict="inconclusive", ok=False, finding=said)

    def out_of_budget(self, start: Trial, budget: int) -> list[Cell]:
        said = f"Inconclusive: its budget of {budget:,} calls found no failure in {self._counts}."
        return self._cells(start, str(self.box), verdict="inconclusive", ok=True, finding=said)

    @property
    def _counts(self) -> str:
        count = len(self.tried)
        return (
            f"{count:,} setting{'s' * (count != 1)} tried ({self.skipped:,} skipped as impossible)"
        )

    def _cells(self, trial: Trial, searched: str, **changes: Any) -> list[Cell]:
        cells = [cell.replace(searched=searched) for cell in trial.cells]
        return [
            replace(
                cell,
                **changes,
                # Controls and exact cells run no such risk.
                false_failure=cell.false_failure and self.false_failure,
            )
            if cell.role == "tested"
            else cell
            for cell in cells
        ]
