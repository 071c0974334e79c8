"""A confidence sequence, which must hold the truth at every step of a stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..cells import Figures
from ..errors import InputError
from ..methods.reading.base import Answer
from ..scenarios.base import Array
from ..scenarios.stream import Stream
from .base import BuiltIn, Terms
from .intervals import described, first_intervals, interval_figures, interval_scores, unusable
from .scores import Scores
from .steps import first_step, listed_steps, median, step_rows
from .tally import Tally
from .vectors import stretch_needed


@dataclass(frozen=True)
class Path(BuiltIn):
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

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return unusable(*(side[:, self.stream.start - 1 :] for side in answers[:2]))

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        (lower, upper, *_), start = answers, self.stream.start
        below = upper[:, start - 1 :] < truth[:, None]
        outside = below | (lower[:, start - 1 :] > truth[:, None])
        first = first_step(outside, start)
        missed, below = np.isfinite(first), below[np.arange(len(first)), outside.argmax(axis=1)]
        # Copies, so that the tally does not keep whole paths alive.
        low, high, estimate = (part[:, self.step - 1].copy() for part in answers[:3])
        scores = interval_scores(low, high, estimate, truth, below, missed & ~below)
        by_step = {
            "missed by": first[:, None] <= self._listed,
            "width at": upper[:, self._listed - 1] - lower[:, self._listed - 1],
        }
        worst = self._of_misses(lower, upper, truth, first)
        kept = {**scores.kept, "first miss": first, **worst}
        return replace(scores, summed={**scores.summed, **by_step}, kept=kept)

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

    def first_intervals(self, tally: Tally) -> list[list[float]]:
        return first_intervals(tally)

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        (lower, upper, *_), start = answer, self.stream.start
        missed = ~((lower <= truth) & (truth <= upper))[start - 1 :]
        at = start - 1 + int(missed.argmax()) if missed.any() else len(lower) - 1
        return described(lower[at], upper[at], truth, f" at step {at + 1} at level {level:g}")

    @cached_property
    def _listed(self) -> Array:
        return listed_steps(self.stream.start, self.stream.steps, self.step)

    @np.errstate(invalid="ignore")
    def _of_misses(
        self, lower: Array, upper: Array, truth: Array, first: Array
    ) -> dict[str, Array]:
        """What would have saved each path."""
        rows, start = np.flatnonzero(np.isfinite(first)), self.stream.start
        low, high = (side[rows, start - 1 :] - truth[rows, None] for side in (lower, upper))
        last, point = np.zeros((2, len(first)))
        every_path = [side[:, start - 1 :] - truth[:, None] for side in (lower, upper)]
        needs = stretch_needed(every_path[0], every_path[1], np.isfinite(first))
        last[rows] = self.stream.steps - ((low > 0) | (high < 0))[:, ::-1].argmax(axis=1)
        point[rows] = (low == high)[np.arange(len(rows)), first[rows].astype(int) - start]
        return {"needs": needs, "last miss": last, "missed as a point": point}
