"""The paper's two half-widths for a mean of t values, in standard deviations."""

from typing import Any

import numpy as np
from scipy.special import lambertw

from ..inputs import Array


def plain_radius(t: Any, alpha: float, tightest_at: float) -> Any:
    """A(t, α)."""
    r_squared = (-lambertw(-(alpha**2) / np.e, k=-1).real - 1) / tightest_at
    return np.sqrt((1 + 1 / (t * r_squared)) * np.log((t * r_squared + 1) / alpha**2) / t)


def assisted_radius(t: Any, alpha: float, log_eta: Array) -> Any:
    """B(t, α). Ville's inequality puts a square on η."""
    return np.sqrt((np.log(t / (2 * np.pi * alpha**2)) - 2 * log_eta) / t)
