"""How far the answer could be off because the user's own data are only a sample.

Populations that could have given the pilot are drawn by the Bayesian bootstrap, and ranked by the
method's half-width. The search is then repeated in a kind one and in a harsh one.

A resample cannot hold what the pilot has not seen, and what it most often lacks is the rare, large
error. So the harsh populations gain imagined rows. Their weights were chosen by simulation, and
``benchmarks/labels.py`` measures the result.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, inf, isfinite
from typing import Any

import numpy as np

from ..claims.base import screened
from ..claims.intervals import Interval
from ..engine.ask import Method, ask
from ..methods.calling import Caller
from ..methods.isolation import reproducible, silenced
from ..methods.reading.bounds import IntervalReader
from ..scenarios.base import Array, Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.empirical import Empirical
from ..scenarios.span import Span
from .gauge import Candidate, Gauge
from .least import Counts, first_narrow, least_count
from .pool import Pool, varied

LEVEL = 0.9
ONE_IN = 20
"""The share of populations beyond each end of the range."""
ROWS_RESAMPLED = 20_000
"""A pilot of over a tenth as many rows gets fewer populations. Its range is narrow anyway."""
SEARCH_ERROR = 0.01
"""Each end moves out by about the Monte Carlo error of a search."""
MISLABELED = 0.6
"""The mean weight of a row with another label. Jeffreys' prior would give a half."""
EXTREME, EXTREME_SHAPE = 1.2, 0.3
"""The mean and the gamma shape of the weight that an extreme row gains."""


@dataclass(frozen=True)
class Pilot:
    """Its units are rows, or clusters if it has them."""

    columns: dict[str, Array]

    @cached_property
    def unit_of_row(self) -> Array:
        return self.columns.get("clusters", np.arange(len(self.columns["y_true"])))

    @property
    def units(self) -> int:
        return len(self._sizes)

    def population(self, rng: np.random.Generator, harsh: bool) -> dict[str, Array]:
        """Columns in which each unit is repeated in proportion to a random weight."""
        scale = np.clip(12_000 // len(self.unit_of_row), 4, 20)
        weights = rng.exponential(size=self.units)
        if harsh and (not self._is_discrete or "clusters" in self.columns):
            np.add.at(weights, self._extremes, rng.gamma(EXTREME_SHAPE, EXTREME / EXTREME_SHAPE, 2))
        # With a copy of every unit, no population is constant or lacks a stratum.
        units = np.repeat(
            np.arange(self.units), np.maximum(np.rint(scale * weights), 1).astype(int)
        )
        imagined = round(scale * rng.gamma(MISLABELED)) if harsh and self._is_discrete else 0
        model = rng.integers(len(self.unit_of_row))
        units = np.r_[units, np.full(imagined, self.unit_of_row[model])]

        sizes = self._sizes[units]
        copy = np.repeat(np.arange(len(units)), sizes)
        offsets = (np.cumsum(self._sizes) - self._sizes)[units] - (np.cumsum(sizes) - sizes)
        rows = self._rows_by_unit[np.arange(len(copy)) + offsets[copy]]
        columns = {name: column[rows] for name, column in self.columns.items()}
        others = self._labels[self._labels != self.columns["y_true"][model]]
        columns["y_true"][(rows == model) & (copy >= len(units) - imagined)] = rng.choice(others)
        return columns | ({"clusters": copy} if "clusters" in columns else {})

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.unit_of_row)

    @cached_property
    def _rows_by_unit(self) -> Array:
        return np.argsort(self.unit_of_row, kind="stable")

    @cached_property
    def _labels(self) -> Array:
        return np.unique(self.columns["y_true"])

    @cached_property
    def _is_discrete(self) -> bool:
        """Whether an unseen error would be another label, rather than more of a long tail."""
        y, proxy = self.columns["y_true"], self.columns["y_proxy"]
        return bool(len(self._labels) ** 2 <= len(y) or np.mean(y == proxy.T) > 0.5)

    @cached_property
    def _extremes(self) -> list[int]:
        """The units that add most to the variance, with the proxy's help and without."""
        y, proxy = (self.columns[k] - self.columns[k].mean(axis=0) for k in ("y_true", "y_proxy"))
        proxies = proxy.reshape(len(y), -1)
        residuals = y - proxies @ np.linalg.lstsq(proxies, y, rcond=None)[0]
        return [int(abs(np.bincount(self.unit_of_row, v)).argmax()) for v in (residuals, y)]


def pilot_range(gauge: Gauge, span: Counts, count: int, seed: int) -> tuple[float, float]:
    """Populations are ranked at ``count``. An end is infinite if no count in the span will do.

    The low end asks only for width, since a count that is too wide cannot be the answer.
    """
    kind, harsh = (_gauge_at_end(gauge, count, seed, harsh) for harsh in (False, True))
    low = first_narrow(kind, span) if kind else span.first
    high = least_count(harsh, span).labels if harsh else None
    return (
        inf if low is None else max(floor(low * (1 - SEARCH_ERROR)), span.first),
        inf if high is None else min(ceil(high * (1 + SEARCH_ERROR)), span.last),
    )


def _gauge_at_end(gauge: Gauge, count: int, seed: int, harsh: bool) -> Gauge | None:
    """For the population that one in twenty lie beyond. None if it has no finite half-width."""
    scenario = gauge.pool.labeled(count)
    assert isinstance(scenario, Empirical)
    pilot = Pilot(scenario.columns)

    def population(index: int) -> Scenario | None:
        columns: dict[str, Any] = pilot.population(np.random.default_rng([seed, index]), harsh)
        return varied(scenario, columns | {"replace": True})

    beyond = int(np.clip(ROWS_RESAMPLED // len(pilot.unit_of_row), 1, 10 if harsh else 5))
    # So many datasets leave at most a twentieth of the variance among populations to chance.
    least, most = (100, 2000) if gauge.candidate.is_cheap_in(scenario) else (10, 100)
    replications = int(np.clip(20 * pilot.units / count, least, most))
    ranked = [
        (_mean_half_width(gauge.candidate, found, replications, seed), index)
        for index in range(ONE_IN * beyond - 1)
        if (found := population(index))
    ]
    if not ranked:
        return None
    width, index = sorted(ranked, reverse=harsh)[max((len(ranked) + 1) // ONE_IN - 1, 0)]
    if not (isfinite(width) and width > 0 and (chosen := population(index))):
        return None
    # The quantile is what counts. The population only shows how widths change with the labels.
    rough = Gauge(gauge.candidate, Pool(chosen), gauge.target)
    target = gauge.target * rough.precise_width(count) / width
    return Gauge(gauge.candidate, rough.pool, target, rough.widths) if isfinite(target) else None


def _mean_half_width(
    candidate: Candidate, scenario: Scenario, replications: int, seed: int
) -> float:
    """Without a study's scrutiny, which the method has had and which would cost the most here."""
    source, claim = Datasets(scenario, seed), Interval(IntervalReader())
    with reproducible(), silenced():
        method = Method(Caller.of(candidate.estimator, source, seeds_globals=False), claim)
        (answered,) = ask(method, Span(source, 0, replications), [candidate.level])
    rows, answers, _, _ = screened(claim, answered, candidate.level)
    return float(np.mean(answers[1] - answers[0]) / 2) if len(rows) else inf
