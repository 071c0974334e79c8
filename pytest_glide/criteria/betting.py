"""Evidence that the mean of values in [0, 1] lies beyond some m, as the wealth of bets against m.

A stake κ pays 1 + κ(x − m) on each value x. On 0 and 1 that is a likelihood ratio. If the mean does
not lie beyond m, the wealth starts at 1 and does not grow on average. By Ville's inequality it then
reaches 1/risk with at most that chance, however often it is looked at.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log, log1p
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln, expit, logit, xlogy

from ..scenarios.base import Array

UNGUIDED = 40
"""A guide is fitted on this many replications, and predicts the later ones."""
PLAIN_SHARE = 0.2
"""The share of the wealth that stays on the plain bets once there is a guide."""
TRUST_TO_LOWER = ((0.98, 0.3), (0.9, 0.3), (0.75, 0.25), (0.5, 0.1), (0.25, 0.05))
TRUST_TO_RAISE = ((0.97, 0.5), (0.75, 0.35), (0.4, 0.15))
"""How much of a stake is lost where the guide is wrong, each with its share of the wealth."""


class Guided(NamedTuple):
    """Counts over the replications that a guide has predicted, each for every coordinate."""

    calls: Array
    both: Array
    method_alone: Array
    guide_alone: Array
    further: Array
    """The datasets that the guide alone has seen."""
    further_misses: Array

    @np.errstate(all="ignore")
    def mean(self) -> tuple[Array, Array]:
        """The guide's own rate plus the mean correction, and the standard error of that sum."""
        own = self.further_misses / self.further
        correction = (self.method_alone - self.guide_alone) / self.calls
        # One more disagreement is counted, since seeing none does not show that there are none.
        variance = (self.method_alone + self.guide_alone + 1) / self.calls - correction**2
        se = np.sqrt(own * (1 - own) / (self.further - 1) + variance / self.calls)
        return np.clip(own + correction, 0, 1), se


@dataclass(frozen=True, eq=False)
class Bets:
    null: float
    alternatives: Array
    """Rates that all lie on one side of the null. Each stake is the best one against its rate."""
    shares: Array
    """How the wealth is divided among them."""

    def won_on_counts(self, ones: Any, count: Any) -> Array:
        """For each coordinate and stake, the log of what values of 0 and 1 have paid."""
        on_one, on_zero = self._log_payoffs
        won: Array = np.multiply.outer(ones, on_one) + np.multiply.outer(count - ones, on_zero)
        return won

    def won_on(self, values: Array) -> Array:
        """The same for each value, with the stakes on a last axis."""
        stakes = (self.alternatives - self.null) / (self.null * (1 - self.null))
        return np.asarray(np.log1p(np.multiply.outer(values - self.null, stakes)))

    def log_wealth(self, won: Array) -> Array:
        return np.asarray(np.logaddexp.reduce(won + self._log_shares, axis=-1))

    def guided_log_wealth(self, won: Array, unguided_misses: Array, guided: Guided) -> Array:
        """The wealth is divided when the guide has been fitted, before it is put to use."""
        plain = self.log_wealth(won)
        at_division = self.log_wealth(self.won_on_counts(unguided_misses, UNGUIDED))
        on_guide = log1p(-PLAIN_SHARE) + at_division + self._with_guide(guided)
        return np.where(guided.calls > 0, np.logaddexp(log(PLAIN_SHARE) + plain, on_guide), plain)

    def _with_guide(self, guided: Guided) -> Array:
        """With M the method's miss and G the guide's, each call pays 1 + aM + bG.

        Its mean is at most exp(ap + bμ), where p and μ are their rates. Each of the guide's k
        further datasets pays 1 − bG/k, which cancels bμ, so that μ need not be known. Dividing by
        exp(a·null) leaves a mean of at most 1 for any p on the null's side, whatever the guide.
        """
        shares, a, b = self._guided_stakes
        calls, both, method_alone, guide_alone, further, further_misses = (
            count[:, None] for count in guided
        )
        k = np.maximum(further / np.maximum(calls, 1), 1)
        won = (
            both * np.log1p(a + b)
            + method_alone * np.log1p(a)
            + guide_alone * np.log1p(b)
            + further_misses * np.log1p(-b / k)
            - calls * a * self.null
        )
        return np.asarray(np.logaddexp.reduce(won + np.log(shares), axis=-1))

    @cached_property
    def _log_shares(self) -> Array:
        return np.asarray(np.log(self.shares))

    @cached_property
    def _log_payoffs(self) -> tuple[Array, Array]:
        rates = self.alternatives
        return np.log(rates / self.null), np.log1p(-rates) - log1p(-self.null)

    @cached_property
    def _guided_stakes(self) -> Array:
        if self.alternatives[0] < self.null:
            # That the method misses where the guide does, and hardly anywhere else.
            return np.transpose([(share, -trust, trust) for trust, share in TRUST_TO_LOWER])
        # That the guide's misses are real, and come at the alternative rate.
        stakes = [
            (share * trusted, rate / self.null - 1 + trust, -trust)
            for rate, share in zip(self.alternatives, self.shares, strict=True)
            for trust, trusted in TRUST_TO_RAISE
        ]
        return np.transpose(stakes)


def towards(null: float, other: float, steps: Iterable[tuple[float, float]]) -> Bets:
    """Bets on rates at multiples of the way from the null to the other, in log odds."""
    multiples, shares = np.transpose(list(steps))
    log_odds = logit(null) + multiples * (logit(other) - logit(null))
    return Bets(null, expit(np.clip(log_odds, -30, 30)), shares)


def log_mixture(ones: float, count: float) -> float:
    """The log likelihood of so many ones, averaged over all rates under Jeffreys' prior."""
    return float(betaln(ones + 0.5, count - ones + 0.5) - betaln(0.5, 0.5))


def log_likelihood(ones: float, count: float, rate: float) -> float:
    return float(xlogy(ones, rate) + xlogy(count - ones, 1 - rate))


def highest_mean(total: float, count: float, risk: float) -> float:
    """A bound that the mean exceeds with at most that chance, wherever the run has stopped."""
    # Only a check that is cut short needs it, and it would add a sixth to every short run.
    from scipy.optimize import brentq

    def evidence_against(mean: float) -> float:
        return log_mixture(total, count) - log_likelihood(total, count, mean) + log(risk)

    top = 1 - 1e-12
    if total >= count or evidence_against(top) <= 0:
        return 1.0
    return float(brentq(evidence_against, total / count, top))
