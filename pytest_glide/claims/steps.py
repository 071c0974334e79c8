"""What the claims about a stream share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError, whole
from ..scenarios.base import Array, Scenario
from ..scenarios.stream import Stream


def judged_step(scenario: Scenario, step: int | None) -> tuple[Stream, int] | None:
    """The stream and the step that a check is about, or None for a scenario that is no stream."""
    if isinstance(scenario, Stream):
        last = scenario.steps
        return scenario, last if step is None else whole("step", step, scenario.start, last)
    if step is not None:
        raise InputError(f"step= needs a Stream, and {scenario} is not one.")
    return None


def watched_throughout(scenario: Scenario) -> Scenario:
    """A monitor's alarms count from the first step, unless its user has said otherwise."""
    late = isinstance(scenario, Stream) and "start" not in scenario.written
    return scenario.vary(start=1) if late else scenario


def labels_at(scenario: Scenario, step: int | None) -> int | None:
    found = judged_step(scenario, step)
    return None if found is None else found[1] * found[0].batch


def listed_steps(first: int, last: int, *wanted: int) -> Array:
    """A few dozen round steps to tabulate, with the ends and those that are wanted."""
    round_steps = np.outer(10 ** np.arange(7), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9])
    listed = np.unique(np.r_[round_steps.ravel(), first, last, wanted].astype(int))
    return np.asarray(listed[(first <= listed) & (listed <= last)])


def first_step(events: Array, start: int) -> Array:
    """Each path's first step with an event, where the columns begin at ``start``. inf for none."""
    first = events.argmax(axis=1)
    return np.where(events[np.arange(len(events)), first], start + first, np.inf)


def step_rows(columns: Mapping[str, Array]) -> list[dict[str, float]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def median(values: Array) -> Any:
    """A value that occurs, even where the upper half is infinite."""
    return float(np.quantile(values, 0.5, method="inverted_cdf")) if len(values) else np.nan
