"""Answers that repeat, or follow each other, as independent replications would not.

Rare events and fixed inputs repeat honestly, so sameness is only a reason to look further.
"""

import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..claims.tally import Tally
from ..methods.calling import HOPELESS_AFTER, Caller, Misbehaviour
from ..scenarios.base import Array
from ..scenarios.batch import Batch
from ..scenarios.seeding import seed_global_generators
from .ask import Method
from .guards import BROKEN, INFINITE, answered

LOOKED_AT = 200
SOUGHT_IN = 10_000
"""An event that changes the answer is sought in this many datasets."""
FAR_APART = 8
"""Honest data that often repeat also have near neighbours, which differ in fewer numbers."""
RUNS_RISK = 1e-10
RUNS_OF = 1000
"""Dependence that matters is plain within this many replications."""
FROM_RNG = (
    "Take every random number from the rng that draw is given, and make no seed or generator "
    "inside it."
)


def confirm_answers_vary(
    method: Method, level: float, first: Sequence[Array], calls: float
) -> None:
    """If its first answers are all alike, seek a dataset that changes them, in so many calls."""
    caller, answer = method.caller, first[0]
    if caller.is_random or not caller.arguments.data or (answer == BROKEN).all():
        return
    if not all(np.array_equal(answer, other) for other in first[1:]) or _is_eventless(caller):
        return
    # A round answer such as (0, 1) may be meant, and so may a decision or a set.
    is_computed = method.claim.gives_bounds and _has_many_digits(answer)
    asked_anyway = HOPELESS_AFTER if is_computed else LOOKED_AT
    sought_in = SOUGHT_IN if caller.datasets.tabulation or _uses_randomness(caller) else LOOKED_AT
    batches = _one_at_a_time(caller, sought_in)
    opening = next(batches)
    inputs, truth = _inputs(caller, opening), opening.truth
    still = np.ones(len(inputs), bool)
    for batch in batches:
        others = _inputs(caller, batch)
        changed = others != inputs if len(others) == len(inputs) else np.ones(len(inputs), bool)
        if not np.array_equal(batch.truth, truth) or (changed.any() and not is_computed):
            return
        if batch.start < asked_anyway or (changed & still).any() or not still.any():
            calls -= 1
            if calls < 0 or not np.array_equal(answer, answered(method, [batch], level)):
                return
        still &= ~changed
    if still.any() and not caller.datasets.tabulation:
        raise Misbehaviour(
            "stuck",
            f"The answers of {method.name} repeat: {caller.datasets.scenario} gives it "
            f"{'the same data' if still.all() else 'data that are partly the same'} in each of "
            f"{sought_in:,} datasets, so its replications are not independent. {FROM_RNG}",
        )
    raise Misbehaviour(
        "memory",
        f"{method.name} gives the same answer whatever data it gets. If it keeps a cache, key "
        "that by the data, or clear it on every call.",
    )


def confirm_fresh_blocks(caller: Caller) -> None:
    """A scenario that seeds itself gives datasets that differ, but the same ones every time."""
    datasets = caller.datasets
    if datasets.tabulation or not caller.arguments.data:
        return
    blocks = (datasets.batch(0, 2, datasets.drawn(np.random.default_rng(k), 2)) for k in (1, 2))
    first, second = ([_inputs(caller, block.part(k, k + 1)) for k in (0, 1)] for block in blocks)
    if not all(map(np.array_equal, first, second)) or np.array_equal(first[0], first[1]):
        return
    if _distance(first[0], first[1]) >= FAR_APART or not _uses_randomness(caller):
        raise Misbehaviour(
            "stuck",
            f"{datasets.scenario} gives {caller.estimator.name} the same data whatever the seed, "
            f"so its replications are not independent. {FROM_RNG}",
        )


def gives_same_data(caller: Caller) -> bool:
    """Whether nothing is left to chance, going by the datasets alone."""
    if caller.datasets.tabulation or caller.is_random or not caller.arguments.data:
        return False
    inputs = (_inputs(caller, batch) for batch in _one_at_a_time(caller, LOOKED_AT))
    first = next(inputs)
    return all(np.array_equal(first, other) for other in inputs) and not _is_eventless(caller)


