"""Faults in intervals for one number, in scenarios that have no guide."""

from collections.abc import Callable, Iterator
from math import inf, nan
from typing import Any

import numpy as np
from scipy.special import chdtri, stdtrit
from scipy.stats import binom

from glide_estimators import Estimate
from pytest_glide import Custom, Exact

from .planted import Fault, z


def _unit(rng: np.random.Generator) -> dict[str, Any]:
    return {"x": rng.normal(), "u": rng.random()}


UNIT = Custom(_unit, truth=0)
"""A standard normal estimate, and a uniform number with which to spoil a share of datasets."""


def normal(n: int, truth: float) -> Custom:
    return Custom(lambda rng, n: {"x": rng.normal(size=n)}, truth=truth, n=n)


def heads(n: int, p: float) -> Exact:
    def outcomes(n: int, p: float) -> Iterator[tuple[float, dict[str, Any]]]:
        return ((binom.pmf(k, n, p), {"k": k, "n": n}) for k in range(n + 1))

    return Exact(outcomes, truth=p, n=n, p=p)


def wald(k: Any, n: Any) -> Estimate:
    return Estimate(k / n, np.sqrt(k * (n - k) / n**3))


def mean(factor: float = 1, student: bool = False, ddof: int = 1) -> Callable[..., Any]:
    def interval(x: Any, alpha: float) -> Any:
        n = x.shape[-1]
        quantile = stdtrit(n - 1, 1 - alpha / 2) if student else z(1 - alpha)
        margin = factor * quantile * x.std(-1, ddof=ddof) / n**0.5
        return x.mean(-1) - margin, x.mean(-1) + margin

    return interval


def variance(tail: float = 0.5, factor: float = 1) -> Callable[..., Any]:
    def interval(x: Any, alpha: float) -> Any:
        df, squares = x.shape[-1] - 1, factor * x.var(-1) * x.shape[-1]
        return squares / chdtri(df, tail * alpha), squares / chdtri(df, 1 - tail * alpha)

    return interval


def spoiled(share: float, by: Callable[..., Any], factor: float = 1) -> Callable[..., Any]:
    def interval(x: Any, u: Any, alpha: float) -> Any:
        margin = factor * z(1 - alpha)
        return tuple(np.where(u < share, by(x, margin), (x - margin, x + margin)))

    return interval


def in_clusters(count: int) -> Custom:
    """Clusters of unequal sizes, as their totals."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, Any]:
        sizes = rng.integers(2, 40, count)
        return {"sizes": sizes, "totals": sizes * rng.normal(0, np.sqrt(0.3 + 0.7 / sizes))}

    return Custom(draw, truth=0, count=count)


def sandwich(sizes: Any, totals: Any) -> Estimate:
    """The cluster-robust standard error, with a normal quantile."""
    estimate = totals.sum(-1) / sizes.sum(-1)
    residuals = totals - np.expand_dims(estimate, -1) * sizes
    return Estimate(estimate, np.sqrt(np.sum(residuals**2, axis=-1)) / sizes.sum(-1))


def lower_bound(factor: float) -> Callable[..., Any]:
    return lambda x, alpha: (x - factor * z(1 - 2 * alpha), inf)


def faults(v: int) -> Iterator[Fault]:
    narrow, share = "too narrow", 0.04 + 0.01 * abs(v)

    def thrown(sign: Callable[[Any], Any]) -> Callable[..., Any]:
        return spoiled(share, lambda x, m: np.array([x - m, x + m]) + (20 + 8 * v) * sign(x))

    yield Fault("outliers", thrown(np.sign), UNIT, "far misses", also=(narrow,))
    yield Fault("outliers on one side", thrown(np.ones_like), UNIT, "far misses", also=(narrow,))
    points = spoiled(2 * share, lambda x, m: (x, x))
    yield Fault("some zero widths", points, UNIT, "degenerate")
    tiny = spoiled(3 * share, lambda x, m: (x - m / 10, x + m / 10))
    yield Fault("some tiny widths", tiny, UNIT, "far misses", "usual width", (narrow,))
    allowed = {"allow_errors": 0.3}
    for name, factor, labels in [
        ("NaN", 1, "unusable"),
        ("NaN, and narrow", 0.7, "unusable, too narrow"),
    ]:
        broken = spoiled(0.12 + 0.02 * v, lambda x, m: (x * nan, x * nan), factor)
        yield Fault(name, broken, UNIT, labels, options=allowed)
    pair = Custom(lambda rng: {"x": rng.normal(-5, 1)}, truth=-5)
    yield Fault("an estimate and its error", lambda x, alpha: (x, 1 + 0 * x), pair, "not bounds")

    squares = normal(15 + 5 * v, truth=1)
    yield Fault("χ², α not halved", variance(tail=1), squares, narrow)
    yield Fault("χ², scaled", variance(factor=1.6), squares, "lopsided", also=("biased",))
    twice = variance(tail=0.25)
    yield Fault("χ², α halved twice", twice, squares, "conservative", "too wide", valid=True)

    few = normal(10 - 2 * abs(v) + v, truth=0)
    yield Fault("normal quantile, 10 units", mean(ddof=0), few, narrow, "width")
    yield Fault("normal quantile, 4 units", mean(), normal(4 + v, 0), narrow, "width")
    ten = in_clusters(10 + 2 * v)
    yield Fault("normal quantile, 10 clusters", sandwich, ten, narrow, "width")
    yield Fault("t quantile, error too small", mean(0.75 + v / 20, student=True), few, narrow)
    yield Fault("normal quantile, error halved", mean(0.5), normal(20 + 5 * v, 0), narrow)

    def uneven(rng: np.random.Generator) -> dict[str, Any]:
        return {"s": (s := rng.lognormal(0, 0.5 + v / 5)), "x": rng.normal(0, s)}

    scaled = Custom(uneven, truth=0)
    yield Fault("widths that rightly vary", lambda x, s: Estimate(x, 0.8 * s), scaled, narrow)
    heavy = Custom(lambda rng, df: {"x": rng.standard_t(df)}, truth=0, df=5 + v)
    yield Fault("heavy tails", lambda x: Estimate(x, 1 + 0 * x), heavy, narrow)
    skewed = Custom(lambda rng, n: {"x": rng.lognormal(size=n)}, truth=np.exp(0.5), n=30 + 10 * v)
    yield Fault("skewed data", mean(student=True), skewed, "lopsided")

    def plug_in(x: Any) -> Estimate:
        return Estimate(s := x.var(-1, ddof=1), s * (2 / (x.shape[-1] - 1)) ** 0.5)

    yield Fault("a symmetric interval for a variance", plug_in, squares, "lopsided")
    yield Fault("a bound too close", lower_bound(0.7 + v / 10), UNIT, narrow, "finite bound")
    loose = lower_bound(3 + v)
    yield Fault("a bound too loose", loose, UNIT, "conservative", "finite bound", valid=True)
    exactly = {"levels": 0.95, "tolerance": 0}
    yield Fault(
        "exact Wald",
        wald,
        heads(45 - 5 * abs(v) + v, 0.1),
        "degenerate",
        also=("lopsided",),
        options=exactly,
    )
    yield Fault("exact Wald, few heads", wald, heads(20 + 5 * v, 0.05), "degenerate")
