"""What the criteria on unbounded values share: bets on an estimate that is about normal.

No test of a mean is exact for all distributions (Bahadur and Savage 1956): a value that is rare
and large enough can make up any mean. Two things keep the promises close to true. The variance
allows for the skew that was seen, and a verdict that an unseen value could overturn has to wait.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, log, nan
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import ndtri

from ..claims.scores import Scored
from ..claims.sums import Sums
from ..scenarios.base import Array
from .base import Criterion, Ruling
from .bounded_mean import BAR, MIDWAY_SHARE, ROUNDING, TO_FAIL, TO_PASS
from .rule import Rule

ENOUGH = 700
"""Values that come once in 50 stay unseen for so many replications once in a million runs."""
Z_OF_BAR = float(ndtri((1 + BAR) / 2))


class Limit(NamedTuple):
    """On an estimate that is too high, or with ``sign`` −1 too low. A correct one is 0 or less."""

    sign: int
    allowed: float
    faulty: float


@dataclass(frozen=True)
class NormalMean(Criterion):
    """A subclass says how its estimate and that estimate's variance follow from the moments."""

    promises: Rule
    passes_from: ClassVar[int] = 2

    @property
    def limits(self) -> Sequence[Limit]:
        raise NotImplementedError

    def estimate(self, sums: Sums) -> Array:
        raise NotImplementedError

    def variance(self, sums: Sums, at: Array | float) -> Array:
        """That of the estimate, times the count, if its true value were ``at``."""
        raise NotImplementedError

    @property
    def false_failure(self) -> float:
        return self.promises.false_failure

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        own = scored[0]
        values = own.scores.deviation
        if values is None:
            values = np.zeros(own.scores.missed.shape)
        powers = {f"power {k}": own.total(values**k) for k in range(1, 5)}
        return Sums({"count": own.usable_mass, **powers})

    @np.errstate(all="ignore")
    def rule(self, sums: Sums) -> Ruling:
        count, estimate, rule = sums["count"], self.estimate(sums), self.promises
        if sums.is_exact or rule.detect is None:
            margin = -ndtri(rule.false_failure / len(self.limits)) * self.se(sums)
            beyond = [sign * estimate - allowed - margin for sign, allowed, _ in self.limits]
            return Ruling(count >= 2, np.max(beyond, axis=0) > ROUNDING)
        to_pass, to_fail = self._evidence_needed(sums)
        passes = (to_pass.max(axis=0) <= 0) & (count >= self.passes_from)
        return Ruling(passes, (to_fail.min(axis=0) <= 0) & (count >= ENOUGH))

    @np.errstate(all="ignore")
    def outlook(self, sums: Sums) -> Array | float:
        if sums.is_exact or self.promises.detect is None:
            return 0
        count, estimate = sums["count"], self.estimate(sums)
        passing, failing = self.passes_from - count, np.full(len(count), inf)
        for limit, to_pass, to_fail in zip(self.limits, *self._evidence_needed(sums), strict=True):
            # Evidence grows by about gap² / (2 · variance) with each replication.
            twice, signed = 2 * self.variance(sums, estimate), limit.sign * estimate
            room, excess = limit.faulty - np.minimum(signed, 0), signed - limit.allowed
            is_faulty = signed - 2 * self.se(sums) > limit.faulty
            passing = np.maximum(passing, np.where(is_faulty, inf, to_pass * twice / room**2))
            wait = np.maximum(to_fail * twice / excess**2, ENOUGH - count)
            failing = np.minimum(failing, np.where(excess > 0, wait, inf))
        return np.asarray(np.minimum(passing, failing))

    @np.errstate(all="ignore")
    def se(self, sums: Sums) -> Array:
        se = np.sqrt(self.variance(sums, self.estimate(sums)) / sums["count"])
        return np.asarray(0 * se if sums.is_exact else se)

    def _evidence_needed(self, sums: Sums) -> tuple[Array, Array]:
        """For each limit and coordinate, the log wealth still lacking to pass, and to fail."""
        rule, to_pass, to_fail = self.promises, [], []
        for sign, allowed, faulty in self.limits:
            midway = ((faulty - allowed) / 2, MIDWAY_SHARE)
            inwards = [(multiple * faulty, share) for multiple, share in TO_PASS]
            outwards = [(multiple * (faulty - allowed), share) for multiple, share in TO_FAIL]
            to_pass.append(self._log_wealth(sums, sign * faulty, -sign, [*inwards, midway]))
            to_fail.append(self._log_wealth(sums, sign * allowed, sign, outwards))
        return (
            -log(rule.false_pass) - np.array(to_pass),
            log(len(self.limits) / rule.false_failure) - np.array(to_fail),
        )

    def _log_wealth(
        self, sums: Sums, null: float, direction: int, bets: Sequence[tuple[float, float]]
    ) -> Array:
        """A mixture of normal likelihood ratios, each for a step away from the null."""
        steps, shares = np.transpose(bets)[:, :, None]
        estimate = self.estimate(sums)
        variance = np.maximum(self.variance(sums, null), self.variance(sums, estimate))
        gap = direction * (estimate - null)
        won = sums["count"] * steps * (gap - steps / 2) / variance
        return np.asarray(np.logaddexp.reduce(won + np.log(shares), axis=0))


def raw_moments(sums: Sums, unit: float = 1) -> Iterator[Array]:
    """The means of the first four powers of the values, in that unit."""
    return (sums[f"power {k}"] / sums["count"] / unit**k for k in range(1, 5))


def rate_figures(rate: Array, se: Array, low: Array, high: Array, sums: Sums) -> Mapping[str, Any]:
    basis = "exact" if sums.is_exact else "approximate"
    return {"rate": rate, "rate_se": se, "rate_low": low, "rate_high": high, "basis": basis}


def gap_between(rule: Rule) -> float:
    """From what is tolerated to what must be caught."""
    return 0.2 if rule.detect is None else rule.detect - rule.tolerance


def faulty_of(rule: Rule) -> float:
    return nan if rule.detect is None else rule.detect
