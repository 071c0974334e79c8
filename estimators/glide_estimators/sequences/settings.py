"""What a sequence for a mean takes, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

from ..inputs import Array, fraction, miscoverage, positive
from ..printing import LEVEL, summary
from ..ranges import Bounds, refuse_bounds


@dataclass(frozen=True, repr=False)
class ConfidenceSequence:
    """Estimates and bounds for a mean after each label. It prints its last step.

    Parameters
    ----------
    estimate : ndarray of shape (..., steps)
        ``estimate[..., i]`` and the bounds at ``i`` use the first ``i + 1`` labels.
    half_width : callable
        A function of α. It is infinite at steps where no variance can be estimated yet. A default
        sequence need not be centred on its estimate, so take its bounds from ``interval``.

    Examples
    --------
    >>> import numpy as np
    >>> steps = np.arange(1, 101)
    >>> ConfidenceSequence(np.zeros(100), lambda alpha: np.sqrt(np.log(steps / alpha) / steps))
    0.000, 95% sequence -0.276 to 0.276 (100 labels)
    """

    estimate: Array
    half_width: Callable[[float], Array]

    def interval(self, confidence_level: float = 0.95) -> tuple[Array, Array]:
        """The lower and the upper bounds, which hold at all steps at once at this level."""
        margin = self.half_width(miscoverage(confidence_level))
        return self.estimate - margin, self.estimate + margin

    def __repr__(self) -> str:
        return summary(self.estimate, self.interval(LEVEL), self.estimate.shape[-1], by_step=True)


class SequenceOptions(TypedDict, total=False):
    tightest_at: float
    """The label count at which a sequence with no prior is tightest; 100 by default."""
    prior: Any
    """Makes the sequence Bayes-assisted: a prior on the rectifier, in standard deviations."""
    pool_share: float
    """With a prior, asks for the paper's sum, with this share δ/α spent on the proxy mean."""
    proxy_mean_known: bool
    """Treat the pool's mean as exact. Valid only when the pool dwarfs the labels."""
    bounds: Bounds
    published: bool


@dataclass(frozen=True)
class Settings:
    tightest_at: float = 100
    prior: Any = None
    pool_share: float | None = None
    proxy_mean_known: bool = False
    bounds: Bounds = None
    published: bool = False

    def __post_init__(self) -> None:
        positive("tightest_at", self.tightest_at)
        if self.pool_share is not None:
            fraction("pool_share", self.pool_share, "To spend nothing, pass proxy_mean_known=True.")
        if self.published:
            refuse_bounds(self.bounds)
