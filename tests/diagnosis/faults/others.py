"""Faults in vectors, bands, sets, sequences, tests and monitors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr

from glide_estimators import Estimate
from pytest_glide import Custom, Gaussian, Stream

from .intervals import UNIT
from .planted import Fault, z

CALIBRATED = {"calibrated": True}


def faults(v: int) -> Iterator[Fault]:
    for kind in (_vectors, _sets, _sequences, _tests, _monitors):
        yield from kind(v)


def _vectors(v: int) -> Iterator[Fault]:
    count, joint = 10 + 4 * v, {"joint": True}
    many = Custom(lambda rng, d: {"x": rng.normal(size=d)}, truth=[0.0] * count, d=count)
    first, few = np.arange(count) == 1, np.arange(count) < 2 + v * (v > 0)

    def band(scale: Any = 1, shift: Any = 0, over: int = count) -> Callable[..., Any]:
        def bounds(x: Any, alpha: float) -> Any:
            margin = scale * z((1 - alpha) ** (1 / over))
            return x + shift - margin, x + shift + margin

        return bounds

    yield Fault("vector, one narrow", band(1 - 0.3 * first, over=1), many, "too narrow")
    yield Fault("vector, one biased", band(shift=1.0 * first, over=1), many, "biased")
    for name, method, labels in [
        ("pointwise", band(over=1), "pointwise"),
        ("one narrow", band(1 - (0.5 + v / 10) * first), "some coordinates"),
        ("one very narrow", band(1 - 0.8 * first), "some coordinates"),
        ("one biased", band(shift=(2 + v / 2) * first), "some coordinates"),
        ("a few narrow", band(1 - 0.5 * few), "some coordinates"),
        ("most narrow", band(1 - 0.5 * ~few), "too narrow"),
        ("all narrow", band(0.85 + v / 25), "too narrow"),
        ("all halved", band(0.5), "too narrow"),
    ]:
        yield Fault(f"band, {name}", method, many, labels, also=("too narrow",), options=joint)
    yield Fault("band, wide", band(1.2), many, "conservative", "wide", options=joint | CALIBRATED)


def _sets(v: int) -> Iterator[Fault]:
    def classified(rng: np.random.Generator, labels: int) -> dict[str, Any]:
        chances = rng.dirichlet(np.ones(labels))
        return {"chances": chances, "u": rng.random(), "truth": rng.choice(labels, p=chances)}

    def sets(used: Any = float, spoil: Any = lambda labels, u: labels) -> Callable[..., Any]:
        def one(chances: Any, u: float, alpha: float) -> Any:
            """The last label comes in by chance, so that the coverage is exact."""
            order = np.argsort(-chances)
            reached = chances[order].cumsum() - (1 - u) * chances[order]
            return spoil(set(order[reached <= used(1 - alpha)].tolist()), 1000 * u % 1)

        def likeliest(chances: Any, u: Any, alpha: float) -> Any:
            if chances.ndim == 1:
                return one(chances, u, alpha)
            return [one(*each, alpha) for each in zip(chances, u, strict=True)]

        return likeliest

    labels, small = Custom(classified, labels=8 + 2 * v), "small or misplaced"
    yield Fault("set, too small", sets(lambda level: level - 0.1 + v / 50), labels, small)
    yield Fault("set, level ignored", sets(lambda _: 0.8), labels, small, "ignores the level")
    for name, spoil, label in [
        ("a label left out", lambda held, u: held - {0}, "left out"),
        ("sometimes empty", lambda held, u: held if u > 0.12 + v / 50 else set(), "empty"),
        ("labels as text", lambda held, u: set(map(str, held)), "disjoint"),
    ]:
        yield Fault(f"set, {name}", sets(spoil=spoil), labels, label)


def _running(y: Any) -> tuple[Any, Any]:
    n = np.arange(1, y.shape[-1] + 1)
    return n, y.cumsum(axis=-1) / n


def _stream(v: int, **fields: Any) -> Stream:
    return Stream(Gaussian(n_labeled=300 + 100 * v, n_unlabeled=2), **fields)


def _sequences(v: int) -> Iterator[Fault]:
    def mixture(scale: Any = lambda n: 1, shift: float = 0) -> Callable[..., Any]:
        def bounds(y_labeled: Any, alpha: float) -> Any:
            n, mean = _running(y_labeled)
            margin = scale(n) * np.sqrt((n + 20) * np.log((n + 20) / 20 / alpha**2)) / n
            return mean + shift - margin, mean + shift + margin

        return bounds

    def peeking(y_labeled: Any) -> Estimate:
        n, mean = _running(y_labeled)
        return Estimate(mean, np.broadcast_to(n**-0.5, mean.shape))

    stream, soon = _stream(v), _stream(v, start=2)
    yield Fault("sequence, fixed-time", peeking, stream, "too narrow", "every step")
    yield Fault("sequence, narrow", mixture(lambda n: 0.75), stream, "too narrow")
    fast = mixture(lambda n: (10 / n) ** 0.35)
    yield Fault("sequence, shrinks too fast", fast, stream, "too narrow")
    yield Fault("sequence, biased", mixture(shift=0.12 + v / 50), stream, "biased", "upward")
    hasty = mixture(lambda n: np.where(n < 6, 0.2, 1))
    yield Fault("sequence, narrow at first", hasty, soon, "too narrow", "start=")


def _tests(v: int) -> Iterator[Fault]:
    def two_sided(x: Any) -> Any:
        return 2 * ndtr(-abs(x))

    def permutation(x: Any, rng: np.random.Generator) -> Any:
        draws = rng.normal(size=(*np.shape(x), 20 + 5 * v * (v < 0) + 2 * v))
        return np.mean(abs(draws) >= np.expand_dims(abs(x), -1), axis=-1)

    size, power = {"alpha": 0.05}, {"power": 0.8}
    cases: list[tuple[str, Callable[..., Any], str, str, dict[str, Any]]] = [
        ("inflated", lambda x: two_sided((1.25 + v / 10) * x), "liberal", "p <", size),
        ("inflated and rounded", lambda x: two_sided(3 * x).round(3), "liberal", "", size),
        ("one tail", lambda x: two_sided(x) / 2, "liberal", "p <", size),
        ("no plus one", permutation, "zero p-values", "count + 1", size),
        ("reversed", lambda x, alpha: two_sided(x) > alpha, "liberal", "", size),
        ("deflated", lambda x: two_sided(0.7 * x), "conservative", "", size | CALIBRATED),
        ("a true null", two_sided, "no power", "", power),
        ("the wrong tail", lambda x: ndtr(x + 2.5 + v), "no power", "median p-value", power),
        (
            "too few resamples",
            lambda x: np.maximum(two_sided(x + 3), 0.1),
            "underpowered",
            "no lower",
            power,
        ),
        ("little power", lambda x: two_sided(x + 1.1 + v / 10), "underpowered", "", power),
        ("some power", lambda x: two_sided(x + 2.2 + v / 5), "underpowered", "α =", power),
    ]
    for name, method, label, says, options in cases:
        yield Fault(f"test, {name}", method, UNIT, label, says, options=options)


def _monitors(v: int) -> Iterator[Fault]:
    def peeking(y_labeled: Any, null: float) -> Any:
        n, mean = _running(y_labeled - null)
        return 2 * ndtr(-abs(mean) * n**0.5)

    def mixture(y_labeled: Any, null: float) -> Any:
        n, mean = _running(y_labeled - null)
        return np.minimum(1, np.sqrt(1 + n / 10) * np.exp(-((n * mean) ** 2) / (2 * (n + 10))))

    def hasty(y_labeled: Any, null: float) -> Any:
        at_first = np.arange(y_labeled.shape[-1]) < 3
        return np.where(at_first, peeking(y_labeled, null) / 2, mixture(y_labeled, null))

    quiet, size = _stream(v), {"alpha": 0.05}
    drift = _stream(v, change_at=100, after={"true_mean": 1.05})
    yield Fault("monitor, peeking", peeking, quiet, "liberal", options=size)
    yield Fault("monitor, hasty", hasty, quiet, "liberal", options=size)
    yield Fault("monitor, slow", mixture, drift, "slow", options={"power": 0.9, "step": 160})
    yield Fault("monitor, before the change", peeking, drift, "early", options={"power": 0.9})
