"""A scenario made from any function that draws one dataset."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from math import inf, nan
from typing import Any, Self

import numpy as np

from ..errors import InputError, number
from ..names import default_name
from .base import Columns, Scenario
from .describing import tidy


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Custom(Scenario):
    """``draw(rng, **parameters)`` returns a dict whose values become the estimator's arguments.

    ``truth`` is a number, or a function of any of the parameters. If it differs between datasets,
    leave it out and have ``draw`` return it under ``"truth"``.
    """

    draw_one: Callable[..., Mapping[str, Any]]
    given_truth: float | Callable[..., float] | None
    values: Mapping[str, Any]

    def __init__(
        self,
        draw: Callable[..., Mapping[str, Any]],
        truth: float | Callable[..., float] | None = None,
        **parameters: Any,
    ) -> None:
        try:
            signature(draw).bind(None, **parameters)
        except TypeError as error:
            call = ", ".join(["rng", *(f"{name}=..." for name in parameters)])
            raise InputError(f"Custom cannot call draw({call}): {error}.") from None
        object.__setattr__(self, "draw_one", draw)
        object.__setattr__(self, "given_truth", truth)
        object.__setattr__(self, "values", {key: tidy(value) for key, value in parameters.items()})
        if truth is not None:
            number("truth", self.truth, -inf, inf)

    @property
    def truth(self) -> float:
        if not callable(self.given_truth):
            return nan if self.given_truth is None else self.given_truth
        wanted = signature(self.given_truth).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
        return self.given_truth(
            **{k: v for k, v in self.values.items() if takes_all or k in wanted}
        )

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        datasets = [self.draw_one(rng, **self.values) for _ in range(size)]
        for dataset in datasets:
            if not isinstance(dataset, Mapping):
                raise InputError(
                    f"The draw of {self} returned a {type(dataset).__name__}. It must return a "
                    'dict from argument names to values, such as {"sample": values}.'
                )
            if dataset.keys() != datasets[0].keys():
                raise InputError(f"The draw of {self} must return the same names every time.")
        if ("truth" in datasets[0]) == (self.given_truth is not None):
            raise InputError(
                f'{self} needs one truth: either pass truth=, or have draw return it under "truth".'
            )
        return {name: [dataset[name] for dataset in datasets] for name in datasets[0]}

    draw_arrivals = draw

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.values)

    @property
    def shown(self) -> dict[str, Any]:
        return dict(sorted(self.values.items()))

    @property
    def family(self) -> str:
        return f"Custom[{default_name(self.draw_one)}]"

    def vary(self, **changes: Any) -> Self:
        return type(self)(self.draw_one, self.given_truth, **(self.parameters | changes))

    def __repr__(self) -> str:
        return str(self)
