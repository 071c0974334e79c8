"""The default sequences: the correction for few labels, with the boundary's radius for z."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..correction import Correction, explained_share
from ..extrapolation import reach
from ..inputs import Array, miscoverage
from ..moments import Moments
from ..printing import LEVEL, summary
from ..ranges import Range
from ..slopes import RIDGE
from ..tuning import PROXIES, residual_variance, tune, untuned
from .arrivals import Pool, running_range
from .boundaries import assisted_radius, plain_radius
from .priors import as_prior
from .published import split
from .running import running_extremes, running_third_moment
from .settings import ConfidenceSequence, Settings

Bounded: TypeAlias = tuple[Array, Array]
"""A sequence's lower and upper bounds at one level."""


@dataclass(frozen=True, repr=False)
class CorrectedSequence(ConfidenceSequence):
    """Its bounds need not be centred on the estimate, and stay within the outcome's range."""

    at_alpha: Callable[[float], Bounded]
    range: Range

    def interval(self, confidence_level: float = 0.95) -> tuple[Array, Array]:
        return self.at_alpha(miscoverage(confidence_level))

    def __repr__(self) -> str:
        steps = self.estimate.shape[-1]
        return summary(self.estimate, self.interval(LEVEL), steps, self.range, by_step=True)


def plain(
    seen: Moments, third_moment: Any, outcome: Range, tightest_at: float
) -> ConfidenceSequence:
    n = seen.size
    fit = Correction(
        estimate=seen.mean[0],
        variance=abs(seen.covariance[0, 0]) / n,
        pool_variance=0.0,
        third_moment=third_moment / n**2,
        weight=1 / n,
        explained=0.0,
        overshoot=(0.0, 0.0),
        degrees_of_freedom=n - 1,
        range=outcome,
    )
    return _without_prior(fit, n, tightest_at)


def powered(
    rows: Array, labeled: Moments, pool: Pool, unlabeled: Moments, tuned: bool, asked: Settings
) -> ConfidenceSequence:
    n, s = labeled.size, labeled.covariance
    moved, below, above = _extrapolation(rows[1], labeled.mean[1], pool, tuned)
    gap = unlabeled.mean[0] + moved - labeled.mean[1]
    everyone = labeled.of(PROXIES).pooled_with(unlabeled)
    lam, fitting = untuned(labeled), 1.0
    if tuned:
        scatter = (n - 1) * s[PROXIES, PROXIES] + RIDGE * everyone.covariance
        inverse = tune(everyone._replace(covariance=scatter), np.ones(scatter.shape[1:]))
        lam = inverse * ((n - 1) * s[1, 0])
        # Fitting λ takes a degree of freedom, and costs more the further it must extrapolate.
        slope_variance = inverse[0] ** 2 * (n - 1) * s[1, 1]
        fitting = (n - 1) / np.maximum(n - 2, 1) * (1 + n * gap**2 * slope_variance)
    left = residual_variance(labeled, lam)
    beyond_rounding = left > 1e-12 * s[0, 0]
    left = left * beyond_rounding
    # One boundary serves for labels and pool together only while the pool, and with it the centre
    # of the prior, stays put.
    summed = asked.prior is not None and (asked.pool_share is not None or len(unlabeled.size) > 1)
    # In the paper's sum the boundary is for the rectifier, which weights the pool's mean by λ − 1.
    on_pool = 0.0 if asked.proxy_mean_known else lam[0] - summed
    fit = Correction(
        estimate=labeled.mean[0] + lam[0] * gap,
        variance=left * fitting / n,
        pool_variance=on_pool**2 * abs(everyone.covariance[0, 0]) / unlabeled.size,
        third_moment=running_third_moment(rows, labeled, lam[0]) * beyond_rounding / n**2,
        weight=1 / n,
        explained=explained_share(left, s[0, 0]),
        overshoot=_of_predictions(below, above, lam[0]),
        degrees_of_freedom=n - 1 - tuned,
        range=running_range(rows[0], labeled, asked.bounds),
    )
    if asked.prior is None:
        return _without_prior(fit, n, asked.tightest_at)

    rectifier = (fit.estimate - unlabeled.mean[0]) / (fit.standard_error * np.sqrt(n))
    log_eta = as_prior(asked.prior).log_marginal(rectifier, n)

    def assisted(alpha: float) -> Bounded:
        kappa, for_pool = split(alpha, unlabeled, asked) if summed else (alpha, 0.0)
        radius = assisted_radius(n, kappa, log_eta) * np.sqrt(n)
        # A prior that is wrong makes its radius large without making rare rows any likelier. So
        # the correction is made at no more than the plain radius.
        plain_z = plain_radius(n, kappa, asked.tightest_at) * np.sqrt(n)
        z, t = _quantiles(fit, np.minimum(radius, plain_z))
        below, above = (
            np.maximum(margin, radius * error) + for_pool
            for margin, error in zip(fit.margins(z, t), fit.errors_by_side, strict=True)
        )
        return fit.interval((below, above), t)

    return _sequence(fit, assisted)


def _extrapolation(proxies: Array, mean: Array, pool: Pool, tuned: bool) -> tuple[Any, Any, Any]:
    """How far clipping to a fitted slope's reach moves the pool's mean, and the overshoots left."""
    lowest, highest = running_extremes(proxies)
    if not tuned:
        (below,), (above,) = pool.overshoot([lowest], [highest])
        return 0.0, below, above
    low, high = reach(lowest, mean, highest)
    (below, far_below), (above, far_above) = pool.overshoot([lowest, low], [highest, high])
    return far_below - far_above, below - far_below, above - far_above


def _of_predictions(below: Array, above: Array, lam: Array) -> tuple[Array, Array]:
    """Their overshoot, from that of the proxies. A negative λ turns it upside down."""
    return np.maximum(lam * below, -lam * above), np.maximum(lam * above, -lam * below)


def _without_prior(fit: Correction, n: Array, tightest_at: float) -> CorrectedSequence:
    def at_alpha(alpha: float) -> Bounded:
        z, t = _quantiles(fit, plain_radius(n, alpha, tightest_at) * np.sqrt(n))
        return fit.interval(fit.margins(z, t), t)

    return _sequence(fit, at_alpha)


def _quantiles(fit: Correction, z: Array) -> tuple[Array, Array]:
    # Very nearly the Student's quantile that has the same tail as z, and far quicker.
    freedom = np.maximum(fit.degrees_of_freedom, 1)
    return z, np.sqrt(freedom * np.expm1(np.minimum(z * z / (freedom - 0.5), 100)))


def _sequence(fit: Correction, at_alpha: Callable[[float], Bounded]) -> CorrectedSequence:
    def half_width(alpha: float) -> Array:
        lower, upper = at_alpha(alpha)
        return np.asarray((upper - lower) / 2)

    return CorrectedSequence(fit.centre, half_width, at_alpha, fit.range)
