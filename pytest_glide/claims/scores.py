"""What a claim makes of each answer, and the check that those scores are usable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..methods.answers import Fault
from ..scenarios.base import Array

MASS = 1e15
"""Listed outcomes are weighed as a sample of this size would hold them, which has no error."""


@dataclass(frozen=True)
class Scores:
    """What a claim makes of a batch of answers.

    Each array has the datasets on its first axis. If the claim has several coordinates, each has
    those on its second.

    Parameters
    ----------
    missed : array
        Where the claim came out wrong: a miss, a false rejection, a change that went unseen.
        A fraction from 0 to 1 is the share that came out wrong, and the mean is judged.
    size : array, optional
        A width, or whatever stands in for it.
    deviation : array, optional
        The point estimate less the truth.
    summed : dict of arrays, optional
        Further events and values, of which ``tally.total(name)`` gives the sum.
    kept : dict of arrays, optional
        Further numbers, of which ``tally.kept(name)`` gives the first 50,000.
    mask : array of bool, optional
        The datasets on which the claim is judged, if it is about a subgroup.

    Examples
    --------
    >>> import numpy as np
    >>> lower, upper, truth = np.array([0.0, 2.0]), np.array([2.0, 3.0]), 1.0
    >>> Scores(missed=(truth < lower) | (upper < truth), size=upper - lower).missed
    array([False,  True])
    """

    missed: Array
    size: Array | None = None
    deviation: Array | None = None
    summed: Mapping[str, Array] = field(default_factory=dict)
    kept: Mapping[str, Array] = field(default_factory=dict)
    mask: Array | None = None


class Guidance(NamedTuple):
    """What a guide made of the same datasets, and of further ones. Each has a row a coordinate."""

    is_guided: Array
    predicted: Array
    """Whether it expects a miss on each dataset of the span, broken or not."""
    further: int
    """How many further datasets it saw, which the method never does."""
    further_misses: Array


@dataclass(frozen=True)
class Scored:
    """One method's scores on a span of datasets at one level: what a criterion summarises.

    Attributes
    ----------
    scores : Scores
        Those of the usable replications. Here each array has the shape (coordinates, datasets).
    rows : array
        The indices of the usable replications, in order.
    faults : list
        The replications that broke.
    start : int
        The index of the span's first dataset.
    """

    scores: Scores
    rows: Array
    faults: Sequence[Fault]
    start: int
    chances: Array | None = None
    """If the outcomes are listed, the probability of every one."""
    costs: Array | None = None
    """If the scenario draws a cost, that of each dataset of the span."""
    guidance: Guidance | None = None

    @property
    def replications(self) -> int:
        return len(self.rows) + len(self.faults)

    @cached_property
    def weights(self) -> Array | None:
        """How much each score counts. None if each counts once."""
        if self.chances is None:
            return self.scores.mask
        masses = np.broadcast_to(MASS * self.chances[self.rows], self.scores.missed.shape)
        return masses if self.scores.mask is None else masses * self.scores.mask

    @cached_property
    def usable_mass(self) -> Array:
        """The number of usable replications that are judged, for each coordinate."""
        if self.weights is None:
            return np.full(len(self.scores.missed), float(len(self.rows)))
        return np.asarray(self.weights.sum(axis=1, dtype=float))

    @cached_property
    def broken_mass(self) -> float:
        if self.chances is None:
            return len(self.faults)
        return MASS * float(self.chances[[fault.replication for fault in self.faults]].sum())

    @cached_property
    def missed_mass(self) -> Array:
        """Broken replications count as misses too."""
        return self.total(self.scores.missed) + self.broken_mass

    def total(self, values: Array) -> Array:
        """The sum over the datasets, for each coordinate. It heeds any mask and any chances."""
        if self.weights is not None:
            weights = self.weights.reshape(self.weights.shape + (1,) * (values.ndim - 2))
            return np.asarray((np.where(weights > 0, values, 0) * weights).sum(axis=1, dtype=float))
        if values.dtype == bool and values.shape[:-1] == (1,):
            # Along an axis, NumPy would first turn every entry into an integer.
            return np.array([np.count_nonzero(values)], float)
        return np.asarray(values.sum(axis=1, dtype=float))


def by_coordinate(given: Scores | Sequence[Scores], datasets: int, coordinates: int) -> Scores:
    """Check what a claim's ``score`` returned, and put the coordinates on the first axis."""
    listed = [given] if isinstance(given, Scores) else given
    if not (isinstance(listed, Sequence) and all(isinstance(each, Scores) for each in listed)):
        raise InputError(f"A claim's score must return Scores, not {type(given).__name__}.")
    parts = [_turned(each, datasets) for each in listed]
    found = sum(len(part.missed) for part in parts)
    if found != coordinates:
        raise InputError(
            f"A claim has {coordinates} coordinates, but its score gives scores for {found}."
        )
    scores = parts[0] if len(parts) == 1 else _combined(parts, lambda _, each: np.vstack(each))
    _require_shares(scores.missed)
    if scores.mask is not None and scores.mask.dtype != bool:
        raise InputError("The mask of Scores must be True or False for each dataset.")
    return scores


def _turned(scores: Scores, datasets: int) -> Scores:
    leading = (datasets, *np.shape(scores.missed)[1:2])

    def turn(name: str, arrays: Sequence[Array]) -> Array:
        array = np.asarray(arrays[0])
        may_have_more_axes = name in scores.summed or name in scores.kept
        if (array.shape[: len(leading)] if may_have_more_axes else array.shape) != leading:
            raise InputError(
                f"In a claim's Scores for {datasets} datasets, {name} has shape {array.shape} in "
                f"place of {leading}. Score every dataset, and pick a subgroup with mask=."
            )
        return array[None] if len(leading) == 1 else np.ascontiguousarray(array.swapaxes(0, 1))

    return _combined([scores], turn)


def _combined(parts: Sequence[Scores], combine: Callable[[str, Sequence[Array]], Array]) -> Scores:
    def of(name: str) -> Array | None:
        arrays = [getattr(part, name) for part in parts]
        return None if arrays[0] is None else combine(name, arrays)

    return Scores(
        combine("missed", [part.missed for part in parts]),
        of("size"),
        of("deviation"),
        {name: combine(name, [part.summed[name] for part in parts]) for name in parts[0].summed},
        {name: combine(name, [part.kept[name] for part in parts]) for name in parts[0].kept},
        of("mask"),
    )


def _require_shares(missed: Array) -> None:
    if missed.dtype == bool:
        return
    if missed.dtype.kind not in "fiu" or not ((missed >= 0) & (missed <= 1)).all():
        raise InputError(
            "In a claim's Scores, missed must be True or False, or a share from 0 to 1, for each "
            "dataset."
        )
