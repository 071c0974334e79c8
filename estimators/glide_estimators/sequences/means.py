"""Confidence sequences for a mean. Labelled rows come in arrival order, on the last axis."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypedDict, Unpack

import numpy as np
from scipy.special import lambertw

from ..inputs import Array, Values, finite, fraction, miscoverage, positive, same_order
from ..moments import Moments, Units, running_moments
from ..rectifier import PROXIES, residual_variance, tune, untuned
from ..rows import aligned
from .priors import as_prior


@dataclass(frozen=True)
class ConfidenceSequence:
    """``estimate[..., i]`` and the bounds at ``i`` use the first ``i + 1`` labels."""

    estimate: Array
    half_width: Callable[[float], Array] = field(repr=False)
    """A function of α. It is infinite at steps where no variance can be estimated yet."""

    def interval(self, confidence_level: float = 0.95) -> tuple[Array, Array]:
        margin = self.half_width(miscoverage(confidence_level))
        return self.estimate - margin, self.estimate + margin


class SequenceOptions(TypedDict, total=False):
    tightest_at: float
    """The label count at which a sequence with no prior is tightest; 100 by default."""
    prior: Any
    """Makes the sequence Bayes-assisted: a prior on the rectifier, in standard deviations."""
    pool_share: float
    """With a prior, the share δ/α that is spent on the proxy mean; 0.1 by default."""
    proxy_mean_known: bool
    """Treat the pool's mean as exact. Valid only when the pool dwarfs the labels."""
    published: bool


def classical_sequence(
    y_labeled: Values, *, tightest_at: float = 100, published: bool = True
) -> ConfidenceSequence:
    """From the labels alone."""
    return _plain(running_moments(finite("y_labeled", y_labeled)[None]), tightest_at)


def proxy_only_sequence(
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    published: bool = True,
) -> ConfidenceSequence:
    """From every proxy seen so far, as if it were the truth. Invalid when the proxy is biased."""
    labeled = running_moments(finite("proxy_labeled", proxy_labeled)[None])
    seen = labeled.pooled_with(_pool(proxy_unlabeled, pool_sizes, labeled.size))
    return _plain(seen, tightest_at=seen.size[-1])


def ppi_sequence(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    **options: Unpack[SequenceOptions],
) -> ConfidenceSequence:
    """Anytime-valid PPI. If the pool grows, ``pool_sizes`` says how much of it each step has."""
    return _powered(y_labeled, proxy_labeled, proxy_unlabeled, pool_sizes, False, **options)


def ppi_plus_plus_sequence(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    **options: Unpack[SequenceOptions],
) -> ConfidenceSequence:
    """Anytime-valid PPI++, with λ = cov(Y, f)/s²(f) refitted at every step."""
    return _powered(y_labeled, proxy_labeled, proxy_unlabeled, pool_sizes, True, **options)


def plain_radius(t: Any, alpha: float, tightest_at: float) -> Any:
    """The half-width A(t, α), in standard deviations."""
    r_squared = (-lambertw(-(alpha**2) / np.e, k=-1).real - 1) / tightest_at
    return np.sqrt((1 + 1 / (t * r_squared)) * np.log((t * r_squared + 1) / alpha**2) / t)


def assisted_radius(t: Any, alpha: float, log_eta: Array) -> Any:
    """The half-width B(t, α), in standard deviations. Ville's inequality puts a square on η."""
    return np.sqrt((np.log(t / (2 * np.pi * alpha**2)) - 2 * log_eta) / t)


def _plain(moments: Moments, tightest_at: float) -> ConfidenceSequence:
    positive("tightest_at", tightest_at)
    sigma = _spread(moments.covariance[0, 0], 0.0)
    return ConfidenceSequence(
        moments.mean[0], lambda alpha: sigma * plain_radius(moments.size, alpha, tightest_at)
    )


