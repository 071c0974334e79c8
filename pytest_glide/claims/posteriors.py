"""Posterior draws, among which a truth from the prior has a uniform rank (Talts et al. 2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from ..cells import Figures, with_errors
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from .base import BuiltIn, Terms, shown
from .estimates import not_finite
from .scores import Scores
from .tally import Tally

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
"""Those at which the ranks are judged."""
DRAWN_AT = np.arange(41) / 40


@dataclass(frozen=True)
class Posterior(BuiltIn):
    """An answer is what ``DrawsReader`` keeps. No single one is a miss."""

    names: tuple[str, ...] = ("",)

    @property
    def terms(self) -> Terms:
        return Terms("posterior", "rank error", size="posterior sd", setting="")

    @property
    def coordinates(self) -> Sequence[str]:
        return self.names

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        _, _, _, mean, sd, _ = answers
        return not_finite(sd, self.names) | not_finite(mean, self.names)

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        below, equal, draws, mean, sd, mc_se = answers
        kept = {"draws": draws, "mean": mean, "mc_se": mc_se}
        return Scores(
            np.zeros(mean.shape, bool),
            size=sd,
            deviation=mean - truth,
            summed={
                "ranks below": ranks_below(QUANTILES, below, equal, draws),
                "curve": ranks_below(DRAWN_AT, below, equal, draws),
            },
            kept=kept | {"truth": truth.astype(float), "deviation": mean - truth},
        )

    def figures(self, tally: Tally, level: float) -> Figures:
        errors, shares = tally.deviations, tally.total("curve") / tally.usable
        sd, prior_variance = tally.kept("size"), tally.kept("truth").var()
        return Figures(
            contraction=float(1 - np.mean(sd**2) / prior_variance) if prior_variance else nan,
            curve=np.transpose([DRAWN_AT, shares]).tolist(),
            **with_errors(
                bias=errors.mean(), spread=errors.deviation(), rmse=errors.root_mean_square()
            ),
        )

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        below, _, draws, mean, sd, _ = answer
        return (
            f"returns {np.max(draws):,.0f} draws with mean {shown(mean)} and standard deviation "
            f"{shown(sd)}, of which {shown(below)} lie below the truth, {shown(truth)}"
        )


def ranks_below(quantiles: Array, below: Array, equal: Array, draws: Array) -> Array:
    """The chance that the truth's rank lies below each quantile, on a new last axis.

    With ties broken at random, and the rank spread evenly within its step, it is exactly uniform
    for any number of independent draws. Taking the chance has the same mean, and needs no dice.
    """
    steps = np.multiply.outer(draws + 1, quantiles)
    return np.asarray(np.clip((steps - below[..., None]) / (equal[..., None] + 1), 0, 1))