def repetition(caller: Caller, tally: Tally, with_data: bool) -> Misbehaviour | None:
    """What the run as a whole shows, in the most telling number that it kept of each answer.

    ``with_data`` lets it draw the first datasets again, if the answers repeat.
    """
    kept = (tally.kept(name)[:RUNS_OF] for name in ("deviation", "p", "size"))
    values = next((each[finite] for each in kept if (finite := np.isfinite(each)).any()), None)
    if tally.is_exact:
        return None
    name = caller.estimator.name
    if values is not None and chance_of_so_few_runs(values > np.median(values)) < RUNS_RISK:
        return Misbehaviour(
            "dependent",
            f"Each answer of {name} resembles the one before, so its replications are not "
            "independent. Either it or the scenario's draw carries something over between calls.",
        )
    may_repeat = with_data and (values is None or len(np.unique(values)) < len(values))
    if may_repeat and (count := _few_datasets(caller, min(tally.replications, LOOKED_AT))):
        return Misbehaviour(
            "stuck",
            f"The answers of {name} repeat: {caller.datasets.scenario} comes back again and again "
            f"to the same {count} datasets, so its replications are not independent. {FROM_RNG} "
            "If there are only these, list them with Exact.",
        )
    return None


def chance_of_so_few_runs(high: Array) -> float:
    """Exactly, among all orders of the same values (Wald and Wolfowitz 1940)."""
    n, k = len(high), int(np.count_nonzero(high))
    runs = np.arange(1, np.count_nonzero(high[1:] & ~high[:-1]) + high[0] + 1)
    ways = _log_choose(k - 1, runs - 1) + _log_choose(n - k + 1, runs)
    return float(np.exp(ways - _log_choose(n, np.array(k))).sum()) if k else 1.0


def _log_choose(n: int, k: Array) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _few_datasets(caller: Caller, count: int) -> int:
    """How many different ones there are, if they keep coming back though they lie far apart."""
    if caller.datasets.tabulation or caller.is_random or not caller.arguments.data:
        return 0
    seen: dict[bytes, Array] = {}
    for batch in _one_at_a_time(caller, count):
        inputs = _inputs(caller, batch)
        if caller.datasets.truth.is_drawn:
            inputs = np.concatenate([inputs, _numbers(batch.truth)])
        seen[inputs.tobytes()] = inputs
        if len(seen) == batch.start + 1 == HOPELESS_AFTER or len(inputs) < FAR_APART:
            return 0
    if not 1 < len(seen) <= 0.75 * count:
        return 0
    nearest = [min(_distance(a, b) for b in seen.values() if b is not a) for a in seen.values()]
    return len(seen) if np.median(nearest) >= FAR_APART else 0


def _distance(first: Array, second: Array) -> int:
    """In how many numbers two datasets differ."""
    if len(first) != len(second):
        return abs(len(first) - len(second))
    return int(np.count_nonzero(first != second))


def _is_eventless(caller: Caller) -> bool:
    """Whether each input holds one value throughout, as where a rare event has not happened."""
    datasets = caller.datasets
    batch, names = next(datasets.rows(0, 1)), caller.arguments.data
    inputs = (
        _numbers(batch.column(name)) for name in (["y_true"] if datasets.tabulation else names)
    )
    is_flat = all(len(np.unique(each[each != BROKEN])) <= 1 for each in inputs)
    return is_flat and (bool(datasets.tabulation) or _uses_randomness(caller))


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


def _has_many_digits(answer: Array) -> bool:
    finite = answer[abs(answer) < INFINITE][:1000].tolist()
    return any(float(f"{value:.4g}") != round(value, 12) for value in finite)


def _one_at_a_time(caller: Caller, count: int) -> Iterator[Batch]:
    for batch in caller.datasets.rows(0, count):
        yield from (batch.part(k, k + 1) for k in range(batch.size))


def _inputs(caller: Caller, batch: Batch) -> Array:
    return _numbers([batch.column(name) for name in caller.arguments.data])


def _numbers(value: Any) -> Array:
    """Every entry of a value, however it is nested, as a number that is equal if the entry is."""
    if isinstance(value, Mapping | list | tuple | deque):
        items = value.values() if isinstance(value, Mapping) else value
        return np.concatenate([np.empty(0), *map(_numbers, items)])
    entries = np.asarray(value).ravel()
    if entries.dtype.kind in "fiub":
        return np.asarray(np.nan_to_num(entries.astype(float), nan=BROKEN))
    is_data = str | int | float | None
    keys = [
        repr(entry) if isinstance(entry, is_data) else random.random() for entry in entries.tolist()
    ]
    return np.array([hash(key) for key in keys], float)
