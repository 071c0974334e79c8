"""What the built-in scenarios share: a population and a design do the drawing."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import MAX_ROWS, number, whole
from .base import Baselines, Columns, Scenario, Tabulation
from .clusters import ResampledClusters, SimulatedClusters
from .designs import RowDesign

Design = RowDesign | SimulatedClusters | ResampledClusters


class Designed(Scenario):
    def __post_init__(self) -> None:
        super().__post_init__()
        # Building the design now refuses bad fields where they were written.
        _ = self.design

    def __getstate__(self) -> dict[str, Any]:
        # The design holds closures, which cannot be pickled, and is rebuilt on first use.
        return {name: value for name, value in vars(self).items() if name != "design"}

    @abstractmethod
    def build(self) -> Design: ...

    @cached_property
    def design(self) -> Design:
        return self.build()

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        return self.design.draw(rng, size)

    def draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        design = self.design
        if isinstance(design, RowDesign) and design.table.keys() == {"y_true", "y_proxy"}:
            return design.draw_arrivals(rng, size)
        return super().draw_arrivals(rng, size)

    @property
    def baselines(self) -> Baselines:
        return self.design.baselines

    @property
    def tabulation(self) -> Tabulation | None:
        return self.design.tabulation

    @property
    def constants(self) -> Mapping[str, Any]:
        return estimand(self.parameters.get("quantile"))


def estimand(quantile: float | None) -> dict[str, float]:
    return {} if quantile is None else {"quantile": quantile}


def total_rows(n_labeled: int, n_unlabeled: int, quantile: float | None = None) -> int:
    """Check the fields that most scenarios have."""
    if quantile is not None:
        number("quantile", quantile, 0, 1)
    whole("n_labeled", n_labeled, 2, MAX_ROWS)
    whole("n_unlabeled", n_unlabeled, 2, MAX_ROWS)
    return whole("The number of rows", n_labeled + n_unlabeled, 4, MAX_ROWS)
