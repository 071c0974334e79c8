"""The CLT coverage criterion, applied at a series of looks that keeps the rule's two promises."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import SupportsFloat

from scipy.special import bdtr, bdtrc, betaincinv, ndtri

from ..cells import Verdict
from ..errors import MAX_REPLICATIONS, InputError
from ..measures.sums import share
from ..settings import Rule

GROWTH = 1.5


def looks(rule: Rule) -> Iterator[int]:
    """The replication counts at which a cell is judged."""
    return (int(rule.replications * GROWTH**look) for look in count())


@dataclass(frozen=True)
class CoverageCriterion:
    """Both error rates are shared equally among ``planned`` looks. The last one settles all."""

    rule: Rule
    level: float
    planned: int

    @property
    def alpha(self) -> float:
        return 1 - self.level

    @property
    def target(self) -> float:
        return 1 - (1 + self.rule.tolerance) * self.alpha

    @property
    def last_look(self) -> int:
        return int(self.rule.replications * GROWTH ** (self.planned - 1))

    def verdict(self, misses: int, total: int) -> Verdict:
        if self.undercovers(misses, total) or self.overcovers(misses, total):
            return "fail"
        return "pass" if self._rules_out_faults(misses, total) else "inconclusive"

    def bound(self, misses: int, total: int) -> float:
        """The limit on coverage that decides: the CLT one for a failure, else the exact one."""
        if self.overcovers(misses, total):
            return self._clt_bound(misses, total, -1)
        if self.rule.detect is None or self.undercovers(misses, total):
            return self._clt_bound(misses, total, +1)
        return (
            float(betaincinv(total - misses, misses + 1, self._pass_risk)) if misses < total else 0
        )

    def undercovers(self, misses: int, total: int) -> bool:
        # At low levels the normal approximation is too eager, so the exact tail must agree.
        return self._clt_bound(misses, total, +1) < self.target and self._confirmed(
            bdtrc(misses - 1, total, 1 - self.target)
        )

    def overcovers(self, misses: int, total: int) -> bool:
        least = (1 - self.rule.tolerance) * self.alpha
        return (
            self.rule.calibrated
            and self._clt_bound(misses, total, -1) > 1 - least
            and self._confirmed(bdtr(misses, total, least))
        )

    def settles_all(self, total: int) -> bool:
        """Whether the counts just short of failing pass, and so all between them."""
        every = range(total + 1)
        most = bisect_left(every, True, key=lambda misses: self.undercovers(misses, total)) - 1
        fewest = bisect_left(every, True, key=lambda misses: not self.overcovers(misses, total))
        return self._rules_out_faults(most, total) and self._rules_out_faults(fewest, total)

    @property
    def _fail_risk(self) -> float:
        sides = 2 if self.rule.calibrated and self.rule.detect is not None else 1
        return self.rule.false_failure / self.planned / sides

    @property
    def _pass_risk(self) -> float:
        return self.rule.false_pass / self.planned

    def _clt_bound(self, misses: int, total: int, side: int) -> float:
        coverage, se = share(total - misses, total)
        return coverage - side * float(ndtri(self._fail_risk)) * se

    def _confirmed(self, exact_tail: SupportsFloat) -> bool:
        return self.rule.detect is None or float(exact_tail) <= self._fail_risk

    def _rules_out_faults(self, misses: int, total: int) -> bool:
        detect, risk = self.rule.detect, self._pass_risk
        if detect is None:
            return True
        too_wide = (
            self.rule.calibrated and bdtrc(misses - 1, total, (1 - detect) * self.alpha) > risk
        )
        return bool(bdtr(misses, total, (1 + detect) * self.alpha) <= risk and not too_wide)


@lru_cache(maxsize=1024)
def coverage_criterion(rule: Rule, level: float) -> CoverageCriterion:
    """The criterion with the fewest looks that leaves no outcome open."""
    if (1 + max(rule.tolerance, rule.detect or 0)) * (1 - level) >= 1:
        raise InputError(
            f"Level {level:g} is too low to be checked. A level is the coverage, not α: "
            f"did you mean {1 - level:g}?"
        )
    criterion = CoverageCriterion(rule, level, 1)
    while not criterion.settles_all(criterion.last_look):
        criterion = CoverageCriterion(rule, level, criterion.planned + 1)
        if criterion.last_look > 2 * MAX_REPLICATIONS:
            raise InputError(
                f"Settling level {level:g} could take more than the limit of {MAX_REPLICATIONS:,} "
                "replications. Use a lower level, or a larger detect."
            )
    return criterion
