"""Confidence sequences for the minimiser of a convex loss in one parameter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import (
    FILL_PROXY,
    LABELS_ONLY,
    Array,
    Values,
    finite,
    fraction,
    same_length,
    same_order,
)
from ..printing import LEVEL, summary
from ..traits import vectorized
from .corrected import CorrectedSequence
from .means import classical_sequence, ppi_plus_plus_sequence
from .settings import ConfidenceSequence


@dataclass(frozen=True)
class Loss:
    """A convex loss in one parameter θ, for `loss_sequence`.

    Parameters
    ----------
    subgradient : callable
        ``subgradient(theta, y)``, or ``subgradient(theta, y, x)`` with a covariate.
    smooth : bool, default False
        Whether the subgradient is smooth in θ. If so, bounds are interpolated between the points
        of the search grid. If not, they are rounded outwards to it.
    bounds : (float, float), default (-inf, inf)
        The least and greatest value that the subgradient can take.

    Examples
    --------
    >>> huber = Loss(lambda theta, y: np.clip(theta - y, -1, 1), smooth=True, bounds=(-1, 1))
    >>> huber.subgradient(0.5, np.array([0, 9]))
    array([ 0.5, -1. ])
    """

    subgradient: Callable[..., Array]
    smooth: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)


squared_loss = Loss(lambda theta, y: theta - y, smooth=True)
"""The loss whose minimiser is the mean."""


def quantile_loss(quantile: float) -> Loss:
    """The pinball loss, whose minimiser is a quantile.

    Parameters
    ----------
    quantile : float
        Between 0 and 1. The median is 0.5.

    Returns
    -------
    Loss

    Examples
    --------
    >>> quantile_loss(0.75).subgradient(2, np.array([1, 3]))
    array([ 0.25, -0.75])
    """
    fraction("quantile", quantile, "The median is 0.5.")
    return Loss(lambda theta, y: (y <= theta) - quantile, bounds=(-quantile, 1 - quantile))


@dataclass(frozen=True, repr=False)
class LossSequence:
    """At each step, the range of θ at which the mean subgradient may be zero.

    `loss_sequence` makes it. A bound is infinite where the set reaches that edge of the search
    range. It prints its last step.

    Parameters
    ----------
    grid : ndarray
        The values of θ that are tried, evenly spaced.
    smooth : bool
        Whether bounds are interpolated between them.
    at : callable
        Gives the `ConfidenceSequence` of the mean subgradient at one θ.

    Examples
    --------
    >>> y = np.tile([1.0, 2, 3, 4], 25)
    >>> LossSequence(np.linspace(0, 5, 51), False, lambda theta: classical_sequence(theta - y))
    2.500, 95% sequence 2.100 to 2.900 (100 labels)
    """

    grid: Array
    smooth: bool
    at: Callable[[float], ConfidenceSequence]

    @cached_property
    def estimate(self) -> Array:
        """Where the estimated mean subgradient crosses zero; NaN outside the search range."""
        lower, upper = self._bracket(lambda fit: (fit.estimate, fit.estimate))
        found = np.isfinite(lower) & np.isfinite(upper)
        return np.where(found, lower, np.nan) / 2 + np.where(found, upper, np.nan) / 2

    def interval(self, confidence_level: float = 0.95) -> tuple[Array, Array]:
        """The lower and the upper bounds, which hold at all steps at once at this level."""
        return self._bracket(lambda fit: fit.interval(confidence_level))

    def __repr__(self) -> str:
        return summary(self.estimate, self.interval(LEVEL), self.estimate.shape[-1], by_step=True)

    def _bracket(
        self, bounds: Callable[[ConfidenceSequence], tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        """Scan the grid once, so that memory does not grow with its resolution.

        The mean subgradient rises with θ. So the set starts where its upper bound first reaches
        zero, and ends where its lower bound last leaves zero. A θ with no variance, such as one
        beyond all labels for a quantile, says nothing and is passed over.

        A corrected bound is also wide at a θ beyond all labels but a few. There, a θ that is ruled
        out rules out all those further from the estimate, as convexity allows.
        """
        lower: Any = -np.inf
        upper: Any = np.inf
        started: Any = np.False_
        last: Any = np.nan
        for theta in self.grid:
            fit = self.at(theta)
            low, high = now = np.array(bounds(fit))
            cross_low, cross_high = self._crossings(theta, last, now)
            last = now
            corrected = isinstance(fit, CorrectedSequence)
            if corrected:
                started = started & (high >= 0)
            enters = (high >= 0) & (high < np.inf) & ~started
            lower = np.where((high < 0) & ~started, theta, lower)
            if self.smooth:
                lower = np.where(enters & (lower > -np.inf), np.fmax(cross_high, lower), lower)
            started = started | enters
            upper = np.where((low > 0) & (upper == np.inf), np.fmin(cross_low, theta), upper)
            if not corrected:
                upper = np.where((low <= 0) & (low > -np.inf), np.inf, upper)
        return np.minimum(lower, upper), np.maximum(lower, upper)

    def _crossings(self, theta: float, last: Any, now: Array) -> Any:
        """Where lines from the last θ's bounds to this one's cross zero, or else NaN."""
        if not self.smooth:
            return np.nan, np.nan
        with np.errstate(invalid="ignore", divide="ignore"):
            back = np.where(np.isfinite(last), now / (now - last), np.nan)
        return theta - (self.grid[1] - self.grid[0]) * back


@vectorized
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
    """A confidence sequence for the minimiser of a convex loss in one parameter.

    It keeps each θ whose sequence for the mean subgradient holds zero.

    Parameters
    ----------
    loss : Loss or callable
        The loss, or its subgradient.
    y_labeled : array_like of shape (..., steps)
        The labels, in order of arrival.
    proxy_labeled, proxy_unlabeled : array_like, optional
        Their proxies, and the pool. Without them the labels are used alone.
    search : (float, float)
        A range that surely holds the parameter.
    resolution : int, default 201
        How many values of θ are tried.
    x_labeled, x_unlabeled : array_like, optional
        A covariate, which the subgradient takes as its third argument.
    pool_sizes : array_like of shape (steps,), optional
        For a pool that grows: how many of its first rows each step may use.
    sequence : callable, optional
        The sequence for a mean to apply. By default it is PPI++, or the classical one.
    published : bool, default False
        Is passed on to that sequence.

    Returns
    -------
    LossSequence

    References
    ----------
    Kilian, Cortinovis and Caron (2025), arXiv:2505.18000.

    Examples
    --------
    >>> loss_sequence(quantile_loss(0.5), np.arange(200) * 37 % 100, search=(0, 100))
    49.2, 95% sequence 38.5 to 60.0 (200 labels)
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
    samples = [_with_covariate(labeled, "y_labeled", "x_labeled", LABELS_ONLY)]
    if proxy_labeled is not None:
        pool = same_order({"proxy_unlabeled": proxy_unlabeled, "x_unlabeled": x_unlabeled})
        samples += [
            _with_covariate(labeled, "proxy_labeled", "x_labeled", FILL_PROXY),
            _with_covariate(pool, "proxy_unlabeled", "x_unlabeled", FILL_PROXY),
        ]
    default: Any = classical_sequence if proxy_labeled is None else ppi_plus_plus_sequence
    options: dict[str, Any] = {} if pool_sizes is None else {"pool_sizes": pool_sizes}
    if published:
        options["published"] = True
    elif sequence is None:
        # A subgradient that happens to be 0 or 1 at some θ is not confined to that range.
        options["bounds"] = chosen.bounds

    def at(theta: float) -> ConfidenceSequence:
        gradients = (chosen.subgradient(theta, *sample) for sample in samples)
        return (sequence or default)(*gradients, **options)

    return LossSequence(np.linspace(*search, resolution), chosen.smooth, at)


def _with_covariate(given: dict[str, Any], y: str, x: str, if_missing: str) -> list[Array]:
    columns = [(y, finite(y, given[y], if_missing))]
    if given[x] is not None:
        columns.append((x, finite(x, given[x])))
    same_length(columns)
    return [column for _, column in columns]
