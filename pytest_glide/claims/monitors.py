"""A monitor: a test on a stream, with a p-value or a decision at each step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..cells import Figures, with_errors
from ..errors import InputError
from ..scenarios.base import Array
from ..scenarios.stream import Stream
from .base import CLEAR, Answer, Answers, Cause, Evidence, Terms, Unreadable
from .decisions import AT_ALPHA, Decision, not_p_values, read_p_values, rejects, typing_events
from .kept import enough
from .steps import first_step, listed_steps, median, step_rows, timing, with_step_hint
from .sums import Pairs
from .tally import Scores, Tally

__tracebackhide__ = True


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

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        try:
            return read_p_values(returned, size, (self.stream.steps,))
        except Unreadable as error:
            raise with_step_hint(error, "answer") from None

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        return not_p_values(answers[0][:, self.stream.start - 1 :])

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        p = answers[0][:, self.stream.start - 1 :]
        first = first_step(rejects(p, level), self.stream.start)
        summed = typing_events(p, answers[1]) | {"alarmed by": first[:, None] <= self._listed}
        missed = np.isfinite(first)
        if self.should_reject:
            summed |= {"early": first < self.change, "never": ~missed}
            missed = summed["early"] | (first > self.step)
        return [Scores(missed, summed=summed, kept={"first alarm": first})]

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
                delay_mean=Pairs.of(waited, waited).mean(),
                never_alarms=tally.share("never"),
                early_alarms=tally.share("early"),
            ),
        )

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        if not evidence.too_many:
            return [] if self.should_reject else [Cause("conservative", "")]
        first = evidence.tally.kept("first alarm")
        if not self.should_reject:
            return [timing(evidence, first, self.stream, "false alarms")]
        early, never = float(np.mean(first < self.change)), evidence.figures.never_alarms
        in_time = enough(np.where(first < self.change, np.inf, first), 1 - evidence.nominal)
        found = []
        if early >= evidence.rate / 2 or evidence.beyond(evidence.nominal, early) > CLEAR:
            sentence = f"{early:.1%} of its paths alarm before the change, which is no detection."
            found.append(Cause("early", sentence))
        late = np.mean(first > self.step) / max(1 - early, 1e-12)
        if not found or evidence.beyond(evidence.nominal, late) * (1 - early) ** 0.5 > CLEAR:
            delay = evidence.figures.delay_median
            lead = (
                f"Its median delay is {delay:,.0f} steps, and" if delay < np.inf else "It is slow:"
            )
            sentence = f"{lead} {never:.1%} of its paths never alarm."
            if self.step < in_time < np.inf:
                sentence += f" It would have the power by step {in_time:,.0f}."
            found.append(Cause("slow", sentence))
        return found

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
