"""The manual's equations, written out for one dataset, against the code."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge

OUTCOMES = {
    "rate": lambda x: 1.0 * (x > 1),
    "ratings": lambda x: np.clip(np.round(x + 4.5), 1, 5),
    "out of ten": lambda x: np.clip(np.round(x + 8), 1, 10),
    "costs": lambda x: 20 * np.maximum(x, 0),
    "mostly positive": lambda x: np.maximum(x + 0.5, 0),
    "lognormal": np.exp,
}


def regression(y, fl, fu):
    """θ̂, V, W, K, R² and the predictions, from the weights that least squares gives each label."""
    clipped = np.clip(fu, 2 * fl.min() - fl.mean(), 2 * fl.max() - fl.mean())
    n, N, everyone = len(y), len(fu), np.r_[fl, clipped]
    x = fl - fl.mean()
    scatter = x @ x + 3 * everyone.var(ddof=1)
    beta = x @ y / scatter
    weights = 1 / n + x * (everyone.mean() - fl.mean()) / scatter
    residuals = y - y.mean() - beta * x
    freedom = n - 1 - x @ x / scatter
    parts = weights * residuals * np.sqrt((n - 1) / freedom) + beta * x / (n + N)
    parts *= np.sqrt(n / (n - 1))
    W = (beta * N / (n + N)) ** 2 * clipped.var(ddof=1) / N
    explained = 1 - residuals.var() / y.var()
    return weights @ y, np.sum(parts**2), W, np.sum(parts**3), explained, beta * fl, beta * everyone


def scale(y):
    """Equation 1."""
    h = np.ptp(y) / len(y) ** 2
    equal = np.mean([np.exp(-abs(a - b) / h) for a, b in combinations(y, 2)])
    binary = np.mean(np.exp(-np.minimum(abs(y), abs(y - 1)) / h))
    tau = np.clip((max(equal, binary) - 1 / 5) / (1 / 2 - 1 / 5), 0, 1)
    r = np.clip(y.max() - 1, 0, 1)
    return np.clip(y.min(), 0, r), 1 + 4 * r, tau


def upper_bound(y, fl, fu, S_low, S_high, tau, level):
    """Equations 2 to 7."""
    n, mean, v, low, high = len(y), y.mean(), y.var(), y.min(), y.max()
    z, t = stats.norm.ppf((1 + level) / 2), stats.t.ppf((1 + level) / 2, n - 2)
    theta, V, W, K, R2, fitted, predicted = regression(y, fl, fu)
    P_low, P_high = low - tau * max(low - S_low, 0), high + tau * max(S_high - high, 0)
    theta = np.clip(theta, P_low, P_high)
    e = (high - mean - tau * (np.clip(S_high, mean, high) - mean)) / (P_high - P_low)

    def U(quantile):
        return P_high + 8 * quantile**2 * e * (high - mean) * v / (n * (mean - low) ** 2)

    p, d = v / ((mean - low) * (high - mean)), max(high - theta, 0)
    omega = p + (1 - p) * np.sqrt(1 - R2)
    Q = theta + d - omega * min(d + R2 * v / max(P_high - theta, 1e-300), high - low)
    gamma = max(K, 0) / (V + W)
    M = max(np.sqrt(t**2 * V + (t**2 * gamma) ** 2), (U(z) - Q) * z**2 / (n + z**2))
    E = np.maximum(fitted.min() - predicted, 0).mean()
    return min(theta + np.sqrt(M**2 + z**2 * W) + 2 * E, U(t))


@pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)
@given(st.integers(0, 999), st.integers(8, 40), st.floats(0.05, 3), st.floats(0.5, 0.999))
def test_the_code_follows_the_manual(outcome, seed, n, noise, level):
    rng = np.random.default_rng(seed)
    latent = np.r_[-2, 2, rng.normal(size=n + 98)]
    f = outcome(latent) + rng.normal(0, noise, n + 100)
    y, fl, fu = outcome(latent[:n]), f[:n], f[n:]
    low, high, tau = scale(y)
    upper = upper_bound(y, fl, fu, low, high, tau, level)
    lower = -upper_bound(-y, fl, fu, -high, -low, tau, level)
    result = ge.ppi_plus_plus(np.r_[y, [np.nan] * 100], f)
    assert result.interval(level) == pytest.approx((lower, upper))


@given(st.integers(0, 999), st.booleans())
def test_a_sequence_moves_a_bound_by_the_mean_overshoot(seed, growing):
    """A pool and its mirror image: each has rows far out on one side, and they agree otherwise."""
    rng = np.random.default_rng(seed)
    f = np.r_[-1, 1, rng.uniform(-1, 1, 30)]
    f = np.r_[f[:16], -f[:16]]
    y = f + rng.normal(0, 5, 32)
    far = np.tile(np.r_[-3.5, [0.5] * 7], 8)
    sizes = [40] * 16 + [64] * 16 if growing else None
    skewed, mirrored = (
        np.array(ge.ppi_sequence(y, f, pool, pool_sizes=sizes).interval())[:, -1]
        for pool in (far, -far)
    )
    assert skewed - mirrored == pytest.approx([2 * (3.5 - 1) / 8] * 2)
