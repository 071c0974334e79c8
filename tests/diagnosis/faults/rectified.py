"""Faults in prediction-powered means. In plain form, most of these checks are guided."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from glide_estimators import Estimate
from pytest_glide import Active, Binary, Clustered

from .planted import Fault


def by_hand(fault: str = "", factor: float = 1, shift: float = 0) -> Callable[..., Estimate]:
    def powered(y_labeled: Any, proxy_labeled: Any, proxy_unlabeled: Any) -> Estimate:
        y, fl, fu = y_labeled, proxy_labeled, proxy_unlabeled
        n, N = y.shape[-1], fu.shape[-1]
        covariance = np.mean(y * fl, axis=-1) - y.mean(-1) * fl.mean(-1)
        lam = covariance / fu.var(-1) / (1 + n / N)
        errors = y - lam[..., None] * fl
        sign = {"rectifier dropped": 0, "rectifier flipped": -1}.get(fault, 1)
        estimate = fu.mean(-1) + sign * (errors.mean(-1) + (lam - 1) * fu.mean(-1))
        variance = errors.var(-1) / (n + N if fault == "all rows" else n)
        variance += (fault != "no unlabelled term") * lam**2 * fu.var(-1) / N
        return Estimate(estimate + shift * np.sqrt(variance), factor * np.sqrt(variance))

    return powered


def at_level(used: Callable[[float], float]) -> Callable[..., Any]:
    right = by_hand()

    def powered(y_labeled: Any, proxy_labeled: Any, proxy_unlabeled: Any, alpha: float) -> Any:
        return right(y_labeled, proxy_labeled, proxy_unlabeled).interval(used(1 - alpha))

    return powered


def wald(y_true: Any) -> Estimate:
    count = np.sum(~np.isnan(y_true), axis=-1)
    return Estimate(np.nanmean(y_true, axis=-1), np.nanstd(y_true, axis=-1) / np.sqrt(count))


def faults(v: int) -> Iterator[Fault]:
    def binary(correlation: float = 0.5 + 0.15 * v, proxy_mean: float = 0.5) -> Binary:
        sizes = {"n_labeled": 400 + 100 * v, "n_unlabeled": 800 + 100 * v}
        return Binary(proxy_mean=proxy_mean, correlation=correlation, **sizes)

    usual, narrow = binary(), "too narrow"
    for name, factor in [
        ("10%", 0.9 - 0.015 * abs(v)),
        ("30%", 0.7 + 0.04 * v),
        ("half", 0.5 + v / 10),
    ]:
        yield Fault(f"standard error too small by {name}", by_hand(factor=factor), usual, narrow)
    yield Fault("no unlabelled variance", by_hand("no unlabelled term"), binary(0.9), narrow)
    yield Fault("variance over all rows", by_hand("all rows"), usual, narrow)
    for name, used, says in [
        ("α not halved", lambda level: 2 * level - 1, "not halved"),
        ("α for the level", lambda level: 1 - level, "level with α"),
        ("level ignored", lambda level: 0.9 - 0.05 * abs(v), "ignores the level"),
    ]:
        yield Fault(name, at_level(used), usual, narrow, says)
    twice = at_level(lambda level: (1 + level) / 2)
    yield Fault("α halved twice", twice, usual, "conservative", "halved twice", valid=True)
    large = by_hand(factor=1.4 + 0.1 * v)
    yield Fault("standard error too large", large, usual, "conservative", "wide", valid=True)
    dropped, flipped = by_hand("rectifier dropped"), by_hand("rectifier flipped")
    yield Fault("rectifier dropped", dropped, usual, "biased", "downward")
    high = binary(proxy_mean=0.6)
    yield Fault("rectifier flipped", flipped, high, "biased", "upward", also=(narrow,))
    yield Fault("a small bias", by_hand(shift=0.7 + 0.15 * v), usual, "biased", "upward")
    both = by_hand(shift=-1.2 + 0.2 * v, factor=0.6)
    yield Fault("biased and narrow", both, usual, "biased, too narrow", "downward")
    yield Fault("clusters ignored", wald, Clustered(), narrow)
    yield Fault("sampling probabilities ignored", wald, Active(), "biased", "upward")
    rare = Binary(0.02, 0.02, n_labeled=50 + 15 * v, n_unlabeled=50)
    yield Fault("constant samples", wald, rare, "degenerate")
