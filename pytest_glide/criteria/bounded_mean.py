"""The mean of values in [0, 1] must not exceed a limit. A rate of misses is the case of 0 and 1.

A cell fails when the CLT interval on its mean lies beyond what is allowed, and the bets agree. It
passes when the bets have ruled out the faulty mean. They keep the rule's two promises.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil, inf, isnan, log, nan
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, rel_entr

from ..cells import Cell
from ..claims.base import Terms
from ..claims.scores import Guidance, Scored
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..errors import MAX_REPLICATIONS, InputError
from ..scenarios.base import Array
from .base import Criterion, Finding, Ruling, Shift, so_far
from .betting import PLAIN_SHARE, UNGUIDED, Bets, Guided, highest_mean, towards
from .rule import Rule
from .shifts import error_between, rate_shift

TO_FAIL = ((0.5, 0.15), (1, 0.2), (1.5, 0.2), (2.5, 0.15), (4, 0.1), (7, 0.1), (12, 0.1))
"""Bets from the allowed mean towards the faulty one and beyond, with their shares."""
TO_PASS = ((0.8, 0.3), (1.05, 0.6), (2, 0.05))
"""Bets from the faulty mean towards the nominal one."""
MIDWAY_SHARE = 0.05
"""Both sides also bet on the mean between them. One of these two must win, which ends every run."""
BOLD = ((0.99, 0.4), (0.75, 0.15), (0.4, 0.15))
"""Values that vary less than 0s and 1s do reward larger stakes: these parts of the largest."""
MARGIN = 0.1
"""The share of the unit by which the mean may rise above that of a stored run."""
BAR = 0.9
ROUNDING = 1e-12


class Estimate(NamedTuple):
    mean: Array
    se: Array
    is_guided: Array


class Side(NamedTuple):
    """A mean that is too high, or with ``sign`` −1 too low."""

    sign: int
    allowed: float
    faulty: float
    to_fail: Bets
    to_pass: Bets


@dataclass(frozen=True)
class BoundedMean(Criterion):
    promises: Rule
    nominal: float
    """The mean that is claimed, such as a rate of misses of α."""
    unit: float
    """What the rule's ``tolerance`` and ``detect`` are shares of."""
    bold: bool = False
    """Whether to stake more, as suits fractions, or a mean that is far below the nominal one."""

    @property
    def allowed(self) -> float:
        return self.nominal + self.promises.tolerance * self.unit

    @property
    def false_failure(self) -> float:
        return self.promises.false_failure

    @property
    def sensitivity(self) -> float:
        rule = self.promises
        return ((rule.detect or rule.tolerance + 0.2) - rule.tolerance) * self.unit

    @cached_property
    def sides(self) -> list[Side]:
        return [self._side(sign) for sign in ((1, -1) if self.promises.calibrated else (1,))]

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        own = scored[0]
        values, broken = own.scores.missed, own.broken_mass
        count = own.usable_mass + broken
        if values.dtype == bool:
            totals = {**self.of_counts(own.missed_mass, count).totals, **_guided_totals(own)}
        else:
            squares = own.total(values * values) + broken
            totals = {"count": count, "total": own.missed_mass, "squares": squares}
            for name, bets in self._bets.items():
                totals[name] = own.total(bets.won_on(values)) + bets.won_on_counts(broken, broken)
        return Sums(totals | {"broken": np.full(len(count), broken)})

    def of_counts(self, ones: Array, count: Array) -> Sums:
        """The sums of values that are all 0 or 1."""
        won = {name: bets.won_on_counts(ones, count) for name, bets in self._bets.items()}
        return Sums({"count": count, "total": ones, "squares": ones} | won)

    def rule(self, sums: Sums) -> Ruling:
        estimates = _estimates(sums)
        one_look = sums.is_exact or self.promises.detect is None
        passes: Any = sums["count"] >= 2
        fails: Any = False
        for side in self.sides:
            beyond = self._lies_beyond(estimates[0], side) | self._lies_beyond(estimates[-1], side)
            if not one_look:
                beyond &= self._log_wealth(sums, side, "fail") >= self._to_fail
                passes = passes & (self._log_wealth(sums, side, "pass") >= self._to_pass)
            fails = fails | beyond
        return Ruling(passes, fails)

    @np.errstate(all="ignore")
    def outlook(self, sums: Sums) -> Array | float:
        if self.promises.detect is None or sums.is_exact:
            return 0
        mean, _, is_guided = _estimates(sums)[0]
        mean = np.where(sums["count"] > 1, mean, self.nominal)
        wait: Any = 0.0
        for side in self.sides:
            likely = (np.minimum if side.sign > 0 else np.maximum)(mean, self.nominal)
            # About how fast the log of each wealth grows.
            to_pass = np.where(is_guided, abs(side.faulty - likely), _kl(likely, side.faulty))
            to_fail = np.where(
                is_guided, abs(rel_entr(mean, side.allowed)), _kl(mean, side.allowed)
            )
            if self.bold:
                to_pass = np.fmax(to_pass, sums[f"pass {side.sign}"].max(axis=1) / sums["count"])
                to_fail = np.fmax(to_fail, sums[f"fail {side.sign}"].max(axis=1) / sums["count"])
            passing = (self._to_pass - self._log_wealth(sums, side, "pass")) / to_pass
            failing = (self._to_fail - self._log_wealth(sums, side, "fail")) / to_fail
            may_fail = (side.sign * (mean - side.allowed) > 0) & (to_fail > 0)
            wait = np.maximum(wait, np.minimum(passing, np.where(may_fail, failing, inf)))
        return np.asarray(wait)

    @cached_property
    def longest(self) -> int:
        """A count of replications at which every count of misses has a verdict, guided or not."""
        total = 100
        while self.promises.detect is not None and not self._settles_all(total):
            if (total := ceil(1.1 * total)) > 2 * MAX_REPLICATIONS:
                break
        return total

    @np.errstate(all="ignore")
    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        mean, se, is_guided = self._reported(sums)
        count, broken = sums["count"], sums["broken"]
        ends = [terms.rate(end) for end in _bar(mean, se, count, sums.is_exact)]
        low, high = ends if terms.counts_misses else ends[::-1]
        bar = {"": terms.rate(mean), "_se": se, "_low": low, "_high": high}
        names = ["rate", "coverage"] if terms.measure.endswith("coverage") else ["rate"]
        unbroken = np.where(broken > 0, (sums["total"] - broken) / (count - broken), mean)
        return {f"{name}{end}": value for name in names for end, value in bar.items()} | {
            "unbroken_rate": terms.rate(unbroken),
            "basis": "exact" if sums.is_exact else np.where(is_guided, "guided", "sampled"),
            "nominal": round(terms.rate(self.nominal), 12),
            "target": terms.rate(self.allowed),
        }

    def bound(self, cell: Cell, terms: Terms, failed: bool) -> float:
        """For a pass, what was ruled out. For a failure, the kinder end of the CLT interval."""
        if not (failed or self.promises.detect is None or cell.basis == "exact"):
            return float(terms.rate(self.sides[0].faulty))
        mean = terms.rate(cell.rate)
        sign = -1 if failed and mean < self.nominal else 1
        return float(terms.rate(mean - sign * self._z * cell.rate_se))

    def measured(self, cell: Cell, terms: Terms) -> str:
        return f"{terms.does.format(rate=_percent(cell.rate, cell.target))} {terms.at(cell.level)}"

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        too_low = terms.rate(cell.rate) < self.nominal
        limit = terms.rate(self.sides[-too_low].allowed)
        shown = _percent(limit, cell.rate)
        target = f"the {shown} that calibrated=True allows" if too_low else f"its target of {shown}"
        side = "above" if cell.rate > limit else "below"
        clearly = "" if cell.basis == "exact" else "clearly "
        said = (
            f"{cell.name} {self.measured(cell, terms)}, {clearly}{side} {target} ({cell.counted})."
        )
        return Finding(said, replication=None if too_low else tallies[0].first_miss)

    def ruled_out(self, cell: Cell, terms: Terms) -> tuple[float, str]:
        risk = self.promises.false_pass
        if cell.basis == "exact" or not cell.judged:
            return nan, ""
        # A total of fractions is stored rounded, so the larger neighbour stands in.
        highest = highest_mean(cell.misses + 0.5 * self.bold, cell.judged, risk)
        if highest == 1:
            return terms.rate(highest), "Nothing is ruled out yet."
        side, bound = "above" if terms.counts_misses else "below", terms.rate(highest)
        return bound, so_far(f"{terms.measure} {side} {bound:.1%}", risk)

    def compare(self, old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
        margin, exact = MARGIN * self.unit, old.basis == new.basis == "exact"
        counts_misses = new.target > new.nominal or new.check == "size"
        # Runs are compared on their counts, which no guide has had a hand in.
        before, after = (_raw_rate(cell, counts_misses) for cell in (old, new))
        if exact:
            gain = before - after if counts_misses else after - before
            sign, least = (gain > margin) - (gain < -margin), margin
        elif not isnan(old.rate_reach + new.rate_reach):
            least = max(margin, error_between(old, new, risk))
            gain = before - after if counts_misses else after - before
            sign = (gain > least) - (gain < -least)
        else:
            sign, least = rate_shift(old.misses, old.judged, new.misses, new.judged, margin, risk)
        moved = f"{'rose' if after > before else 'fell'} from {before:.1%} to {after:.1%}"
        yield Shift(new.measure, sign, f"{new.measure} {moved}", least)

    def _side(self, sign: int) -> Side:
        rule = self.promises
        allowed = self.nominal + sign * rule.tolerance * self.unit
        faulty = self.nominal + sign * (rule.detect or nan) * self.unit
        to_fail, to_pass = towards(allowed, faulty, TO_FAIL), towards(faulty, self.nominal, TO_PASS)
        midway = to_fail.alternatives[0]
        to_pass = Bets(
            faulty, np.append(to_pass.alternatives, midway), np.append(to_pass.shares, MIDWAY_SHARE)
        )
        if self.bold:
            to_fail, to_pass = _bolder(to_fail, end=sign > 0), _bolder(to_pass, end=sign < 0)
        return Side(sign, allowed, faulty, to_fail, to_pass)

    @cached_property
    def _bets(self) -> dict[str, Bets]:
        return {
            f"{aim} {side.sign}": bets
            for side in (self.sides if self.promises.detect is not None else [])
            for aim, bets in [("fail", side.to_fail), ("pass", side.to_pass)]
        }

    def _log_wealth(self, sums: Sums, side: Side, aim: str) -> Array:
        name = f"{aim} {side.sign}"
        if "guided" not in sums.totals:
            return self._bets[name].log_wealth(sums[name])
        guided = Guided(*sums["guided"].T)
        return self._bets[name].guided_log_wealth(sums[name], sums["unguided misses"], guided)

    def _settles_all(self, total: int) -> bool:
        """Whether on each side the first count that does not pass fails."""
        spare = -log(PLAIN_SHARE)
        for side in self.sides:

            def wealth(misses: int, bets: Bets = side.to_pass) -> float:
                return float(bets.log_wealth(bets.won_on_counts(misses, total)))

            inwards = range(total, -1, -1) if side.sign > 0 else range(total + 1)
            if first_to_pass := bisect_left(inwards, self._to_pass + spare, key=wealth):
                misses = inwards[first_to_pass - 1]
                (estimate,) = _estimates(self.of_counts(np.array([misses]), np.array([total])))
                enough = wealth(misses, side.to_fail) >= self._to_fail + spare
                if not (enough and self._lies_beyond(estimate, side)):
                    return False
        return True

    def _reported(self, sums: Sums) -> Estimate:
        """The more precise of the raw and the guided one, unless the other alone fails the cell."""
        first, *others = _estimates(sums)
        if not others:
            return first
        fails = [
            np.any([self._lies_beyond(each, side) for side in self.sides], axis=0)
            for each in (first, others[0])
        ]
        return _either(fails[1] & ~fails[0], others[0], first)

    def _lies_beyond(self, estimate: Estimate, side: Side) -> Array:
        """Whether even the kinder end of the CLT interval does."""
        return side.sign * (estimate.mean - side.allowed) - self._z * estimate.se > ROUNDING

    @cached_property
    def _to_fail(self) -> float:
        return log(len(self.sides) / self.promises.false_failure)

    @cached_property
    def _to_pass(self) -> float:
        return -log(self.promises.false_pass)

    @cached_property
    def _z(self) -> float:
        return -float(ndtri(self.promises.false_failure))


@lru_cache(maxsize=1024)
def mean_at_most(rule: Rule, nominal: float, unit: float, bold: bool = False) -> BoundedMean:
    """One for all the studies that share a rule, since its bets take a while to work out."""
    return BoundedMean(rule, nominal, unit, bold)


def _bolder(bets: Bets, end: float) -> Bets:
    parts, shares = np.transpose(BOLD)
    alternatives = np.append(bets.alternatives, bets.null + parts * (end - bets.null))
    return Bets(bets.null, alternatives, np.append(bets.shares * (1 - shares.sum()), shares))


def _guided_totals(scored: Scored) -> dict[str, Array]:
    guidance: Guidance | None = scored.guidance
    if guidance is None and scored.start >= UNGUIDED:
        return {}
    if guidance is None:
        broken = sum(fault.replication < UNGUIDED for fault in scored.faults)
        early = scored.scores.missed[:, : np.searchsorted(scored.rows, UNGUIDED)]
        return {"unguided misses": early.sum(axis=1) + float(broken)}
    if scored.weights is not None:
        raise InputError("A claim about a subgroup takes no guide. Leave out guide=.")
    missed, predicted = np.ones(guidance.predicted.shape, bool), guidance.predicted
    missed[:, scored.rows - scored.start] = scored.scores.missed
    counts = np.empty((len(missed), len(Guided._fields)))
    counts[:, 0], counts[:, 4], counts[:, 5] = scored.replications, *guidance[2:]
    counts[:, 1:4] = np.sum([missed & predicted, missed & ~predicted, predicted & ~missed], 2).T
    return {"guided": counts * guidance.is_guided[:, None]}


@np.errstate(all="ignore")
def _estimates(sums: Sums) -> list[Estimate]:
    """The raw one alone, or with a guide the more precise one and then the other."""
    count = sums["count"]
    mean = np.minimum(sums["total"] / count, 1)
    variance = np.maximum(sums["squares"] / count - mean * mean, 0)
    se = 0 * mean if sums.is_exact else np.sqrt(variance / (count - 1))
    raw = Estimate(mean, se, np.zeros(len(mean), bool))
    if "guided" not in sums.totals:
        return [raw]
    counts = Guided(*sums["guided"].T)
    guided = _either(counts.calls > 1, Estimate(*counts.mean(), ~raw.is_guided), raw)
    # A raw rate of 0 has no error by its formula, and is not precise for that.
    rate = np.maximum(mean, 1 / count)
    is_better = guided.se**2 <= rate * (1 - rate) / count
    return [_either(is_better, guided, raw), _either(is_better, raw, guided)]


def _either(condition: Array, where_true: Estimate, otherwise: Estimate) -> Estimate:
    return Estimate(
        *(np.where(condition, *pair) for pair in zip(where_true, otherwise, strict=True))
    )


def _bar(mean: Array, se: Array, count: Array, is_exact: bool) -> tuple[Array, Array]:
    """Clopper and Pearson's interval, at the count of 0s and 1s that would have this error.

    That is Korn and Graubard's (1998). Unlike mean ± z·se, it holds when misses are few.
    """
    if is_exact:
        return mean, mean
    spread = mean * (1 - mean)
    count = np.where(spread > 0, np.minimum(spread / se**2 + 1, 1e12), count)
    ones, zeros, tail = count * mean, count * (1 - mean), (1 - BAR) / 2
    low = np.where(mean == 0, 0, betaincinv(ones, zeros + 1, tail))
    return low, np.where(mean == 1, 1, betaincinv(ones + 1, zeros, 1 - tail))


def _kl(rate: Array, other: float) -> Array:
    """The Kullback–Leibler divergence between two coins."""
    return np.asarray(rel_entr(rate, other) + rel_entr(1 - rate, 1 - other))


def _raw_rate(cell: Cell, counts_misses: bool) -> float:
    if cell.basis != "guided":
        return cell.rate
    missed = cell.misses / cell.judged
    return missed if counts_misses else 1 - missed


def _percent(rate: float, other: float) -> str:
    """With as many decimals as it takes to tell it from the other."""
    decimals = next((n for n in range(1, 7) if f"{rate:.{n}%}" != f"{other:.{n}%}"), 1)
    is_extreme = min(other, 1 - other) < 0.002
    return f"{rate:.{decimals if is_extreme else 1}%}"
