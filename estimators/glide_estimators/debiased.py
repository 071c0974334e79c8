"""Predict-then-debias (Kluger et al. 2025): the rectified mean with a bootstrap interval."""

from collections.abc import Iterator
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from . import designs
from .inputs import Array, Values
from .means import corrected_mean
from .moments import Moments, StratifiedUnits, Units
from .ranges import Bounds, refuse_bounds
from .resampling import resampled_means
from .results import BootstrapEstimate, CorrectedBootstrap
from .rows import read
from .traits import independent_draws, vectorized
from .tuning import PROXIES, combine, tune, untuned, variance_of

Seed: TypeAlias = np.random.Generator | int | None


class BootstrapOptions(TypedDict, total=False):
    n_bootstrap: int
    """The number of resamples; 2,000 by default."""
    power_tuning: bool
    bounds: Bounds
    published: bool


@vectorized
@independent_draws
def ptd(
    y_true: Values,
    y_proxy: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """Predict-then-debias: the rectified mean with a bootstrap, for labels drawn uniformly.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    rng : int or numpy.random.Generator, optional
        The source of the resamples.
    n_bootstrap : int, default 2000
        How many resamples to draw.
    counts, power_tuning, bounds, published
        As for `ppi_plus_plus`.

    Returns
    -------
    BootstrapEstimate

    References
    ----------
    Kluger et al. (2025), Prediction-powered inference with imputed covariates and nonuniform
    sampling.

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> ptd(y, f, rng=0)
    0.750, 95% interval 0.645 to 0.855 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return _debiased(designs.uniform(read(y_true, counts, y_proxy=y_proxy)), rng, **options)


@vectorized
@independent_draws
def multi_ptd(
    y_true: Values,
    y_proxies: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """Predict-then-debias with several proxies.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxies : array_like of shape (..., rows, proxies)
        Each proxy on every row.
    counts, rng, n_bootstrap, power_tuning, bounds, published
        As for `ptd`.

    Returns
    -------
    BootstrapEstimate

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> judges = [[1, 1], [1, 1], [0, 0], [1, 0], [1, 1], [0, 1], [0, 0], [1, 1]] * 25
    >>> multi_ptd(y, judges, rng=0)
    0.750, 95% interval 0.658 to 0.840 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    return _debiased(designs.uniform(read(y_true, counts, y_proxies=y_proxies)), rng, **options)


@vectorized
@independent_draws
def weighted_ptd(
    y_true: Values,
    y_proxy: Values,
    pi: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """Predict-then-debias for labels drawn with unequal chances. Its means are normalised.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    pi : array_like of shape (..., rows)
        Each row's chance of being labelled.
    counts, rng, n_bootstrap, power_tuning, bounds, published
        As for `ptd`.

    Returns
    -------
    BootstrapEstimate

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> weighted_ptd(y, f, pi=[0.15, 0.25] * 100, rng=0)
    0.712, 95% interval 0.614 to 0.806 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    sample = designs.weighted(read(y_true, counts, y_proxy=y_proxy, pi=pi))
    return _debiased(sample, rng, **options)


@vectorized
@independent_draws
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
    """Predict-then-debias for labels drawn within strata. Each is resampled on its own.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    groups : array_like of shape (..., rows)
        Each row's stratum.
    known_shares : bool, default False
        Whether the strata's shares of rows are exactly the population's, and not a sample's.
    counts, rng, n_bootstrap, power_tuning, bounds, published
        As for `ptd`.

    Returns
    -------
    BootstrapEstimate

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> stratified_ptd(y, f, groups=np.arange(200) % 3, rng=0)
    0.749, 95% interval 0.640 to 0.858 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    sample = designs.stratified(read(y_true, counts, y_proxy=y_proxy, groups=groups), known_shares)
    return _debiased(sample, rng, **options)


@vectorized
@independent_draws
def clustered_ptd(
    y_true: Values,
    y_proxy: Values,
    clusters: Values,
    *,
    counts: Values | None = None,
    rng: Seed = None,
    **options: Unpack[BootstrapOptions],
) -> BootstrapEstimate:
    """Predict-then-debias for the mean per row. Clusters are labelled whole, and resampled.

    Parameters
    ----------
    y_true : array_like of shape (..., rows)
        The labels, with NaN or None where a row has none. Leading axes hold separate datasets.
    y_proxy : array_like of shape (..., rows)
        The proxy on every row.
    clusters : array_like of shape (..., rows)
        Each row's cluster. A cluster is labelled whole or not at all.
    counts, rng, n_bootstrap, power_tuning, bounds, published
        As for `ptd`.

    Returns
    -------
    BootstrapEstimate

    Examples
    --------
    >>> y = [1, 1, 0, 1] * 10 + [None] * 160
    >>> f = [1, 1, 0, 1, 1, 0, 0, 1] * 25
    >>> clustered_ptd(y, f, clusters=np.arange(200) // 2, rng=0)
    0.750, 95% interval 0.623 to 0.857 (40 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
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
        return _as_published(sample, n_bootstrap, rng, power_tuning)
    analytic = corrected_mean(sample, bounds, power_tuning)
    paper = _as_published(sample, n_bootstrap, rng, power_tuning)
    return CorrectedBootstrap(
        analytic.estimate,
        analytic.standard_error,
        paper.draws,
        paper.n_labeled,
        analytic=analytic,
        published=paper,
    )


def _as_published(
    sample: designs.Sample, resamples: int, rng: np.random.Generator, tuned: bool
) -> BootstrapEstimate:
    draws = _draws(sample, resamples, rng, tuned)
    moments = Units(draws[None]).moments()
    spread = abs(moments.covariance[0, 0]) ** 0.5
    return BootstrapEstimate(moments.mean[0], spread, draws, sample.n_labeled)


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
