"""What a method said about consecutive datasets, as plain numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..scenarios.base import Array


class Fault(NamedTuple):
    """A replication that gave no usable answer."""

    replication: int
    what: str
    """Completes the sentence "The method ..."."""
    raised: bool = False
    trace: str = ""
    numbers: tuple[float, ...] = ()
    """If it could be read, and each part is one number: those, and then the truth."""


class Answers(NamedTuple):
    """The answers at one level for the datasets with these indices, and the faults of the rest."""

    rows: Array
    parts: Sequence[Array]
    """Such as the lower and the upper bounds. Each has the datasets on its first axis."""
    truth: Array
    faults: list[Fault]

    @property
    def replications(self) -> int:
        return len(self.rows) + len(self.faults)

    def between(self, start: int, stop: int) -> "Answers":
        within = slice(*np.searchsorted(self.rows, [start, stop]))
        return Answers(
            self.rows[within],
            [part[within] for part in self.parts],
            self.truth[within],
            [fault for fault in self.faults if start <= fault.replication < stop],
        )


NO_ANSWERS = Answers(np.zeros(0, int), [], np.zeros(0), [])


def joined(consecutive: Sequence[Answers]) -> Answers:
    faults = [fault for each in consecutive for fault in each.faults]
    usable = [each for each in consecutive if len(each.rows)] or [NO_ANSWERS]
    if len(usable) == 1:
        return usable[0]._replace(faults=faults)
    rows, parts, truth, _ = zip(*usable, strict=True)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return Answers(np.concatenate(rows), columns, np.concatenate(truth), faults)


def joined_by_level(consecutive: Sequence[Sequence[Answers]]) -> list[Answers]:
    return [joined(at_level) for at_level in zip(*consecutive, strict=True)]
