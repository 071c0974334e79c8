"""The columns that an estimator was given, read and checked against each other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .inputs import (
    FILL_PROXY,
    Array,
    Values,
    categories,
    column,
    finite,
    numbers,
    refuse,
    same_length,
    same_order,
)
from .moments import Units

SURPRISE = 35
"""An honest design strays so far from its expected label count with chance 2·exp(−35) = 1e-15."""

KEEP_ROWS = "Keep every row, with NaN for the label of an unlabelled one."


class Rows(NamedTuple):
    """Columns of one shape. ``y`` is NaN where a row is unlabelled."""

    y: Array
    proxies: list[Array]
    counts: Array | None
    design: Any = None
    """Each row's π, or the code of its stratum or cluster."""
    names: Sequence[Any] = ()
    """The stratum or cluster that each code stands for."""

    @property
    def size(self) -> Any:
        return Units(self.y, self.counts).size


def read(y_true: Values, counts: Values | None, **others: Values) -> Rows:
    """Read ``y_proxy`` or ``y_proxies``, and one of ``pi``, ``groups`` and ``clusters``."""
    given = same_order({"y_true": y_true, **others, "counts": counts})
    y = column("y_true", given["y_true"])
    refuse("y_true", np.isinf(y), "is infinite", "Mark an unlabelled row with NaN.")
    proxies: list[tuple[str, Array]] = []
    design: list[tuple[str, Array]] = []
    names: Sequence[Any] = ()
    for name in others:
        if name == "y_proxy":
            proxies = [(name, finite(name, given[name], FILL_PROXY))]
        elif name == "y_proxies":
            proxies = [(name, finite(name, f, FILL_PROXY)) for f in _each_proxy(given[name], y)]
        elif name == "pi":
            design = [(name, column(name, given[name]))]
        else:
            labels = categories(name, given[name])
            design, names = [(name, labels.codes)], labels.names
    (y, *rest), frequency = aligned([("y_true", y), *proxies, *design], given["counts"], KEEP_ROWS)
    rows = Rows(y, rest[: len(proxies)], frequency, rest[-1] if design else None, names)
    if "pi" in others:
        _check_chances(rows)
    return rows


def _each_proxy(y_proxies: Values, y: Array) -> Sequence[Array]:
    table = numbers("y_proxies", y_proxies)
    if table.ndim == 1 or table.shape == y.shape:
        return [table]
    return list(np.moveaxis(table, -1, 0).copy())


def _check_chances(rows: Rows) -> None:
    """Refuse a π that cannot have produced these labels."""
    pi, missing = rows.design, np.isnan(rows.y)
    remedy = "Give each row its own probability of being labelled"
    outside = ~((pi > 0) & (pi <= 1))
    refuse("pi", outside, "is outside (0, 1]", f"{remedy}, and drop rows that had none.")
    if np.count_nonzero(certain := missing & (pi == 1)):
        present = certain if rows.counts is None else certain & (rows.counts > 0)
        refuse("pi", present, "is 1 on an unlabelled row", f"{remedy}.")
    units = Units(pi[None], rows.counts)
    size, expected, unlabeled = units.size, units.total(pi), units.total(missing)
    # Bernstein's inequality. Weights that were normalised are refused however few the labels.
    gap = abs(size - unlabeled - expected)
    far = gap**2 > 2 * SURPRISE * (expected * (1 - expected / size) + gap / 3)
    # A normalised mean of the labels is the same whether or not the other rows are passed.
    wrong = (far | (abs(expected - 1) < 1e-6)) & ((unlabeled > 0) | bool(rows.proxies))
    if np.any(wrong):
        at = np.argmax(wrong)
        raise ValueError(
            f"pi sums to {np.ravel(expected)[at]:.4g}, but {np.ravel(size - unlabeled)[at]:.0f} "
            f"rows are labelled. {remedy}, so that pi sums to the expected number of labels."
        )


def aligned(
    columns: Sequence[tuple[str, Array]], counts: Values | None, remedy: str = ""
) -> tuple[Sequence[Array], Array | None]:
    """Give the columns one shape. Rows that every dataset shares are kept only once."""
    arrays: Sequence[Array] = [array for _, array in columns]
    if counts is None:
        if len({array.shape for array in arrays}) == 1:
            return arrays, None
        same_length(columns, remedy)
        return np.broadcast_arrays(*arrays), None

    frequency = column("counts", counts)
    if np.asarray(counts).dtype.kind not in "iu" or frequency.min() < 0:
        whole = (frequency >= 0) & (frequency == np.floor(frequency)) & (frequency < np.inf)
        refuse("counts", ~whole, "is not a whole number from 0 up", "Say how often a row occurs.")
    same_length([*columns, ("counts", frequency)])
    *arrays, frequency = np.broadcast_arrays(*arrays, frequency)
    first = (slice(1),) * (frequency.ndim - 1)
    # Comparing bits treats NaN as equal to itself.
    if all((array.view(np.int64) == array[first].view(np.int64)).all() for array in arrays):
        arrays = [array[first] for array in arrays]
    return arrays, frequency
