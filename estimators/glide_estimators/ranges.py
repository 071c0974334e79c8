"""The outcome's range: where labels that have not been seen may lie, and where the mean cannot."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .inputs import Array, refuse
from .moments import Moments, Units
from .rows import Rows

Bounds: TypeAlias = tuple[float, float] | None


class Range(NamedTuple):
    middle: Any
    span: Any
    """How far apart the extreme labels may be. It is 0 for a continuous outcome with no bounds."""
    floor: Any
    ceiling: Any
    """The known limits of the mean, which may be infinite."""
    polarity: Any = 1.0
    """From 1, if labels lie only at the extremes, to ½, if they are spread as on a rating scale."""
    open_ended: Any = False
    """Whether labels beyond those seen are to be expected."""
    unknown: Any = False
    """Whether the labels are all alike, and nothing shows how far off another might be."""


class Seen(NamedTuple):
    """What the labels of each dataset, or of each step, show."""

    moments: Moments
    low: Array
    high: Array
    binary: Any
    discrete: Array
    lone_extreme: Array


class Judge(NamedTuple):
    """How a proxy compares with the labels, and its own extremes over all rows."""

    agreement: Array
    worst_error: Array
    low: Array
    high: Array


ZERO_TO_ONE = Range(0.5, 1.0, 0.0, 1.0)


def outcome_range(labeled: Units, rows: Rows, bounds: Bounds) -> Range:
    """The range for each dataset. Rows whose count is zero play no part."""
    y, counts = labeled.values[0], labeled.counts
    check_bounds(bounds, "y_true", rows.y, rows.counts)
    if plainly_binary(y, rows.proxies, bounds):
        return ZERO_TO_ONE

    present = _present(y, counts)
    ordered = np.sort(present)
    low, high = ordered[..., 0], ordered[..., -1]
    distinct = 1 + np.count_nonzero(np.diff(ordered), axis=-1)
    at_ends = [labeled.total(y == end[..., None]) for end in (low, high)]
    seen = Seen(
        Units(y[None], counts).moments(),
        low,
        high,
        binary=is_binary(present).all(axis=-1),
        discrete=2 * distinct <= labeled.size,
        lone_extreme=np.minimum(*at_ends) == 1,
    )

    def judge(on_labeled: Array, everywhere: Array) -> Judge:
        errors, proxy = abs(y - on_labeled), _present(everywhere, rows.counts)
        agreement = labeled.total(errors == 0) / labeled.size
        worst = _present(errors, counts).max(axis=-1)
        return Judge(agreement, worst, proxy.min(axis=-1), proxy.max(axis=-1))

    return inferred_range(seen, map(judge, labeled.values[1:], rows.proxies), bounds)


def plainly_binary(y: Array, proxies: Sequence[Array], bounds: Bounds) -> bool:
    """Whether ``inferred_range`` would find 0 to 1 for every dataset, which saves running it."""
    if not is_binary(y).all():
        return False
    if bounds is not None:
        return tuple(bounds) == (0, 1)
    return all(f.min() >= 0 and f.max() <= 1 for f in proxies)


def inferred_range(seen: Seen, judges: Iterable[Judge], bounds: Bounds) -> Range:
    """Labels that are all 0 or 1 lie in [0, 1]. Other discrete ones span the values seen."""
    floor, ceiling = (-np.inf, np.inf) if bounds is None else bounds
    if ceiling - floor < np.inf:
        polarity = _polarity(seen.moments, floor, ceiling)
        return Range((floor + ceiling) / 2, ceiling - floor, floor, ceiling, polarity)

    binary = seen.binary & (bounds is None)
    low, high = np.where(binary, 0.0, seen.low), np.where(binary, 1.0, seen.high)
    discrete = binary | seen.discrete
    largest_slip = 2 * np.where(high > low, high - low, np.inf)
    # A proxy that mostly equals the label is on its scale, and shows values that the labels lack.
    for judge in judges if np.any(discrete) else ():
        same_scale = discrete & (judge.agreement > 0.5) & (judge.worst_error <= largest_slip)
        low = np.where(same_scale, np.minimum(low, np.maximum(judge.low, floor)), low)
        high = np.where(same_scale, np.maximum(high, np.minimum(judge.high, ceiling)), high)
    binary = binary & (low == 0) & (high == 1)
    return Range(
        (low + high) / 2,
        (high - low) * discrete,
        np.where(binary, 0.0, floor),
        np.where(binary, 1.0, ceiling),
        _polarity(seen.moments, low, high),
        open_ended=~binary & (seen.lone_extreme | ~discrete),
        unknown=low == high,
    )


def _polarity(labels: Moments, low: Any, high: Any) -> Any:
    """The labels' variance, over the most that their mean and range permit."""
    mean, variance = labels.mean[0], labels.covariance[0, 0] * (1 - 1 / labels.size)
    # With all labels at one extreme, both are zero but for rounding.
    rounding = 1e-9 * (high - low) ** 2 + (high == low)
    return np.clip((variance + rounding) / (abs((mean - low) * (high - mean)) + rounding), 0.5, 1)


def check_bounds(bounds: Bounds, name: str, y: Array, counts: Array | None = None) -> None:
    if bounds is None:
        return
    if np.shape(bounds) != (2,) or None in bounds or not bounds[0] < bounds[1]:
        raise ValueError(
            f"bounds must be the lowest and the highest possible label, not {bounds!r}. "
            "For ratings give (1, 5), and for a side with no limit, np.inf or -np.inf."
        )
    outside = ((y < bounds[0]) | (y > bounds[1])) & (counts is None or counts > 0)
    refuse(name, outside, f"is outside bounds={bounds}", "Widen the bounds, or mend those labels.")


def refuse_bounds(bounds: Bounds) -> None:
    if bounds is not None:
        raise ValueError("The published formulas make no use of bounds. Drop one of the two.")


def is_binary(y: Array) -> Array:
    return np.asarray((y == 0) | (y == 1))


def _present(values: Array, counts: Array | None) -> Array:
    """Replace each row that a dataset lacks by one that it has."""
    if counts is None:
        return values
    values = np.broadcast_to(values, counts.shape)
    commonest = np.take_along_axis(values, counts.argmax(axis=-1, keepdims=True), axis=-1)
    return np.where(counts > 0, values, commonest)
