"""What the built-in scenarios share: each is a population with a sampler."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..errors import MAX_ROWS, InputError, number, whole
from .base import Baselines, Columns, Draw, Scenario, Tabulation


class Sampler(Protocol):
    """Draws rows from a population, and chooses which of them are labelled."""

    def draw(self, rng: np.random.Generator, size: int) -> Columns: ...

    @property
    def arrivals(self) -> Draw | None:
        """Draws the split arrays in order of arrival, if labels are chosen uniformly."""

    @property
    def baselines(self) -> Baselines: ...

    @property
    def tabulation(self) -> Tabulation | None: ...


class Designed(Scenario):
    def __post_init__(self) -> None:
        super().__post_init__()
        # Building the sampler now refuses bad fields where they were written.
        _ = self.sampler

    def __getstate__(self) -> dict[str, Any]:
        # The sampler holds closures, which cannot be pickled, and is rebuilt on first use.
        return {name: value for name, value in vars(self).items() if name != "sampler"}

    @abstractmethod
    def build(self) -> Sampler: ...

    @cached_property
    def sampler(self) -> Sampler:
        return self.build()

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        return self.sampler.draw(rng, size)

    def draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        if self.sampler.arrivals is None:
            return super().draw_arrivals(rng, size)
        if self._overrides_draw:
            return _in_order_of_rows(self.sample(rng, size))
        return self.sampler.arrivals(rng, size)

    @property
    def baselines(self) -> Baselines:
        return self.sampler.baselines

    @property
    def tabulation(self) -> Tabulation | None:
        return None if self._overrides_draw else self.sampler.tabulation

    @property
    def constants(self) -> Mapping[str, Any]:
        quantile = self.parameters.get("quantile")
        return {} if quantile is None else {"quantile": quantile}

    @property
    def is_built_in(self) -> bool:
        return self._is_ours

    @property
    def _overrides_draw(self) -> bool:
        """If so, the sampler's short cuts would give other data than ``draw``."""
        return type(self).draw is not Designed.draw


def _in_order_of_rows(columns: Columns) -> Columns:
    """Labels arrive as they stand among the rows."""
    rest = dict(columns)
    if not {"y_true", "y_proxy"} <= rest.keys():
        return rest
    rows = zip(rest.pop("y_true"), rest.pop("y_proxy"), strict=True)
    splits = [(y[~np.isnan(y)], f[~np.isnan(y)], f[np.isnan(y)]) for y, f in rows]
    if len({len(labels) for labels, _, _ in splits}) > 1:
        raise InputError("To be streamed, every dataset must have the same number of labels.")
    names = ("y_labeled", "proxy_labeled", "proxy_unlabeled")
    return dict(zip(names, map(np.array, zip(*splits, strict=True)), strict=True)) | rest


def total_rows(n_labeled: int, n_unlabeled: int, quantile: float | None = None) -> int:
    """Check the fields that most scenarios have."""
    if quantile is not None:
        number("quantile", quantile, 0, 1)
    whole("n_labeled", n_labeled, 2, MAX_ROWS)
    whole("n_unlabeled", n_unlabeled, 2, MAX_ROWS)
    return whole("The number of rows", n_labeled + n_unlabeled, 4, MAX_ROWS)
