"""Keeps datasets apart when the code that draws them reuses its memory."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import is_dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

SCALARS = (float, int, str, np.generic, type(None))
CONTAINERS = (dict, list, tuple, set, deque)


def snapshot(value: Any) -> Any:
    """A copy of the data in a value. Other objects, such as a fitted model, are not copied."""
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.copy(order="K")
    if type(value) in (list, tuple, set):
        return type(value)(map(snapshot, value))
    if type(value) is deque:
        return deque(map(snapshot, value), value.maxlen)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(snapshot, value))
    if isinstance(value, dict) or _is_record(value):
        copied = copy(value)
        held = copied if isinstance(copied, dict) else vars(copied)
        for name in list(held):
            held[name] = snapshot(held[name])
        return copied
    return deepcopy(value) if _is_table(value) else value


def is_plain_data(value: Any) -> bool:
    """Whether it holds only numbers, text, arrays and tables, and so no generator."""
    if isinstance(value, SCALARS):
        return True
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject or all(map(is_plain_data, value.flat))
    if isinstance(value, CONTAINERS) or _is_record(value):
        return all(map(is_plain_data, parts(value)))
    return _is_table(value)


def unchanged(copied: Any, original: Any) -> bool:
    """Whether a snapshot still holds what it was made from."""
    if copied is original:
        return True
    if type(copied) is not type(original) or isinstance(original, SCALARS):
        return False
    if hasattr(original, "equals"):
        return bool(original.equals(copied))
    if hasattr(original, "__array__"):
        return np.asarray(copied).tobytes() == np.asarray(original).tobytes()
    if hasattr(original, "nnz"):
        return not (copied != original).nnz
    now, before = parts(copied), parts(original)
    return len(now) == len(before) and all(map(unchanged, now, before))


def drawn_apart(
    draw: Callable[[np.random.Generator, int], Mapping[str, Any]],
    rng: np.random.Generator,
    size: int,
) -> Mapping[str, Any]:
    """Draw a block and copy it. Datasets that overlap in memory are drawn again one by one.

    Each then has a generator of its own, since what they share may be the generator.
    """
    if getattr(draw, "__module__", "").startswith(f"{__package__}."):
        # Ours reuse nothing.
        return draw(rng, size)
    columns = dict(draw(rng, size))
    if not any(
        isinstance(column, list | tuple) and _overlap(column) for column in columns.values()
    ):
        return {name: snapshot(column) for name, column in columns.items()}
    singles = [snapshot(dict(draw(own, 1))) for own in rng.spawn(size)]
    return {
        name: np.concatenate([single[name] for single in singles])
        if isinstance(column, np.ndarray)
        else [entry for single in singles for entry in single[name]]
        for name, column in columns.items()
    }


def _overlap(entries: list[Any] | tuple[Any, ...]) -> bool:
    places = sorted((*place, i) for i, entry in enumerate(entries) for place in _places(entry))
    return any(start < end and i != j for (_, end, i), (start, _, j) in pairwise(places))


def _places(value: Any) -> Iterator[tuple[int, int]]:
    """The ranges of addresses at which a value can be changed."""
    if isinstance(value, SCALARS):
        return
    if hasattr(value, "__array__"):
        yield byte_bounds(np.asarray(value))
    is_mutable = isinstance(value, list | dict | set | deque | np.random.Generator)
    if is_mutable or _is_table(value) or _is_record(value):
        yield id(value), id(value) + 1
    for part in parts(value):
        yield from _places(part)


def parts(value: Any) -> list[Any]:
    """What a container or a record holds."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, CONTAINERS):
        return list(value)
    return list(vars(value).values()) if _is_record(value) else []


def _is_record(value: Any) -> bool:
    is_instance = hasattr(value, "__dict__") and not isinstance(value, type)
    return is_instance and (is_dataclass(value) or isinstance(value, SimpleNamespace))


def _is_table(value: Any) -> bool:
    return isinstance(getattr(value, "shape", None), tuple)
