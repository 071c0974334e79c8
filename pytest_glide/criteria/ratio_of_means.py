"""The effective sample size: the squared ratio of the baseline's mean width to the method's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite, isinf, nan
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..cells import Cell, with_errors
from ..claims.base import Terms
from ..claims.scores import Scored
from ..claims.sums import Pairs, Sums, pairs, reach, to_keep
from ..claims.tally import Tally
from ..errors import InputError
from ..scenarios.base import Array
from .base import Criterion, Finding, Ruling, Shift
from .rule import Rule
from .shifts import mean_shift, tail_factor, z_at_any_time

PRECISION = 0.01
"""An ESS that is known to within this share passes, unless it lies clearly below the minimum."""
MARGIN = 0.02
"""The share by which it may fall below that of a stored run."""


@dataclass(frozen=True)
class RatioOfMeans(Criterion):
    promises: Rule
    minimum: float | None
    """The least ESS, as a multiple of the label count. With None it is only measured."""
    labels: float
    label_ratio: float | None = 1.0
    """The baseline's labels over the tested method's. None to go by the costs that are drawn."""

    @property
    def is_conditional(self) -> bool:
        return True

    @property
    def false_failure(self) -> float:
        return 0.0 if self.minimum is None else self.promises.false_failure

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        own, baseline = scored[:2]
        size, deviation = own.scores.size, own.scores.deviation
        totals = {"count": np.full(len(own.scores.missed), float(own.replications))}
        if size is None or baseline.scores.size is None:
            return Sums(totals)
        scale = self._scale(own, baseline)
        theirs = _beside(own, baseline, baseline.scores.size, scale)
        totals["sizes"] = pairs(theirs, size, own.weights)
        if (totals["sizes"][:, 0] < own.usable_mass).any():
            totals["infinite"] = own.total(size == inf)
            totals["infinite baseline"] = own.total(theirs == inf)
        if deviation is not None and baseline.scores.deviation is not None:
            their_deviation = _beside(own, baseline, baseline.scores.deviation, scale)
            with np.errstate(over="ignore"):
                totals["squares"] = pairs(their_deviation**2, deviation**2, own.weights)
        chosen = to_keep(own.rows, len(size), own.chances)
        sample = {"theirs": theirs[:, chosen], "ours": size[:, chosen]}
        return Sums(totals, (sample,) if sample["ours"].size else ())

    def rule(self, sums: Sums) -> Ruling:
        if self.minimum is None:
            return Ruling(passes=True, fails=False)
        ratio, margin = self._intervals(sums)
        settled = (ratio - margin >= self.minimum) | (margin <= PRECISION * ratio)
        if self.promises.detect is None:
            settled |= margin < inf
        # A method that equals its baseline must not fail on rounding.
        return Ruling(settled, ratio + margin < self.minimum * (1 - 1e-9))

    @np.errstate(all="ignore")
    def outlook(self, sums: Sums) -> Array | float:
        if self.minimum is None:
            return 0
        ratio, margin = self._intervals(sums)
        factor = margin / np.maximum(PRECISION * ratio, abs(ratio - self.minimum))
        return np.where(np.isfinite(factor), np.ceil(sums["count"] * factor**2) - sums["count"], 0)

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        coordinates = range(len(sums["count"]))
        ratio, se = np.transpose([_ratio(sums, k) for k in coordinates])
        by_error, its_se = np.transpose([_pairs(sums, "squares", k).ratio() for k in coordinates])
        figures = with_errors(
            ess_ratio=(ratio, se),
            ess=(self.labels * ratio, self.labels * se),
            ess_mse=(self.labels * by_error, self.labels * its_se),
        )
        # Nothing is worth a number of labels against a baseline that is itself infinite.
        unknown = sums["infinite baseline"] > 0
        return {name: np.where(unknown, nan, value) for name, value in figures.items()} | {
            "ess_reach": np.array([_reach(sums, k) for k in coordinates]),
            "ess_minimum": (self.minimum or nan) * self.labels,
        }

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        assert self.minimum is not None
        ratio, labels = cell.ess_ratio, self.labels
        worth, needs = f"{_times(ratio)} its baseline", _times(self.minimum)
        if isfinite(labels):
            worth = f"{cell.ess:,.0f} labels, {_times(ratio)} the {labels:,.0f} it has,"
            needs = f"{self.minimum * labels:,.0f}"
        excess = (self.minimum / ratio) ** 0.5 - 1 if ratio else inf
        why = f"Its mean {terms.size} is {excess:.1%} more than that allows."
        if cell.infinite_width:
            share = f"{100 * cell.infinite_width:.2g}%"
            count = f"{tallies[0].infinite:,.0f} of its {cell.replications:,}"
            why = f"{share} of its" if cell.basis == "exact" else count
            why += f" {terms.name}s are infinite. "
            why += f"That makes its mean {terms.size} infinite."
        counted = f"({cell.replications:,} replications; it needs {needs})"
        said = f"{cell.name} is worth {worth} {terms.at(cell.level)} {counted}. {why}"
        return Finding(said, "inefficient")

    def compare(self, old: Cell, new: Cell, risk: float) -> Iterator[Shift]:
        if not (isinf(old.width_mean) or isinf(new.width_mean)):
            farthest = float(np.fmax(old.ess_reach, new.ess_reach))
            yield from mean_shift("ESS", "ess_ratio", old, new, farthest, MARGIN, risk)

    def _intervals(self, sums: Sums) -> Array:
        """Each coordinate's ratio, and half the width of the interval on it."""
        found, risk = [], self.promises.false_failure
        for k in range(len(sums["count"])):
            ratio, se = _ratio(sums, k)
            if self.promises.detect is None:
                found.append((ratio, -float(ndtri(risk)) * se))
                continue
            z = z_at_any_time(risk)
            widening = tail_factor(z, _reach(sums, k), _pairs(sums, "sizes", k).n)
            found.append((ratio, se and z * se * widening))
        return np.transpose(found)

    def _scale(self, own: Scored, baseline: Scored) -> Array | float:
        """What makes the baseline as wide as with the tested design's budget: width ∝ 1/√cost."""
        if self.label_ratio is not None:
            return float(np.sqrt(self.label_ratio))
        assert own.costs is not None
        assert baseline.costs is not None
        theirs, ours = baseline.costs.mean(), own.costs.mean()
        if not (0 < theirs < inf and 0 < ours < inf):
            raise InputError('A design\'s "cost" must be a positive number.')
        # To first order, so that the costs' own noise reaches the error of the ratio.
        noise = (baseline.costs / theirs - own.costs / ours)[own.rows - own.start] / 2
        return np.asarray(np.sqrt(theirs / ours) * (1 + noise))


