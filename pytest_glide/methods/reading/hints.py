"""What to say of a result that cannot be read: what it holds, and how to pick from it.

Only the user knows which entry they meant, and a wrong one could pass. So a wrapper has a
placeholder in angle brackets, which does not run until it is filled.
"""

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from .base import Unreadable, WrongShape
from .numbers import kind

MOST_LISTED = 30


def _listed(names: Iterable[Any]) -> str:
    texts = list(map(repr, names))
    return ", ".join(texts[:MOST_LISTED]) + ", ..." * (len(texts) > MOST_LISTED)


def lacking(result: Any, what: str) -> Unreadable:
    """For a result that should be one value, or hold it under a known name."""
    found = f"returns {kind(result)} in place of {what}"
    if not (names := _names(result)):
        return Unreadable(found)
    pick = "[<key>]" if isinstance(result, Mapping) else ".<attribute>"
    return Unreadable(f"{found}: it has {_listed(names)}", f"{{call}}{pick}")


def lacking_bounds(result: Any) -> Unreadable:
    """A getter with one name picks a pair, and with two names it makes one."""
    if isinstance(result, Mapping):
        found = "returns a dict with no 'lower' and 'upper'"
        getter = "itemgetter(<key of the interval, or keys of its two bounds>)"
    else:
        found = f"returns {kind(result)} in place of (lower, upper)"
        getter = "attrgetter(<name of the interval, or names of its two bounds>)"
    if not (names := _names(result)):
        return Unreadable(found)
    return Unreadable(f"{found}: it has {_listed(names)}", f"operator.{getter}({{call}})")


def too_many_values(count: int) -> WrongShape:
    getter = "operator.itemgetter(<position of lower>, <position of upper>)"
    return WrongShape.of(f"{count} values in place of (lower, upper)", f"{getter}({{call}})")


def several_intervals(found: str, labels: list[Any] | None) -> WrongShape:
    """For an interval on each row, where the truth is one number."""
    if labels and all(isinstance(label, str) for label in labels):
        return WrongShape.of(
            f"{found}. It has an interval for each of {_listed(labels)}. Name the one "
            "to check, as in truth={<name>: <true value>}"
        )
    return WrongShape.of(
        f"{found}. If each row is an interval, give the truth as a list with a value for each, "
        "or return only the row to check"
    )


def _names(result: Any) -> list[Any]:
    """Its keys or its public attributes."""
    if isinstance(result, Mapping):
        return list(result)
    if isinstance(result, str | bytes | list | tuple | Number | np.ndarray | np.generic | None):
        return []
    return [name for name in dir(result) if not name.startswith("_")]
