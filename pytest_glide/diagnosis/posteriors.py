"""Why the truth's rank among a sampler's draws is not uniform."""

import numpy as np

from ..cells import Cell
from ..claims.base import Cause
from ..claims.estimates import ROUNDING
from ..claims.tally import Tally
from .remedies import CLEAR
from .wording import joined, number, percent

Z_OF_TAIL = 1.645
"""That of the outermost quantile at which ranks are judged."""
FEW = 50
"""Draws that are worth fewer independent ones are by themselves too narrow to be sure to pass."""


def of_posterior(cell: Cell, tally: Tally) -> list[Cause]:
    if cell.verdict != "fail":
        return _ignores_data(cell, tally)
    sd, errors, draws = map(tally.kept, ("size", "deviation", "draws"))
    is_stuck = sd <= ROUNDING * abs(tally.kept("mean"))
    if (stuck := np.mean(is_stuck & (errors != 0))) > 0.05 or is_stuck.all():
        return [Cause("stuck", f"In {percent(stuck)} of replications, all its draws are equal.")]
    # Under any calibrated posterior these have mean 0 and, but for the count of draws, variance 1.
    z = (errors * np.sqrt(draws * (draws - 3) / (draws**2 - 1)))[~is_stuck] / sd[~is_stuck]
    shift, spread = float(z.mean()), float(z.std()) or np.nan
    effects = [
        (abs(shift) / spread, _shifted(shift)),
        (Z_OF_TAIL * abs(1 / spread - 1), _misscaled(1 / spread, tally)),
    ]
    # A cause is named if it would by itself put the ranks half as far off as they are.
    least = max(min(cell.rate, 0.5) / 2, CLEAR / np.sqrt(len(z)))
    named = [cause for size, cause in sorted(effects, reverse=True) if size >= least]
    shape = "Its mean and its spread are about right, so the fault lies in its shape."
    return named or [Cause("wrong shape", shape)]


def _shifted(shift: float) -> Cause:
    side = "high" if shift > 0 else "low"
    sentence = (
        f"Its draws lie too {side}, by about {number(abs(shift))} of their standard deviation."
    )
    return Cause("shifted", sentence)


def _misscaled(ratio: float, tally: Tally) -> Cause:
    label = "too narrow" if ratio < 1 else "too wide"
    sentence = f"Its draws are {label}: they spread about {ratio:.2f} times as far as its errors."
    return Cause(label, joined(sentence, _autocorrelation(tally) if ratio < 1 else ""))


def _autocorrelation(tally: Tally) -> str:
    sd, draws = tally.kept("size"), float(np.median(tally.kept("draws")))
    relative_error = tally.kept("mc_se")[sd > 0] / sd[sd > 0]
    worth = 1 / max(float(np.mean(relative_error**2)), 1 / draws)
    if worth >= min(FEW, draws / 2):
        return ""
    return (
        f"They are autocorrelated: {draws:,.0f} are worth about {number(worth)} independent ones "
        "or fewer, which by itself makes them too narrow. Run the chain for longer."
    )


def _ignores_data(cell: Cell, tally: Tally) -> list[Cause]:
    """The prior is calibrated too. It is also the right answer where the data say nothing."""
    mean, truth = tally.kept("mean"), tally.kept("truth")
    if cell.verdict != "pass" or not truth.std():
        return []
    correlation = np.corrcoef(mean, truth)[0, 1] if mean.std() else 0
    if correlation > (CLEAR + 1) / np.sqrt(len(truth)):
        return []
    sentence = (
        "Its draws do not follow the truth, and are about as wide as the prior. The prior itself "
        "is calibrated, so make sure that it uses the data."
    )
    return [Cause("uninformative", sentence)]
