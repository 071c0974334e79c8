"""A test of a hypothesis, which gives a p-value, a decision or an interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..cells import Figures
from ..methods.reading.base import Answer
from ..methods.reading.p_values import Form, ambiguity
from ..scenarios.base import Array
from .base import BuiltIn, Terms, shown
from .intervals import Interval
from .scores import Scores
from .tally import Tally

AT_ALPHA = "α = {alpha:g}"
POWER = Terms("test", "power", "rejects {rate} of the time", setting=AT_ALPHA)
SIZE = Terms(
    "test",
    "false rejections",
    "rejects a true null {rate} of the time",
    counts_misses=True,
    setting=AT_ALPHA,
)
CURVE = [0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, *np.arange(2, 21) / 20]


@dataclass(frozen=True)
class Decision(BuiltIn):
    """An answer is a p-value and how it was typed. A decision stands as 0 if it rejects, else 1."""

    should_reject: bool

    @property
    def terms(self) -> Terms:
        return POWER if self.should_reject else SIZE

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        return not_p_values(answers[0])

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        p, typed = answers
        missed = rejects(p, level) != self.should_reject
        return Scores(
            missed,
            kept={"p": np.where(typed == Form.DECISION, np.nan, p)} | as_answered(p, typed),
        )

    def figures(self, tally: Tally, level: float) -> Figures:
        if not len(p := np.sort(_p_values(tally))):
            return Figures()
        shares = np.searchsorted(p, CURVE, side="right") / len(p)
        return Figures(curve=np.transpose([CURVE, shares]).tolist())

    def doubt(self, tally: Tally) -> str:
        return ambiguity(np.c_[tally.kept("least"), tally.kept("most")], tally.kept("form"))

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        p, typed = answer
        outcome = "rejects" if rejects(p, level) else "does not reject"
        given = "" if typed == Form.DECISION else f"returns p = {p:.6g}, and so "
        return f"{given}{outcome} at α = {1 - level:g}"


@dataclass(frozen=True, eq=False)
class IntervalTest(Interval):
    """An interval rejects what lies outside it. Each coordinate is a test of its own."""

    should_reject: bool
    null: Array | None
    """None for the truth of each dataset."""
    names: tuple[str, ...] = ("",)

    @property
    def terms(self) -> Terms:
        return (POWER if self.should_reject else SIZE)._replace(size="width")

    @property
    def coordinates(self) -> Sequence[str]:
        return self.names

    @property
    def gives_bounds(self) -> bool:
        return self.null is None

    def score(self, answers: Sequence[Array], truth: Array, level: float) -> Scores:
        null = truth if self.null is None else np.broadcast_to(self.null, answers[0].shape)
        scores = super().score(answers, null, level)
        return replace(scores, missed=scores.missed != self.should_reject)

    def figures(self, tally: Tally, level: float) -> Figures:
        # An estimate's distance from a false null is no bias.
        return Figures() if self.should_reject else super().figures(tally, level)

    def first_intervals(self, tally: Tally) -> list[list[float]]:
        return [] if self.should_reject else super().first_intervals(tally)

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        (lower, upper), null = answer[:2], truth if self.null is None else self.null
        outcome = "does not reject" if np.all((lower <= null) & (null <= upper)) else "rejects"
        return (
            f"returns ({shown(lower)}, {shown(upper)}), and so {outcome} the null, {shown(null)}, "
            f"at α = {1 - level:g}"
        )


def not_p_values(p: Array) -> dict[int, str]:
    p = p.reshape(len(p), -1)
    # A sum of probabilities may round to just above 1.
    rows = np.flatnonzero(~((p >= 0) & (p <= 1 + 1e-9)).all(axis=1)).tolist()
    outside = "returns a p-value outside 0 to 1"
    return {row: "returns NaN" if np.isnan(p[row]).any() else outside for row in rows}


def rejects(p: Any, level: float) -> Any:
    return p <= round(1 - level, 12) * (1 + 1e-12)


def as_answered(p: Array, form: Array) -> dict[str, Array]:
    """What ``doubt`` goes by: the least and the greatest of each answer, and its form."""
    p = p.reshape(len(p), -1)
    between = ((p > 0) & (p < 1)).any(axis=1)
    return {"least": np.where(between, 0.5, p.min(axis=1)), "most": p.max(axis=1), "form": form}


def _p_values(tally: Tally) -> Array:
    p = tally.kept("p")
    return np.asarray(p[~np.isnan(p)])
