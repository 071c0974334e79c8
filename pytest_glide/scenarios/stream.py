"""Labels that arrive step by step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import MAX_ROWS, MAX_STEPS, InputError, one_of, whole
from . import arrivals, baselines
from .base import Baselines, Columns, Derived, Scenario
from .copying import drawn_apart

DEFAULTS = {"growing": False, "batch": 1, "change_at": None, "after": None}
OWN_FIELDS = ("start", *DEFAULTS)


@dataclass(frozen=True)
class Stream(Scenario):
    """A scenario whose labels arrive step by step, for confidence sequences and monitors.

    A method returns one answer for each step, and its whole path is judged. Steps count from 1.

    Parameters
    ----------
    scenario : Scenario
        ``Binary``, ``Judge``, ``Gaussian``, ``Custom``, or ``Empirical`` with uniform labelling.
    start : int
        The first step that is judged. By default it is the one with the 40th label for a
        sequence, and step 1 for a monitor.
    growing : bool
        Whether the unlabelled rows arrive evenly over the steps, or are all there from the first.
        If they arrive, the argument ``pool_sizes`` says how many each step may use.
    batch : int
        The labels in a step. The scenario's label count must be a multiple of it.
    change_at : int, optional
        The step from which the data come from a changed scenario.
    after : dict, optional
        The fields of ``scenario`` that change then, with their new values.

    Examples
    --------
    >>> from pytest_glide import Gaussian
    >>> drift = Stream(Gaussian(n_labeled=400), batch=20, change_at=11, after={"true_mean": 0.8})
    >>> drift.steps, drift.truth, drift.changed.truth
    (20, 0.55, 0.8)
    """

    scenario: Scenario
    start: int = 40
    growing: bool = False
    batch: int = 1
    change_at: int | None = None
    after: Mapping[str, Any] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.scenario, Scenario):
            raise InputError(
                f"Stream wraps a scenario, as in Stream(Binary()), not {self.scenario!r}."
            )
        if shared := [name for name in OWN_FIELDS if name in self.scenario.parameters]:
            raise InputError(
                f"{self.scenario} has a parameter named {shared[0]}, and so has Stream. Rename it."
            )
        whole("batch", self.batch, 1, MAX_ROWS)
        if "start" not in self.written:
            # The default is a number of labels.
            object.__setattr__(self, "start", -(-self.start // self.batch))
        if self.change_at is not None or self.after is not None:
            self._read_change()
        if self.labels % self.batch:
            raise InputError(
                f"{self.labels:,} labels do not divide into steps of batch={self.batch}. "
                "Give the scenario a multiple of the batch."
            )
        whole("The number of steps", self.steps, 1, MAX_STEPS)
        for name, step in [("start", self.start), ("change_at", self.change_at)]:
            if step is not None and not 1 <= step <= self.steps:
                raise InputError(
                    f"{name}={step} lies outside the stream's steps, 1 to {self.steps}. "
                    f"Change {name}, or give the scenario more labels."
                )
        if self.growing and arrivals.POOL not in self._example:
            raise InputError("growing=True needs a scenario that draws proxy_unlabeled.")

    @property
    def labels(self) -> int:
        return arrivals.count(self._example)

    @cached_property
    def steps(self) -> int:
        return self.labels // self.batch

    @cached_property
    def changed(self) -> Scenario | None:
        """The wrapped scenario from ``change_at`` on."""
        return None if self.after is None else self.scenario.vary(**self.after)

    @property
    def truth(self) -> Any:
        """The truth before any change."""
        return self.scenario.truth

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        before = drawn_apart(self.scenario.draw_arrivals, rng, size)
        if self.changed is None or self.change_at is None:
            return before
        after = drawn_apart(self.changed.draw_arrivals, rng, size)
        return arrivals.spliced(before, after, (self.change_at - 1) * self.batch, self.growing)

    @property
    def derived(self) -> Derived:
        return arrivals.as_rows(self._example, self.steps) if "batch" in self.written else {}

    @property
    def constants(self) -> Mapping[str, Any]:
        own: dict[str, Any] = {"batch": self.batch} if "batch" in self.written else {}
        if self.growing:
            pool, steps = len(self._example[arrivals.POOL]), np.arange(1, self.steps + 1)
            own["pool_sizes"] = arrivals.arrived(pool, steps, self.steps)
        not_drawn = {name: value for name, value in own.items() if name not in self._example}
        return {**not_drawn, **self.scenario.constants}

    @property
    def baselines(self) -> Baselines | None:
        if self.scenario.baselines is None:
            return None
        quantile = self.scenario.constants.get("quantile")
        if quantile is None:
            return baselines.sequences(self.batch)
        return baselines.quantile_sequences(self.batch, quantile, self._example["y_labeled"])

    @property
    def is_built_in(self) -> bool:
        return self._is_ours and self.scenario.is_built_in

    @property
    def rests_on_labels(self) -> bool:
        return self.scenario.rests_on_labels

    @property
    def infers_baselines(self) -> bool:
        return False

    @property
    def parameters(self) -> dict[str, Any]:
        return self.scenario.parameters | {name: getattr(self, name) for name in OWN_FIELDS}

    @property
    def shown(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in OWN_FIELDS} | {"growing": bool(self.growing)}
        return self.scenario.shown | {k: v for k, v in own.items() if v != DEFAULTS.get(k)}

    @property
    def shown_last(self) -> dict[str, Any]:
        return self.scenario.shown_last

    @property
    def family(self) -> str:
        return f"Stream of {self.scenario.family}"

    @property
    def _name_by_value(self) -> str:
        return f"Stream of {self.scenario._name_by_value}"

    def _identifying(self, name: str, value: Any) -> str:
        return self.scenario._identifying(name, value)

    @property
    def written(self) -> frozenset[str]:
        return self.scenario.written | super().written.intersection(OWN_FIELDS)

    @property
    def default_correlations(self) -> list[float]:
        return self.scenario.default_correlations

    @property
    def share_drawn(self) -> float:
        return max(self.scenario.share_drawn, (self.changed or self.scenario).share_drawn)

    def _with(self, changes: Mapping[str, Any]) -> Self:
        own = {name: getattr(self, name) for name in self.written.intersection(OWN_FIELDS)}
        own |= {name: value for name, value in changes.items() if name in OWN_FIELDS}
        wrapped = {name: value for name, value in changes.items() if name not in own}
        return type(self)(self.scenario.vary(**wrapped), **own)

    def _read_change(self) -> None:
        if self.change_at is None or not (isinstance(self.after, Mapping) and self.after):
            raise InputError(
                "A change needs both its step and a dict of new fields, as in "
                'change_at=100, after={"true_mean": 0.8}.'
            )
        # Empirical's data are fields too, though they cannot be swept.
        for name in self.after.keys() - {each.name for each in fields(self.scenario)}:
            one_of(f"field of {self.scenario.family}", name, self.scenario.parameters)
        changed = self.changed
        assert changed is not None
        if changed.constants.get("quantile") != self.scenario.constants.get("quantile"):
            raise InputError("after= cannot change the quantile: it is what is being estimated.")
        after = {
            name: changed.parameters.get(name, self.after[name]) for name in sorted(self.after)
        }
        object.__setattr__(self, "after", after)
        object.__setattr__(self, "change_at", whole("change_at", self.change_at, 1, MAX_STEPS))

    @cached_property
    def _example(self) -> dict[str, Any]:
        """One dataset, for the lengths and the range of its arrays."""
        return arrivals.first_dataset(self.draw(np.random.default_rng(0), 1))
