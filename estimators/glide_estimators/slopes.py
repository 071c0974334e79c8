"""The slope β of the label on the proxies, fitted so that few labels cannot make it wild."""

from typing import Any, NamedTuple

import numpy as np

from .inputs import Array
from .moments import Moments
from .tuning import PROXIES, combine, tune

RIDGE = 3
"""For each slope that is fitted, so many more rows are imagined in which the proxy says nothing.

In a stratum they have the slope of all strata together.
"""


class Slope(NamedTuple):
    beta: Array
    inverse: Array
    """A unit whose proxies are x from their mean has leverage x·inverse·x on β."""
    tilt: Array
    """Its label has weight 1/n + x·tilt in Ȳ + β·gap."""


def fit_slope(labeled: Moments, everyone: Moments, gap: Array, shares: Array | None) -> Slope:
    """``everyone`` holds the proxies of all rows, and ``shares`` the strata's shares of them."""
    xx = labeled.covariance[PROXIES, PROXIES] * (labeled.size - 1)
    xy = labeled.covariance[PROXIES, 0] * (labeled.size - 1)
    slopes = _rank(everyone) if shares is None else np.count_nonzero(shares, -1, keepdims=True)
    inverse = _inverse(everyone, xx + RIDGE * slopes * everyone.covariance)
    beta, tilt = combine(xy[:, None], inverse), combine(gap[:, None], inverse)
    if shares is None:
        return Slope(beta, inverse, tilt)

    def over_strata(terms: Array) -> Any:
        return np.einsum("...k->...", terms)[..., None]

    overall = everyone._replace(mean=over_strata(shares * everyone.mean))
    common = _inverse(overall, over_strata(xx + RIDGE * shares * everyone.covariance))[0]
    borrowed = 1 - xx[0] * inverse[0]
    return Slope(
        beta + borrowed * common * over_strata(xy),
        inverse + borrowed * common,
        tilt + common * over_strata(shares * borrowed * gap) / (shares + (shares == 0)),
    )


def _inverse(proxies: Moments, matrix: Array) -> Array:
    """The inverse, with zeros for a proxy that is constant or that earlier ones determine."""
    system = proxies._replace(covariance=matrix)
    identity = np.eye(len(matrix)).reshape(*matrix.shape[:2], *[1] * (matrix.ndim - 2))
    return np.array([tune(system, unit) for unit in np.broadcast_to(identity, matrix.shape)])


def _rank(proxies: Moments) -> Any:
    """How many proxies there are, less those that add nothing to the others."""
    if len(proxies.mean) == 1:
        return 1
    return np.count_nonzero(np.diagonal(_inverse(proxies, proxies.covariance)), axis=-1)
