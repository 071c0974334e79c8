"""The rectified mean Ȳ + λ(f̄ᵤ − f̄ₗ), as published."""

from typing import Any

import numpy as np

from .designs import Sample
from .inputs import Array
from .results import Estimate
from .tuning import PROXIES, combine, residual_variance, tune, untuned, variance_of


def labels_only(sample: Sample) -> Estimate:
    labeled = sample.labeled.moments()
    return _over_strata(sample, labeled.mean[0], labeled.covariance[0, 0] / labeled.size, None)


def rectified(sample: Sample, power_tuning: bool) -> Estimate:
    assert sample.unlabeled is not None
    labeled, unlabeled = sample.labeled.moments(), sample.unlabeled.moments()
    n, N = labeled.size, unlabeled.size
    if power_tuning:
        all_proxies = labeled.of(PROXIES).pooled_with(unlabeled)
        lam = tune(all_proxies, labeled.covariance[PROXIES, 0]) / (1 + n / N)
    else:
        lam = untuned(labeled)
    estimate = labeled.mean[0] + combine(lam, unlabeled.mean - labeled.mean[PROXIES])
    variance = residual_variance(labeled, lam) / n + variance_of(lam, unlabeled.covariance) / N
    return _over_strata(sample, estimate, variance, lam)


def _over_strata(sample: Sample, estimate: Any, variance: Any, lam: Array | None) -> Estimate:
    if sample.shares is not None:
        estimate = np.vecdot(sample.shares, estimate)
        variance = np.vecdot(sample.shares**2, variance)
    freedom = sample.labeled.size - 1 if sample.clustered else None
    # Rounding can leave a variance of zero just below it.
    return Estimate(estimate, abs(variance) ** 0.5, freedom, by_proxy(lam), sample.n_labeled)


def by_proxy(lam: Array | None) -> Any:
    """λ as a result shows it: several proxies lie on the last axis."""
    return None if lam is None else lam[0] if len(lam) == 1 else np.moveaxis(lam, 0, -1)
