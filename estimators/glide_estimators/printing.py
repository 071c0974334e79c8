"""The printed form of a result."""

from math import floor, isfinite, log10
from typing import Any

import numpy as np

from .ranges import Range

LEVEL = 0.95


def summary(
    estimate: Any,
    interval: tuple[Any, Any],
    n_labeled: Any = None,
    outcome: Range | None = None,
    z: Any = None,
    by_step: bool = False,
) -> str:
    """The estimate, its interval, the label count and the range assumed at the quantile z.

    It describes the first dataset of a batch, and the last step of a sequence.
    """
    shape = np.broadcast_shapes(*map(np.shape, (estimate, *interval)))
    batch = shape[:-1] if by_step else shape
    if 0 in shape:
        return "no datasets"

    def shown(figure: Any) -> float:
        position = (0,) * len(batch) + (-1,) * by_step
        return float(np.broadcast_to(figure, shape)[position])

    lower, upper = map(shown, interval)
    style = _style(upper - lower)
    kind = "sequence" if by_step else "interval"
    text = f"{shown(estimate):{style}}, {LEVEL:.0%} {kind} {lower:{style}} to {upper:{style}}"
    notes = []
    if n_labeled is not None:
        count = shown(n_labeled)
        notes.append(f"{count:,.0f} label{'' if count == 1 else 's'}")
    if outcome is not None:
        low, high = map(shown, outcome.ends(z))
        notes.append(_assumption(low, high, outcome))
    if notes:
        text += f" ({', '.join(notes)})"
    return f"{np.prod(batch):,} datasets; the first: {text}" if batch else text


def _style(width: float) -> str:
    """A format that gives the width three digits."""
    if not (isfinite(width) and 1e-9 < width < 1e9):
        return ".4g"
    return f".{max(2 - floor(log10(width)), 0)}f"


def _assumption(low: float, high: float, outcome: Range) -> str:
    style = _style(high - low)
    span = f"from {float(format(low, style)):.12g} to {float(format(high, style)):.12g}"
    if not isfinite(high - low):
        return f"taken to lie {span}; finite bounds= would close the interval"
    known = outcome.bounds is not None and (low, high) == tuple(outcome.bounds)
    return f"{'known' if known else 'taken'} to lie {span}"
