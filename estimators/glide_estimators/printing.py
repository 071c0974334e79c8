"""The printed form of a result."""

from collections.abc import Callable
from math import floor, isfinite, isinf, log10
from typing import Any

import numpy as np

from .ranges import ROUNDING, Range

LEVEL = 0.95


def summary(
    estimate: Any,
    interval: tuple[Any, Any],
    n_labeled: Any = None,
    outcome: Range | None = None,
    by_step: bool = False,
) -> str:
    """The estimate, its interval, the label count and what is assumed of the range.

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
        notes.append(_assumption(outcome, shown, is_open=isinf(upper - lower)))
    if notes:
        text += f" ({', '.join(notes)})"
    return f"{np.prod(batch):,} datasets; the first: {text}" if batch else text


def _style(width: float) -> str:
    """A format that gives the width three digits."""
    if not (isfinite(width) and 1e-9 < width < 1e9):
        return ".4g"
    return f".{max(2 - floor(log10(width)), 0)}f"


def _assumption(outcome: Range, shown: Callable[[Any], float], is_open: bool) -> str:
    """What is known or presumed of the range, and how to state it."""
    if outcome.bounds is not None:
        text, advice = _given(*outcome.bounds), ""
    elif scale := _recognised_scale(outcome, shown):
        text, advice = f"taken to lie {_span(*scale)}", "; if not, give bounds="
    else:
        text, advice = "range unknown", "; if you know it, give bounds="
    return text + ("; finite bounds= would close the interval" if is_open else advice)


def _recognised_scale(outcome: Range, shown: Callable[[Any], float]) -> tuple[float, float] | None:
    """The scale's ends, if they are whole numbers that hold the interval at every level."""
    low, high = map(shown, outcome.ends(np.inf))
    whole = np.round([shown(outcome.scale.low), shown(outcome.scale.high)])
    return (low, high) if np.allclose((low, high), whole, rtol=ROUNDING, atol=0) else None


def _given(low: float, high: float) -> str:
    if isfinite(low) and isfinite(high):
        return f"known to lie {_span(low, high)}"
    if isfinite(low):
        return f"known to be at least {low:.12g}"
    if isfinite(high):
        return f"known to be at most {high:.12g}"
    return "range unlimited"


def _span(low: float, high: float) -> str:
    return f"from {low:.12g} to {high:.12g}"
