"""The figures of one method in one scenario at one level."""

from dataclasses import dataclass, field
from math import nan


@dataclass(frozen=True, kw_only=True)
class Figures:
    """A name that ends in ``_se`` is a Monte Carlo standard error; NaN means not measurable.

    For a stream, coverage and misses are of whole paths, and the rest is at one step.
    """

    replications: int = 0
    errors: int = 0
    misses: int = 0
    coverage: float = nan
    coverage_se: float = nan
    coverage_low: float = nan
    coverage_high: float = nan
    width_mean: float = nan
    width_mean_se: float = nan
    width_low: float = nan
    width_high: float = nan
    ess: float = nan
    ess_se: float = nan
    ess_ratio: float = nan
    ess_ratio_se: float = nan
    ess_mse: float = nan
    ess_mse_se: float = nan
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
    steps: list[dict[str, float]] = field(default_factory=list)
    """For a stream: step, miscoverage, first_misses and width_mean, at a few dozen steps."""
    intervals: list[list[float]] = field(default_factory=list)
    """For a failed cell: the first intervals as (lower, upper, estimate), less the truth."""
