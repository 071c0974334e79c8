"""The CLT criterion on a rate of misses, at a series of looks that keeps the two promises."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import SupportsFloat

from scipy.special import bdtr, bdtrc, betaincinv, ndtri

from ..cells import Verdict
from ..errors import MAX_REPLICATIONS, InputError
from ..measures.sums import share
from ..settings import Rule
from .rulings import Cellmates, Ruling

GROWTH = 1.5


def looks(rule: Rule) -> Iterator[int]:
    """The replication counts at which a cell is judged."""
    return (int(rule.replications * GROWTH**look) for look in count())


@dataclass(frozen=True)
class RateAtMost:
    """Both error rates are shared equally among ``planned`` looks. The last one settles all."""

    rule: Rule
    nominal: float
    """The rate of misses that is claimed."""
    unit: float
    """What the rule's ``tolerance`` and ``detect`` are shares of."""
    planned: int = 1

    @property
    def allowed(self) -> float:
        return self.nominal + self.rule.tolerance * self.unit

    @property
    def least(self) -> float:
        """The fewest misses that a calibrated method may have."""
        return self.nominal - self.rule.tolerance * self.unit

    @property
    def last_look(self) -> int:
        return int(self.rule.replications * GROWTH ** (self.planned - 1))

    def judge(self, tallies: Cellmates) -> Ruling:
        misses, total = tallies[0].misses, tallies[0].replications
        if total < 2:
            return Ruling()
        verdict, too_few = self.verdict(misses, total), self.too_few(misses, total)
        return Ruling(verdict, self._bound(misses, total), too_few)

    def verdict(self, misses: int, total: int) -> Verdict:
        if self.too_many(misses, total) or self.too_few(misses, total):
            return "fail"
        return "pass" if self._rules_out_faults(misses, total) else "inconclusive"

    def too_many(self, misses: int, total: int) -> bool:
        # At low levels the normal approximation is too eager, so the exact tail must agree.
        return self._clt_bound(misses, total, -1) > self.allowed and self._confirmed(
            bdtrc(misses - 1, total, self.allowed)
        )

    def too_few(self, misses: int, total: int) -> bool:
        return (
            self.rule.calibrated
            and self._clt_bound(misses, total, +1) < self.least
            and self._confirmed(bdtr(misses, total, self.least))
        )

    def settles_all(self, total: int) -> bool:
        """Whether the counts just short of failing pass, and so all between them."""
        every = range(total + 1)
        most = bisect_left(every, True, key=lambda misses: self.too_many(misses, total)) - 1
        fewest = bisect_left(every, True, key=lambda misses: not self.too_few(misses, total))
        return self._rules_out_faults(most, total) and self._rules_out_faults(fewest, total)

    def _bound(self, misses: int, total: int) -> float:
        """The limit on the rate that decides: the CLT one for a failure, else the exact one."""
        if self.too_few(misses, total):
            return self._clt_bound(misses, total, +1)
        if self.rule.detect is None or self.too_many(misses, total):
            return self._clt_bound(misses, total, -1)
        hits = total - misses
        return 1 - float(betaincinv(hits, misses + 1, self._pass_risk)) if hits else 1.0

    @property
    def _fail_risk(self) -> float:
        sides = 2 if self.rule.calibrated and self.rule.detect is not None else 1
        return self.rule.false_failure / self.planned / sides

    @property
    def _pass_risk(self) -> float:
        return self.rule.false_pass / self.planned

    def _clt_bound(self, misses: int, total: int, side: int) -> float:
        rate, se = share(misses, total)
        return rate - side * float(ndtri(self._fail_risk)) * se

    def _confirmed(self, exact_tail: SupportsFloat) -> bool:
        return self.rule.detect is None or float(exact_tail) <= self._fail_risk

    def _rules_out_faults(self, misses: int, total: int) -> bool:
        detect, risk = self.rule.detect, self._pass_risk
        if detect is None:
            return True
        gap = detect * self.unit
        too_few = self.rule.calibrated and bdtrc(misses - 1, total, self.nominal - gap) > risk
        return bool(bdtr(misses, total, self.nominal + gap) <= risk and not too_few)


def rate_at_most(rule: Rule, level: float) -> RateAtMost:
    if (1 + max(rule.tolerance, rule.detect or 0)) * (1 - level) >= 1:
        raise InputError(
            f"Level {level:g} is too low to be checked. A level is the coverage, not α: "
            f"did you mean {1 - level:g}?"
        )
    return _planned(RateAtMost(rule, 1 - level, 1 - level))


def rate_at_least(rule: Rule, least: float) -> RateAtMost:
    """To succeed at least so often is to miss at most the rest of the time."""
    if (rule.detect or 0) >= 1 or rule.tolerance >= 1:
        raise InputError("For a power, tolerance and detect must lie below 1.")
    return _planned(RateAtMost(rule, 1 - least, min(least, 1 - least)))


@lru_cache(maxsize=1024)
def _planned(criterion: RateAtMost) -> RateAtMost:
    """The criterion with the fewest looks that leaves no outcome open."""
    while not criterion.settles_all(criterion.last_look):
        criterion = replace(criterion, planned=criterion.planned + 1)
        if criterion.last_look > 2 * MAX_REPLICATIONS:
            raise InputError(
                f"Settling an error rate of {criterion.nominal:g} could take more than the limit "
                f"of {MAX_REPLICATIONS:,} replications. Use a higher rate, or a larger detect."
            )
    return criterion
