"""Reading posterior draws. Only a few numbers are kept of them, however many there are."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...scenarios.base import Array
from ...scenarios.truth import Truth
from ..first_calls import FirstCalls
from .base import Answer, Unreadable, WrongShape
from .numbers import as_array, kind
from .tables import labels_of

__tracebackhide__ = True

FEWEST_DRAWS = 20
"""With fewer, a rank cannot tell the outer 5% of a posterior from the rest."""
STRETCHES = 5
"""How far the means of so many stretches of the draws differ shows their autocorrelation."""


@dataclass(frozen=True)
class DrawsReader:
    """Reads where the truth lies among the draws, and their mean and spread.

    The last part, ``mc_se``, is the Monte Carlo error of that mean, by batch means.

    Parameters
    ----------
    shape
        That of the truth.
    names
        The truth's names, if it has any. Variables are matched to them, and others are left out.

    Examples
    --------
    >>> below, equal, draws, *_ = DrawsReader().read(range(100), 0.95, None, 30)
    >>> int(below), int(equal), int(draws)
    (30, 1, 100)
    """

    parts: ClassVar[tuple[str, ...]] = ("below", "equal", "draws", "mean", "sd", "mc_se")

    shape: tuple[int, ...] = ()
    names: tuple[str, ...] = ()

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        draws = self._draws(returned, size)
        count = len(draws)
        length = count // STRETCHES
        stretches = draws[: length * STRETCHES].reshape(STRETCHES, length, *draws.shape[1:])
        with np.errstate(invalid="ignore", over="ignore"):
            return (
                (draws < truth).sum(axis=0, dtype=float),
                (draws == truth).sum(axis=0, dtype=float),
                np.full(draws.shape[1:], float(count))[()],
                draws.mean(axis=0),
                draws.std(axis=0, ddof=1),
                stretches.mean(axis=1).std(axis=0, ddof=1) / np.sqrt(STRETCHES),
            )

    def follows_level(self, returned: Any) -> bool:
        return False

    def _draws(self, returned: Any, size: int | None) -> Array:
        """With the draws on the first axis, and then the axes of the truth."""
        leading = () if size is None else (size,)
        variables = _variables(returned)
        array = _array(returned) if variables is None else self._chosen(variables, len(leading))
        if array.dtype.kind not in "bfiu":
            raise Unreadable(f"returns {kind(returned)} in place of posterior draws")
        each = array.shape[len(leading) + 1 :]
        is_one_number = {each, self.shape} <= {(), (1,)}
        fits = array.ndim > len(leading) and array.shape[: len(leading)] == leading
        if not (fits and (each == self.shape or is_one_number)):
            wanted = ", ".join(map(str, [*leading, "draws", *self.shape]))
            raise WrongShape.of(
                f"{array.shape} in place of ({wanted}). Put the draws of all chains on one axis"
            )
        if (count := array.shape[len(leading)]) < FEWEST_DRAWS:
            raise Unreadable(f"returns {count} draws, and a rank needs at least {FEWEST_DRAWS}")
        array = array.astype(float).reshape(*leading, count, *self.shape)
        return np.moveaxis(array, len(leading), 0)

    def _chosen(self, variables: dict[str, Array], axis: int) -> Array:
        """The variables that the truth names. ``axis`` is that of the draws."""
        if not self.names:
            if len(variables) == 1:
                return next(iter(variables.values()))
            raise Unreadable(
                f"returns draws of {', '.join(list(variables)[:12])}, and the truth does not say "
                "which are its own. Give the truth as a dict with those names"
            )
        entries = dict(variables)
        for name, values in variables.items():
            for index in np.ndindex(values.shape[axis + 1 :]):
                entries[f"{name}[{','.join(map(str, index))}]"] = values[(..., *index)]
        for name in self.names:
            if name not in entries:
                raise Unreadable(
                    f"returns no draws named {name!r}: it has {', '.join(list(variables)[:12])}. "
                    "Give the truth the same names, with beta[0] for an entry of beta"
                )
        return np.moveaxis(as_array([entries[name] for name in self.names]), 0, -1)


def draws_reader(truth: Truth) -> DrawsReader:
    return DrawsReader(truth.value.shape, truth.names if truth.labels else ())


def returns_draws(first: FirstCalls, truth: Truth) -> bool:
    """Whether the first result is a sample of fractional numbers, and so no list of labels."""
    index, result = next(first.results(), (0, None))
    answer = first.read(draws_reader(truth), index, result, first.levels[0])
    return answer is not None and (truth.value.dtype.kind == "f" or _has_floats(result))


def _has_floats(result: Any) -> bool:
    return _variables(result) is not None or _array(result).dtype.kind == "f"


def _variables(returned: Any) -> dict[str, Array] | None:
    """By name, from ArviZ, a dict or a data frame. None for an array."""
    posterior = getattr(returned, "posterior", None)
    found: Any = posterior if hasattr(posterior, "data_vars") else returned
    if hasattr(found, "data_vars"):
        return {str(name): _array(found[name]) for name in found.data_vars}
    labels = labels_of(found)
    is_series = getattr(found, "ndim", None) == 1
    if labels is None or is_series or labels == list(range(len(labels))):
        return None
    return {str(label): _array(found[label]) for label in labels}


def _array(values: Any) -> Array:
    """xarray names its axes, so that its chains can be put end to end."""
    axes = [axis for axis in ("chain", "draw", "sample") if axis in getattr(values, "dims", ())]
    if not axes:
        return as_array(values)
    array = as_array(values.transpose(*axes, ...))
    return array.reshape(-1, *array.shape[len(axes) :])
