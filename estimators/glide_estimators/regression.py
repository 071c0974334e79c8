"""The default estimate: the regression estimator of survey sampling, with its error unit by unit.

It is PPI++'s Ȳ + λ(f̄ᵤ − f̄ₗ) with λ = β·N/(n + N), where β is the slope of Y on f in the labels.
Each residual counts with its label's weight in that regression, known as its g-weight, so the
variance includes the error of fitting β.
"""

from typing import Any, NamedTuple

import numpy as np

from .correction import Correction, explained_share
from .designs import Sample
from .extrapolation import overshoot, winsorized
from .inputs import Array
from .moments import Moments, Units, select
from .ranges import Bounds, Range, check_bounds
from .scales import NO_SCALE, Scale, scale_of
from .slopes import fit_slope
from .tuning import PROXIES, combine, residual_variance, untuned, variance_of

LEAST_DIVISOR = 1e-6
"""Keeps a divisor from zero where one unit decides a fit, and so has no residual."""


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
    overshoot: tuple[Any, Any] = (0.0, 0.0)
    pool_weight: Any = 0.0
    pool_third_moment: Any = 0.0
    """These two matter only with λ = 1, when a small pool's rows can outweigh the labels."""


def corrected(
    sample: Sample, bounds: Bounds, power_tuning: bool, scale: Scale | None = None
) -> tuple[Correction, Any]:
    """The estimate with all that its interval needs, and λ."""
    units, labeled = sample.labeled, sample.labeled.moments()
    outcome = _outcome_range(sample, bounds, scale)
    deviations, weights = units.deviations(labeled.mean)
    if sample.unlabeled is None:
        fit = _Fit(labeled.mean[0], deviations[0], labeled.covariance[0, 0])
    elif power_tuning:
        fit = _tuned(winsorized(sample), labeled, deviations, weights)
    else:
        fit = _untuned(sample, labeled, deviations)

    n, influence = labeled.size, fit.influence
    weight = 1 / n
    if weights is not None:
        # As in the jackknife: a heavy unit draws the mean towards itself, and hides its residual.
        others = np.maximum(units.each(n) - weights, LEAST_DIVISOR)
        influence = influence * (units.each(n - 1) / others)
        weight = units.total(weights * weights) / n**2
    squares, pairs = influence * influence, n * (n - 1)
    within = Correction(
        estimate=fit.estimate,
        variance=units.total(squares) / pairs,
        pool_variance=fit.pool_variance,
        third_moment=units.total(squares * influence) / (pairs * np.sqrt(pairs))
        + fit.pool_third_moment,
        weight=np.maximum(weight, fit.pool_weight),
        explained=explained_share(fit.residual_variance, labeled.covariance[0, 0]),
        overshoot=fit.overshoot,
        degrees_of_freedom=_whole(1 / weight - 1, n - 1, fit.slopes),
        range=outcome,
    )
    whole = within if sample.shares is None else _over_strata(within, fit, labeled, sample)
    return whole, fit.lam


def _outcome_range(sample: Sample, bounds: Bounds, scale: Scale | None) -> Range:
    """A cluster counts as one label, its mean. Only the scale is read from its rows."""
    y, _, counts, *_ = sample.rows
    check_bounds(bounds, "y_true", y, counts)
    labels = Units(sample.labeled.values[:1], sample.labeled.counts)
    if bounds is not None:
        scale = NO_SCALE
    elif scale is None:
        scale = scale_of(select(~np.isnan(y), [y], counts) if sample.clustered else labels)
    return Range.of(labels, scale, bounds)