def _beside(own: Scored, baseline: Scored, values: Array, scale: Array | float) -> Array:
    """The baseline's values on the tested method's usable datasets, with NaN where it has none."""
    if own.faults or baseline.faults:
        found = np.full((len(values), len(own.rows)), nan)
        found[:, np.isin(own.rows, baseline.rows)] = values[:, np.isin(baseline.rows, own.rows)]
        values = found
    return values if isinstance(scale, float) and scale == 1 else values * scale


def _pairs(sums: Sums, name: str, k: int) -> Pairs:
    return Pairs(*sums[name][k].tolist()) if name in sums.totals else Pairs()


def _ratio(sums: Sums, k: int) -> tuple[float, float]:
    if "infinite" in sums.totals and sums["infinite"][k]:
        return 0.0, 0.0
    ratio, se = _pairs(sums, "sizes", k).ratio()
    return ratio * ratio, 2 * ratio * se if se else se


@np.errstate(invalid="ignore")
def _reach(sums: Sums, k: int) -> float:
    if not (paired := _pairs(sums, "sizes", k)).n:
        return nan
    return reach(sums.kept("theirs")[k] - paired.ratio()[0] * sums.kept("ours")[k])


def _times(ratio: float) -> str:
    digits = f"{ratio:.3g}"
    return f"{'1.00' if digits == '1' else digits} times"
