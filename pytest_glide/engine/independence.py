"""Confirms that replications are independent: the draws differ, and the method has no memory.

Rare events make identical datasets and identical answers too, so sameness alone proves nothing.
"""

import random
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..methods.calling import Caller, Misbehaviour
from ..scenarios.base import Array
from ..scenarios.batch import Batch
from ..scenarios.seeding import seed_global_generators
from .answering import Method
from .consistency import ATTEMPTS, INFINITE, comparable, overlap

ALIKE = 200
"""Datasets or answers must be the same this many times over before that is suspicious."""


def confirm_fresh_draws(caller: Caller) -> None:
    datasets, names = caller.datasets, caller.arguments.data
    if datasets.tabulation or not names:
        return

    def drawn(seed: int, size: int) -> list[Array]:
        batch = datasets.batch(0, size, datasets.drawn(np.random.default_rng(seed), size))
        return list(_arrays([batch.column(name) for name in names]))

    if not _same(first := drawn(1, 1), drawn(2, 1)):
        return
    if not all(_same(drawn(seed, 4), drawn(seed + 1, 4)) for seed in range(3, ALIKE // 2, 2)):
        return
    if _is_continuous(first) or not _uses_randomness(caller):
        raise Misbehaviour(
            "stuck",
            f"{datasets.scenario} gives {caller.estimator.name} the same data whatever the seed, "
            "so its replications are not independent. Take every random number from the rng that "
            "draw is given, and make no seed or generator inside it.",
        )


def confirm_no_memory(method: Method, level: float) -> None:
    """Its answer on one dataset must not depend on those that it saw before."""
    name, (first, *others) = method.caller.estimator.name, map(method.caller.alone, range(3))
    after: tuple[list[Array], list[Array]] = [], []
    for _ in range(ATTEMPTS):
        earlier = []
        for other, seen in zip(others, after, strict=True):
            earlier.append(comparable(method, [other], level))
            seen.append(comparable(method, [first], level))
        if len(after[0]) == 1 and overlap(*after, precision=1e-3).all():
            if _same([after[0][0]] * 2, earlier) and _is_stale(method, after[0][0], level):
                raise Misbehaviour(
                    "memory",
                    f"{name} gives the same answer whatever data it gets. If it keeps a cache, "
                    "key that by the data, or clear it on every call.",
                )
            return
        # A method with a generator of its own varies too, but in no order.
        steps = np.sign(np.diff(np.broadcast_arrays(*after[0]), axis=0))
        drifts = len(steps) < 2 or (abs(steps.sum(axis=0)) == len(steps)).any()
        if not drifts and overlap(*after, precision=0).all():
            return
    raise Misbehaviour(
        "memory",
        f"{name} remembers its earlier calls: its answer on one dataset depends on those that it "
        "saw before, so its replications are not independent. Make it start afresh on every call.",
    )


def _is_stale(method: Method, given: Array, level: float) -> bool:
    """Whether one computed answer is all it gives. A round one, such as (0, 1), may be meant."""
    caller, rng = method.caller, np.random.default_rng(0)
    if not caller.arguments.data or not _unround(given[abs(given) < INFINITE]).size:
        return False

    def others() -> Iterator[Batch]:
        batch = caller.alone(0)
        for shift in (1, -1, 10):
            moved = {name: _moved(batch.column(name), shift, rng) for name in caller.arguments.data}
            yield from (replace(batch, columns=batch.columns | {n: v}) for n, v in moved.items())
        yield from map(caller.alone, range(3, ALIKE))

    return all(_same([given], [comparable(method, [batch], level)]) for batch in others())


def _moved(value: Any, shift: int, rng: np.random.Generator) -> Any:
    """The same kind of value with other numbers in it."""
    if isinstance(value, list):
        return [_moved(item, shift, rng) for item in value]
    if isinstance(value, tuple):
        return tuple(_moved(item, shift, rng) for item in value)
    kind, shape = np.asarray(value).dtype.kind, np.shape(value)
    if kind == "b":
        return value ^ (rng.random(shape) < 0.5)
    return value + shift * rng.integers(1, 3, shape) if kind in "fi" else value


def _uses_randomness(caller: Caller) -> bool:
    """Whether a draw takes numbers from its rng, or from a global generator as it was seeded."""

    def states(rng: np.random.Generator) -> list[Any]:
        sequence: Any = rng.bit_generator.seed_seq
        numpy_state: Any = np.random.get_state()
        own = rng.bit_generator.state, sequence.n_children_spawned
        return [own, (numpy_state[1].tobytes(), numpy_state[2]), random.getstate()]

    trials = []
    for seed in (1, 2):
        seed_global_generators(seed)
        before = states(rng := np.random.default_rng(seed))
        caller.datasets.scenario.draw(rng, 1)
        trials.append((before, states(rng)))
    (before, after), (_, other) = trials
    return any(b != a != o for b, a, o in zip(before, after, other, strict=True))


def _is_continuous(arrays: list[Array]) -> bool:
    return sum(_unround(array).size for array in arrays if array.dtype.kind == "f") >= 5


def _unround(values: Array) -> Array:
    """The distinct values that need more than four digits."""
    distinct = np.unique(values[np.isfinite(values)])[:1000]
    return distinct[[float(f"{value:.4g}") != round(value, 12) for value in distinct.tolist()]]


def _arrays(value: Any) -> Iterator[Array]:
    if isinstance(value, Mapping | list | tuple | deque):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _arrays(item)
    else:
        yield np.asarray(value)


def _same(first: list[Array], second: list[Array]) -> bool:
    return len(first) == len(second) and all(
        a.shape == b.shape and (a.tobytes() == b.tobytes() or (a.dtype == object and _equal(a, b)))
        for a, b in zip(first, second, strict=True)
    )


def _equal(a: Array, b: Array) -> bool:
    """For the text and numbers in a table. Other objects count as different."""
    pairs = zip(a.flat, b.flat, strict=True)
    return all(isinstance(x, str | int | float) and repr(x) == repr(y) for x, y in pairs)
