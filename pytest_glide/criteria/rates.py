"""The CLT criterion on a rate of misses, with the evidence that keeps the rule's two promises."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil, inf, log, nan
from typing import NamedTuple

from scipy.special import ndtri, rel_entr

from ..cells import Basis
from ..claims.sums import share
from ..claims.tally import Tally
from ..errors import MAX_REPLICATIONS, InputError
from .betting import PLAIN_SHARE, Bets, towards
from .rule import Rule
from .rulings import Cellmates, Ruling

TO_FAIL = ((0.5, 0.15), (1, 0.2), (1.5, 0.2), (2.5, 0.15), (4, 0.1), (7, 0.1), (12, 0.1))
"""Bets from the allowed rate towards the faulty one and beyond, with their shares."""
TO_PASS = ((0.8, 0.3), (1.05, 0.6), (2, 0.05))
"""Bets from the faulty rate towards the nominal one."""
MIDWAY_SHARE = 0.05
"""Both sides also bet on the rate between them. One of these two must win, which ends every run."""
ROUNDING = 1e-12


class Estimate(NamedTuple):
    rate: float
    se: float
    basis: Basis


@dataclass(frozen=True)
class Side:
    """Missing too often, or with ``sign`` −1 too seldom."""

    sign: int
    allowed: float
    faulty: float
    nominal: float

    @cached_property
    def to_fail(self) -> Bets:
        return towards(self.allowed, self.faulty, TO_FAIL)

    @cached_property
    def to_pass(self) -> Bets:
        bets, midway = towards(self.faulty, self.nominal, TO_PASS), self.to_fail.alternatives[0][0]
        return Bets(self.faulty, (*bets.alternatives, (midway, MIDWAY_SHARE)))


@dataclass(frozen=True)
class RateAtMost:
    rule: Rule
    nominal: float
    """The rate of misses that is claimed."""
    unit: float
    """What the rule's ``tolerance`` and ``detect`` are shares of."""

    @property
    def allowed(self) -> float:
        return self.sides[0].allowed

    @property
    def least(self) -> float:
        """The fewest misses that a calibrated method may have."""
        return self.sides[-1].allowed

    @cached_property
    def sides(self) -> list[Side]:
        slack, gap = self.rule.tolerance * self.unit, (self.rule.detect or nan) * self.unit
        return [
            Side(sign, self.nominal + sign * slack, self.nominal + sign * gap, self.nominal)
            for sign in ((1, -1) if self.rule.calibrated else (1,))
        ]

    def judge(self, tallies: Cellmates) -> Ruling:
        tally = tallies[0]
        if tally.replications < 2 and not tally.is_exact:
            return Ruling()
        one_look = tally.is_exact or self.rule.detect is None
        estimates, counts = _estimates(tally), (tally.misses, tally.replications, tally.guided)
        for side in self.sides:
            beyond = next((e for e in estimates if self._lies_beyond(e, side)), None)
            if beyond and (one_look or side.to_fail.log_wealth(*counts) >= self._to_fail):
                return Ruling("fail", self._bound(beyond, side), too_few=side.sign < 0)
        if one_look:
            return Ruling("pass", self._bound(estimates[0], self.sides[0]))
        if all(side.to_pass.log_wealth(*counts) >= self._to_pass for side in self.sides):
            return Ruling("pass", self.sides[0].faulty)
        return Ruling()

    def estimate(self, tally: Tally) -> Estimate:
        """The more precise of the raw and the guided one, unless the other alone fails the cell."""
        estimates = _estimates(tally)
        failing = (e for e in estimates if any(self._lies_beyond(e, side) for side in self.sides))
        return next(failing, estimates[0])

    def outlook(self, tally: Tally) -> float:
        """About how many more replications a verdict will take."""
        if self.rule.detect is None or tally.is_exact:
            return 0
        rate, _, basis = _estimates(tally)[0] if tally.replications > 1 else (self.nominal, 0, "")
        counts, waits = (tally.misses, tally.replications, tally.guided), []
        for side in self.sides:
            likely = min(rate, self.nominal) if side.sign > 0 else max(rate, self.nominal)
            to_pass, to_fail = _divergence(likely, side.faulty), _divergence(rate, side.allowed)
            if basis == "guided":
                to_pass = abs(side.faulty - likely)
                to_fail = abs(float(rel_entr(rate, side.allowed)))
            passing = (self._to_pass - side.to_pass.log_wealth(*counts)) / to_pass
            failing = inf
            if side.sign * (rate - side.allowed) > 0 and to_fail > 0:
                failing = (self._to_fail - side.to_fail.log_wealth(*counts)) / to_fail
            waits.append(min(passing, failing))
        return max(0.0, *waits)

    @cached_property
    def longest(self) -> int:
        """A count of replications at which every count of misses has a verdict, guided or not."""
        total = 100
        while self.rule.detect is not None and not self._settles_all(total):
            if (total := ceil(1.1 * total)) > 2 * MAX_REPLICATIONS:
                break
        return total

    def _settles_all(self, total: int) -> bool:
        """Whether on each side the first count that does not pass fails."""
        guided = -log(PLAIN_SHARE)
        for side in self.sides:
            inwards = range(total, -1, -1) if side.sign > 0 else range(total + 1)
            passing = bisect_left(
                inwards,
                self._to_pass + guided,
                key=lambda m, s=side: s.to_pass.log_wealth(m, total),  # type: ignore[misc]
            )
            misses = inwards[passing - 1] if passing else None
            if misses is not None and not (
                side.to_fail.log_wealth(misses, total) >= self._to_fail + guided
                and self._lies_beyond(Estimate(*share(misses, total), "sampled"), side)
            ):
                return False
        return True

    @cached_property
    def _to_fail(self) -> float:
        return log(len(self.sides) / self.rule.false_failure)

    @cached_property
    def _to_pass(self) -> float:
        return -log(self.rule.false_pass)

    @cached_property
    def _z(self) -> float:
        return -float(ndtri(self.rule.false_failure))

    def _bound(self, estimate: Estimate, side: Side) -> float:
        """The end of the CLT interval that is kinder to the method."""
        return estimate.rate - side.sign * self._z * estimate.se

    def _lies_beyond(self, estimate: Estimate, side: Side) -> bool:
        return side.sign * (self._bound(estimate, side) - side.allowed) > ROUNDING


