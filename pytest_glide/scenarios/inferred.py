"""What a user's own simulator gets with no subclass, going by the columns that it draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glide_estimators import inputs

from . import baselines
from .base import Array, Baselines

LOOKED_AT = 200
"""A label count that varies is averaged over this many datasets."""


def inferred_baselines(example: Mapping[str, Any], truth: Array) -> Baselines | None:
    """True only and Proxy only for the design, if the truth could be the mean of ``y_true``."""
    if truth.ndim or truth.dtype.kind not in "fiub" or _labelled(example) is None:
        return None
    by_column = {"clusters": baselines.CLUSTERED, "groups": baselines.STRATIFIED}
    by_column["pi"] = baselines.WEIGHTED_OR_UNREACHED
    design = next((by_column[name] for name in by_column if name in example), None)
    return design or baselines.uniform(None)


def label_count(example: Mapping[str, Any]) -> float | None:
    labelled = _labelled(example)
    return None if labelled is None else float(labelled.sum())


def _labelled(example: Mapping[str, Any]) -> Array | None:
    try:
        y, proxy = (inputs.numbers(name, example[name]) for name in ("y_true", "y_proxy"))
    except (KeyError, ValueError):
        return None
    return ~np.isnan(y) if y.ndim == 1 and y.shape == proxy.shape else None
