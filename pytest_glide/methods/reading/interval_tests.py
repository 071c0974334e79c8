"""Telling a method that tests by its interval from one that gives a p-value."""

import numpy as np

from ...scenarios.truth import Truth
from ..first_calls import FirstCalls
from .bounds import interval_reader
from .estimates import names_bounds
from .p_values import PValueReader

__tracebackhide__ = True


def tests_by_interval(first: FirstCalls, estimand: Truth, is_expected: bool) -> bool:
    """Whether its results hold no p-value, but an interval.

    A bare pair could as well be a statistic and a p-value. It counts as an interval if both ends
    move outwards with the level, or if one ``is_expected``, since nothing else could use the null.
    """
    index, result = next(first.results(), (0, None))
    if result is None or first.read(PValueReader(), index, result, first.levels[0]):
        return False
    if names_bounds(first, estimand):
        return True
    if not (is_expected or first.told_level):
        return False
    reader, level = interval_reader(first, estimand), first.second_level
    for index, _, (lower, upper, *_) in first.answers(reader):
        if is_expected:
            return True
        wider = first.read(reader, index, first.returned(index, level), level)
        if wider and np.any(
            ((wider[0] < lower) | np.isneginf(lower)) & ((wider[1] > upper) | np.isposinf(upper))
        ):
            return True
    return False
