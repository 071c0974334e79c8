"""A monitor: a test on a stream, with a p-value or a decision at each step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..cells import Figures, with_errors
from ..errors import InputError
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from ..scenarios.stream import Stream
from .base import Terms
from .decisions import AT_ALPHA, Decision, as_answered, not_p_values, rejects
from .scores import Scores
from .steps import first_step, listed_steps, median, step_rows
from .sums import Moments, moments
from .tally import Tally


@dataclass(frozen=True)
class Monitor(Decision):
    """Only a path's first alarm counts, since a monitor is stopped when it goes off.

    An alarm at the step of the change has a delay of 0.
    """

    stream: Stream
    step: int
    """The step by which a change must be detected."""

    def __post_init__(self) -> None:
        if self.should_reject and self.step < self.change:
            raise InputError(
                f"step={self.step} comes before the change at step {self.change}, when there is "
                "nothing to detect. Give a later step."
            )

    @property
    def terms(self) -> Terms:
        if self.should_reject:
            does = f"detects the change by step {self.step:,} on {{rate}} of paths"
            return Terms("monitor", "detection", does, setting=AT_ALPHA)
        does = "raises a false alarm on {rate} of paths"
        return Terms("monitor", "false alarms", does, counts_misses=True, setting=AT_ALPHA)

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return not_p_values(answers[0][:, self.stream.start - 1 :])

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        p = answers[0][:, self.stream.start - 1 :]
        first = first_step(rejects(p, level), self.stream.start)
        summed = {"alarmed by": first[:, None] <= self._listed}
        missed = np.isfinite(first)
        if self.should_reject:
            summed |= {"early": first < self.change, "never": ~missed}
            missed = summed["early"] | (first > self.step)
        return Scores(
            missed, summed=summed, kept={"first alarm": first} | as_answered(p, answers[1])
        )

    def figures(self, tally: Tally, level: float) -> Figures:
        first, alarmed = tally.kept("first alarm"), tally.total("alarmed by")
        columns = {
            "step": self._listed,
            "alarmed": alarmed / tally.replications,
            "first_alarms": np.diff(alarmed, prepend=0),
        }
        figures = Figures(steps=step_rows(columns))
        if not self.should_reject:
            return replace(figures, median_first_miss=median(first[np.isfinite(first)]))
        delays = first[first >= self.change] - self.change
        # A path that never alarms has waited at least until the end.
        waited = np.minimum(delays, self.stream.steps + 1 - self.change)
        return replace(
            figures,
            delay_median=median(delays),
            **with_errors(
                delay_mean=Moments(*moments(waited[None])[0].tolist()).mean(),
                never_alarms=tally.share("never"),
                early_alarms=tally.share("early"),
            ),
        )

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        first = first_step(
            rejects(answer[0][None, self.stream.start - 1 :], level), self.stream.start
        )[0]
        alarm = f"first alarms at step {first:.0f}" if np.isfinite(first) else "never alarms"
        return f"{alarm} at α = {1 - level:g}"

    @property
    def change(self) -> int:
        """With no change point, the null is false from the first step that is watched."""
        return self.stream.change_at or self.stream.start

    @cached_property
    def _listed(self) -> Array:
        # Round steps lie far apart by the time of a change, so they start afresh there.
        after = self.change - 1 + listed_steps(1, self.stream.steps)
        return listed_steps(
            self.stream.start, self.stream.steps, self.step, self.change - 1, *after
        )
