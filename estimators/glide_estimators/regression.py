"""The default estimate: the regression estimator of survey sampling, with its error unit by unit.

It is PPI++'s Ȳ + λ(f̄ᵤ − f̄ₗ) with λ = β·N/(n + N), where β is the slope of Y on f in the labels.
Each residual counts with its label's weight and leverage in that regression, so the variance
includes the error of fitting β. These are known as g-weights, and as HC2 and HC3.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .correction import Correction, explained_share
from .designs import Sample
from .inputs import Array
from .moments import Moments, Units, select
from .ranges import Bounds, Range, outcome_range
from .rectifier import PROXIES, combine, residual_variance, untuned, variance_of
from .slopes import fit_slope


class _Fit(NamedTuple):
    """Within each stratum, where there are strata."""

    estimate: Any
    influence: Array
    """n times each labelled unit's part in the estimate's error."""
    residual_variance: Any
    pool_variance: Any = 0.0
    lam: Any = None
    slopes: Any = 0
    """How many slopes were fitted."""
    pool_weight: Any = 0.0
    pool_third_moment: Any = 0.0
    """These two matter only with λ = 1, when a small pool's rows can outweigh the labels."""


def corrected(sample: Sample, bounds: Bounds, power_tuning: bool) -> tuple[Correction, Any]:
    """The estimate with all that its interval needs, and λ."""
    units, labeled = sample.labeled, sample.labeled.moments()
    n, spread = labeled.size, labeled.covariance[0, 0]
    rows = _labeled_rows(sample)
    outcome = outcome_range(rows, sample.rows, bounds)
    deviations, weights = units.deviations(labeled.mean)
    if sample.unlabeled is None:
        fit = _Fit(labeled.mean[0], deviations[0], spread)
    elif power_tuning:
        fit = _tuned(sample, labeled, deviations, outcome.open_ended | (weights is not None))
    else:
        fit = _untuned(sample, labeled, deviations)

    influence, weight = fit.influence, 1 / n
    if weights is not None:
        # As in the jackknife: a heavy unit draws the mean towards itself, and hides its residual.
        influence = influence * (units.each(n - 1) / np.maximum(units.each(n) - weights, 1e-6))
        weight = units.total(weights * weights) / n**2
    freedom = _whole(1 / weight - 1, n - 1, fit.slopes)
    least_weight = None
    if sample.clustered:
        least_weight, weight = _cluster_weights(rows, spread / n, weight, outcome)
    squares, pairs = influence * influence, n * (n - 1)
    strata_axis = () if sample.shares is None else -1
    within = Correction(
        fit.estimate,
        units.total(squares) / pairs,
        fit.pool_variance,
        units.total(squares * influence) / (pairs * np.sqrt(pairs)) + fit.pool_third_moment,
        np.maximum(weight, fit.pool_weight),
        explained_share(fit.residual_variance, spread, np.expand_dims(outcome.span, strata_axis)),
        freedom,
        outcome,
        on_lattice=(fit.slopes == 0) & (weights is None),
        least_weight=least_weight,
    )
    whole = within if sample.shares is None else _over_strata(within, fit, labeled, sample)
    # λ = 1 takes the proxy at its word, whatever the labels have shown.
    trusted = sample.unlabeled is not None and not power_tuning
    return replace(whole, explained=1.0) if trusted else whole, fit.lam


def _tuned(sample: Sample, labeled: Moments, deviations: Array, uneven: Any) -> _Fit:
    assert sample.unlabeled is not None
    n, pool, each = labeled.size, sample.unlabeled.moments(), sample.labeled.each
    y, x = deviations[0], deviations[PROXIES]
    gap, on_pool = pool.mean - labeled.mean[PROXIES], pool.size / (n + pool.size)
    everyone = labeled.of(PROXIES).pooled_with(pool)
    beta, inverse, tilt = fit_slope(labeled, everyone, on_pool * gap, sample.shares)
    lam = on_pool * beta
    # A fit shrinks a residual by √(1 − h) on average, and by 1 − h where a few units dominate.
    kept = np.maximum(1 - variance_of(x, each(inverse * (n / (n - 1)))), 1e-6)
    np.sqrt(kept, out=kept, where=~np.asarray(uneven)[..., None] if np.any(uneven) else True)
    residual = (y - combine(each(beta), x)) / kept
    return _Fit(
        labeled.mean[0] + combine(lam, gap),
        (1 + combine(each(n * tilt), x)) * residual + combine(each(beta - lam), x),
        residual_variance(labeled, beta),
        variance_of(lam, pool.covariance) / pool.size,
        lam,
        slopes=sum(inverse[k, k] != 0 for k in range(len(beta))),
    )


