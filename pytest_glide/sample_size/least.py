"""The search for the least label count."""

from math import ceil, floor, log2, sqrt
from typing import NamedTuple

from .gauge import Gauge
from .pool import is_discrete

REACH = 4
"""Validity is checked up to this multiple of the answer."""
FINE = 8
"""Counts to a doubling. Half as many are checked where the data are not known to be discrete."""
RESOLUTION = 0.005


class Counts(NamedTuple):
    first: int
    last: int

    @property
    def is_empty(self) -> bool:
        return self.first > self.last


class Found(NamedTuple):
    passed: tuple[int, ...]
    """The counts, from the answer up, at which the method was found valid and narrow enough."""
    rest: Counts
    """What was left to search above the last count that failed."""

    @property
    def labels(self) -> int | None:
        return self.passed[0] if self.passed else None


def least_count(gauge: Gauge, span: Counts) -> Found:
    while (count := first_narrow(gauge, span)) is not None:
        passed, spoiled = _checked_from(gauge, count, span)
        if spoiled is None:
            return Found(passed, span)
        span = Counts(ladder(spoiled + 1, 2 * spoiled, FINE)[0], span.last)
    return Found((), span)


def first_narrow(gauge: Gauge, span: Counts) -> int | None:
    if span.is_empty:
        return None
    wide = span.first - 1
    for count in _doublings(span):
        if gauge.is_narrow(count):
            return _bisected(gauge, wide, count)
        wide = count
    # A method that leans on the unlabelled rows widens again as they run out.
    best = narrowest(gauge, span)
    if not gauge.is_narrow(best):
        return None
    return _bisected(gauge, max(count for count in _doublings(span) if count < best), best)


def narrowest(gauge: Gauge, span: Counts) -> int:
    def best_of(counts: list[int]) -> int:
        return min(counts, key=lambda count: (gauge.width(count).half_width, -count))

    rough = best_of(_doublings(span))
    nearby = ladder(max(span.first, rough // 2), min(span.last, 2 * rough), FINE)
    return best_of([rough, *nearby])


def ladder(first: int, last: int, per_doubling: int) -> list[int]:
    """Rungs of one fixed geometric ladder, so that overlapping searches share their readings."""
    steps = range(floor(per_doubling * log2(first)) - 1, ceil(per_doubling * log2(last + 1)) + 1)
    rungs = {round(2 ** (step / per_doubling)) for step in steps}
    return sorted(rung for rung in rungs if first <= rung <= last)


def _doublings(span: Counts) -> list[int]:
    return sorted({*span, *ladder(*span, 1)})


def _bisected(gauge: Gauge, wide: int, narrow: int) -> int:
    while narrow - wide > max(1, RESOLUTION * narrow):
        middle = max(wide + 1, floor(sqrt(wide * narrow)))
        wide, narrow = (wide, middle) if gauge.is_narrow(middle) else (middle, narrow)
    return narrow


def _checked_from(gauge: Gauge, count: int, span: Counts) -> tuple[tuple[int, ...], int | None]:
    """The counts that passed, and the highest that did not. Going downwards finds that soonest."""
    reach, size = min(REACH * count, span.last), gauge.pool.size
    if size is not None:
        reach = min(reach, (count + size) // 2)
    discrete = is_discrete(gauge.pool.scenario)
    passed: list[int] = []
    for rung in reversed([count, *ladder(count + 1, reach, FINE if discrete else FINE // 2)]):
        if (reading := gauge.check(rung)) is None:
            continue
        too_wide = reading.exceeds(gauge.target)
        if too_wide and not passed and rung > count:
            # The pool is running out, which says nothing against fewer labels.
            continue
        if too_wide or reading.verdict != "pass":
            return (), rung
        passed.insert(0, rung)
    return tuple(passed), None
