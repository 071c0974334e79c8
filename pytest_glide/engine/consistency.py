"""Confirms that a fast calling form gives the answers that the plain data would."""

from collections.abc import Callable

import numpy as np

from ..scenarios.base import Array
from .answers import joined
from .batch import Batch
from .calling import Caller, Misbehaviour

DATASETS = 3
ATTEMPTS = 18
"""Two samples of this size from one distribution fail to overlap twice in 9 billion."""


def confirm_fast_form(caller: Caller, level: float) -> None:
    if not caller.estimator.vectorized:
        return

    def bounds(batches: list[Batch]) -> Callable[[int], Array]:
        def attempted(attempt: int) -> Array:
            answers = [caller.answer(batch, [level], attempt=attempt)[0] for batch in batches]
            return np.array(joined(answers)[:2])

        return attempted

    name = caller.estimator.name
    together = list(caller.batches(0, DATASETS))
    alone = [batch.part(i, i + 1) for batch in together for i in range(batch.size)]
    if len(together) < DATASETS and _disagree(bounds(together), bounds(alone)):
        raise Misbehaviour(
            f"{name} mixes up its axes: it gives a dataset one interval in a batch and another "
            "alone. Datasets lie on the first axis and observations on the last: reduce over "
            "axis=-1, and take sizes from shape[-1]."
        )
    if caller.on_counts and _disagree(
        bounds(together), bounds(list(caller.datasets.rows(0, DATASETS)))
    ):
        blind = np.ptp(bounds(together)(0), axis=1).max() == 0
        raise Misbehaviour(
            f"{name} {'ignores' if blind else 'mishandles'} its counts: "
            "it gives one interval on a dataset's rows and another on their counts. "
            "Weight every sum and every size by counts, or remove that argument."
        )


def _disagree(first: Callable[[int], Array], second: Callable[[int], Array]) -> bool:
    """Whether some bound's values under the two never overlap, however often they are drawn.

    A deterministic estimator is cleared at the first attempt, and a randomised one soon after.
    """
    seen: list[list[Array]] = [[], []]
    for attempt in range(ATTEMPTS):
        seen[0].append(first(2 * attempt * DATASETS))
        seen[1].append(second((2 * attempt + 1) * DATASETS))
        # A broken replication is a value like any other here; the run itself counts it.
        draws: Array = np.nan_to_num(np.array(seen), nan=1e300, posinf=1e299, neginf=-1e299)
        a, b = draws
        finite = np.where(abs(draws) < 1e299, draws, 0)
        width = abs(finite[:, :, 1] - finite[:, :, 0]).max()
        slack = 1e-4 * width + 1e-7 * abs(finite).max() * (width == 0) + 1e-13 * abs(finite).max()
        gap = np.maximum(a.min(axis=0) - b.max(axis=0), b.min(axis=0) - a.max(axis=0))
        if (gap <= slack).all():
            return False
    return True
