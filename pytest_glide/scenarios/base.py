"""What every scenario provides."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from math import inf
from numbers import Real
from types import MemberDescriptorType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, number, whole
from .copying import drawn_apart
from .describing import describe, describe_by_value, same_value, tidy

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = Mapping[str, Array | list[Any]]
"""Named values with one entry per dataset. Use a list where the entries differ in shape."""
Draw: TypeAlias = Callable[[np.random.Generator, int], Columns]
Derived: TypeAlias = Mapping[str, Callable[[Mapping[str, Any]], Array | list[Any]]]

ALWAYS_SHOWN = ("correlation", "n_labeled", "n_unlabeled")
FLOAT = (float, "float")


class Baselines(NamedTuple):
    """The two estimators that a scenario's ``baselines`` shows beside the method under test.

    Parameters
    ----------
    true_only : callable
        It uses the labels alone. An effective sample size is measured against it.
    proxy_only : callable
        It takes the proxy for the truth.
    vectorized : bool, optional
        Whether they take many datasets at once. By default each gets batches only if it answers
        them as it does their datasets one by one.

    Examples
    --------
    >>> from glide_estimators import proxy_only, true_only
    >>> Baselines(true_only, proxy_only, vectorized=True).true_only is true_only
    True
    """

    true_only: Callable[..., Any]
    proxy_only: Callable[..., Any]
    vectorized: bool | None = None
    """If this is not said, each gets batches only if it answers them as it does their datasets."""


class Tabulation(NamedTuple):
    """A scenario with so few distinct rows that a dataset is best drawn as counts of them."""

    distinct: Mapping[str, Array]
    rows: int
    draw_counts: Callable[[np.random.Generator, int], Array]


class Listing(NamedTuple):
    """Every dataset that a scenario can give, with its probability."""

    chances: Array
    columns: Columns


class Origin(NamedTuple):
    """How a scenario came to be, which has no bearing on its datasets."""

    written: frozenset[str]
    lineage: tuple[object, ...]
    """A token for each scenario that it was varied from, and last its own."""


@dataclasses.dataclass(frozen=True, eq=False)
class Scenario(ABC):
    """A source of datasets, which knows their truth.

    To add one, write a frozen dataclass with ``draw`` and any ``truth``. Its fields can be swept.
    ``Custom`` does the same for a function that draws one dataset.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from pytest_glide import dataset
    >>> @dataclass(frozen=True)
    ... class Waits(Scenario):
    ...     mean: float = 2.0
    ...     n: int = 30
    ...     @property
    ...     def truth(self):
    ...         return self.mean
    ...     def draw(self, rng, size):
    ...         return {"x": rng.exponential(self.mean, (size, self.n))}
    >>> dataset(Waits(n=5), 0)["x"].shape
    (5,)
    """

    if TYPE_CHECKING:

        @property
        def _origin(self) -> Origin: ...

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Only here can Binary(correlation=0.5) be told from Binary().
        self = super().__new__(cls)
        by_position = [f.name for f in dataclasses.fields(cls) if f.init and not f.kw_only]
        vars(self)["_origin"] = Origin(frozenset([*by_position[: len(args)], *kwargs]), (object(),))
        return self

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            _refuse_ignored_default(type(self), field)
            object.__setattr__(self, field.name, _like(field, getattr(self, field.name)))

    @property
    def truth(self) -> Any:
        """A number, several, or a label. None if there is none, or ``draw`` gives a "truth"."""
        return None

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        """Draw ``size`` datasets. The names become an estimator's arguments."""

    def sample(self, rng: np.random.Generator, size: int) -> Columns:
        """What the engine calls: ``draw``, in memory that no other dataset or later draw shares."""
        return drawn_apart(self.draw, rng, size)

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
    def infers_baselines(self) -> bool:
        """Whether, having none of its own, it gets those that suit the columns that it draws."""
        return True

    @property
    def constants(self) -> Mapping[str, Any]:
        """Arguments that are the same for every dataset."""
        return {}

    @property
    def derived(self) -> Derived:
        """Further columns, as functions of the drawn ones. Each is computed only if asked for."""
        return {}

    @property
    def tabulation(self) -> Tabulation | None:
        return None

    @property
    def listing(self) -> Listing | None:
        return None

    @property
    def default_correlations(self) -> list[float]:
        """The default sweep of a ``correlation`` field. It includes the class's own default."""
        tenths = [tenth / 10 for tenth in range(10)]
        own = self.parameters["correlation"]
        return tenths if own in tenths else [*tenths, own]

    @property
    def share_drawn(self) -> float:
        """The share of a finite population that one dataset takes without replacement."""
        return 0.0

    @property
    def parameters(self) -> dict[str, Any]:
        """The fields that can be swept."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def written(self) -> frozenset[str]:
        """The parameters that were given a value, even if it is their default."""
        return self._origin.written

    def vary(self, **changes: Any) -> Self:
        """Make a copy with other values for some parameters.

        Parameters
        ----------
        **changes
            One new value for each parameter that is named.

        Returns
        -------
        Scenario
            A scenario of the same kind.

        Examples
        --------
        >>> from pytest_glide import Binary
        >>> print(Binary().vary(n_labeled=50))
        Binary(correlation=0.5, n_labeled=50, n_unlabeled=1000)
        """
        current = self.parameters
        for name, value in changes.items():
            _refuse_sweep(name, current.get(name), value)
        varied, (written, lineage) = self._with(changes), self._origin
        vars(varied)["_origin"] = Origin(written.union(changes), (*lineage, object()))
        return varied

    def comes_from(self, other: "Scenario") -> bool:
        """Whether it is the other, was varied from it, or wraps a scenario that was."""
        fields = (getattr(self, field.name) for field in dataclasses.fields(self))
        return other._origin.lineage[-1] in self._origin.lineage or any(
            isinstance(value, Scenario) and value.comes_from(other) for value in fields
        )

    def same_as(self, other: "Scenario") -> bool:
        """Whether it has the other's values, and the very functions that they both name."""
        return type(self) is type(other) and same_value(self._contents(), other._contents())

    def _contents(self) -> list[Any]:
        values = (getattr(self, field.name) for field in dataclasses.fields(self))
        return [value._contents() if isinstance(value, Scenario) else value for value in values]

    def _with(self, changes: Mapping[str, Any]) -> Self:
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

    @property
    def shown_last(self) -> dict[str, Any]:
        """What else its description gives. It has no bearing on the datasets."""
        return {}

    @property
    def identity(self) -> str:
        """With the seed, this decides the datasets: the name, and the parameters by value."""
        texts = (f"{name}={self._identifying(name, value)}" for name, value in self.shown.items())
        return f"{self._name_by_value}({', '.join(texts)})"

    @property
    def is_built_in(self) -> bool:
        """Whether no code of the user's has a part in its datasets."""
        return False

    @property
    def rests_on_labels(self) -> bool:
        """Whether it was made from labelled rows, and so is only as representative as they are."""
        return False

    @property
    def _is_ours(self) -> bool:
        return type(self).__module__.startswith(f"{__package__}.")

    @property
    def _name_by_value(self) -> str:
        return self.family

    def _identifying(self, name: str, value: Any) -> str:
        """Stored seeds rest on how the built-in scenarios, and fields of floats, are written."""
        is_float = any(f.name == name and f.type in FLOAT for f in dataclasses.fields(self))
        return describe(value) if self._is_ours or is_float else describe_by_value(value)

    def __str__(self) -> str:
        return self._description

    @cached_property
    def _description(self) -> str:
        shown = self.shown | self.shown_last
        arguments = ", ".join(f"{name}={describe(value)}" for name, value in shown.items())
        return f"{self.family}({arguments})"


