"""A method's first calls, which show what kind of answer it gives and how the level reaches it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..errors import InputError
from ..scenarios.base import Array
from .calling import HOPELESS_AFTER, Caller
from .isolation import breakages
from .levels import CONFIDENCE, SIGNIFICANCE
from .reading.base import Answer, Reader

__tracebackhide__ = True

MOST_UNSETTLED = 20
"""The first answer settles most questions. After so many that do not, none is likely to."""


@dataclass(frozen=True)
class FirstCalls:
    """A method's results on its first datasets. Each call is made when needed, and only once.

    Parameters
    ----------
    caller
        The method and its datasets.
    levels
        The levels that are asked for, from the lowest up.
    """

    caller: Caller
    levels: Sequence[float]
    _results: dict[tuple[int, float | None], Any] = field(default_factory=dict)

    @property
    def size(self) -> int | None:
        """1 if it is vectorized, and so gets batches of one dataset."""
        return 1 if self.caller.estimator.vectorized else None

    @property
    def told_level(self) -> bool:
        return bool(self.caller.arguments.level)

    @property
    def second_level(self) -> float:
        """A level far enough above the lowest for bounds to move."""
        return max(self.levels[-1], round((1 + self.levels[0]) / 2, 12))

    def returned(self, index: int, level: float) -> Any:
        """What it returns on one of the first datasets. None if it raises."""
        caller, key = self.caller, (index, level if self.told_level else None)
        if key not in self._results:
            values, seed = caller.values(caller.alone(index)), caller.datasets.estimator_seed(index)
            self._results[key] = None
            # The run itself will meet the same exception, and report it.
            with suppress(*breakages()):
                self._results[key] = caller.call(values, level, seed)
        return self._results[key]

    def truth(self, index: int) -> Array:
        return self.caller.alone(index).truth

    def results(self) -> Iterator[tuple[int, Any]]:
        """The first datasets on which it returns something at the lowest level, and what."""
        calls = (
            (index, self.returned(index, self.levels[0]))
            for index in range(self.caller.datasets.at_most(HOPELESS_AFTER))
        )
        return ((index, result) for index, result in calls if result is not None)

    def read(self, reader: Reader, index: int, result: Any, level: float) -> Answer | None:
        """The answer in a result for that dataset. None if there is none."""
        truth = self.truth(index)
        with suppress(*breakages()):
            return reader.read(result, level, self.size, truth if self.size else truth[0])
        return None

    def answers(self, reader: Reader) -> Iterator[tuple[int, Any, Answer]]:
        """The first few readable results at the lowest level, each with its index and answer."""
        readable = (
            (index, result, answer)
            for index, result in self.results()
            if (answer := self.read(reader, index, result, self.levels[0])) is not None
        )
        return islice(readable, MOST_UNSETTLED)

    def settle(
        self, reader: Reader, *, stated: bool, stated_as: str
    ) -> tuple[Caller, tuple[float, ...]]:
        """Make sure that every answer will be judged at the level for which it was made.

        Parameters
        ----------
        reader
            What reads the method's results.
        stated
            Whether the user gave the levels.
        stated_as
            How they would give one, such as ``"levels=0.95"``.

        Returns
        -------
        The caller to use from now on, and the levels to check.

        Raises
        ------
        InputError
            If the level neither reaches the method nor is known.
        """
        caller, levels = self.caller, tuple(self.levels)
        if caller.arguments.optional_alpha and self._result_takes_level(reader):
            # The level has a way in, and this alpha may be a dispersion or a penalty.
            untold = replace(caller.arguments, level={}, optional_alpha=False)
            return replace(caller, arguments=untold), levels
        if self.told_level or not self._has_fixed_level(reader):
            return caller, levels
        return caller, (self._fixed_level(stated, stated_as),)

    def _result_takes_level(self, reader: Reader) -> bool:
        """Whether one result is seen to give different answers at two levels."""
        for index, result, answer in self.answers(reader):
            other = self.read(reader, index, result, self.second_level)
            if other is None or not reader.follows_level(result):
                return False
            if not all(map(partial(np.array_equal, equal_nan=True), answer, other)):
                return True
            # Only an interval without width has a reason to stand still.
            if reader.parts[:2] != ("lower", "upper") or np.any(answer[0] < answer[1]):
                return False
        return False

    def _has_fixed_level(self, reader: Reader) -> bool:
        """False too if nothing is readable, which the run will report."""
        first = islice(self.answers(reader), 1)
        return any(not reader.follows_level(result) for _, result, _ in first)

    def _fixed_level(self, stated: bool, stated_as: str) -> float:
        """The one level of a method that is not told any."""
        name, arguments = self.caller.estimator.name, self.caller.arguments
        asked = ", ".join(f"{level:g}" for level in self.levels)
        if (bound := arguments.bound_level) is not None:
            if stated and tuple(self.levels) != (bound,):
                raise InputError(
                    f"{name} has its level bound to {bound:g} (α = {1 - bound:g}), and the check "
                    f"asks for {asked}. Leave out one of the two."
                )
            return bound
        if drawn := {*CONFIDENCE, *SIGNIFICANCE} & {*arguments.data}:
            raise InputError(
                f"{name} is never told the level, since {self.caller.datasets.scenario} draws a "
                f"value named {min(drawn)}, and that fills the argument. Rename it in the draw."
            )
        if stated and len(self.levels) == 1:
            return self.levels[0]
        where = f"at each of {asked}" if stated else "at one that you did not state"
        raise InputError(
            f"{name} is never told the level, so its answers cannot be judged {where}. Give it an "
            "argument named confidence_level or alpha (**kwargs gets neither), or state the one "
            f"that it uses, as in {stated_as}."
        )
