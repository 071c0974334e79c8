"""Labels that arrive one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import MAX_STEPS, InputError, whole
from . import baselines
from .base import Baselines, Columns, Scenario
from .custom import Custom
from .designed import Designed

OWN_FIELDS = ("start", "growing")


@dataclass(frozen=True)
class Stream(Scenario):
    """Judge whole paths: a hit holds the truth at every label count from ``start`` on.

    With ``growing``, the unlabelled rows arrive in step with the labels, and the argument
    ``pool_sizes`` says how many of them each step may use.
    """

    scenario: Scenario
    start: int = 40
    growing: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.scenario, Scenario):
            raise InputError(
                f"Stream wraps a scenario, as in Stream(Binary()), not {self.scenario!r}."
            )
        whole("The number of steps", self.steps, 1, MAX_STEPS)
        if not 1 <= self.start <= self.steps:
            raise InputError(
                f"start={self.start} lies outside the stream's steps, 1 to {self.steps}. "
                "Change start, or give the scenario more labels."
            )
        if self.growing and "proxy_unlabeled" not in self._example:
            raise InputError("growing=True needs a scenario that draws proxy_unlabeled.")

    @cached_property
    def steps(self) -> int:
        arrivals = self._example.get("y_labeled", next(iter(self._example.values()), ()))
        return len(arrivals)

    @property
    def truth(self) -> float:
        return self.scenario.truth

    @property
    def labels(self) -> float:
        return self.steps

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        return self.scenario.draw_arrivals(rng, size)

    def sample(self, rng: np.random.Generator, size: int) -> Columns:
        ours = type(self.scenario).draw_arrivals in (Designed.draw_arrivals, Custom.draw_arrivals)
        if ours and type(self).draw is Stream.draw:
            return self.draw(rng, size)
        return super().sample(rng, size)

    @property
    def constants(self) -> Mapping[str, Any]:
        if not self.growing:
            return self.scenario.constants
        pool = len(self._example["proxy_unlabeled"])
        sizes = -(-np.arange(1, self.steps + 1) * pool // self.steps)
        return {**self.scenario.constants, "pool_sizes": sizes}

    @property
    def baselines(self) -> Baselines | None:
        if self.scenario.baselines is None:
            return None
        quantile = self.scenario.constants.get("quantile")
        if quantile is None:
            return baselines.SEQUENCES
        return baselines.quantile_sequences(quantile, self._example["y_labeled"])

    @property
    def parameters(self) -> dict[str, Any]:
        return self.scenario.parameters | {"start": self.start, "growing": self.growing}

    @property
    def shown(self) -> dict[str, Any]:
        growing = {"growing": True} if self.growing else {}
        return self.scenario.shown | {"start": self.start} | growing

    @property
    def family(self) -> str:
        return f"Stream of {self.scenario.family}"

    @property
    def shown_last(self) -> dict[str, Any]:
        return self.scenario.shown_last

    @property
    def written(self) -> frozenset[str]:
        return self.scenario.written | super().written.intersection(OWN_FIELDS)

    @property
    def default_correlations(self) -> list[float]:
        return self.scenario.default_correlations

    @property
    def share_drawn(self) -> float:
        return self.scenario.share_drawn

    def _with(self, changes: Mapping[str, Any]) -> Self:
        own = {name: value for name, value in changes.items() if name in OWN_FIELDS}
        wrapped = {name: value for name, value in changes.items() if name not in own}
        return replace(self, scenario=self.scenario.vary(**wrapped), **own)

    @cached_property
    def _example(self) -> dict[str, Any]:
        """The arrays of one dataset, for their lengths and their range."""
        columns = self.draw(np.random.default_rng(0), 1)
        return {name: column[0] for name, column in columns.items() if np.ndim(column[0])}
