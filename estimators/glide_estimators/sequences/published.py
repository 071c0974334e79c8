"""The sequences of Kilian, Cortinovis and Caron (2025), as the paper gives them."""

from typing import Any

import numpy as np

from ..inputs import Array
from ..moments import Moments
from ..tuning import PROXIES, residual_variance, tune, untuned
from .boundaries import assisted_radius, plain_radius
from .priors import as_prior
from .settings import ConfidenceSequence, Settings


def plain(moments: Moments, tightest_at: float) -> ConfidenceSequence:
    sigma = _spread(moments.covariance[0, 0], 0.0)
    return ConfidenceSequence(
        moments.mean[0], lambda alpha: sigma * plain_radius(moments.size, alpha, tightest_at)
    )


def powered(labeled: Moments, pool: Moments, tuned: bool, asked: Settings) -> ConfidenceSequence:
    n, s = labeled.size, labeled.covariance
    n_over_N = 0.0 if asked.proxy_mean_known else n / pool.size
    lam = tune(labeled.of(PROXIES), s[PROXIES, 0]) if tuned else untuned(labeled)
    estimate = labeled.mean[0] + lam[0] * (pool.mean[0] - labeled.mean[1])
    # The estimate weights the pool's mean by λ, and the rectifier θ̂ − f̄ᵤ weights it by λ − 1.
    on_pool = lam[0] if asked.prior is None else lam[0] - 1
    proxy_variance = s[1, 1] if tuned else pool.covariance[0, 0]
    variance = residual_variance(labeled, lam) + n_over_N * on_pool**2 * proxy_variance
    sigma = _spread(variance, rounding=1e-12 * s[0, 0])
    # One label shows no spread, and a fitted λ passes through two.
    sigma[..., : 1 + tuned] = np.inf
    if asked.prior is None:
        return ConfidenceSequence(
            estimate, lambda alpha: sigma * plain_radius(n, alpha, asked.tightest_at)
        )

    log_eta = as_prior(asked.prior).log_marginal((estimate - pool.mean[0]) / sigma, n)

    def half_width(alpha: float) -> Any:
        kappa, for_pool = split(alpha, pool, asked)
        return sigma * assisted_radius(n, kappa, log_eta) + for_pool

    return ConfidenceSequence(estimate, half_width)


def split(alpha: float, pool: Moments, asked: Settings) -> tuple[float, Any]:
    """The paper's sum has α = κ + δ. This gives κ, and A(N, δ) for the pool's mean."""
    if asked.proxy_mean_known:
        return alpha, 0.0
    delta = (asked.pool_share or 0.1) * alpha
    tightest = pool.size[min(int(asked.tightest_at), len(pool.size)) - 1]
    sigma = np.sqrt(abs(pool.covariance[0, 0]))
    return alpha - delta, sigma * plain_radius(pool.size, delta, tightest)


def _spread(variance: Array, rounding: Any) -> Array:
    return np.sqrt(np.where(variance > rounding, variance, np.inf))
