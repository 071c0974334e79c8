"""Dicts, Series, data frames and nested lists, as numbers with labels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...scenarios.base import Array
from .adapters import bound_labels
from .base import Unreadable, WrongShape
from .numbers import as_array

__tracebackhide__ = True

Labels: TypeAlias = list[Any] | None


class Sides(NamedTuple):
    """The two bounds, and the labels of their coordinates if they do not carry their own."""

    lower: Any
    upper: Any
    labels: Labels = None


class Table(NamedTuple):
    """An array, with any labels of its first two axes."""

    values: Array
    rows: Labels = None
    columns: Labels = None

    @classmethod
    def of(cls, found: Any, names: Sequence[str]) -> "Table":
        if hasattr(found, "columns"):
            return cls(as_array(found), row_labels(found, names), labels_of(found))
        entries = list(found.values()) if isinstance(found, Mapping) else found
        columns = labels_of(entries[0]) if is_nested(entries) else None
        if columns:
            if any(set(entry.keys()) != set(columns) for entry in entries):
                raise WrongShape.of("parts with different names")
            entries = [_under(columns, entry) for entry in entries]
        return cls(as_array(entries), labels_of(found), columns)

    def named_axis(self, names: Sequence[str]) -> int | None:
        """The axis of the bounds, if labels show it: theirs, or else the coordinates'."""
        for axis, own in [(1, self.columns), (0, self.rows)]:
            if own and not holds(own, names) and bound_labels(own):
                return axis
        on_rows, on_columns = holds(self.rows, names), holds(self.columns, names)
        return None if on_rows == on_columns else int(on_rows)

    def sides(self, axis: int) -> Sides:
        own, others = (self.columns, self.rows) if axis else (self.rows, self.columns)
        if own and (named := bound_labels(own)):
            positions = [own.index(label) for label in named]
        elif self.values.shape[axis : axis + 1] == (2,):
            positions = [0, 1]
        elif own and others:
            raise Unreadable(
                f"returns a table in which the bounds are not named: it has {_listed(own)}. "
                "Keep only those two, or name them lower and upper"
            )
        else:
            raise WrongShape.of(f"{self.values.shape} in place of (lower, upper)")
        lower, upper = (self.values.take(position, axis) for position in positions)
        if self.values.dtype == object:
            # One column of text makes objects of a whole table's numbers.
            lower, upper = (np.asarray(side).tolist() for side in (lower, upper))
        return Sides(lower, upper, others)


def labels_of(value: Any) -> Labels:
    """The keys of a dict, the index of a Series, or the columns of a data frame."""
    if callable(keys := getattr(value, "keys", None)):
        return list(keys())
    return list(value.columns) if hasattr(value, "columns") else None


def row_labels(frame: Any, names: Sequence[str]) -> Labels:
    """Its index, unless the truth's names are in a column, as they must be with polars."""
    index = list(frame.index) if hasattr(frame, "index") else None
    if names and not holds(index, names):
        for column in frame.columns:
            if holds(labels := list(frame[column]), names):
                return labels
    return index


def is_nested(found: Any) -> bool:
    """Whether it is a list or a tuple whose entries all have labels."""
    if not (isinstance(found, (list, tuple)) and found and hasattr(found[0], "keys")):
        return False
    return all(hasattr(entry, "keys") and not hasattr(entry, "columns") for entry in found)


def holds(labels: Labels, names: Sequence[str]) -> bool:
    """Whether the labels name every coordinate. Mere positions name none."""
    if not (labels and names) or _are_positions(labels):
        return False
    return set(names) <= set(map(str, labels))


def by_coordinate(value: Any, names: Sequence[str], labels: Labels, is_batch: bool) -> Any:
    """Its numbers in the order of the truth's names. ``labels`` serve if it has none."""
    if hasattr(value, "columns") and not is_batch:
        value, labels = as_array(value), row_labels(value, ())
    elif (own := labels_of(value)) is not None:
        value, labels = _in_its_order(value), own
    if not names or labels is None or (_are_positions(labels) and not names[0].isdigit()):
        return value
    texts = list(map(str, labels))
    for name in names:
        if texts.count(name) != 1:
            raise Unreadable(
                f"returns {'more than one' if name in texts else 'no'} coordinate named {name!r}: "
                f"it has {_listed(texts)}. Give the truth the same names, or give it as a list"
            )
    array, axis = as_array(value), int(is_batch)
    if array.ndim == 0:
        # One infinite bound may stand for all.
        return array
    if array.shape[axis : axis + 1] != (len(texts),):
        raise WrongShape.of(f"{array.shape} for the coordinates {_listed(texts)}")
    return array.take([texts.index(name) for name in names], axis)


def _under(labels: list[Any], entry: Any) -> Any:
    # A Series may repeat a label, and is slow to look into.
    if not isinstance(entry, Mapping) and labels_of(entry) == labels:
        return entry
    return [entry[label] for label in labels]


def _in_its_order(value: Any) -> Array:
    """A dict's entries lie on the last axis, like the columns of a data frame."""
    return as_array(list(value.values())).T if isinstance(value, Mapping) else as_array(value)


def _are_positions(labels: list[Any]) -> bool:
    return labels == list(range(len(labels)))


def _listed(labels: list[Any]) -> str:
    return ", ".join(map(str, labels[:12])) + ", ..." * (len(labels) > 12)
