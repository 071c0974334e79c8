"""The figures of one method in one scenario at one level."""

from dataclasses import dataclass, field
from math import nan
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Figures:
    """A name that ends in ``_se`` is a Monte Carlo standard error; NaN means not measurable.

    For a stream, coverage and misses are of whole paths, and the rest is at one step.
    """

    replications: int = 0
    errors: int = 0
    misses: int = 0
    rate: float = nan
    """The claim's own rate: a coverage, a share of false rejections, a power."""
    rate_se: float = nan
    rate_low: float = nan
    rate_high: float = nan
    unbroken_rate: float = nan
    """The rate among the replications that did not break."""
    coverage: float = nan
    coverage_se: float = nan
    coverage_low: float = nan
    coverage_high: float = nan
    width_mean: float = nan
    width_mean_se: float = nan
    width_low: float = nan
    width_high: float = nan
    width_reach: float = nan
    ess: float = nan
    ess_se: float = nan
    ess_ratio: float = nan
    ess_ratio_se: float = nan
    ess_reach: float = nan
    ess_mse: float = nan
    ess_mse_se: float = nan
    cost: float = nan
    cost_se: float = nan
    width_gap: float = nan
    width_gap_se: float = nan
    rank: float = nan
    point_estimate: str = ""
    bias: float = nan
    bias_se: float = nan
    spread: float = nan
    spread_se: float = nan
    implied_spread: float = nan
    implied_spread_se: float = nan
    rmse: float = nan
    rmse_se: float = nan
    debiased_coverage: float = nan
    debiased_coverage_se: float = nan
    miss_below: float = nan
    miss_below_se: float = nan
    miss_above: float = nan
    miss_above_se: float = nan
    zero_width: float = nan
    zero_width_se: float = nan
    infinite_width: float = nan
    infinite_width_se: float = nan
    median_first_miss: float = nan
    delay_mean: float = nan
    delay_mean_se: float = nan
    delay_median: float = nan
    never_alarms: float = nan
    never_alarms_se: float = nan
    early_alarms: float = nan
    early_alarms_se: float = nan
    extras: dict[str, float] = field(default_factory=dict)
    """The figures of a claim that is defined outside this package."""
    curve: list[list[float]] = field(default_factory=list)
    """For p-values: pairs of an α and the share that lie at or below it."""
    steps: list[dict[str, float]] = field(default_factory=list)
    """For a stream: a row of figures for each of a few dozen steps."""
    intervals: list[list[float]] = field(default_factory=list)
    """For a failed cell: the first intervals as (lower, upper, estimate), less the truth."""


def with_errors(**figures: tuple[float, float]) -> dict[str, Any]:
    """Spell out pairs of a figure and its standard error as fields of ``Figures``."""
    return {
        field: value
        for name, pair in figures.items()
        for field, value in zip((name, f"{name}_se"), pair, strict=True)
    }