def _powered(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    pool_sizes: Values | None,
    tuned: bool,
    tightest_at: float = 100,
    prior: Any = None,
    pool_share: float = 0.1,
    proxy_mean_known: bool = False,
    published: bool = True,
) -> ConfidenceSequence:
    positive("tightest_at", tightest_at)
    fraction("pool_share", pool_share, "To spend nothing, pass proxy_mean_known=True.")
    given = same_order({"y_labeled": y_labeled, "proxy_labeled": proxy_labeled})
    pairs, _ = aligned([(name, finite(name, values)) for name, values in given.items()], None)
    labeled = running_moments(np.array(pairs))
    n, s = labeled.size, labeled.covariance
    pool = _pool(proxy_unlabeled, pool_sizes, n)
    if not proxy_mean_known and np.any(pool.size < n):
        raise ValueError(
            f"At step {np.argmax(pool.size < n) + 1} there are more labels than unlabelled rows, "
            "which the theory does not cover. Stop before it, or use classical_sequence."
        )
    n_over_N = 0.0 if proxy_mean_known else n / pool.size

    lam = tune(labeled.of(PROXIES), s[PROXIES, 0]) if tuned else untuned(labeled)
    estimate = labeled.mean[0] + lam[0] * (pool.mean[0] - labeled.mean[1])
    # The estimate weights the pool's mean by λ, and the rectifier θ̂ − f̄ᵤ weights it by λ − 1.
    on_pool = lam[0] if prior is None else lam[0] - 1
    proxy_variance = s[1, 1] if tuned else pool.covariance[0, 0]
    variance = residual_variance(labeled, lam) + n_over_N * on_pool**2 * proxy_variance
    sigma = _spread(variance, rounding=1e-12 * s[0, 0])
    # One label shows no spread, and a fitted λ passes through two.
    sigma[..., : 1 + tuned] = np.inf
    if prior is None:
        return ConfidenceSequence(
            estimate, lambda alpha: sigma * plain_radius(n, alpha, tightest_at)
        )

    log_eta = as_prior(prior).log_marginal((estimate - pool.mean[0]) / sigma, n)
    if proxy_mean_known:
        return ConfidenceSequence(
            estimate, lambda alpha: sigma * assisted_radius(n, alpha, log_eta)
        )
    pool_sigma = np.sqrt(abs(pool.covariance[0, 0]))
    tightest_pool = pool.size[min(int(tightest_at), len(pool.size)) - 1]

    def half_width(alpha: float) -> Any:
        delta = pool_share * alpha
        rectifier = sigma * assisted_radius(n, alpha - delta, log_eta)
        return rectifier + pool_sigma * plain_radius(pool.size, delta, tightest_pool)

    return ConfidenceSequence(estimate, half_width)


def _pool(proxy_unlabeled: Values, pool_sizes: Values | None, steps: Array) -> Moments:
    """The pool's moments at each step; a fixed pool has one entry for all steps."""
    pool = finite("proxy_unlabeled", proxy_unlabeled)[None]
    if pool_sizes is None:
        return Moments(*(np.asarray(part)[..., None] for part in Units(pool).moments()))
    sizes = finite("pool_sizes", pool_sizes)
    sizes = sizes.reshape(-1, sizes.shape[-1])
    whole = sizes[0].astype(np.intp)
    if len(whole) != len(steps) or (sizes != whole).any() or (np.diff(whole) < 0).any():
        raise ValueError(
            f"pool_sizes must be {len(steps)} whole numbers that never fall, one for each label, "
            "and the same for every path."
        )
    if whole[0] < 1 or whole[-1] > pool.shape[-1]:
        raise ValueError(f"pool_sizes must lie from 1 to {pool.shape[-1]}, the size of the pool.")
    return Moments(*(part[..., whole - 1] for part in running_moments(pool)))


def _spread(variance: Array, rounding: Any) -> Array:
    return np.sqrt(np.where(variance > rounding, variance, np.inf))
