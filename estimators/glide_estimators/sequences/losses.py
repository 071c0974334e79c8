"""Confidence sequences for the minimiser of a convex loss in one parameter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import Array, Values, finite, fraction, same_length, same_order
from .means import classical_sequence, ppi_plus_plus_sequence
from .settings import ConfidenceSequence


@dataclass(frozen=True)
class Loss:
    """A convex loss, given by ``subgradient(theta, y)``, or ``(theta, y, x)`` with a covariate.

    Bounds are rounded outwards to the search grid. If the subgradient is ``smooth`` in θ, they are
    interpolated between grid points instead.
    """

    subgradient: Callable[..., Array]
    smooth: bool = False


squared_loss = Loss(lambda theta, y: theta - y, smooth=True)


def quantile_loss(quantile: float) -> Loss:
    fraction("quantile", quantile, "The median is 0.5.")
    return Loss(lambda theta, y: (y <= theta) - quantile)


@dataclass(frozen=True)
class LossSequence:
    """At each step, the range of θ at which the mean subgradient may be zero.

    A bound is infinite where the set reaches that edge of the search range.
    """

    grid: Array
    smooth: bool
    at: Callable[[float], ConfidenceSequence] = field(repr=False)

    @cached_property
    def estimate(self) -> Array:
        """Where the estimated mean subgradient crosses zero; NaN outside the search range."""
        lower, upper = self._bracket(lambda fit: (fit.estimate, fit.estimate))
        found = np.isfinite(lower) & np.isfinite(upper)
        return np.where(found, lower, np.nan) / 2 + np.where(found, upper, np.nan) / 2

    def interval(self, confidence_level: float = 0.95) -> tuple[Array, Array]:
        return self._bracket(lambda fit: fit.interval(confidence_level))

    def _bracket(
        self, bounds: Callable[[ConfidenceSequence], tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        """Scan the grid once, so that memory does not grow with its resolution.

        The mean subgradient rises with θ. So the set starts where its upper bound first reaches
        zero, and ends where its lower bound last leaves zero. A θ with no variance, such as one
        beyond all labels for a quantile, says nothing and is passed over.
        """
        lower: Any = -np.inf
        upper: Any = np.inf
        started: Any = np.False_
        for theta, low, high, cross_low, cross_high in self._scan(bounds):
            enters = (high >= 0) & (high < np.inf) & ~started
            lower = np.where((high < 0) & ~started, theta, lower)
            if self.smooth:
                lower = np.where(enters & (lower > -np.inf), np.fmax(cross_high, lower), lower)
            started = started | enters
            upper = np.where((low > 0) & (upper == np.inf), np.fmin(cross_low, theta), upper)
            upper = np.where((low <= 0) & (low > -np.inf), np.inf, upper)
        return np.minimum(lower, upper), np.maximum(lower, upper)

    def _scan(
        self, bounds: Callable[[ConfidenceSequence], tuple[Array, Array]]
    ) -> Iterator[tuple[float, Array, Array, Any, Any]]:
        """Each θ, its bounds, and where lines from the last θ's bounds cross zero (else NaN)."""
        last: Any = np.nan
        for theta in self.grid:
            low, high = bounds(self.at(theta))
            crossings: Any = (np.nan, np.nan)
            if self.smooth:
                now = np.array([low, high])
                with np.errstate(invalid="ignore", divide="ignore"):
                    back = np.where(np.isfinite(last), now / (now - last), np.nan)
                crossings, last = theta - (self.grid[1] - self.grid[0]) * back, now
            yield theta, low, high, crossings[0], crossings[1]


def loss_sequence(
    loss: Loss | Callable[..., Array],
    y_labeled: Values,
    proxy_labeled: Values | None = None,
    proxy_unlabeled: Values | None = None,
    *,
    search: tuple[float, float],
    resolution: int = 201,
    x_labeled: Values | None = None,
    x_unlabeled: Values | None = None,
    pool_sizes: Values | None = None,
    sequence: Callable[..., ConfidenceSequence] | None = None,
    published: bool = False,
) -> LossSequence:
    """Keep each θ whose sequence for the mean subgradient holds zero.

    θ runs over ``resolution`` points of the ``search`` range. ``sequence`` is the sequence for a
    mean to apply: by default PPI++, or the classical one when no proxies are given.
    """
    if not (-np.inf < search[0] < search[1] < np.inf and resolution >= 2):
        raise ValueError(
            f"search must be a finite (low, high) and resolution at least 2, not {search} and "
            f"{resolution}. Give a range that surely holds the parameter."
        )
    if (proxy_labeled is None) != (proxy_unlabeled is None):
        raise ValueError("Give both proxy_labeled and proxy_unlabeled, or neither.")
    if proxy_labeled is not None and (x_labeled is None) != (x_unlabeled is None):
        raise ValueError("Give both x_labeled and x_unlabeled, or neither.")
    chosen = loss if isinstance(loss, Loss) else Loss(loss)
    labeled = same_order(
        {"y_labeled": y_labeled, "proxy_labeled": proxy_labeled, "x_labeled": x_labeled}
    )
    samples = [_with_covariate(labeled, "y_labeled", "x_labeled")]
    if proxy_labeled is not None:
        pool = same_order({"proxy_unlabeled": proxy_unlabeled, "x_unlabeled": x_unlabeled})
        samples += [
            _with_covariate(labeled, "proxy_labeled", "x_labeled"),
            _with_covariate(pool, "proxy_unlabeled", "x_unlabeled"),
        ]
    default: Any = classical_sequence if proxy_labeled is None else ppi_plus_plus_sequence
    options: dict[str, Any] = {} if pool_sizes is None else {"pool_sizes": pool_sizes}
    if published:
        options["published"] = True
    elif sequence is None:
        # A subgradient that happens to be 0 or 1 at some θ is not confined to that range.
        options["bounds"] = (-np.inf, np.inf)

    def at(theta: float) -> ConfidenceSequence:
        gradients = (chosen.subgradient(theta, *sample) for sample in samples)
        return (sequence or default)(*gradients, **options)

    return LossSequence(np.linspace(*search, resolution), chosen.smooth, at)


def _with_covariate(given: dict[str, Any], y: str, x: str) -> list[Array]:
    columns = [(name, finite(name, given[name])) for name in ([y] if given[x] is None else [y, x])]
    same_length(columns)
    return [column for _, column in columns]
