"""Confirms, by watching how a method behaves, that its replications can be trusted.

They must be independent, and a fast calling form must give the answers that the plain one would.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..methods.answers import Answers, joined
from ..methods.calling import HOPELESS_AFTER, Misbehaviour
from ..methods.registry import is_shipped
from ..scenarios.base import Array
from ..scenarios.batch import Batch
from ..scenarios.span import Span
from .ask import Method, ask_batch

DATASETS = 3
ATTEMPTS = 18
"""Two samples of this size from one distribution fail to overlap twice in 9 billion."""
COARSE_DATASETS, COARSE_ATTEMPTS = 500, 3
"""Decisions and sets often agree by chance, so it takes many to show that a method is random."""
NEGLIGIBLE = 1e-6
"""Listed outcomes whose chances add up to this share of α cannot sway a verdict."""
BROKEN, INFINITE = 1e300, 1e299


def without_memory(method: Method, level: float) -> tuple[Method, list[Array]]:
    """The method with what was seen of it, and its answers on the first datasets.

    Its answer on one dataset must not depend on those that it saw before.
    """
    first, *others = map(method.caller.alone, range(DATASETS))
    after: tuple[list[Array], list[Array]] = [], []
    for _ in range(ATTEMPTS):
        earlier = []
        for other, seen in zip(others, after, strict=True):
            earlier.append(answered(method, [other], level))
            seen.append(answered(method, [first], level))
        if len(after[0]) == 1 and overlap(*after, precision=1e-3).all():
            is_steady = overlap(*after, precision=1e-6).all()
            return method if is_steady else _unrepeatable(method), [after[0][0], *earlier]
        # A method with a generator of its own varies too, but in no order.
        steps = np.sign(np.diff(np.broadcast_arrays(*after[0]), axis=0))
        drifts = len(steps) < 2 or (abs(steps.sum(axis=0)) == len(steps)).any()
        if not drifts and overlap(*after, precision=0).all():
            return _unrepeatable(method), [after[0][0], *earlier]
    raise Misbehaviour(
        "memory",
        f"{method.name} remembers its earlier calls: its answer on one dataset depends on those "
        "that it saw before, so its replications are not independent. Make it start afresh on "
        "every call.",
    )


def in_safe_form(method: Method, level: float) -> Method:
    """A vectorized method that turns out to be random will get its datasets one at a time."""
    caller = method.caller
    if not caller.estimator.vectorized:
        return method
    if not (caller.is_random or is_shipped(caller.estimator.function)) and _varies_by_itself(
        method, level
    ):
        method = _unrepeatable(method)

    def answers(batches: list[Batch]) -> Callable[[int], Array]:
        return lambda attempt: answered(method, batches, level, attempt)

    together = list(_first_batches(method, DATASETS))
    alone = [batch.part(i, i + 1) for batch in together for i in range(batch.size)]
    if len(together) < len(alone) and _disagree(answers(together), answers(alone)):
        raise Misbehaviour(
            "inconsistent",
            f"{method.name} mixes up its axes: it gives a dataset one answer in a batch and "
            "another alone. Datasets lie on the first axis and observations on the last: reduce "
            "over axis=-1, and take sizes from shape[-1].",
        )
    if caller.on_counts:
        as_rows = list(caller.datasets.rows(0, DATASETS))
        if _disagree(answers(together), answers(as_rows)):
            ignores = np.ptp(answers(together)(0), axis=0).max() == 0
            raise Misbehaviour(
                "inconsistent",
                f"{method.name} {'ignores' if ignores else 'mishandles'} its counts: "
                "it gives one answer on a dataset's rows and another on their counts. "
                "Weight every sum and every size by counts, or remove that argument.",
            )
    return method


def ever_answers(method: Method, level: float) -> bool:
    first = map(method.caller.alone, range(method.caller.datasets.at_most(HOPELESS_AFTER)))
    return any((answered(method, [batch], level) != BROKEN).any() for batch in first)


def repeats_needed(method: Method) -> int:
    """How often a listed outcome is asked again. One that draws numbers may agree by chance."""
    return ATTEMPTS if method.caller.is_random else 1


def confirm_repeatable(method: Method, start: int, level: float, given: Answers) -> int:
    """One call for each listed outcome is exact only if a second one agrees. Returns the calls."""
    datasets = method.caller.datasets
    assert datasets.listing is not None
    chances = datasets.listing.chances
    matters = chances[start : start + given.replications] > NEGLIGIBLE * (1 - level) / len(chances)
    if not matters.any():
        return 0
    span = Span(datasets, *(start + np.flatnonzero(matters)[[0, -1]] + [0, 1]).tolist())
    expected = as_table(given.between(span.start, span.stop), span.start)
    for attempt in range(1, repeats_needed(method) + 1):
        again = answered(method, list(method.caller.batches(span)), level, attempt * len(chances))
        if not overlap([expected], [again], precision=0).all():
            raise InputError(
                f"{method.name} is random: it gives different answers for one outcome of "
                f"{datasets.scenario}, so one call each is not exact. List its random numbers "
                "among the outcomes, or draw the datasets with Custom."
            )
    return repeats_needed(method) * len(span)


def confirm_same_elsewhere(method: Method, span: Span, given: Mapping[float, Answers]) -> None:
    """A worker lacks what was patched or set in this process since it started."""
    caller = method.caller
    if span.start or caller.first_answer is None or caller.depends_on_batch or not caller.repeats:
        return
    level, here = caller.first_answer
    if level in given:
        there = given[level].between(0, 1)
        if not overlap([here], [as_table(there, 0)], precision=1e-4).all():
            how = there.faults[0].what.rstrip(".") if there.faults else "answers otherwise"
            raise InputError(
                f"{method.name} is not the same on a worker as in this process: on the first "
                f"dataset it {how}. Workers see no monkeypatch, and no later change to the "
                "environment or to a module. Pass such values as arguments, or use one worker."
            )


def answered(method: Method, batches: Sequence[Batch], level: float, reseeding: int = 0) -> Array:
    answers = joined([ask_batch(method, batch, level, reseeding) for batch in batches])
    return as_table(answers, batches[0].start)


def as_table(answers: Answers, start: int) -> Array:
    """A row of finite numbers for each dataset, in which answers can be compared."""
    numbers = [np.reshape(part, (len(part), -1)) for part in answers.parts if len(part)]
    table = np.full((answers.replications, sum(part.shape[1] for part in numbers) or 1), np.nan)
    if numbers:
        table[answers.rows - start] = np.hstack(numbers)
    return np.asarray(np.nan_to_num(table, nan=BROKEN, posinf=INFINITE, neginf=-INFINITE))


def overlap(first: Sequence[Array], second: Sequence[Array], precision: float) -> Array:
    """For each number, whether its values in two samples overlap or all but touch."""
    draws = np.array(np.broadcast_arrays(*first, *second))
    a, b = draws[: len(first)], draws[len(first) :]
    finite = draws[abs(draws) < INFINITE]
    spread, size = (np.ptp(finite), abs(finite).max()) if finite.size else (0, 0)
    slack = precision * spread + 1e-7 * size * (spread < 1e-6 * size) + 1e-13 * size
    gap = np.maximum(a.min(axis=0) - b.max(axis=0), b.min(axis=0) - a.max(axis=0))
    return np.asarray(gap <= slack)


def _unrepeatable(method: Method) -> Method:
    return method._replace(caller=replace(method.caller, is_random=True, repeats=False))


def _first_batches(method: Method, count: int) -> Iterator[Batch]:
    datasets = method.caller.datasets
    first_span = next(datasets.spans(0, datasets.at_most(count)))
    return method.caller.batches(Span(datasets, *first_span))


def _varies_by_itself(method: Method, level: float) -> bool:
    """Whether it has a generator of its own, going by the same batch asked again."""
    batches, attempts = [next(_first_batches(method, HOPELESS_AFTER))], 1
    if batches[0].size == 1 or (answered(method, [batches[0].part(0, 1)], level) == BROKEN).all():
        return False
    first = answered(method, batches, level)
    if len(np.unique(first, axis=0)) < len(first) / 2:
        batches, attempts = list(_first_batches(method, COARSE_DATASETS)), COARSE_ATTEMPTS
        first = answered(method, batches, level)
    repeats = (answered(method, batches, level) for _ in range(attempts))
    return not all(overlap([first], [again], precision=1e-6).all() for again in repeats)


def _disagree(first: Callable[[int], Array], second: Callable[[int], Array]) -> bool:
    """Whether some number's values under the two never overlap, however often they are drawn.

    A deterministic method is cleared at the first attempt, and a random one soon after.
    """
    seen: tuple[list[Array], list[Array]] = [], []
    for attempt in range(ATTEMPTS):
        seen[0].append(first(2 * attempt * DATASETS))
        seen[1].append(second((2 * attempt + 1) * DATASETS))
        if overlap(*seen, precision=1e-4).all():
            return False
    return True