def _estimates(tally: Tally) -> list[Estimate]:
    """The most precise first."""
    if tally.is_exact:
        return [Estimate(tally.missed_mass / tally.mass, 0.0, "exact")]
    found = [Estimate(*share(tally.misses, tally.replications), "sampled")]
    if tally.guided and tally.guided.calls > 1:
        guided = Estimate(*tally.guided.miss_rate(), "guided")
        # A raw rate of 0 has no error by its formula, and is not precise for that.
        rate = max(found[0].rate, 1 / tally.replications)
        found.insert(guided.se**2 > rate * (1 - rate) / tally.replications, guided)
    return found


def _divergence(rate: float, other: float) -> float:
    return float(rel_entr(rate, other) + rel_entr(1 - rate, 1 - other))


def rate_at_most(rule: Rule, level: float) -> RateAtMost:
    if (1 + max(rule.tolerance, rule.detect or 0)) * (1 - level) >= 1:
        raise InputError(
            f"Level {level:g} is too low to be checked. A level is the coverage, not α: "
            f"did you mean {1 - level:g}?"
        )
    return _within_limits(rule, 1 - level, 1 - level)


def rate_at_least(rule: Rule, least: float) -> RateAtMost:
    """To succeed at least so often is to miss at most the rest of the time."""
    if (rule.detect or 0) >= 1 or rule.tolerance >= 1:
        raise InputError("For a power, tolerance and detect must lie below 1.")
    return _within_limits(rule, 1 - least, min(least, 1 - least))


@lru_cache(maxsize=1024)
def _within_limits(rule: Rule, nominal: float, unit: float) -> RateAtMost:
    criterion = RateAtMost(rule, nominal, unit)
    if criterion.longest > 2 * MAX_REPLICATIONS:
        raise InputError(
            f"Settling an error rate of {nominal:g} could take more than the limit of "
            f"{MAX_REPLICATIONS:,} replications. Use a higher rate, or a larger detect."
        )
    return criterion