def _untuned(sample: Sample, labeled: Moments, deviations: Array) -> _Fit:
    assert sample.unlabeled is not None
    pool, lam = sample.unlabeled.moments(), untuned(labeled)
    predicted = combine(sample.labeled.each(lam), deviations[PROXIES])
    third_moment = sample.labeled.total(predicted * predicted * predicted) / labeled.size
    return _Fit(
        labeled.mean[0] + combine(lam, pool.mean - labeled.mean[PROXIES]),
        deviations[0] - predicted,
        residual_variance(labeled, lam),
        variance_of(lam, pool.covariance) / pool.size,
        lam,
        pool_weight=1 / pool.size,
        pool_third_moment=third_moment / pool.size**2,
    )


def _over_strata(strata: Correction, fit: _Fit, labeled: Moments, sample: Sample) -> Correction:
    """Strata are summed first and corrected once, so that imagined rows do not add up to a bias."""
    shares, free = sample.shares, labeled.size - 1
    assert shares is not None
    squares, present = shares * shares, shares > 0
    estimate = _dot(shares, strata.estimate)
    between = _dot(shares, (strata.estimate - estimate[..., None]) ** 2)
    # Shares that are those of a sample of rows add the variance between the strata's true means.
    noise = _dot(shares - squares, strata.variance + strata.pool_variance)
    of_shares = 0.0 if sample.known_shares else np.maximum(between - noise, 0) / sample.rows.size

    by_design = squares * strata.weight
    freedom = _satterthwaite(by_design, free)
    # A stratum of discrete labels may have shown no variance yet, so there the design alone counts.
    if np.any(continuous := strata.range.span == 0):
        by_variance = np.minimum(freedom, _satterthwaite(squares * strata.variance, free))
        freedom = np.where(continuous, by_variance, freedom)
    slopes = _dot(present, fit.slopes) > 0
    spread = _dot(shares, labeled.covariance[0, 0]) + between
    return Correction(
        estimate,
        _dot(squares, strata.variance),
        _dot(squares, strata.pool_variance) + of_shares,
        _dot(squares * shares, strata.third_moment),
        _dot(by_design, shares * strata.weight) / _dot(by_design, 1),
        explained_share(_dot(shares, fit.residual_variance), spread, strata.range.span),
        _whole(freedom, _dot(present, free), slopes),
        strata.range,
        on_lattice=~slopes,
    )


def _labeled_rows(sample: Sample) -> Units:
    if not sample.clustered:
        return Units(sample.labeled.values, sample.labeled.counts)
    y, proxies, counts, *_ = sample.rows
    return select(~np.isnan(y), [y, *proxies], counts)


def _cluster_weights(rows: Units, variance: Array, whole: Array, outcome: Range) -> tuple[Any, Any]:
    """The weight of rows that err together: from one row's to a cluster's, by the design effect.

    It is given as seen, and with four more clusters, each wholly at an extreme. A sample that
    lacks the rare bad clusters would otherwise take its rows for independent.
    """
    by_row = Units(rows.values[:1], rows.counts).moments().covariance[0, 0]

    def weight(extreme: Any) -> Any:
        spread = by_row + extreme
        found = (variance + whole * extreme) / (spread + (spread == 0))
        return np.clip(found, 1 / rows.size, whole)

    return weight(0), weight(whole * outcome.span**2)


def _dot(weights: Array, figures: Any) -> Any:
    return np.einsum(
        "...k,...k->...", weights, np.broadcast_to(figures, weights.shape), dtype=float
    )


def _satterthwaite(variances: Array, freedom: Array) -> Any:
    variances = variances + 1e-300
    return 1 / _dot((variances / _dot(variances, 1)[..., None]) ** 2, 1 / freedom)


def _whole(effective: Any, available: Any, fitted: Any) -> Any:
    """Whole degrees of freedom: at least 1, unless the slopes have used them all."""
    left = effective * (1 - fitted / available)
    return np.maximum(np.floor(left + 0.500001), 1) * (available > fitted)
