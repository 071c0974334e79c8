"""Refusals of bad input, and the limits beyond which a request would exhaust the machine."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import floor
from numbers import Real
from operator import index
from typing import Any

MAX_ROWS = 10_000_000
MAX_STEPS = 1_000_000
MAX_PROXIES = 16
MAX_REPLICATIONS = 100_000_000
MAX_OUTCOMES = 1_000_000
MAX_GRID = 10_000
MAX_LEVELS = 50


class InputError(ValueError):
    """A request that cannot be run. The message gives the cause and the remedy.

    Examples
    --------
    >>> from pytest_glide import Binary
    >>> Binary(correlation=0.95)
    Traceback (most recent call last):
    pytest_glide.errors.InputError: correlation=0.95 is impossible ...
    """


class NotWholeError(InputError):
    """A value that had to be a whole number."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {name!r}.{guess} The choices are: {', '.join(names) or 'none'}."


def one_of(what: str, name: object, known: Iterable[str]) -> None:
    if name not in (names := list(known)):
        raise InputError(unknown(what, name, names))


def number(name: str, value: Any, low: float, high: float, *, closed: bool = False) -> float:
    """A real number between the ends, which are allowed only if ``closed``."""
    if not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}.")
    real = float(value)
    if not (low <= real <= high if closed else low < real < high):
        raise InputError(f"{name} must lie between {low:g} and {high:g}, not {value}.")
    return real


def whole(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Real) or value % 1 != 0:
        raise NotWholeError(f"{name} must be a whole number, not {value!r}.")
    integer = index(floor(value))
    if integer < least:
        raise InputError(f"{name} must be at least {least:,}, not {integer:,}.")
    if integer > most:
        raise InputError(f"{name} is {integer:,}, above the limit of {most:,}. Ask for less.")
    return integer