def _refuse_sweep(name: str, current: Any, value: Any) -> None:
    if isinstance(current, Real) and np.iterable(value) and not isinstance(value, str | Mapping):
        raise InputError(
            f"vary gives {name} one value, and it is a number now, unlike {describe(value)}. To "
            f"sweep it, write [scenario.vary({name}=value) for value in ...], or give the values "
            f"to the marker: @pytest.mark.coverage({name}=[...]). If {name} is meant to hold "
            "several numbers, make the scenario with several."
        )


def _refuse_ignored_default(kind: type, field: dataclasses.Field[Any]) -> None:
    default = getattr(kind, field.name, field.default)
    if default is not field.default and not isinstance(default, MemberDescriptorType):
        raise InputError(
            f"{kind.__name__} sets {field.name}, but not as a field, so that would be ignored. "
            f"Decorate the class with @dataclass(frozen=True), and give {field.name} a type."
        )


def _like(field: dataclasses.Field[Any], value: Any) -> Any:
    """Give a value the type of its field, so that 0, 0.0 and np.float64(0) are one scenario."""
    value = tidy(value)
    if field.type in FLOAT:
        real = number(field.name, value, -inf, inf, closed=True)
        return round(real, 12) + 0.0 if field.name == "correlation" else real
    if field.type in (int, "int"):
        return whole(field.name, value, -(2**63), 2**63)
    if isinstance(field.default, tuple):
        return tuple(tidy(item) for item in (value if np.iterable(value) else [value]))
    return value
