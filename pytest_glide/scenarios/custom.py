"""A scenario made from any function that draws one dataset."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from math import inf
from numbers import Real
from typing import Any, Self

import numpy as np

from ..errors import InputError, number
from .base import Columns, Scenario
from .copying import is_plain_data, snapshot, unchanged
from .describing import describe, describe_by_value, tidy
from .names import default_name


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Custom(Scenario):
    """A scenario made from any function that draws one dataset.

    Parameters
    ----------
    draw : callable
        ``draw(rng, **parameters)`` returns a dict, whose values become the method's arguments.
    truth : optional
        A number; a list, array, Series or dict of numbers; a label; or a function of any of the
        parameters that gives one of these. Leave it out if there is none, or if it differs
        between datasets and ``draw`` returns it under ``"truth"``.
    **parameters
        Passed to ``draw``. They can be swept, and with the name of ``draw`` they seed the datasets.

    Examples
    --------
    >>> def flips(rng, n, p):
    ...     return {"heads": rng.binomial(n, p)}
    >>> Custom(flips, truth=lambda p: p, n=40, p=0.1)
    Custom[flips](n=40, p=0.1, truth=0.1)
    """

    function: Callable[..., Any]
    given_truth: Any
    values: Mapping[str, Any]
    _kind = "Custom"

    def __init__(
        self, draw: Callable[..., Mapping[str, Any]], truth: Any = None, **parameters: Any
    ) -> None:
        self._define(draw, ("rng",), truth, parameters)

    def _define(
        self, function: Any, leading: tuple[str, ...], truth: Any, parameters: Mapping[str, Any]
    ) -> None:
        try:
            signature(function).bind(*leading, **parameters)
        except TypeError as error:
            call = ", ".join([*leading, *(f"{name}=..." for name in parameters)])
            raise InputError(
                f"{self._kind} cannot call {default_name(function)}({call}): {error}."
            ) from None
        object.__setattr__(self, "function", function)
        object.__setattr__(self, "given_truth", truth)
        object.__setattr__(self, "values", {key: tidy(value) for key, value in parameters.items()})
        if isinstance(self.truth, Real):
            number("truth", self.truth, -inf, inf)

    @cached_property
    def truth(self) -> Any:
        if not callable(self.given_truth):
            return self.given_truth
        wanted = signature(self.given_truth)
        takes_all = any(p.kind is p.VAR_KEYWORD for p in wanted.parameters.values())
        values = {k: v for k, v in self.values.items() if takes_all or k in wanted.parameters}
        try:
            wanted.bind(**values)
        except TypeError as error:
            raise InputError(
                f"{self._kind} cannot call truth: {error}. It may take any of the parameters, "
                f"which are: {', '.join(self.values) or 'none'}."
            ) from None
        return self.given_truth(**snapshot(values))

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        return self._as_columns(self._datasets(rng, size))

    def _as_columns(self, datasets: list[dict[str, Any]]) -> Columns:
        names = datasets[0].keys()
        if not all(map(names.__eq__, map(dict.keys, datasets))):
            raise InputError(f"The draw of {self} must return the same names every time.")
        if "truth" in datasets[0] and self.given_truth is not None:
            raise InputError(
                f'{self} needs one truth: either pass truth=, or have draw return it under "truth".'
            )
        return {name: [dataset[name] for dataset in datasets] for name in datasets[0]}

    def draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        return self.sample(rng, size)

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.values)

    @property
    def written(self) -> frozenset[str]:
        return frozenset(self.values)

    @property
    def shown(self) -> dict[str, Any]:
        return dict(sorted(self.values.items()))

    @property
    def shown_last(self) -> dict[str, Any]:
        truth = self.truth
        if isinstance(truth, Real):
            return {"truth": float(truth)}
        # A Series is described with its names.
        return {} if truth is None else {"truth": dict(truth) if hasattr(truth, "keys") else truth}

    @cached_property
    def family(self) -> str:
        return f"{self._kind}[{describe(self.function)}]"

    @property
    def _name_by_value(self) -> str:
        return f"{self._kind}[{describe_by_value(self.function)}]"

    def _identifying(self, name: str, value: Any) -> str:
        return describe_by_value(value)

    def _contents(self) -> list[Any]:
        return [self.function, self.values, self.shown_last]

    def __repr__(self) -> str:
        return str(self)

    def _with(self, changes: Mapping[str, Any]) -> Self:
        return type(self)(self.function, self.given_truth, **{**self.values, **changes})

    def _datasets(self, rng: np.random.Generator, size: int) -> list[dict[str, Any]]:
        """They share the generator and one copy of the parameters, unless that would link them.

        It would if the draw changes its parameters, or returns an object that may hold ``rng``.
        """
        state, shared = rng.bit_generator.state, snapshot(self.values)
        datasets: list[dict[str, Any]] = []
        for count in filter(None, (1, size - 1)):
            drawn = [self._dataset(rng, shared) for _ in range(count)]
            if not (is_plain_data(drawn) and unchanged(shared, self.values)):
                rng.bit_generator.state = state
                return [self._dataset(own, snapshot(self.values)) for own in rng.spawn(size)]
            datasets += drawn
        return datasets

    def _dataset(self, rng: np.random.Generator, values: Mapping[str, Any]) -> dict[str, Any]:
        dataset = self.function(rng, **values)
        if type(dataset) is not dict and not isinstance(dataset, Mapping):
            raise InputError(
                f"The draw of {self} returned a {type(dataset).__name__}. It must return a "
                'dict from argument names to values, such as {"sample": values}.'
            )
        return {name: snapshot(value) for name, value in dataset.items()}
