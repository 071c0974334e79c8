"""A scenario's truth in the one form that claims work with: an array, and perhaps names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from .base import Array


@dataclass(frozen=True, eq=False)
class Truth:
    given: Any
    """The truth as the scenario gave it, or the first one that it drew. None if it has none."""
    is_drawn: bool = False

    @property
    def value(self) -> Array:
        return self.stacked([self.given])[0, ...]

    @property
    def labels(self) -> list[Any] | None:
        """The keys of a dict, or the index of a Series."""
        return list(self.given.keys()) if hasattr(self.given, "keys") else None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.labels or range(self.value.size)))

    @property
    def is_numeric(self) -> bool:
        return self.value.dtype.kind in "fiub"

    def stacked(self, truths: Sequence[Any] | Array) -> Array:
        """Truths like this one along a first axis, with their coordinates in its order."""
        labels = self.labels
        try:
            if labels is not None:
                truths = [[truth[label] for label in labels] for truth in truths]
            array = np.array(truths)
            if array.dtype.kind in "US":
                # NumPy would turn the numbers among such labels into text.
                array = np.array(truths, dtype=object)
        except (KeyError, ValueError, TypeError, IndexError):
            raise InputError(
                f"Every truth must have the coordinates of the first, {self.given!r}."
            ) from None
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise InputError("A truth is NaN. Every dataset needs a known one.")
        return array

    def as_given(self, truth: Any) -> Any:
        """One of the stacked truths in the user's own type, for their ``contains``."""
        if isinstance(self.given, Mapping):
            return dict(zip(self.given, truth.tolist(), strict=True))
        if self.labels is not None:
            return type(self.given)(truth, self.labels)
        if isinstance(truth, np.ndarray):
            return truth.copy()
        return truth.item() if isinstance(truth, np.generic) else truth
