"""log ∫ Normal(x; ζ, 1/t)·prior(ζ) dζ for a prior that is known only by its density."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from ..inputs import Array

TOLERANCE = 1e-9
KERNEL_KNOTS = np.array([-12.0, -5, -2, 0, 2, 5, 12])
DEGREE_IN_T, DEGREE_IN_X = 12, 56


def _clenshaw_curtis(points: int) -> Array:
    integrals = [2 / (1 - k * k) if k % 2 == 0 else 0 for k in range(points)]
    return np.linalg.solve(
        chebyshev.chebvander(chebyshev.chebpts2(points), points - 1).T, integrals
    )


# The nodes include a panel's ends, so a narrow peak next to an end cannot go unseen.
NODES, FINE, COARSE = chebyshev.chebpts2(17), _clenshaw_curtis(17), _clenshaw_curtis(9)


@dataclass(frozen=True)
class DensityPrior:
    log_density: Callable[[Array], Array]
    knots: Array
    """Points that span the prior's mass."""
    support: tuple[float, float] = (-np.inf, np.inf)

    def log_marginal(self, x: Array, t: Array) -> Array:
        result = np.empty(x.shape)
        octaves = np.flatnonzero(np.diff(np.floor(np.log2(t)))) + 1
        for start, stop in pairwise([0, *octaves, len(t)]):
            result[..., start:stop] = self._within_octave(x[..., start:stop], t[start:stop])
        return result

    def _within_octave(self, x: Array, t: Array) -> Array:
        """Interpolate between integrals where there are many points and the fit converges."""
        if x.size < 2 * DEGREE_IN_T * DEGREE_IN_X:
            return self._integrals(x, t)
        x_mid, x_half = (x.max() + x.min()) / 2, np.ptp(x) / 2 + 1e-9
        t_mid, t_half = (t.max() + t.min()) / 2, np.ptp(t) / 2 + 1e-9
        u, v = chebyshev.chebpts1(DEGREE_IN_T + 1), chebyshev.chebpts1(DEGREE_IN_X + 1)
        exact = self._integrals(x_mid + x_half * v[:, None], t_mid + t_half * u)
        fit = chebyshev.chebfit(u, chebyshev.chebfit(v, exact, DEGREE_IN_X).T, DEGREE_IN_T)
        if max(abs(fit[-2:]).max(), abs(fit[:, -4:]).max()) > 10 * TOLERANCE:
            return self._integrals(x, t)
        by_step = chebyshev.chebval((t - t_mid) / t_half, fit)
        return np.asarray(chebyshev.chebval((x - x_mid) / x_half, by_step, tensor=False))

    def _integrals(self, x: Array, t: Array) -> Array:
        x, t = np.broadcast_arrays(x, t)
        slabs = np.array_split(np.array([x.ravel(), t.ravel()]), x.size // 256 + 1, axis=1)
        with np.errstate(all="ignore"):
            return np.concatenate([self._bisected(*slab) for slab in slabs]).reshape(x.shape)

    def _bisected(self, x: Array, t: Array) -> Array:
        """Halve each panel until its two rules agree, relative to the whole integral."""
        around_x = x[:, None] + KERNEL_KNOTS / np.sqrt(t)[:, None]
        edges = np.sort(np.hstack([around_x, np.tile(self.knots, (len(x), 1))]).clip(*self.support))
        owner = np.repeat(np.arange(len(x)), edges.shape[1] - 1)
        low, high = edges[:, :-1].ravel(), edges[:, 1:].ravel()
        settled = np.full(len(x), -np.inf)
        while len(owner):
            middle, half = (low + high) / 2, (high - low) / 2
            zeta = middle[:, None] + half[:, None] * NODES
            zeta[:, 0], zeta[:, -1] = low, high
            logs = self.log_density(zeta) - t[owner, None] * (zeta - x[owner, None]) ** 2 / 2
            logs[~np.isfinite(logs)] = -np.inf
            peak = np.nan_to_num(logs.max(axis=1), neginf=0)
            heights = np.exp(logs - peak[:, None]) * half[:, None]
            fine, coarse = heights @ FINE, heights[:, ::2] @ COARSE
            area, error = peak + np.log(fine), peak + np.log(abs(fine - coarse))
            whole = settled.copy()
            np.logaddexp.at(whole, owner, area)
            # Far in the tails the logs are so large that their own rounding exceeds the tolerance.
            allowed = whole[owner] + np.log(TOLERANCE + 1e-15 * abs(whole[owner]))
            split = (error > allowed) & (low < middle) & (middle < high)
            np.logaddexp.at(settled, owner[~split], area[~split])
            owner = np.tile(owner[split], 2)
            low, high = np.r_[low[split], middle[split]], np.r_[middle[split], high[split]]
        return np.asarray(settled + np.log(t / (2 * np.pi)) / 2)
