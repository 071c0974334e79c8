"""A test of a hypothesis, which gives a p-value or a decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells import Figures
from ..scenarios.base import Array
from . import rejections
from .base import Answer, Answers, Cause, Claim, Evidence, Terms, Unreadable
from .numbers import as_array, batched, kind, shaped
from .tally import Scores, Tally

__tracebackhide__ = True

DECISIONS = ("alarms", "reject")
HOLDERS = ("pvalue", "p_value", "pval", *DECISIONS)
AT_ALPHA = "α = {alpha:g}"
DECISION, WHOLE_NUMBER, BARE_FLOAT, NAMED = 0.0, 1.0, 2.0, 3.0
"""How an answer was typed. One that was found under a name is a p-value beyond doubt."""
CURVE = [0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, *np.arange(2, 21) / 20]


@dataclass(frozen=True)
class Decision(Claim):
    """An answer is a p-value and how it was typed. A decision stands as 0 if it rejects, else 1."""

    should_reject: bool
    told_level: bool

    @property
    def terms(self) -> Terms:
        if self.should_reject:
            return Terms("test", "power", "rejects {rate} of the time", setting=AT_ALPHA)
        does = "rejects a true null {rate} of the time"
        return Terms("test", "false rejections", does, counts_misses=True, setting=AT_ALPHA)

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        return read_p_values(returned, size, ())

    def follows_level(self, returned: Any) -> bool:
        return as_array(_held(returned)).dtype != bool

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        return not_p_values(answers[0])

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        p, typed = answers
        missed = rejects(p, level) != self.should_reject
        return [
            Scores(
                missed,
                summed=typing_events(p, typed),
                kept={"p": np.where(typed == DECISION, np.nan, p)},
            )
        ]

    def figures(self, tally: Tally, level: float) -> Figures:
        if not len(p := np.sort(_p_values(tally))):
            return Figures()
        shares = np.searchsorted(p, CURVE, side="right") / len(p)
        return Figures(curve=np.transpose([CURVE, shares]).tolist())

    def doubt(self, tally: Tally) -> str:
        """A 1 that means "reject" would be read as the p-value that says the opposite."""
        zeros, ones = tally.total("zeros"), tally.total("ones")
        suspect = self.told_level or tally.total("whole numbers") or (zeros and ones)
        if not (suspect and zeros + ones >= tally.usable * (1 - 1e-12) > 0):
            return ""
        return (
            "returns only the numbers 0 and 1, which could be p-values or decisions. Return a "
            "bool for a decision, or for a p-value a result with .pvalue."
        )

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        p = _p_values(evidence.tally)
        if self.should_reject:
            return [rejections.lacks_power(evidence, p)] if evidence.too_many else []
        return [(rejections.too_often if evidence.too_many else rejections.too_seldom)(evidence, p)]

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        p, typed = answer
        outcome = "rejects" if rejects(p, level) else "does not reject"
        given = "" if typed == DECISION else f"returns p = {p:.6g}, and so "
        return f"{given}{outcome} at α = {1 - level:g}"


def read_p_values(returned: Any, size: int | None, shape: tuple[int, ...]) -> Answer:
    held = _held(returned)
    as_float = BARE_FLOAT if held is returned else NAMED
    if isinstance(held, float) and size is None and not shape:
        return held, as_float
    if isinstance(held, tuple) and len(held) != (shape[0] if shape else size):
        raise Unreadable(
            f"returns {len(held)} values, and which is the p-value cannot be told", "{call}[1]"
        )
    array = as_array(held)
    if array.dtype.kind not in "bfiu":
        wrapper = "" if held is None else "{call}.p"
        raise Unreadable(f"returns {kind(held)} in place of a p-value or a bool", wrapper)
    values = shaped(array, batched(size, shape), "an answer")
    if array.dtype == bool:
        return 1 - values, np.full(batched(size, ()), DECISION)[()]
    typed = as_float if array.dtype.kind == "f" else WHOLE_NUMBER
    return values, np.full(batched(size, ()), typed)[()]


def not_p_values(p: Array) -> dict[int, str]:
    p = p.reshape(len(p), -1)
    # A sum of probabilities may round to just above 1.
    rows = np.flatnonzero(~((p >= 0) & (p <= 1 + 1e-9)).all(axis=1)).tolist()
    outside = "returns a p-value outside 0 to 1"
    return {row: "returns NaN" if np.isnan(p[row]).any() else outside for row in rows}


def rejects(p: Any, level: float) -> Any:
    return p <= round(1 - level, 12) * (1 + 1e-12)


def typing_events(p: Array, typed: Array) -> dict[str, Array]:
    """What ``doubt`` goes by: bare numbers that are all 0 or 1, with or without a 0 among them."""
    p = p.reshape(len(p), -1)
    binary = ((typed == WHOLE_NUMBER) | (typed == BARE_FLOAT)) & ((p == 0) | (p == 1)).all(axis=1)
    zeros = binary & (p == 0).any(axis=1)
    return {"zeros": zeros, "ones": binary & ~zeros, "whole numbers": typed == WHOLE_NUMBER}


def _p_values(tally: Tally) -> Array:
    p = tally.kept("p")
    return np.asarray(p[~np.isnan(p)])


def _held(returned: Any) -> Any:
    if isinstance(returned, float):
        return returned
    for name in HOLDERS:
        found = (
            returned.get(name) if isinstance(returned, Mapping) else getattr(returned, name, None)
        )
        if not (found is None or callable(found)):
            return _as_decisions(found, name) if name in DECISIONS else found
    return returned


def _as_decisions(found: Any, name: str) -> Array:
    array = as_array(found)
    if not np.isin(array, (0, 1)).all():
        raise Unreadable(f"returns {name} that are not all True or False")
    return array.astype(bool)
