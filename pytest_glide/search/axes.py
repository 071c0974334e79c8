"""The values that one searched field may take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from math import ceil, floor, inf, log10
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit, logit

from ..errors import MAX_GRID, InputError, NotWholeError, number, whole
from ..scenarios.base import Scenario
from ..scenarios.describing import describe, tidy

DIGITS = 3
"""Every value that is tried has this many significant digits, or is an end of its range."""
NEAR_END = 1e-3
"""How closely, as a share of the range, a stretched scale comes to an end that it cannot reach."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    is_whole: bool
    own: float | None
    """The scenario's own value, if that is a number."""

    @property
    def home(self) -> float:
        if self.own is None:
            return self.at(0.5, stretched=False, digits=1)
        return min(max(self.own, self.low), self.high)

    def at(self, share: float, stretched: bool, digits: int = DIGITS) -> float:
        """Stretched, a rate is spread evenly in log odds, and another positive number in logs."""
        low, high = self.low, self.high
        if not 0 < share < 1:
            return high if share > 0 else low
        if stretched and self._is_rate:
            margin = NEAR_END * (high - low)
            first, last = logit([low or margin, high if high < 1 else 1 - margin])
            value = float(expit(first + share * (last - first)))
        elif stretched and low >= 0:
            first = low or NEAR_END * high
            value = first * (high / first) ** share
        else:
            # The ends of a range of whole numbers are as likely as the rest.
            value = low + share * (high - low) + self.is_whole * (share - 0.5)
        return min(max(self._rounded(value, digits), low), high)

    def value(self, position: float) -> Any:
        return int(position) if self.is_whole else float(position)

    def span(self, positions: Iterable[float]) -> str:
        ordered = sorted(positions)
        ends = dict.fromkeys(describe(self.value(end)) for end in (ordered[0], ordered[-1]))
        return " to ".join(ends)

    def __str__(self) -> str:
        return describe((self.value(self.low), self.value(self.high)))

    @property
    def _is_rate(self) -> bool:
        return self.low >= 0 and self.high <= 1 and not self.is_whole

    def _rounded(self, value: float, digits: int) -> float:
        """A rate of 0.998 is as round as one of 0.002, and a narrow range has finer steps."""
        width, size = self.high - self.low, min(value, 1 - value) if self._is_rate else abs(value)
        least = width / 10 if self.low < 0 else 1e-11 * self.high
        places = digits - 1 - floor(log10(min(max(size, least), width)))
        return float(tidy(round(float(value), min(places, 0) if self.is_whole else places)))


@dataclass(frozen=True, eq=False)
class Choices:
    """Its positions are those in the list."""

    values: tuple[Any, ...]
    home: float

    def at(self, share: float, stretched: bool, digits: int = DIGITS) -> float:
        return min(int(share * len(self.values)), len(self.values) - 1)

    def value(self, position: float) -> Any:
        return self.values[int(position)]

    def span(self, positions: Iterable[float]) -> str:
        return f"at {len(set(positions))} of {len(self.values)} values"

    def __str__(self) -> str:
        return "{" + describe(self.values).strip("()") + "}"


Axis: TypeAlias = Range | Choices


@cache
def round_positions(axis: Axis, digits: int) -> list[float]:
    """In order, those with so many significant digits, and the ends."""
    shares = np.linspace(0, 1, 1001).tolist()
    found = {axis.at(share, stretched, digits) for share in shares for stretched in (False, True)}
    return sorted(found | {axis.home})


def read_axis(scenario: Scenario, name: str, given: Any) -> Axis:
    own = scenario.parameters[name]
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
        raise InputError(
            f"search= needs a range (low, high) or a list of choices for {name}, not {given!r}. "
            "To give it one value, set it in the scenario."
        )
    values = [tidy(value) for value in islice(given, MAX_GRID + 1)]
    are_numbers = all(map(_is_number, values))
    if isinstance(given, tuple) and are_numbers:
        return _read_range(scenario, name, values)
    if isinstance(given, set | frozenset):
        values.sort(key=None if are_numbers else describe)
    elif are_numbers and len(values) == 2 and not isinstance(given, range):
        pair = ", ".join(map(describe, values))
        raise InputError(
            f"In search=, {name}=[{pair}] could be a range or two choices. Write ({pair}) for the "
            f"range, or {{{pair}}} for those two values."
        )
    whole(f"The number of choices for {name}", len(values), 1, MAX_GRID)
    if are_numbers and _is_number(own):
        return Choices(tuple(values), int(np.argmin([abs(value - own) for value in values])))
    texts = [describe(value) for value in values]
    return Choices(tuple(values), texts.index(describe(own)) if describe(own) in texts else 0)


def _read_range(scenario: Scenario, name: str, ends: list[Any]) -> Range:
    if len(ends) != 2:
        raise InputError(
            f"In search=, a tuple is a range (low, high), and {name} has {len(ends)} values. "
            "Give choices as a list."
        )
    low, high = (number(f"An end of the range of {name}", end, -inf, inf) for end in ends)
    own = scenario.parameters[name]
    # correlation=(0, 1) means more than its two ends, and n_labeled=(20, 1e4) no fractions.
    is_whole = not isinstance(own, float) and all(isinstance(end, Integral) for end in ends)
    if isinstance(own, int) and not is_whole:
        try:
            scenario.vary(**{name: own + 0.5})
        except InputError as error:
            is_whole = isinstance(error, NotWholeError)
    if is_whole:
        low, high = ceil(low), floor(high)
    if low >= high:
        raise InputError(
            f"The range of {name} must rise, as in (low, high), unlike {describe(ends)}. "
            "To give it one value, set it in the scenario."
        )
    return Range(low, high, is_whole, own if _is_number(own) else None)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
