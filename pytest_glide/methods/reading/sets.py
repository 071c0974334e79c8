"""Reading a prediction set or a region: anything that can say whether it holds the truth."""

from collections.abc import Set, Sized
from dataclasses import dataclass
from math import nan
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from ...scenarios.truth import Truth
from ..first_calls import FirstCalls
from .base import Answer, Unreadable
from .numbers import as_array, kind

__tracebackhide__ = True

SIZES = ("size", "volume", "area", "measure")


@dataclass(frozen=True)
class SetReader:
    """Reads whether the truth is held, and the set's size, which is NaN where it has none.

    Parameters
    ----------
    truth
        The scenario's truth. A region's ``contains`` gets each one in that type.

    Examples
    --------
    >>> SetReader(Truth("cat")).read({"cat", "dog"}, 0.9, None, "cat")
    (1.0, 2.0)
    """

    parts: ClassVar[tuple[str, ...]] = ("held", "size")

    truth: Truth

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        if size is None:
            return self._one(returned, truth)
        if not isinstance(returned, list | tuple | np.ndarray) or len(returned) != size:
            raise Unreadable(f"returns {kind(returned)} in place of a list of {size} sets")
        return tuple(np.transpose([self._one(*pair) for pair in zip(returned, truth, strict=True)]))

    def follows_level(self, returned: Any) -> bool:
        return False

    def _one(self, region: Any, truth: Any) -> tuple[float, float]:
        if isinstance(region, Set | range):
            member = tuple(truth.tolist()) if isinstance(truth, np.ndarray) else truth
            return float(member in region), float(len(region))
        if not _is_region(region):
            raise Unreadable(
                f"returns {kind(region)} in place of a set", "" if region is None else "set({call})"
            )
        held = as_array(region.contains(self.truth.as_given(truth)))
        if held.dtype != bool or held.size != 1:
            raise Unreadable(
                f"returns a region whose contains(truth) gives {held!r} in place of True or False"
            )
        return float(held.item()), _size(region)


def returns_sets(first: FirstCalls) -> bool:
    """Whether the first result is a set or a region, or a batch of them."""
    _, found = next(first.results(), (0, None))
    if first.size is not None and isinstance(found, list | tuple | np.ndarray):
        found = next(iter(found.flat if isinstance(found, np.ndarray) else found), None)
    return isinstance(found, Set | range) or _is_region(found)


def _is_region(value: Any) -> bool:
    """An interval may have ``contains`` too, and its bounds tell more."""
    has_bounds = any(hasattr(value, name) for name in ("interval", "confidence_interval"))
    return callable(getattr(value, "contains", None)) and not has_bounds


def _size(region: Any) -> float:
    for name in SIZES:
        size = getattr(region, name, None)
        if isinstance(size := size() if callable(size) else size, Real):
            return float(size)
    return float(len(region)) if isinstance(region, Sized) else nan


@dataclass(frozen=True)
class SetsReader:
    """Reads a list of sets, with one for each of a dataset's test points.

    Examples
    --------
    >>> SetsReader(SetReader(Truth(0))).read([{0, 1}, {2}], 0.9, None, [1, 1])
    (array([1., 0.]), array([2., 1.]))
    """

    parts: ClassVar[tuple[str, ...]] = SetReader.parts

    each: SetReader

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        if size is None:
            return self.each.read(returned, level, len(truth), truth)
        if not isinstance(returned, list | tuple | np.ndarray) or len(returned) != size:
            raise Unreadable(f"returns {kind(returned)} in place of {size} lists of sets")
        pairs = zip(returned, truth, strict=True)
        return tuple(np.stack([self.read(sets, level, None, own) for sets, own in pairs], axis=1))

    def follows_level(self, returned: Any) -> bool:
        return False


def returns_lists_of_sets(first: FirstCalls) -> bool:
    """Whether the first result has a set or a region for each test point."""
    _, found = next(first.results(), (0, None))
    for _ in range(1 if first.size is None else 2):
        if not isinstance(found, list | tuple | np.ndarray) or not np.iterable(found):
            return False
        found = next(iter(found), None)
    return isinstance(found, Set | range) or _is_region(found)
