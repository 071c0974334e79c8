"""The rule that tunes λ, and the variances that follow from a λ."""

from typing import Any

import numpy as np

from .inputs import Array
from .moments import Moments

PROXIES = slice(1, None)


def tune(proxies: Moments, covariance_with_y: Array) -> Array:
    """λ = Σ⁻¹·cov(f, Y), the coefficients that leave the least variance.

    A proxy that is constant, or that earlier ones determine, gets λ = 0. Eliminating by hand does
    this for a whole batch at once, where ``linalg.solve`` would raise.
    """
    sigma, target = proxies.covariance, covariance_with_y
    pivots, lam = [], np.zeros(target.shape)
    for k, mean in enumerate(proxies.mean):
        rounding = 1e-12 * proxies.covariance[k, k] + (1e-13 * mean) ** 2
        usable = sigma[0, 0] > rounding
        inverse = usable / (sigma[0, 0] * usable + ~usable)
        lam[k] = target[0] * inverse
        if len(target) > 1:
            pivots.append(sigma[1:, 0] * inverse)
            target = target[1:] - pivots[k] * target[0]
            sigma = sigma[1:, 1:] - pivots[k][:, None] * sigma[0, 1:]
    for k in reversed(range(len(pivots))):
        lam[k] -= combine(pivots[k], lam[k + 1 :])
    return lam


def combine(lam: Array, terms: Array) -> Any:
    """λ·terms, over the axis of proxies."""
    return lam[0] * terms[0] if len(lam) == 1 else np.add.reduce(lam * terms)


def variance_of(lam: Array, covariance: Array) -> Any:
    """s²(λ·f)."""
    return combine(lam, combine(lam[:, None], covariance))


def residual_variance(labeled: Moments, lam: Array) -> Any:
    """s²(Y − λ·f)."""
    s = labeled.covariance
    return s[0, 0] - 2 * combine(lam, s[PROXIES, 0]) + variance_of(lam, s[PROXIES, PROXIES])


def untuned(labeled: Moments) -> Array:
    """λ = 1, which several proxies share equally."""
    proxies = labeled.mean[PROXIES]
    return np.full(proxies.shape, 1 / len(proxies))
