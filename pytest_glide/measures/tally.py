"""Accumulates one cell's replications. Standard errors follow Morris, White and Crowther (2019)."""

from collections import Counter
from math import ceil, floor, inf, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ..engine.answers import Answers, Fault
from ..scenarios.base import Array
from .figures import Figures
from .sums import Pairs, share

KEPT = 50_000
"""The width band and the debiased coverage need whole samples, and use this many at most."""
DRAWN = 200
BAR = float(ndtri(0.95))


class Observed(NamedTuple):
    """What another method's figures are paired with, dataset by dataset."""

    width: Array
    squared_error: Array


class Tally:
    def __init__(self, level: float) -> None:
        self.level = level
        self.replications = 0
        self.below = 0
        self.above = 0
        self.zero_width_misses = 0
        self.first_miss: int | None = None
        self.faults: Counter[str] = Counter()
        self.first_fault: Fault | None = None
        self._zero_width = 0
        self._infinite = 0
        self._midpoints = False
        self._widest_baseline: float | None = None
        self._widths, self._errors = Pairs(), Pairs()
        self._paired_widths, self._paired_errors = Pairs(), Pairs()
        self._kept: list[tuple[Array, Array]] = []
        self._drawn: list[Array] = []

    @property
    def errors(self) -> int:
        return self.faults.total()

    @property
    def misses(self) -> int:
        return self.below + self.above + self.errors

    def add(self, answers: Answers, truth: float | Array, baseline: Observed | None) -> Observed:
        return self._add(answers, truth, baseline, answers.upper < truth, answers.lower > truth)

    @np.errstate(invalid="ignore", over="ignore")
    def _add(
        self, answers: Answers, truth: Any, baseline: Observed | None, below: Array, above: Array
    ) -> Observed:
        self.below += int(np.count_nonzero(below))
        self.above += int(np.count_nonzero(above))
        if self.first_miss is None and (missed := below | above).any():
            self.first_miss = self.replications + int(missed.argmax())
        self.faults.update(fault.what.partition(":")[0] for fault in answers.faults)
        self.first_fault = self.first_fault or next(iter(answers.faults), None)

        width, error = answers.upper - answers.lower, answers.estimate - truth
        if not np.isfinite(error @ error):
            middle = (answers.lower + answers.upper) / 2 - truth
            self._midpoints |= bool((~np.isfinite(error) & np.isfinite(middle)).any())
            error = np.where(np.isfinite(error), error, middle)
        if answers.faults:
            error[np.isnan(width)] = nan
        if not width.min() > 0:
            self._zero_width += int(np.count_nonzero(width == 0))
            self.zero_width_misses += int(np.count_nonzero((width == 0) & (below | above)))
        if not width.max() < inf:
            self._infinite += int(np.count_nonzero(width == inf))
        observed = Observed(width, error * error)
        self._widths.add(width, width * width)
        self._errors.add(error, observed.squared_error)
        if baseline is not None:
            self._widest_baseline = np.fmax.reduce(
                baseline.width, initial=self._widest_baseline or 0
            )
            self._paired_widths.add(baseline.width, width)
            self._paired_errors.add(baseline.squared_error, observed.squared_error)
        if (room := KEPT - self.replications) > 0:
            self._kept.append(((answers.lower - truth)[:room], (answers.upper - truth)[:room]))
        if (room := DRAWN - self.replications) > 0:
            self._drawn.append(np.column_stack([part[:room] for part in (*self._kept[-1], error)]))
        self.replications += len(width)
        return observed

    def ess_ratio(self) -> tuple[float, float]:
        """(mean width of the baseline / mean width)², and its standard error."""
        if self._infinite and self._widest_baseline is not None:
            return 0.0, 0.0
        if self._widest_baseline == inf:
            return inf, 0.0
        ratio, se = self._paired_widths.ratio()
        return ratio * ratio, 2 * ratio * se if se else se

    def intervals(self) -> list[list[float]]:
        return [row for rows in self._drawn for row in rows.tolist()]

    def figures(self, labels: float) -> Figures:
        total = self.replications
        if not total:
            return Figures()
        bias, spread = self._errors.mean(0), sqrt(self._errors.variance(0))
        low, high = (np.concatenate(side) for side in zip(*self._kept, strict=True))
        held = int(np.count_nonzero((low <= bias) & (bias <= high)))
        root_width, root_width_se = (inf, nan) if self._infinite else self._widths.root_mean(1)
        width = self._widths.mean(0), self._widths.mean_se(0)
        across = 2 * float(ndtri((1 + self.level) / 2))
        ess, ess_mse = self.ess_ratio(), self._paired_errors.ratio()
        with_errors: dict[str, tuple[float, float]] = {
            "coverage": share(total - self.misses, total),
            "width_mean": (inf, nan) if self._infinite else width,
            "ess": (labels * ess[0], labels * ess[1]),
            "ess_ratio": ess,
            "ess_mse": (labels * ess_mse[0], labels * ess_mse[1]),
            "bias": (bias, self._errors.mean_se(0)),
            "spread": (spread, spread / sqrt(2 * max(self._errors.count - 1, 1))),
            "implied_spread": (root_width / across, root_width_se / across),
            "rmse": self._errors.root_mean(1),
            "debiased_coverage": share(held, len(low)) if self._errors.count else (nan, nan),
            "miss_below": share(self.below, total),
            "miss_above": share(self.above, total),
            "zero_width": share(self._zero_width, total),
            "infinite_width": share(self._infinite, total),
        }
        values: dict[str, Any] = {}
        for name, (value, se) in with_errors.items():
            values[name], values[f"{name}_se"] = value, se
        coverage, se = with_errors["coverage"]
        width_low, width_high = percentile_band(high - low, self.level)
        source = "midpoint" if self._midpoints else "given"
        return Figures(
            replications=total,
            errors=self.errors,
            misses=self.misses,
            coverage_low=coverage - BAR * se,
            coverage_high=coverage + BAR * se,
            width_low=width_low,
            width_high=width_high,
            point_estimate=source if self._errors.count else "none",
            **values,
        )


def percentile_band(widths: Array, level: float) -> tuple[float, float]:
    """From percentile ⌊100·α/2⌋ to ⌈100·(1 − α/2)⌉, interpolated as NumPy does."""
    widths = np.sort(widths)
    widths = widths[: np.searchsorted(widths, nan)]
    if not len(widths):
        return nan, nan
    # Unrounded, 100·(1 − 0.9)/2 falls just short of 5.
    tail = floor(round(50 * (1 - level), 9))

    def percentile(percent: int) -> float:
        position = percent * (len(widths) - 1) / 100
        low, high = float(widths[floor(position)]), float(widths[ceil(position)])
        return low if low == high else low + (position % 1) * (high - low)

    return percentile(tail), percentile(100 - tail)
