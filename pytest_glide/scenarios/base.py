"""What every scenario provides."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from math import inf
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, number, whole
from .describing import describe, tidy

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = Mapping[str, Array | list[Any]]
"""Named values with one entry per dataset. Use a list where the entries differ in shape."""

ALWAYS_SHOWN = ("correlation", "n_labeled", "n_unlabeled")


class Baselines(NamedTuple):
    """Vectorized estimators that are shown beside the method under test."""

    true_only: Callable[..., Any]
    proxy_only: Callable[..., Any]


class Tabulation(NamedTuple):
    """A scenario with so few distinct rows that a dataset is best drawn as counts of them."""

    distinct: Mapping[str, Array]
    rows: int
    draw_counts: Callable[[np.random.Generator, int], Array]


@dataclasses.dataclass(frozen=True, eq=False)
class Scenario(ABC):
    """A source of datasets that knows its truth.

    To add one, write a frozen dataclass with ``truth`` and ``draw``. Its fields can be swept.
    """

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _like(field, getattr(self, field.name)))

    @property
    @abstractmethod
    def truth(self) -> float:
        """The value that intervals should hold, unless ``draw`` returns a ``"truth"`` column."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        """Draw ``size`` datasets. The names become an estimator's arguments."""

    def draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        """Draw the split arrays with labels in order of arrival, for ``Stream``."""
        raise InputError(
            f"{self} cannot be streamed: its labels do not arrive uniformly at random. "
            "Use Binary, Gaussian, Custom, or Empirical with no design column."
        )

    @property
    def labels(self) -> float | None:
        """The expected number of labelled rows: the n in the effective sample size."""
        return self.parameters.get("n_labeled")

    @property
    def baselines(self) -> Baselines | None:
        return None

    @property
    def constants(self) -> Mapping[str, Any]:
        """Arguments that are the same for every dataset."""
        return {}

    @property
    def tabulation(self) -> Tabulation | None:
        return None

    @property
    def default_correlations(self) -> list[float]:
        """The default sweep, if there is a ``correlation`` field."""
        return [tenth / 10 for tenth in range(10)]

    @property
    def parameters(self) -> dict[str, Any]:
        """The fields that can be swept."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def vary(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def family(self) -> str:
        """The name that the points of a sweep share."""
        return type(self).__name__

    @property
    def shown(self) -> dict[str, Any]:
        """The parameters that identify it. Most defaults are left out."""
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        return {
            name: value
            for name, value in self.parameters.items()
            if name in ALWAYS_SHOWN or describe(value) != describe(defaults[name])
        }

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={describe(value)}" for name, value in self.shown.items())
        return f"{self.family}({arguments})"


def _like(field: dataclasses.Field[Any], value: Any) -> Any:
    """Give a value the type of its field, so that 0, 0.0 and np.float64(0) are one scenario."""
    value = tidy(value)
    if field.type in (float, "float"):
        real = number(field.name, value, -inf, inf, closed=True)
        return round(real, 12) + 0.0 if field.name == "correlation" else real
    if field.type in (int, "int"):
        return whole(field.name, value, -(2**63), 2**63)
    if isinstance(field.default, tuple):
        return tuple(tidy(item) for item in (value if np.iterable(value) else [value]))
    return value
