"""Confirms that a fast calling form gives the answers that the plain data would."""

from collections.abc import Callable, Sequence

import numpy as np

from ..methods.calling import HOPELESS_AFTER, Misbehaviour
from ..scenarios.base import Array
from ..scenarios.batch import Batch
from ..scenarios.span import Piece
from .answering import Method, answer, joined

DATASETS = 3
ATTEMPTS = 18
"""Two samples of this size from one distribution fail to overlap twice in 9 billion."""
BROKEN, INFINITE = 1e300, 1e299


def confirm_fast_form(method: Method, level: float) -> None:
    caller, name = method.caller, method.caller.estimator.name
    if not caller.estimator.vectorized:
        return

    def answers(batches: list[Batch]) -> Callable[[int], Array]:
        return lambda attempt: comparable(method, batches, level, attempt)

    together = list(caller.batches(Piece(caller.datasets, 0, caller.datasets.at_most(DATASETS))))
    alone = [batch.part(i, i + 1) for batch in together for i in range(batch.size)]
    if len(together) < DATASETS and _disagree(answers(together), answers(alone)):
        raise Misbehaviour(
            "inconsistent",
            f"{name} mixes up its axes: it gives a dataset one answer in a batch and another "
            "alone. Datasets lie on the first axis and observations on the last: reduce over "
            "axis=-1, and take sizes from shape[-1].",
        )
    if caller.on_counts and _disagree(
        answers(together), answers(list(caller.datasets.rows(0, DATASETS)))
    ):
        blind = np.ptp(answers(together)(0), axis=0).max() == 0
        raise Misbehaviour(
            "inconsistent",
            f"{name} {'ignores' if blind else 'mishandles'} its counts: "
            "it gives one answer on a dataset's rows and another on their counts. "
            "Weight every sum and every size by counts, or remove that argument.",
        )


def takes_batches(method: Method, level: float) -> bool:
    try:
        confirm_fast_form(method, level)
    except Misbehaviour:
        return False
    return ever_answers(method, level)


def ever_answers(method: Method, level: float) -> bool:
    caller = method.caller
    first = map(caller.alone, range(caller.datasets.at_most(HOPELESS_AFTER)))
    return any((comparable(method, [batch], level) != BROKEN).any() for batch in first)


def comparable(method: Method, batches: Sequence[Batch], level: float, attempt: int = 0) -> Array:
    """A row of finite numbers for each dataset. The run itself counts those that break."""
    rows, answers, _, faults = joined(
        [answer(method, batch, [level], reseeding=attempt)[0] for batch in batches]
    )
    numbers = [np.reshape(part, (len(rows), -1)) for part in answers]
    table = np.full((len(rows) + len(faults), sum(part.shape[1] for part in numbers) or 1), np.nan)
    if numbers:
        table[rows - batches[0].start] = np.hstack(numbers)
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


def _disagree(first: Callable[[int], Array], second: Callable[[int], Array]) -> bool:
    """Whether some number's values under the two never overlap, however often they are drawn.

    A deterministic estimator is cleared at the first attempt, and a randomised one soon after.
    """
    seen: tuple[list[Array], list[Array]] = [], []
    for attempt in range(ATTEMPTS):
        seen[0].append(first(2 * attempt * DATASETS))
        seen[1].append(second((2 * attempt + 1) * DATASETS))
        if overlap(*seen, precision=1e-4).all():
            return False
    return True
