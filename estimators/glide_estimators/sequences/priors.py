"""Priors on the standardised rectifier.

Each gives log η_t(x), where η_t(x) = ∫ Normal(x; ζ, 1/t)·prior(ζ) dζ. Steps ``t`` lie along the
last axis of ``x``.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import erfcx, gammainccinv, gammaincinv, gammaln, log_ndtr, stdtrit

from ..inputs import Array, positive
from .quadrature import DensityPrior

KNOT_SHARES = np.array([1e-12, 1e-6, 1e-3, 0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97, 0.999])
KNOT_SHARES = np.r_[KNOT_SHARES, 1 - 1e-6, 1 - 1e-12]


class Prior(Protocol):
    def log_marginal(self, x: Array, t: Array) -> Array: ...


@dataclass(frozen=True)
class GaussianPrior:
    """Narrowest when the proxy is as good as the prior says, and widest when it is not.

    Parameters
    ----------
    scale : float
        The standard deviation of the proxy's bias, in standard deviations of its errors.

    Examples
    --------
    >>> prior = GaussianPrior(0.1)
    >>> np.exp(prior.log_marginal(np.zeros(1), t=np.array([100]))).round(2)
    array([2.82])
    """

    scale: float

    def __post_init__(self) -> None:
        positive("scale", self.scale)

    def log_marginal(self, x: Array, t: Array) -> Array:
        variance = self.scale**2 + 1 / t
        return np.asarray(x * x * (-0.5 / variance) - np.log(2 * np.pi * variance) / 2)


@dataclass(frozen=True)
class LaplacePrior:
    """Density exp(−|ζ|/scale) / (2·scale), whose standard deviation is √2·scale.

    Parameters
    ----------
    scale : float
        In standard deviations of the proxy's errors.

    Examples
    --------
    >>> prior = LaplacePrior(0.1)
    >>> np.exp(prior.log_marginal(np.zeros(1), t=np.array([100]))).round(2)
    array([2.62])
    """

    scale: float

    def __post_init__(self) -> None:
        positive("scale", self.scale)

    def log_marginal(self, x: Array, t: Array) -> Array:
        # The halves of the prior contribute exp(c²/2 ∓ cz)·Φ(±z − c); the far one is taken as a
        # ratio to the near one, which cannot overflow.
        z, c = abs(x) * np.sqrt(t), 1 / (self.scale * np.sqrt(t))
        near = c * (c / 2 - z) + log_ndtr(z - c)
        far = erfcx((c + z) / np.sqrt(2)) * np.exp(-z * z / 2 - near) / 2
        return np.asarray(near + np.log1p(far) - np.log(2 * self.scale))


@dataclass(frozen=True)
class StudentPrior:
    """Heavy tails, so that a poor proxy costs little width.

    Parameters
    ----------
    scale : float
        In standard deviations of the proxy's errors.
    df : float, default 2
        The degrees of freedom.

    Examples
    --------
    >>> prior = StudentPrior(0.1, df=3)
    >>> np.exp(prior.log_marginal(np.zeros(1), t=np.array([100]))).round(2)
    array([2.54])
    """

    scale: float
    df: float = 2

    def __post_init__(self) -> None:
        positive("scale", self.scale)
        positive("df", self.df)

    def log_marginal(self, x: Array, t: Array) -> Array:
        if self.df > 10:
            # The mixture below would underflow in such light tails.
            knots = self.scale * stdtrit(self.df, KNOT_SHARES)
            return DensityPrior(self._log_density, knots).log_marginal(x, t)
        squares = (x * x).reshape(-1, len(t))
        result = np.empty(squares.shape)
        width = max(1, 2**12 // len(squares))
        for start in range(0, len(t), width):
            steps = slice(start, start + width)
            result[:, steps] = self._mixture(squares[:, steps].T.copy(), t[steps, None]).T
        return result.reshape(x.shape)

    def _mixture(self, squares: Array, t: Array) -> Array:
        """A Student-t is normal given a gamma precision g; integrate over log g by trapezoids."""
        half, step = self.df / 2, 1 / (1.9 + self.df / 8)
        reach = (squares.max() + 1 / t.min()) / self.scale**2
        lowest = np.log(gammaincinv(half + 0.5, 1e-7) / (half + reach / 2))
        log_g = np.arange(np.log(gammainccinv(half + 0.5, 1e-9) / half), lowest - step, -step)
        mass = step * np.exp(half * (np.log(half) + log_g - np.exp(log_g)) - gammaln(half))
        precision = 1 / (self.scale**2 * np.exp(-log_g) + 1 / t)
        kernels = (-0.5 * precision)[:, :, None] * squares[:, None]
        weights = mass * np.sqrt(precision / (2 * np.pi))
        # exp is slow where it underflows, and such terms count for nothing.
        np.exp(np.maximum(kernels, -600, out=kernels), out=kernels)
        return np.asarray(np.log(weights[:, None] @ kernels)[:, 0])

    def _log_density(self, zeta: Array) -> Array:
        df = self.df
        constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(np.pi * df * self.scale**2) / 2
        return np.asarray(constant - (df + 1) / 2 * np.log1p((zeta / self.scale) ** 2 / df))


def as_prior(prior: Any) -> Prior:
    """Accept one of the priors above or a continuous scipy distribution."""
    if hasattr(prior, "log_marginal"):
        ours: Prior = prior
        return ours
    refusal = ValueError(
        f"prior must be a continuous distribution, not {prior!r}. Give GaussianPrior(0.1), "
        "LaplacePrior, StudentPrior, or one from scipy such as stats.cauchy(scale=0.1)."
    )
    if not (hasattr(prior, "logpdf") and hasattr(prior, "support")):
        raise refusal
    knots = (prior.ppf if hasattr(prior, "ppf") else prior.icdf)(KNOT_SHARES)
    # SciPy's newer discrete distributions have a density, which is infinite at every quantile.
    if np.isposinf(prior.logpdf(knots)).all():
        raise refusal
    if not np.isfinite(knots).all():
        raise ValueError("The prior is not a proper distribution: check its parameters.")
    support = prior.support()
    return DensityPrior(prior.logpdf, np.r_[knots, [e for e in support if np.isfinite(e)]], support)
