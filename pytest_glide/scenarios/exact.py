"""A scenario whose outcomes can all be listed."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from math import fsum
from numbers import Real
from typing import Any

import numpy as np

from ..errors import MAX_OUTCOMES, InputError, whole
from .base import Columns, Listing
from .copying import snapshot
from .custom import Custom


class Exact(Custom):
    """A scenario whose datasets can all be listed, so that there is no Monte Carlo error.

    The method is called once for each dataset.

    Parameters
    ----------
    outcomes : callable
        ``outcomes(**parameters)`` gives pairs of a probability and a dataset. A dataset is a dict,
        whose values become the method's arguments. The probabilities must add up to 1.
    truth : object, optional
        A number, several, or a label; or a function of any of the parameters that gives one.
    **parameters
        Passed to ``outcomes``. They can be swept.

    Examples
    --------
    >>> from scipy import stats
    >>> from pytest_glide import evaluate
    >>> def flips(n, p):
    ...     return [(stats.binom.pmf(k, n, p), {"k": k, "n": n}) for k in range(n + 1)]
    >>> def wilson(k, n, confidence_level):
    ...     return stats.binomtest(k, n).proportion_ci(confidence_level, "wilson")
    >>> table = evaluate(wilson, Exact(flips, truth=lambda p: p, n=40, p=0.1), levels=0.95)
    >>> table.coverage.round(4).tolist()
    [0.9433]
    """

    _kind = "Exact"

    def __init__(
        self,
        outcomes: Callable[..., Iterable[tuple[float, Mapping[str, Any]]]],
        truth: Any = None,
        **parameters: Any,
    ) -> None:
        self._define(outcomes, (), truth, parameters)

    @cached_property
    def listing(self) -> Listing:
        listed: Any = self.function(**snapshot(self.values))
        chances, datasets = [], []
        for outcome in islice(listed, MAX_OUTCOMES + 1):
            chance, dataset = (
                outcome if isinstance(outcome, tuple | list) and len(outcome) == 2 else (None, None)
            )
            if not (
                isinstance(chance, Real) and float(chance) >= 0 and isinstance(dataset, Mapping)
            ):
                raise InputError(
                    f"Each outcome of {self} must be a probability and a dict of arguments, as "
                    f'in (0.25, {{"heads": 2}}), not {outcome!r}.'
                )
            chances.append(float(chance))
            datasets.append(snapshot(dict(dataset)))
        whole("The number of outcomes", len(chances), 1, MAX_OUTCOMES)
        if abs((total := fsum(chances)) - 1) > 1e-9:
            raise InputError(
                f"The probabilities of {self} add up to {total:.10g}, not 1. List every outcome, "
                "or all but a share of 1e-9."
            )
        # An outcome that cannot happen may be one that the estimator need not handle.
        possible = np.flatnonzero(chances)
        columns = self._as_columns([datasets[index] for index in possible])
        return Listing(np.array(chances)[possible] / total, columns)

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        chances, columns = self.listing
        picks = rng.choice(len(chances), size, p=chances)
        return {name: [column[pick] for pick in picks] for name, column in columns.items()}

    def draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        raise InputError(f"{self} cannot be streamed. Draw its paths with Custom.")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "listing"}
