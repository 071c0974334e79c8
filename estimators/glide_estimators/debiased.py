"""Predict-then-debias (Kluger et al. 2025): the rectified mean with a bootstrap interval.

``rng`` is a seed or a generator. ``power_tuning=False`` fixes λ at 1. By default the draws give
only the interval's shape: its place and width are those of the corrected estimate.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from . import designs
from .inputs import Array, Values
from .means import corrected_mean
from .moments import Moments, StratifiedUnits, Units
from .ranges import Bounds, refuse_bounds
from .rectifier import PROXIES, combine, tune, untuned, variance_of
from .resampling import resampled_means
from .results import BootstrapEstimate, CorrectedBootstrap
from .rows import read

Seed: TypeAlias = np.random.Generator | int | None


class BootstrapOptions(TypedDict, total=False):
    n_bootstrap: int
    """The number of resamples; 2,000 by default."""
    power_tuning: bool
    bounds: Bounds
    published: bool


def ptd(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """For labels drawn uniformly."""
    return _debiased(designs.uniform(read(y_true, counts, y_proxy=y_proxy)), rng, **options)


def multi_ptd(
    y_true: Values,
    y_proxies: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """For several proxies, of shape (..., rows, proxies)."""
    return _debiased(designs.uniform(read(y_true, counts, y_proxies=y_proxies)), rng, **options)


def weighted_ptd(
    y_true: Values,
    y_proxy: Values,
    pi: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """For labels drawn with probabilities ``pi``. The weighted means are normalised."""
    sample = designs.weighted(read(y_true, counts, y_proxy=y_proxy, pi=pi))
    return _debiased(sample, rng, **options)


def stratified_ptd(
    y_true: Values,
    y_proxy: Values,
    groups: Values,
    *,
    counts: Values | None = None,
    known_shares: bool = False,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """For labels drawn within strata. Each stratum is resampled and tuned on its own."""
    sample = designs.stratified(read(y_true, counts, y_proxy=y_proxy, groups=groups), known_shares)
    return _debiased(sample, rng, **options)


def clustered_ptd(
    y_true: Values,
    y_proxy: Values,
    clusters: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """For the mean per row when clusters are labelled whole. Clusters are resampled."""
    sample = designs.clustered(read(y_true, counts, y_proxy=y_proxy, clusters=clusters))
    return _debiased(sample, rng, **options)


def _debiased(
    sample: designs.Sample,
    seed: Seed,
    n_bootstrap: int = 2000,
    power_tuning: bool = True,
    bounds: Bounds = None,
    published: bool = False,
) -> BootstrapEstimate:
    if n_bootstrap < 2:
        raise ValueError(f"n_bootstrap must be at least 2, not {n_bootstrap}. 2,000 is usual.")
    rng = np.random.default_rng(seed)
    if published:
        refuse_bounds(bounds)
        draws = _draws(sample, n_bootstrap, rng, power_tuning)
        return BootstrapEstimate(*_mean_and_spread(draws), draws)
    fit = corrected_mean(sample, bounds, power_tuning)
    draws = _draws(sample, n_bootstrap, rng, power_tuning)
    return CorrectedBootstrap(
        fit.estimate, fit.standard_error, draws, fit, *_mean_and_spread(draws)
    )


def _draws(sample: designs.Sample, resamples: int, rng: np.random.Generator, tuned: bool) -> Array:
    """Ȳ* + λ(f̄ᵤ* − f̄ₗ*) in order, with λ = cov*(Ȳ*, f̄ₗ*) / (var*(f̄ₗ*) + s²(fᵤ)/N)."""
    draws: Any = 0.0
    pool_variance: Any = 0.0
    for share, labeled, pool in _strata(sample):
        means = resampled_means(labeled, resamples, rng)
        spread = Units(means).moments()
        noise = pool.covariance / pool.size
        gap = Moments(resamples, pool.mean, spread.covariance[PROXIES, PROXIES] + noise)
        lam = tune(gap, spread.covariance[PROXIES, 0]) if tuned else untuned(spread)
        means[PROXIES] -= pool.mean[..., None]
        draws += share[..., None] * (means[0] - combine(lam[..., None], means[PROXIES]))
        pool_variance += share**2 * variance_of(lam, noise)
    # The unlabelled means are drawn from their normal approximation, all strata at once.
    draws += np.sqrt(abs(pool_variance))[..., None] * rng.standard_normal(draws.shape)
    draws.sort()
    return np.asarray(draws)


def _mean_and_spread(draws: Array) -> tuple[Any, Any]:
    summary = Units(draws[None]).moments()
    return summary.mean[0], abs(summary.covariance[0, 0]) ** 0.5


def _strata(sample: designs.Sample) -> Iterator[tuple[Any, Units, Moments]]:
    """Each stratum's share of rows, its labelled units and its unlabelled moments."""
    assert sample.unlabeled is not None
    pool = sample.unlabeled.moments()
    if not isinstance(sample.labeled, StratifiedUnits):
        yield np.ones(()), sample.labeled, pool
        return
    assert sample.shares is not None
    for code, share in enumerate(np.moveaxis(sample.shares, -1, 0)):
        if share.any():
            yield share, sample.labeled.stratum(code), Moments(*(part[..., code] for part in pool))
