"""A confidence sequence, which must hold the truth at every step of a stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..measures.figures import Figures
from ..measures.tally import Scores, Tally
from ..scenarios.base import Array
from ..scenarios.stream import Stream
from . import bounds, diagnosis
from .base import Answer, Answers, Cause, Claim, Evidence, Terms, Unreadable
from .intervals import described, interval_figures, interval_scores, read_bounds, unusable
from .numbers import batched
from .steps import first_step, listed_steps, median, step_rows, with_step_hint

__tracebackhide__ = True


@dataclass(frozen=True)
class Path(Claim):
    """A path misses on the side of its first miss. Widths and errors are those at ``step``."""

    stream: Stream
    step: int

    def __post_init__(self) -> None:
        changed = self.stream.changed
        if changed is not None and changed.truth != self.stream.truth:
            raise InputError(
                f"The truth of {self.stream} moves at step {self.stream.change_at}, so a sequence "
                "has no one value to hold. Change only fields that leave the truth as it is, or "
                "check a monitor with power_at_least."
            )

    @property
    def terms(self) -> Terms:
        return Terms("sequence", does="covers {rate} of whole paths", size="width")

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        try:
            return read_bounds(returned, level, batched(size, (self.stream.steps,)))
        except Unreadable as error:
            raise with_step_hint(error, "bound") from None

    def follows_level(self, returned: Any) -> bool:
        return bounds.follows_level(returned)

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        return unusable(*(side[:, self.stream.start - 1 :] for side in answers[:2]))

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        (lower, upper, _), start = answers, self.stream.start
        below = upper[:, start - 1 :] < truth[:, None]
        outside = below | (lower[:, start - 1 :] > truth[:, None])
        first = first_step(outside, start)
        missed, below = np.isfinite(first), below[np.arange(len(first)), outside.argmax(axis=1)]
        # Copies, so that the tally does not keep whole paths alive.
        low, high, estimate = (part[:, self.step - 1].copy() for part in answers)
        scores = interval_scores(low, high, estimate, truth, below, missed & ~below)
        by_step = {
            "missed by": first[:, None] <= self._listed,
            "width at": upper[:, self._listed - 1] - lower[:, self._listed - 1],
        }
        kept = {**scores.kept, "first miss": first}
        return [replace(scores, summed={**scores.summed, **by_step}, kept=kept)]

    def figures(self, tally: Tally, level: float) -> Figures:
        first, missed = tally.kept("first miss"), tally.total("missed by")
        columns = {
            "step": self._listed,
            "miscoverage": (missed + tally.errors) / tally.replications,
            "first_misses": np.diff(missed, prepend=0),
            "width_mean": tally.total("width at") / tally.usable,
        }
        return replace(
            interval_figures(tally, level),
            median_first_miss=median(first[np.isfinite(first)]),
            steps=step_rows(columns),
        )

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        figures = evidence.figures
        if not evidence.too_many:
            # A sequence is wider than one look needs, so that ratio would tell nothing.
            return [diagnosis.too_wide(replace(figures, implied_spread=np.nan))]
        if found := diagnosis.degenerate(evidence):
            return [found]
        bias = diagnosis.biased(figures)
        narrow = diagnosis.narrow(evidence, not bias, " even for a single look")
        if not (bias or narrow):
            return [self._accumulating(figures)]
        signs = [bias, narrow, None if bias else diagnosis.lopsided(figures)]
        return [cause for cause in signs if cause]

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        (lower, upper, _), start = answer, self.stream.start
        missed = ~((lower <= truth) & (truth <= upper))[start - 1 :]
        at = start - 1 + int(missed.argmax()) if missed.any() else len(lower) - 1
        return described(lower[at], upper[at], truth, f" at step {at + 1} at level {level:g}")

    @cached_property
    def _listed(self) -> Array:
        return listed_steps(self.stream.start, self.stream.steps, self.step)

    def _accumulating(self, figures: Figures) -> Cause:
        ratio, se = diagnosis.spread_ratio(figures)
        when = f"Half of its first misses come by step {figures.median_first_miss:,.0f}."
        if abs(ratio - 1) < diagnosis.CLEAR * se:
            lead = "Its misses add up over the steps: it is only as wide as a fixed-time interval."
            return Cause("accumulating", f"{lead} {when}")
        if figures.median_first_miss <= 1.5 * self.stream.start:
            return Cause("early", f"Its misses come early. {when} A later start may help.")
        return Cause("accumulating", f"Its misses add up over the steps. {when}")
