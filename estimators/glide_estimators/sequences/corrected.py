"""The default sequences: the paper's boundaries, corrected for few labels at each step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..correction import Correction, explained_share
from ..inputs import Array, miscoverage
from ..moments import Moments
from ..ranges import Range
from ..rectifier import PROXIES, residual_variance, tune, untuned
from ..slopes import RIDGE
from .boundaries import assisted_radius, plain_radius
from .priors import as_prior
from .published import split
from .running import running_third_moment
from .settings import ConfidenceSequence, Settings


@dataclass(frozen=True)
class CorrectedSequence(ConfidenceSequence):
    """Its bounds need not be centred on the estimate, and stay within a known range."""

    reach: Callable[[float], tuple[Array, Array]] = field(repr=False)
    correction: Correction = field(repr=False)

    def interval(self, confidence_level: float = 0.95) -> tuple[Array, Array]:
        middle, margin = self.reach(miscoverage(confidence_level))
        return self.correction.limited(middle - margin, middle + margin)


def plain(
    seen: Moments, third_moment: Any, outcome: Range, tightest_at: float
) -> ConfidenceSequence:
    n, variance = seen.size, abs(seen.covariance[0, 0])
    fit = Correction(
        seen.mean[0], variance / n, 0.0, third_moment / n**2, 1 / n, 0.0, n - 1, outcome
    )
    return _sequence(fit, lambda alpha: _reach(fit, n, alpha, tightest_at))


def powered(
    rows: Array, labeled: Moments, pool: Moments, outcome: Range, tuned: bool, asked: Settings
) -> ConfidenceSequence:
    n, s = labeled.size, labeled.covariance
    gap = pool.mean[0] - labeled.mean[1]
    everyone = labeled.of(PROXIES).pooled_with(pool)
    scatter = (n - 1) * s[PROXIES, PROXIES] + RIDGE * everyone.covariance
    inverse = tune(everyone._replace(covariance=scatter), np.ones(scatter.shape[1:]))
    lam, fitting, unseen = untuned(labeled), 1.0, 1.0
    if np.any(outcome.open_ended):
        # Labelled proxies that vary less than the pool's have missed a tail, and its errors too.
        shortfall = n * everyone.covariance[0, 0] * inverse[0]
        unseen = np.maximum(outcome.open_ended * shortfall, 1) ** 0.75
    if tuned:
        lam = inverse * ((n - 1) * s[1, 0])
        # Fitting λ takes a degree of freedom, and costs more the further it must extrapolate.
        fitting = (n - 1) / np.maximum(n - 2, 1) * (1 + n * gap**2 * inverse[0])
    left = residual_variance(labeled, lam)
    beyond_rounding = left > 1e-12 * s[0, 0]
    left = left * beyond_rounding
    # One boundary serves for labels and pool together only while the pool, and with it the centre
    # of the prior, stays put.
    summed = asked.prior is not None and (asked.pool_share is not None or len(pool.size) > 1)
    # In the paper's sum the boundary is for the rectifier, which weights the pool's mean by λ − 1.
    on_pool = 0.0 if asked.proxy_mean_known else lam[0] - summed
    fit = Correction(
        labeled.mean[0] + lam[0] * gap,
        left * fitting * unseen / n,
        on_pool**2 * abs(everyone.covariance[0, 0]) / pool.size,
        running_third_moment(rows, labeled, lam[0])
        * beyond_rounding
        * (unseen * np.sqrt(unseen) / n**2),
        1 / n,
        explained_share(left, s[0, 0], outcome.span) if tuned else 1.0,
        n - 1 - tuned,
        outcome,
    )
    if asked.prior is None:
        return _sequence(fit, lambda alpha: _reach(fit, n, alpha, asked.tightest_at))

    rectifier = (fit.estimate - pool.mean[0]) / (fit.standard_error * np.sqrt(n))
    log_eta = as_prior(asked.prior).log_marginal(rectifier, n)

    def assisted(alpha: float) -> tuple[Array, Array]:
        kappa, for_pool = split(alpha, pool, asked) if summed else (alpha, 0.0)
        # The correction is made at the plain radius, since a prior that is wrong can make its own
        # radius large without making rare rows any likelier.
        middle, margin = _reach(fit, n, kappa, asked.tightest_at)
        gain = assisted_radius(n, kappa, log_eta) / plain_radius(n, kappa, asked.tightest_at)
        return middle, margin * gain + for_pool

    return _sequence(fit, assisted)


def _reach(fit: Correction, n: Array, alpha: float, tightest_at: float) -> tuple[Array, Array]:
    z = plain_radius(n, alpha, tightest_at) * np.sqrt(n)
    # Very nearly the Student's quantile that has the same tail as z, and far quicker.
    freedom = np.maximum(fit.degrees_of_freedom, 1)
    return fit.reach(z, np.sqrt(freedom * np.expm1(np.minimum(z * z / (freedom - 0.5), 100))))


def _sequence(fit: Correction, reach: Callable[[float], tuple[Array, Array]]) -> CorrectedSequence:
    return CorrectedSequence(fit.centre, lambda alpha: reach(alpha)[1], reach, fit)
