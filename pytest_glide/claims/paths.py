"""A confidence sequence, which must hold the truth at every step of a stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..cells import Figures
from ..errors import InputError
from ..scenarios.base import Array
from ..scenarios.stream import Stream
from . import bounds, diagnosis
from .base import CLEAR, HINT, Answer, Answers, Cause, Claim, Evidence, Terms, Unreadable
from .intervals import described, interval_figures, interval_scores, read_bounds, unusable
from .kept import Kept, enough, needed_by_all, widening_remedy
from .numbers import batched
from .sides import bias_in_words
from .slack import excess_width, infinite_in_words
from .steps import first_step, listed_steps, median, step_rows, timing, with_step_hint
from .tally import Scores, Tally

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
        worst = self._of_misses(lower, upper, truth, first)
        kept = {**scores.kept, "first miss": first, **worst}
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
        tally, figures = evidence.tally, evidence.figures
        if not evidence.too_many:
            # A sequence is wider than one look needs, so its slack at one step tells nothing.
            return [Cause("conservative", infinite_in_words(tally, "paths"))]
        if (points := tally.kept("missed as a point").mean()) >= evidence.rate / 2:
            sentence = f"It is degenerate: {points:.1%} of its paths first miss with zero width."
            return [Cause("degenerate", sentence + self._later_start(evidence))]
        kept = Kept.of(tally)
        single = replace(evidence, rate=kept.rate, by_level={evidence.level: tally})
        if (excess := single.beyond(1.1 * evidence.nominal)) > CLEAR:
            lead = f"Even at step {self.step:,} alone it covers only {1 - kept.rate:.1%}. "
            first, *rest = diagnosis.causes(replace(single, guided=False))
            return [first._replace(sentence=lead + first.sentence), *rest]
        ahead = (figures.miss_above - figures.miss_below) * np.sign(figures.bias)
        off = abs(figures.bias) / (figures.spread or np.nan)
        if ahead > evidence.rate / 2 and off > 0.5 and abs(figures.bias) > CLEAR * figures.bias_se:
            return [Cause("biased", bias_in_words(evidence, figures.bias))]
        found = self._over_time(evidence, kept)
        may_be_bias = ahead > evidence.rate / 2 and off > 0.3
        return [found._replace(settled=found.settled and excess < HINT and not may_be_bias)]

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        (lower, upper, _), start = answer, self.stream.start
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
        """What would have saved each path. Only those that miss are looked at, which are few."""
        rows, start = np.flatnonzero(np.isfinite(first)), self.stream.start
        low, high = (side[rows, start - 1 :] - truth[rows, None] for side in (lower, upper))
        last, point = np.zeros((2, len(first)))
        every = (side[:, start - 1 :] - truth[:, None] for side in (lower, upper))
        needs = needed_by_all(next(every), next(every), np.isfinite(first))
        last[rows] = self.stream.steps - ((low > 0) | (high < 0))[:, ::-1].argmax(axis=1)
        point[rows] = (low == high)[np.arange(len(rows)), first[rows].astype(int) - start]
        return {"needs": needs, "last miss": last, "missed as a point": point}

    def _later_start(self, evidence: Evidence) -> str:
        start = enough(evidence.tally.kept("last miss"), evidence.level) + 1
        helps = self.stream.start < start <= self.stream.steps / 2
        return f" With start={start:.0f} it would cover." if helps else ""

    def _over_time(self, evidence: Evidence, kept: Kept) -> Cause:
        tally = evidence.tally
        found = timing(evidence, tally.kept("first miss"), self.stream, "misses")
        if found.label == "early":
            return found._replace(sentence=found.sentence + self._later_start(evidence))
        off, error = map(abs, excess_width(kept, evidence.level))
        is_fixed = off < min(0.15, (CLEAR - 0.5) * error + 0.02)
        fixed = " At one step it is only as wide as a fixed-time interval." * is_fixed
        remedy = widening_remedy(enough(tally.kept("needs"), evidence.level))
        settled = not abs(off - 0.15) <= HINT * error
        return Cause(found.label, found.sentence + fixed + remedy, settled)
