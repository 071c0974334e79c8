"""The loops that the harness is measured against: GLIDE's own, and hand-vectorized NumPy."""

from collections.abc import Callable, Sequence
from typing import Any

import glide.estimators as glide
import numpy as np
from glide import samplers, simulators
from glide.scientific_validation import run_monte_carlo
from scipy.special import ndtri

from pytest_glide import Stratified

LEVELS = [percent / 100 for percent in range(55, 100, 5)]
CORRELATIONS = [tenth / 10 for tenth in range(1, 10)]
classical = glide.ClassicalMeanEstimator().estimate
annotate = simulators.simulate_annotation

# Each draws one dataset, and returns the method's arguments, True only and Proxy only.
Replication = Callable[[float, int], tuple[tuple[Any, ...], Any, Any]]


def uniform(correlation: float, seed: int) -> tuple[tuple[Any, ...], Any, Any]:
    y, f = simulators.generate_binary_dataset(1500, 0.55, 0.5, correlation, seed)
    y = annotate(y, samplers.UniformSampler().sample(1500, 500, seed))
    return (y, f), classical(y), classical(f)


def active(correlation: float, seed: int) -> tuple[tuple[Any, ...], Any, Any]:
    draw = simulators.generate_binary_dataset_with_oracle_sampling
    y, f, uncertainty = draw(4400, 0.55, 0.5, correlation, seed)
    pi, labeled = samplers.ActiveSampler().sample(uncertainty, 200, seed)
    y = annotate(y, labeled)
    return (y, f, pi), glide.IPWClassicalMeanEstimator().estimate(y, pi), classical(f)


def stratified(correlation: float, seed: int) -> tuple[tuple[Any, ...], Any, Any]:
    s = Stratified()
    correlations = np.add(correlation, s.correlation_offsets)
    draw = simulators.generate_stratified_binary_dataset
    y, f, groups = draw(s.sizes, s.true_means, s.proxy_means, correlations, seed)
    y = annotate(y, samplers.StratifiedSampler().sample(f, groups, 500, "proportional", seed))
    baseline = glide.StratifiedClassicalMeanEstimator().estimate
    return (y, f, groups), baseline(y, groups), baseline(f, groups)


def clustered(correlation: float, seed: int) -> tuple[tuple[Any, ...], Any, Any]:
    draw = simulators.generate_clustered_binary_dataset
    y, f, clusters = draw(2500, 500, 0.55, 0.5, correlation, random_seed=seed)
    y = annotate(y, samplers.UniformClusteredSampler().sample(clusters, 100, seed))
    baseline = glide.ClusteredClassicalMeanEstimator().estimate
    return (y, f, clusters), baseline(y, clusters), baseline(f, clusters)


def several(correlation: float, seed: int) -> tuple[tuple[Any, ...], Any, Any]:
    draw = simulators.generate_multi_binary_dataset
    y, proxies = draw(1500, 0.55, [0.5, 0.45], [correlation - 0.05, correlation], seed)
    y = annotate(y, samplers.UniformSampler().sample(1500, 500, seed))
    return (y, proxies), classical(y), classical(proxies[:, 0])


def glide_method(name: str) -> Any:
    return getattr(glide, f"{name}MeanEstimator")().estimate


def glide_loop(
    method: str, design: Replication, correlation: float, levels: Sequence[float], replications: int
) -> object:
    estimate = glide_method(method)

    def run_seed(seed: int) -> dict[str, dict[str, Any]]:
        arguments, true_only, proxy_only = design(correlation, seed)
        results = {"True only": true_only, "Proxy only": proxy_only, method: estimate(*arguments)}
        return {
            name: {"mean": r.mean, "std": r.std, "confidence_interval": r.confidence_interval}
            for name, r in results.items()
        }

    return run_monte_carlo(np.array(levels), run_seed, replications)


def numpy_loop(correlation: float, replications: int) -> list[tuple[float, float]]:
    """Coverage and mean width of the three methods at every level."""
    rng, n, N = np.random.default_rng(0), 500, 1000
    both = 0.55 * 0.5 + correlation * np.sqrt(0.55 * 0.45 * 0.25)
    u = rng.random((replications, n + N))
    f = 1.0 * ((u < both) | (u > 0.5 + both))
    y, fl, fu = 1.0 * (u[:, :n] < 0.55), f[:, :n], f[:, n:]
    y_mean, fl_mean, f_var = y.mean(1), fl.mean(1), f.var(1, ddof=1)
    lam = ((y * fl).mean(1) - y_mean * fl_mean) * n / (n - 1) / ((1 + n / N) * f_var)
    rectified = (y - lam[:, None] * fl).var(1, ddof=1) / n + lam**2 * fu.var(1, ddof=1) / N
    methods = [
        (y_mean, y.var(1, ddof=1) / n),
        (f.mean(1), f_var / (n + N)),
        (y_mean + lam * (fu.mean(1) - fl_mean), rectified),
    ]
    figures: list[tuple[float, float]] = []
    for estimate, variance in methods:
        for level in LEVELS:
            margin = ndtri((1 + level) / 2) * np.sqrt(variance)
            figures.append((np.mean(abs(estimate - 0.55) <= margin), 2 * margin.mean()))
    return figures
