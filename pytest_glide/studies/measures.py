"""The performance measures of a simulation study, for all cells at once.

They and their Monte Carlo errors are those of Morris, White and Crowther (Statistics in Medicine
2019, table 6). Errors about the truth take the place of estimates, so the truth may differ by row.
"""

from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ..claims.decisions import rejects
from ..scenarios.base import Array
from .replications import Replications, positions


class Measure(NamedTuple):
    """Each holds one number for each cell. A cell with no replications does not have it."""

    value: Array
    mc_se: Array
    replications: Array


@dataclass(frozen=True)
class Measures:
    """In every array over rows, NaN stands where a row is broken or lacks what is needed."""

    rows: Replications

    def column(self, name: str) -> Array:
        return np.where(self.rows.is_broken, nan, self.rows.numbers[name])

    @cached_property
    def error(self) -> Array:
        return np.asarray(self.column("estimate") - self.column("truth"))

    @cached_property
    def deviation(self) -> Array:
        """How far each estimate lies from where those of its cell do on average."""
        # A spread needs no truth, so where there is none 0 will do.
        shifted = self.column("estimate") - np.nan_to_num(self.column("truth"))
        return np.asarray(shifted - self._mean(shifted).value[self.rows.cell])

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """A method's own, or else those of a t or a normal interval."""
        tail, df = (1 + self.rows.cells["level"].to_numpy()) / 2, self.column("df")
        quantile = ndtri(tail)[self.rows.cell]
        if (has_df := np.isfinite(df)).any():
            # The t quantile is slow, and most tables have few distinct degrees of freedom.
            codes, pairs = pd.factorize(df[has_df] + 1j * tail[self.rows.cell[has_df]])
            quantile[has_df] = stdtrit(np.real(pairs), np.imag(pairs))[codes]
        estimate, margin = self.column("estimate"), quantile * self.column("se")
        lower, upper = self.column("lower"), self.column("upper")
        is_own = ~np.isnan(lower)
        lower = np.where(is_own, lower, estimate - margin)
        return lower, np.where(is_own, upper, estimate + margin)

    @cached_property
    def broken(self) -> Measure:
        return self._share(self.rows.is_broken.astype(float))

    @cached_property
    def bias(self) -> Measure:
        return self._mean(self.error)

    @property
    def relative_bias(self) -> Measure:
        truth = self.column("truth")
        has_zero = self.total(truth == 0)[self.rows.cell] > 0
        return self._mean(np.where(has_zero, nan, self.error / truth))

    @cached_property
    def empirical_se(self) -> Measure:
        count = self.total(~np.isnan(self.deviation))
        spread = np.sqrt(self.total(self.deviation**2) / (count - 1))
        return Measure(spread, spread / np.sqrt(2 * (count - 1)), count)

    @cached_property
    def model_se(self) -> Measure:
        variance, variance_se, count = self._mean(self.column("se") ** 2)
        root = np.sqrt(variance)
        return Measure(root, np.where(variance_se == 0, 0, variance_se / (2 * root)), count)

    @property
    def model_se_error(self) -> Measure:
        model, empirical = self.model_se, self.empirical_se
        ratio = model.value / empirical.value
        relative_se = np.hypot(model.mc_se / model.value, empirical.mc_se / empirical.value)
        count = np.minimum(model.replications, empirical.replications)
        return Measure(ratio - 1, ratio * relative_se, count)

    @property
    def mse(self) -> Measure:
        return self._mean(self.error**2)

    def precision_gain(self, is_reference: Array) -> Measure:
        """Over the reference cell of the same setting. Only shared datasets correlate the two."""
        cells, (spread, _, count) = self.rows.cells, self.empirical_se
        setting = positions([cells[name] for name in cells.columns.drop("method")])
        reference_of_setting = np.full(setting.max() + 1, -1)
        reference_of_setting[setting[is_reference]] = np.flatnonzero(is_reference)
        reference = reference_of_setting[setting]

        theirs = self._on_same_dataset(self.deviation, setting, is_reference)
        correlation, shared = self._correlation(self.deviation, theirs)
        ratio, own_df, their_df = (spread[reference] / spread) ** 2, count - 1, count[reference] - 1
        # With all datasets shared, this is the published 4 (1 − ρ²) / (n − 1).
        covariance = 2 * correlation**2 * (shared - 1) / (own_df * their_df)
        log_variance = np.maximum(2 / own_df + 2 / their_df - 2 * covariance, 0)
        is_compared = (reference >= 0) & ~is_reference & (count[reference] > 0)
        return Measure(ratio - 1, ratio * np.sqrt(log_variance), count * is_compared)

    @cached_property
    def coverage(self) -> Measure:
        return self._share(self._holds(self.column("truth")))

    @property
    def bias_eliminated_coverage(self) -> Measure:
        return self._share(self._holds(self.column("estimate") - self.deviation))

    @property
    def width(self) -> Measure:
        lower, upper = self.bounds
        return self._mean(upper - lower)

    def rejection(self, null: float | None) -> Measure:
        """By a method's p-values, or else by whether its intervals leave out the null."""
        pvalue, levels = self.column("pvalue"), self.rows.numbers["level"]
        rejected = 1 - self._holds(np.full(len(pvalue), nan if null is None else null))
        for level in self.rows.cells["level"].unique():
            chosen = (levels == level) & ~np.isnan(pvalue)
            rejected[chosen] = rejects(pvalue[chosen], level)
        return self._share(rejected)

    def _holds(self, target: Array) -> Array:
        lower, upper = self.bounds
        is_unknown = np.isnan(lower) | np.isnan(target)
        return np.where(is_unknown, nan, (lower <= target) & (target <= upper))

    def _on_same_dataset(self, values: Array, setting: Array, is_reference: Array) -> Array:
        """For each row, the value in the reference's row of that setting and replication."""
        cell, replication = self.rows.cell, self.rows.replication
        assert replication is not None
        dataset, datasets = pd.factorize(setting[cell] * (replication.max() + 1) + replication)
        by_dataset, of_reference = np.full(len(datasets), nan), is_reference[cell]
        by_dataset[dataset[of_reference]] = values[of_reference]
        return np.asarray(by_dataset[dataset])

    def _correlation(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Over the rows that have both, and how many do. It is 0 where there are too few."""
        is_paired = ~np.isnan(first + second)
        paired = (np.where(is_paired, values, nan) for values in (first, second))
        x, y = (values - self._mean(values).value[self.rows.cell] for values in paired)
        correlation = self.total(x * y) / np.sqrt(self.total(x * x) * self.total(y * y))
        return np.nan_to_num(correlation), self.total(is_paired)

    def total(self, values: Array) -> Array:
        return np.bincount(self.rows.cell, np.where(np.isnan(values), 0, values))

    def _mean(self, values: Array) -> Measure:
        count = self.total(~np.isnan(values))
        mean = self.total(values) / count
        variance = self.total((values - mean[self.rows.cell]) ** 2) / (count - 1)
        return Measure(mean, np.where(np.isfinite(mean), np.sqrt(variance / count), nan), count)

    def _share(self, happened: Array) -> Measure:
        count = self.total(~np.isnan(happened))
        share = self.total(happened) / count
        return Measure(share, np.sqrt(share * (1 - share) / count), count)
