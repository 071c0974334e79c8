"""Reading a point estimate or a loss: numbers that come without bounds."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from ...scenarios.truth import Truth
from ..first_calls import FirstCalls
from ..isolation import breakages
from . import adapters
from .base import Answer, Reader, Unreadable, WrongShape
from .bounds import IntervalReader, interval_in, interval_reader
from .hints import lacking
from .numbers import as_array, batched, shaped
from .tables import by_coordinate, holds, labels_of

__tracebackhide__ = True


@dataclass(frozen=True)
class EstimateReader:
    """Reads an estimate that stands alone, or that a result holds under a known name.

    Parameters
    ----------
    shape
        That of the truth.
    names
        The truth's names, if it has any. Labelled answers are matched to them.

    Examples
    --------
    >>> EstimateReader((2,), ("a", "b")).read({"b": 2, "a": 1}, 0.95, None, None)
    (array([1., 2.]),)
    """

    parts: ClassVar[tuple[str, ...]] = ("estimate",)

    shape: tuple[int, ...] = ()
    names: tuple[str, ...] = ()

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        found = _named_estimate(returned, self.names)
        if found is None:
            found = returned
            labels = labels_of(found) or list(getattr(found, "_fields", ()))
            if labels and not holds(labels, self.names) and _are_bounds(labels):
                raise Unreadable("returns bounds and no estimate. Add one, named estimate")
        if self.shape:
            found = by_coordinate(found, self.names, None, size is not None)
        elif isinstance(found, tuple) and len(found) > 1 and size != len(found):
            raise Unreadable(
                f"returns {len(found)} values, and which is the estimate cannot be told. Return "
                "it alone, or under the name estimate"
            )
        return (_numbers(found, size, self.shape, "an estimate"),)

    def follows_level(self, returned: Any) -> bool:
        return False


@dataclass(frozen=True)
class ValueReader:
    """Reads one number for each dataset. True and False count as 1 and 0.

    Examples
    --------
    >>> float(ValueReader().read(True, 0.95, None, None)[0])
    1.0
    """

    parts: ClassVar[tuple[str, ...]] = ("value",)

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        try:
            return (_numbers(returned, size, (), "a value"),)
        except WrongShape as error:
            is_array = size is None and not isinstance(returned, tuple)
            raise WrongShape(str(error), "np.mean({call})" * is_array) from None

    def follows_level(self, returned: Any) -> bool:
        return False


def estimate_reader(first: FirstCalls, truth: Truth) -> Reader:
    """The reader for a method's estimates.

    A result that has an interval too is read whole, so that one stored answer serves every check.
    """
    bare = EstimateReader(truth.value.shape, truth.names if truth.labels else ())
    _, result = next(first.results(), (0, None))
    has_estimate = False
    with suppress(*breakages()):
        has_estimate = _named_estimate(result, bare.names) is not None
    return interval_reader(first, truth) if has_estimate and names_bounds(first, truth) else bare


def names_bounds(first: FirstCalls, truth: Truth) -> bool:
    """Whether the first result is a fit that gives intervals, or has its bounds under names."""
    _, result = next(first.results(), (0, None))
    reader = IntervalReader(truth.value.shape, truth.names if truth.labels else ())
    with suppress(*breakages()):
        found = interval_in(result, first.levels[0])
        return found is not result or reader.sides_by_name(found) is not None
    return False


def _are_bounds(labels: list[Any]) -> bool:
    with suppress(Unreadable):
        return adapters.bound_labels(labels) is not None
    return False


def _named_estimate(result: Any, names: tuple[str, ...]) -> Any:
    # A coordinate may itself be called "mean".
    return None if holds(labels_of(result), names) else adapters.estimate_in(result)


def _numbers(value: Any, size: int | None, shape: tuple[int, ...], what: str) -> Any:
    try:
        array = as_array(value)
        if array.dtype.kind not in "bfiu":
            raise lacking(value, what)
        return shaped(array, batched(size, shape), what)
    except WrongShape as error:
        raise error.hinted(size) from None
