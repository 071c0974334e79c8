"""The verdict on a cell, from the rulings on each thing that is required of it."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple, TypeAlias

from ..cells import Verdict
from ..claims.tally import Tally

Cellmates: TypeAlias = Sequence[Tally]
"""The tallies of one cell: the tested method's, and then its baselines'."""


class Ruling(NamedTuple):
    verdict: Verdict = "inconclusive"
    bound: float = nan
    """The limit on the rate of misses that decided."""
    too_few: bool = False
    """Whether a failure is for missing too seldom."""


class Rulings(NamedTuple):
    rate: Ruling = Ruling()
    ess: Ruling = Ruling("pass")
    baseline: Ruling = Ruling("pass")
    """On the rate of the ESS's baseline, since an invalid one is no measure of anything."""
    broken: int | None = None
    """The method, by position, that breaks more often than it may."""
    infinite_baseline: bool = False

    @property
    def verdict(self) -> Verdict:
        if self.broken is not None:
            return "error"
        if self.rate.verdict == "fail":
            return "fail"
        if self.infinite_baseline or self.baseline.verdict == "fail":
            return "error"
        parts = {self.rate.verdict, self.ess.verdict, self.baseline.verdict}
        return "fail" if "fail" in parts else "pass" if parts == {"pass"} else "inconclusive"

    @property
    def settled(self) -> bool:
        # The rates are settled even after the ESS has failed, since theirs is the graver fault.
        rates = {self.rate.verdict, self.baseline.verdict}
        decided = self.verdict != "inconclusive" and "inconclusive" not in rates
        return decided or self.verdict == "error" or self.rate.verdict == "fail"
