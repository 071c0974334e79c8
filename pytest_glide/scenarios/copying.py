"""Keeps datasets apart when the code that draws them reuses its memory."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import is_dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

SCALARS = (float, int, str, np.generic, type(None))


def snapshot(value: Any) -> Any:
    """A copy of the data in a value. Other objects, such as a fitted model, are not copied."""
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.copy(order="K")
    if type(value) in (list, tuple, set):
        return type(value)(map(snapshot, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(snapshot, value))
    if isinstance(value, dict) or _is_record(value):
        copied = copy(value)
        parts = copied if isinstance(copied, dict) else vars(copied)
        for name in list(parts):
            parts[name] = snapshot(parts[name])
        return copied
    return deepcopy(value) if _is_table(value) else value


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
    now, before = _parts(copied), _parts(original)
    return len(now) == len(before) and all(map(unchanged, now, before))


def drawn_apart(
    draw: Callable[[np.random.Generator, int], Mapping[str, Any]],
    rng: np.random.Generator,
    size: int,
) -> Mapping[str, Any]:
    """Draw a block and copy it. Datasets that overlap in memory are drawn again one by one."""
    if getattr(draw, "__module__", "").startswith(f"{__package__}."):
        # Ours reuse nothing.
        return draw(rng, size)
    state = rng.bit_generator.state
    columns = dict(draw(rng, size))
    if not any(
        isinstance(column, list | tuple) and _overlap(column) for column in columns.values()
    ):
        return {name: snapshot(column) for name, column in columns.items()}
    rng.bit_generator.state = state
    singles = [snapshot(dict(draw(rng, 1))) for _ in range(size)]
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
    if isinstance(value, list | dict | set) or _is_table(value) or _is_record(value):
        yield id(value), id(value) + 1
    for part in _parts(value):
        yield from _places(part)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set):
        return list(value)
    return list(vars(value).values()) if _is_record(value) else []


def _is_record(value: Any) -> bool:
    is_instance = hasattr(value, "__dict__") and not isinstance(value, type)
    return is_instance and (is_dataclass(value) or isinstance(value, SimpleNamespace))


def _is_table(value: Any) -> bool:
    return isinstance(getattr(value, "shape", None), tuple)
