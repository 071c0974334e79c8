"""Evidence that a rate of misses lies beyond some value, as the wealth of bets against that value.

If the rate does not lie beyond it, the wealth starts at 1 and does not grow on average. By Ville's
inequality it then reaches 1/risk with at most that chance, however often it is looked at.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log, log1p

from ..measures.guided import Guided

PLAIN_SHARE = 0.2
"""The share of the wealth that stays on the plain bets once there is a guide."""
TRUST_TO_LOWER = ((0.98, 0.3), (0.9, 0.3), (0.75, 0.25), (0.5, 0.1), (0.25, 0.05))
TRUST_TO_RAISE = ((0.97, 0.5), (0.75, 0.35), (0.4, 0.15))
"""How much of a stake is lost where the guide is wrong, each with its share of the wealth."""


@dataclass(frozen=True)
class Bets:
    null: float
    alternatives: tuple[tuple[float, float], ...]
    """Rates that all lie on one side of the null, each with its share of the wealth."""

    def log_wealth(self, misses: int, total: int, guided: Guided | None = None) -> float:
        plain = self._plain(misses, total)
        if guided is None:
            return plain
        # The wealth is divided when the guide has been fitted, before it is put to use.
        at_division = self._plain(guided.fitted_misses, guided.fitted_on)
        parts = log(PLAIN_SHARE) + plain, log1p(-PLAIN_SHARE) + at_division + self._guided(guided)
        return _log_sum(parts)

    def _plain(self, misses: int, total: int) -> float:
        """A mixture of likelihood ratios."""
        hits = total - misses
        return _log_sum(share + misses * won + hits * kept for share, won, kept in self._payoffs)

    def _guided(self, guided: Guided) -> float:
        """With M the method's miss and G the guide's, each call pays 1 + aM + bG.

        Its mean is at most exp(ap + bμ), where p and μ are their rates. Each of the guide's k
        further datasets pays 1 − bG/k, which cancels bμ, so that μ need not be known. Dividing by
        exp(a·null) leaves a mean of at most 1 for any p on the null's side, whatever the guide.
        """
        return _log_sum(
            share
            + guided.both * log1p(a + b)
            + guided.method_alone * log1p(a)
            + guided.guide_alone * log1p(b)
            + guided.further_misses * log1p(-b / guided.further_per_call)
            - guided.calls * a * self.null
            for share, a, b in self._stakes
        )

    @cached_property
    def _payoffs(self) -> list[tuple[float, float, float]]:
        return [
            (log(share), log(rate / self.null), log1p(-rate) - log1p(-self.null))
            for rate, share in self.alternatives
        ]

    @cached_property
    def _stakes(self) -> list[tuple[float, float, float]]:
        if self.alternatives[0][0] < self.null:
            # That the method misses where the guide does, and hardly anywhere else.
            return [(log(share), -trust, trust) for trust, share in TRUST_TO_LOWER]
        # That the guide's misses are real, and come at the alternative rate.
        return [
            (log(share * trusted), rate / self.null - 1 + trust, -trust)
            for rate, share in self.alternatives
            for trust, trusted in TRUST_TO_RAISE
        ]


def towards(null: float, other: float, steps: Iterable[tuple[float, float]]) -> Bets:
    """Bets on rates at multiples of the way from the null to the other, in log odds."""
    start, end = (log(rate) - log1p(-rate) for rate in (null, other))
    odds = [(exp(max(-30, min(30, start + k * (end - start)))), share) for k, share in steps]
    return Bets(null, tuple((value / (1 + value), share) for value, share in odds))


def _log_sum(logs: Iterable[float]) -> float:
    top = max(values := list(logs))
    return top + log(sum(exp(value - top) for value in values))
