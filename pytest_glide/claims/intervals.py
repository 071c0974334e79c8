"""An interval for one number. Standard errors follow Morris, White and Crowther (2019)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite, nan
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..cells import Figures, with_errors
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from .base import BuiltIn, Terms
from .scores import Scores
from .sums import share
from .tally import Tally

DRAWN = 200


@dataclass(frozen=True)
class Interval(BuiltIn):
    """An answer is (lower, upper, estimate, se). The last two are NaN where none was given."""

    @property
    def terms(self) -> Terms:
        return Terms("interval", size="width")

    @property
    def gives_bounds(self) -> bool:
        return True

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return unusable(answers[0], answers[1])

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        lower, upper, estimate, _ = answers
        return interval_scores(lower, upper, estimate, truth, upper < truth, lower > truth)

    def figures(self, tally: Tally, level: float) -> Figures:
        return interval_figures(tally, level)

    def first_intervals(self, tally: Tally) -> list[list[float]]:
        return first_intervals(tally)

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        return described(answer[0], answer[1], truth, f" at level {level:g}")


def unusable(lower: Array, upper: Array) -> dict[int, str]:
    """The datasets with bounds that are no interval, anywhere along the later axes."""
    lower, upper = lower.reshape(len(lower), -1), upper.reshape(len(upper), -1)
    if (lower < upper).all():
        return {}
    usable = (lower <= upper) & (lower < inf) & (upper > -inf)
    faults = {}
    for row in np.flatnonzero(~usable.all(axis=1)).tolist():
        faults[row] = "returns NaN"
        if (lower[row] > upper[row]).any():
            faults[row] = "returns its bounds swapped, the lower above the upper"
        elif not (np.isnan(lower[row]) | np.isnan(upper[row])).any():
            faults[row] = "returns two bounds at the same infinity"
    return faults


@np.errstate(invalid="ignore", over="ignore")
def interval_scores(
    lower: Array, upper: Array, estimate: Array, truth: Array, below: Array, above: Array
) -> Scores:
    missed, width, deviation = below | above, upper - lower, estimate - truth
    summed = {"below": below, "above": above}
    if not isfinite(np.vdot(deviation, deviation)):
        middle, given = (lower + upper) / 2 - truth, np.isfinite(deviation)
        summed["midpoints"] = ~given & np.isfinite(middle)
        deviation = np.where(given, deviation, middle)
    if not width.min() > 0:
        summed |= {"zero width": width == 0}
    kept = {"lower": lower, "upper": upper, "truth": truth, "deviation": deviation}
    return Scores(missed, width, deviation, summed, kept)


def interval_figures(tally: Tally, level: float) -> Figures:
    truth, deviations = tally.kept("truth"), tally.deviations
    low, high = tally.kept("lower") - truth, tally.kept("upper") - truth
    bias = deviations.mean()
    held = int(np.count_nonzero((low <= bias[0]) & (bias[0] <= high)))
    root_width, root_width_se = (inf, nan) if tally.infinite else tally.sizes.root_mean_square()
    across = 2 * float(ndtri((1 + level) / 2))
    source = "midpoint" if tally.total("midpoints") else "given"
    return Figures(
        point_estimate=source if deviations.n else "none",
        **with_errors(
            bias=bias,
            spread=deviations.deviation(),
            implied_spread=(root_width / across, root_width_se / across),
            rmse=deviations.root_mean_square(),
            debiased_coverage=share(held, len(low) * tally.mass / tally.usable)
            if deviations.n
            else (nan, nan),
            miss_below=tally.share("below"),
            miss_above=tally.share("above"),
            zero_width=tally.share("zero width"),
        ),
    )


def first_intervals(tally: Tally) -> list[list[float]]:
    """What a zip plot draws: the first intervals and estimates, less the truth."""
    lower, upper, truth, deviation = (
        tally.kept(name)[:DRAWN] for name in ("lower", "upper", "truth", "deviation")
    )
    drawn: list[list[float]] = np.transpose([lower - truth, upper - truth, deviation]).tolist()
    return drawn


def described(lower: float, upper: float, truth: float, where: str) -> str:
    outcome = "holds" if lower <= truth <= upper else "misses"
    return f"returns ({lower:.6g}, {upper:.6g}){where}, which {outcome} the truth, {truth:.6g}"
