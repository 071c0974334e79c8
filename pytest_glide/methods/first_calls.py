"""A method's first calls, which show what kind of answer it gives."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..claims.base import Claim
from ..scenarios.base import Array
from .calling import HOPELESS_AFTER, Caller


@dataclass(frozen=True)
class FirstCalls:
    caller: Caller
    levels: Sequence[float]
    _results: dict[tuple[int, float], Any] = field(default_factory=dict)

    @property
    def size(self) -> int | None:
        return 1 if self.caller.estimator.vectorized else None

    @property
    def told_level(self) -> bool:
        return bool(self.caller.arguments.level)

    def returned(self, index: int, level: float) -> Any:
        caller, key = self.caller, (index, level if self.told_level else 0)
        if key not in self._results:
            values, seed = caller.values(caller.alone(index)), caller.datasets.estimator_seed(index)
            self._results[key] = None
            random.seed(seed)
            # The run itself will meet the same exception, and report it.
            with suppress(Exception, SystemExit):
                self._results[key] = caller.call(values, level, seed)
        return self._results[key]

    def truth(self, index: int) -> Array:
        return self.caller.alone(index).truth

    def results(self) -> Iterator[tuple[int, Any]]:
        calls = (
            (index, self.returned(index, self.levels[0]))
            for index in range(self.caller.datasets.at_most(HOPELESS_AFTER))
        )
        return ((index, result) for index, result in calls if result is not None)

    def first_call(self) -> Caller:
        """Make it, and return the caller with what that showed."""
        seed = self.caller.datasets.estimator_seed(0)
        self.returned(0, self.levels[0])
        used = random.getstate() != random.Random(seed).getstate()
        return replace(self.caller, uses_random_module=used)

    def latest(self) -> dict[tuple[int, float], Any]:
        """The one result that no later call can have written over, by its seed and level."""
        (index, level), result = next(reversed(self._results.items()))
        return (
            {} if result is None else {(self.caller.datasets.estimator_seed(index), level): result}
        )

    def has_fixed_level(self, claim: Claim) -> bool:
        """Whether its answers are readable, but were made without knowing the level."""
        for index, result in () if self.told_level else self.results():
            truth = self.truth(index)
            with suppress(Exception, SystemExit):
                claim.read(result, self.levels[0], self.size, truth if self.size else truth[0])
                return not claim.follows_level(result)
        return False