def _tuned(sample: Sample, labeled: Moments, deviations: Array, weights: Array | None) -> _Fit:
    assert sample.unlabeled is not None
    n, pool, each = labeled.size, sample.unlabeled.moments(), sample.labeled.each
    y, x = deviations[0], deviations[PROXIES]
    gap = pool.mean - labeled.mean[PROXIES]
    on_pool = pool.size / (n + pool.size)
    everyone = labeled.of(PROXIES).pooled_with(pool)
    beta, inverse, tilt = fit_slope(labeled, everyone, on_pool * gap, sample.shares)
    lam = on_pool * beta
    # A fit hides this share of the residuals' variance: 1/(n − 1) for each slope that is free.
    leverage = np.sum(inverse * labeled.covariance[PROXIES, PROXIES], axis=(0, 1))
    if weights is not None:
        # Heavy units decide the slope, and theirs are also the residuals that count.
        by_unit = variance_of(x, each(inverse * (n / (n - 1))))
        squares = weights * weights
        leverage = sample.labeled.total(squares * by_unit) / sample.labeled.total(squares)
    residual = (y - combine(each(beta), x)) / each(np.sqrt(np.maximum(1 - leverage, LEAST_DIVISOR)))
    g_weight = 1 + combine(each(n * tilt), x)
    below, above = overshoot(sample, labeled, beta)
    return _Fit(
        estimate=labeled.mean[0] + combine(lam, gap),
        influence=g_weight * residual + combine(each(beta - lam), x),
        residual_variance=residual_variance(labeled, beta),
        pool_variance=variance_of(lam, pool.covariance) / pool.size,
        lam=lam,
        slopes=sum(inverse[k, k] != 0 for k in range(len(beta))),
        overshoot=(on_pool * below, on_pool * above),
    )


def _untuned(sample: Sample, labeled: Moments, deviations: Array) -> _Fit:
    assert sample.unlabeled is not None
    pool, lam = sample.unlabeled.moments(), untuned(labeled)
    predicted = combine(sample.labeled.each(lam), deviations[PROXIES])
    third_moment = sample.labeled.total(predicted * predicted * predicted) / labeled.size
    return _Fit(
        estimate=labeled.mean[0] + combine(lam, pool.mean - labeled.mean[PROXIES]),
        influence=deviations[0] - predicted,
        residual_variance=residual_variance(labeled, lam),
        pool_variance=variance_of(lam, pool.covariance) / pool.size,
        lam=lam,
        overshoot=overshoot(sample, labeled, lam),
        pool_weight=1 / pool.size,
        pool_third_moment=third_moment / pool.size**2,
    )


def _over_strata(strata: Correction, fit: _Fit, labeled: Moments, sample: Sample) -> Correction:
    """Strata are summed first and corrected once, so that the corrections do not add up."""
    shares, free = sample.shares, labeled.size - 1
    assert shares is not None
    squares, present = shares * shares, shares > 0
    estimate = _dot(shares, strata.estimate)
    between = _dot(shares, (strata.estimate - estimate[..., None]) ** 2)
    # Shares that are those of a sample of rows add the variance between the strata's true means.
    noise = _dot(shares - squares, strata.variance + strata.pool_variance)
    of_shares = 0.0 if sample.known_shares else np.maximum(between - noise, 0) / sample.rows.size

    label_variance = _dot(shares, labeled.covariance[0, 0]) + between
    freedom = _satterthwaite(squares * strata.weight, free)
    any_slope = _dot(present, fit.slopes) > 0
    below, above = strata.overshoot
    return Correction(
        estimate=estimate,
        variance=_dot(squares, strata.variance),
        pool_variance=_dot(squares, strata.pool_variance) + of_shares,
        third_moment=_dot(squares * shares, strata.third_moment),
        weight=_dot(squares, strata.weight),
        explained=explained_share(_dot(shares, fit.residual_variance), label_variance),
        overshoot=(_dot(shares, below), _dot(shares, above)),
        degrees_of_freedom=_whole(freedom, _dot(present, free), any_slope),
        range=strata.range,
    )


def _dot(weights: Array, figures: Any) -> Any:
    return np.einsum(
        "...k,...k->...", weights, np.broadcast_to(figures, weights.shape), dtype=float
    )


def _satterthwaite(variances: Array, freedom: Array) -> Any:
    return _dot(variances, 1) ** 2 / _dot(variances * variances, 1 / freedom)


def _whole(effective: Any, available: Any, fitted: Any) -> Any:
    """Whole degrees of freedom: at least 1, unless the slopes have used them all."""
    left = effective * (1 - fitted / available)
    return np.maximum(np.floor(left + 0.500001), 1) * (available > fitted)
