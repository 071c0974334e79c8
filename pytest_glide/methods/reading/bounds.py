"""Reading intervals: for one number, for a vector, or for each step of a stream."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import inf, nan, prod
from typing import Any, ClassVar

import numpy as np

from ...errors import InputError
from ...scenarios.base import Array
from ...scenarios.truth import Truth
from ..first_calls import MOST_UNSETTLED, FirstCalls
from . import adapters, hints
from .base import Answer, Unreadable, WrongShape
from .numbers import as_array, batched, kind, missing, shaped
from .tables import Labels, Sides, Table, by_coordinate, holds, is_nested, labels_of, row_labels

__tracebackhide__ = True

BARE = frozenset([tuple, list, np.ndarray])
NAME_THEM = '{"lower": ..., "upper": ...}'


@dataclass(frozen=True)
class IntervalReader:
    """Reads bounds, with the estimate and its standard error where a result names them.

    Parameters
    ----------
    shape
        That of one bound for one dataset.
    names
        The truth's names, if it has any. Labelled answers are matched to them.
    axis
        Where the two bounds lie in an answer whose labels do not say.
    is_stream
        Whether ``shape`` counts steps. No standard error is read for those.

    Examples
    --------
    >>> IntervalReader().read({"upper": 3.0, "lower": 1.0, "se": 0.5}, 0.95, None, 2.5)
    (1.0, 3.0, nan, 0.5)
    """

    parts: ClassVar[tuple[str, ...]] = ("lower", "upper", "estimate", "se")

    shape: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    axis: int = 0
    is_stream: bool = False

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        shape = batched(size, self.shape)
        if not shape and type(returned) is tuple and len(returned) == 2:
            lower, upper = returned
            if isinstance(lower, float) and isinstance(upper, float):
                return lower, upper, nan, nan
        if not self.shape and (size is None or self.axis) and _lists_labels(returned, truth):
            raise Unreadable(
                "returns whole numbers that could be labels or bounds. Return a set for labels, "
                "or a tuple for (lower, upper)",
                "set({call})" if size is None else "list(map(set, {call}))",
            )
        try:
            found = interval_in(returned, level)
            named = self.sides_by_name(found)
            lower, upper, labels = named or self._sides_by_place(found, size)
            if self.names:
                labels = labels or labels_of(lower)
            if shape or not (isinstance(lower, float) and isinstance(upper, float)):
                if not shape and len(rows := labels or labels_of(lower) or []) > 1:
                    raise hints.several_intervals(f"{len(rows)} intervals in place of one", rows)
                lower, upper = (self._numbers(side, labels, size) for side in (lower, upper))
        except WrongShape as error:
            raise error.hinted(size, "bound" if self.is_stream else "") from None
        estimate = se = missing(shape)
        # In a mere table of bounds, a label such as "mean" is a coordinate's.
        if named or found is not returned:
            estimate = self.extra(adapters.estimate_in, returned, labels, size)
            if not self.is_stream:
                se = self.extra(adapters.standard_error_in, returned, labels, size)
        return lower, upper, estimate, missing(batched(size, ())) if self.is_stream else se

    def follows_level(self, returned: Any) -> bool:
        return adapters.takes_level(returned)

    def sides_by_name(self, found: Any) -> Sides | None:
        """The bounds that are under keys, columns or attributes with their names."""
        if type(found) in BARE:
            return None
        if hasattr(found, "pvalue"):
            raise Unreadable(
                f"returns {kind(found)}, which has no interval. That is a test's result: check it "
                "with size_check, or give evaluate an alpha"
            )
        labels = labels_of(found)
        if holds(labels, self.names):
            return None
        if labels and (keys := adapters.bound_labels(labels)):
            rows = row_labels(found, self.names) if hasattr(found, "columns") else None
            lower, upper = (found[key] if rows is None else as_array(found[key]) for key in keys)
            return Sides(lower, upper, rows)
        if attributes := adapters.bound_attributes(found):
            return Sides(*attributes)
        if keys := adapters.bound_labels(getattr(found, "_fields", ())):
            return Sides(*(getattr(found, key) for key in keys))
        if isinstance(found, tuple | list | Mapping) or hasattr(found, "__array__"):
            return None
        raise hints.lacking_bounds(found)

    def _sides_by_place(self, found: Any, size: int | None) -> Sides:
        if isinstance(found, (tuple, list)) and not (self.axis or is_nested(found)):
            if len(found) == 2:
                return Sides(*found)
            if len(found) > 2:
                raise hints.too_many_values(len(found))
        # The keys of a dict are coordinates, unless they are known to be bounds.
        if isinstance(found, Mapping) and not (self.shape and self.axis):
            raise hints.lacking_bounds(found)
        table, shape = Table.of(found, self.names), batched(size, self.shape)
        axis, given = table.named_axis(self.names), table.values.shape
        if axis is None and prod(given) == 2 and prod(shape) == 1:
            axis = given.index(2)
        if not shape and given[1:] == (2,) and prod(given) > 2:
            labels = table.columns if axis == 0 else table.rows
            raise hints.several_intervals(f"{given} in place of (lower, upper)", labels)
        lower, upper, labels = table.sides(self.axis if axis is None else axis)
        if labels and self.shape and size is not None:
            # Each label holds the whole batch, so the datasets have come last.
            return Sides(np.transpose(lower), np.transpose(upper), labels)
        return Sides(lower, upper, labels)

    def _numbers(self, value: Any, labels: Labels, size: int | None) -> Any:
        """One side, or an estimate, as floats in the shape and the order of the truth."""
        shape = batched(size, self.shape)
        if self.shape and not self.is_stream:
            value = by_coordinate(value, self.names, labels, size is not None)
        array = as_array(value)
        if array.dtype.kind not in "fiu":
            raise Unreadable(f"returns {kind(array.flat[0] if array.size else value)} as a bound")
        if array.ndim == 0 and np.isinf(array):
            return np.full(shape, array)[()]
        return shaped(array, shape, "a bound")

    def extra(
        self, find: Callable[[Any], Any], returned: Any, labels: Labels, size: int | None
    ) -> Any:
        """A part that no verdict needs, and so is NaN rather than a broken replication."""
        try:
            value = find(returned)
            if isinstance(value, float) and size is None and not self.shape:
                return value
            if size is not None and np.shape(value) in ((), self.shape) and value is not None:
                # One value, such as a known standard error, may serve a whole batch.
                value = np.broadcast_to(value, batched(size, self.shape))
            if value is not None:
                return self._numbers(value, labels, size)
        except Exception:
            pass
        return missing(batched(size, self.shape))


def interval_in(returned: Any, level: float) -> Any:
    return returned if type(returned) in BARE else adapters.interval_in(returned, level)


def interval_reader(first: FirstCalls, truth: Truth, steps: int | None = None) -> IntervalReader:
    """The reader for a method's intervals, set by what its first calls show.

    Parameters
    ----------
    first
        The method's first calls.
    truth
        One number, or a vector.
    steps
        The length of the stream, if the method gives an interval at each step of one.

    Returns
    -------
    A reader whose parts are ``lower``, ``upper``, ``estimate`` and ``se``.

    Raises
    ------
    InputError
        If the answers could be read either way round, or could be labels.
    """
    if steps is None:
        reader = IntervalReader(truth.value.shape, truth.names if truth.labels else ())
    else:
        reader = IntervalReader((steps,), is_stream=True)
    if reader.shape or first.size:
        reader = replace(reader, axis=_axis_of_bounds(first, reader))
    if truth.is_drawn and not reader.shape and _are_whole(truth.value):
        _refuse_labels(first, reader)
    return reader


def _axis_of_bounds(first: FirstCalls, reader: IntervalReader) -> int:
    """Names show it, or else the shape, or else how the numbers move with the level."""
    axes = None
    for axes in islice(_possible_axes(first, reader), MOST_UNSETTLED):
        if len(axes) == 1:
            return axes[0]
    if axes is None:
        return 0
    trouble = (
        "could be read either way round, and no change of the level shows which"
        if axes
        else "behave like intervals neither way round, as when bounds are swapped"
    )
    raise InputError(
        f"{first.caller.estimator.name} returns 2 × 2 numbers that {trouble}. Name the bounds, as "
        f"in {NAME_THEM}."
    )


def _possible_axes(first: FirstCalls, reader: IntervalReader) -> Iterator[list[int]]:
    """What each of the first answers leaves open, if it says anything."""
    for index, returned in first.results():
        try:
            found = interval_in(returned, first.levels[0])
            table = None if reader.sides_by_name(found) else Table.of(found, reader.names)
            named = table.named_axis(reader.names) if table else 0
        except WrongShape:
            # Only (lower, upper) may have parts of two shapes, as when one is infinite.
            yield [0]
            continue
        except (Exception, SystemExit):
            continue
        if table and reader.names and isinstance(found, Mapping):
            named = 1
        if table is None or named is not None:
            yield [named or 0]
            continue
        values = table.values
        axes = [axis for axis, length in enumerate(values.shape) if length == 2]
        may_fit = prod(reader.shape) == 2 or (reader.names and (table.rows or table.columns))
        if values.size == 4 and len(axes) == 2 and may_fit:
            with suppress(TypeError, ValueError):
                values = values.astype(float)
            if values.dtype == float and not np.isnan(values).any():
                moves = _moves(first, index, values, reader)
                yield [axis for axis in axes if _are_bounds(values, moves, axis)]
        elif values.size >= 2 * prod(reader.shape):
            yield axes[:1] or [0]


def _moves(first: FirstCalls, index: int, values: Array, reader: IntervalReader) -> Array:
    """Whether each number goes up (1), down (-1) or nowhere (0) at a second level."""
    level = first.second_level
    with suppress(Exception, SystemExit):
        again = Table.of(interval_in(first.returned(index, level), level), reader.names).values
        again = again.reshape(values.shape)
        return np.asarray((again > values).astype(int) - (again < values))
    return np.zeros(values.shape)


def _are_bounds(values: Array, moves: Array, axis: int) -> bool:
    """Read this way round, each pair is an interval whose ends do not move the same way."""
    (lower, upper), (down, up) = np.moveaxis(values, axis, 0), np.moveaxis(moves, axis, 0)
    return bool(((lower <= upper) & (lower < inf) & (upper > -inf) & (down * up <= 0)).all())


def _refuse_labels(first: FirstCalls, reader: IntervalReader) -> None:
    """Two whole numbers for a drawn whole number are bounds if named, or if seen to widen."""
    level, answer = first.second_level, None
    for index, returned, answer in first.answers(reader):
        is_named = interval_in(returned, level) is not returned or reader.sides_by_name(returned)
        if is_named or not (_are_whole(answer[:2]) and _are_whole(first.truth(index))):
            return
        wider = first.read(reader, index, first.returned(index, level), level)
        if wider and wider[:2] != answer[:2] and wider[0] <= answer[0] <= answer[1] <= wider[1]:
            return
    if answer is not None:
        raise InputError(
            f"{first.caller.estimator.name} returns two whole numbers that do not widen with the "
            "level, for a truth that is a whole number too: they could be labels or bounds. "
            f"Return a set for labels, or name the bounds, as in {NAME_THEM}."
        )


def _lists_labels(returned: Any, truth: Any) -> bool:
    """A list or an array of integers, for a truth that is a whole number too."""
    if not (type(returned) is list or hasattr(returned, "dtype")):
        return False
    values = as_array(returned)
    is_list = values.ndim == np.ndim(truth) + 1 and (values.dtype.kind in "iu" or not values.size)
    return is_list and _are_whole(truth) and not adapters.bound_labels(labels_of(returned) or ())


def _are_whole(values: Any) -> bool:
    array = np.asarray(values, float)
    return bool((np.isfinite(array) & (array == array.round())).all())
