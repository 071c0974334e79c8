"""A prediction set or a confidence region: anything that can say whether it holds the truth."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from ..methods.reading.sets import SetReader
from ..scenarios.base import Array
from ..scenarios.truth import Truth
from . import slips
from .base import Answer, Answers, Cause, Claim, Evidence, Terms
from .slack import infinite_in_words
from .tally import Scores

__tracebackhide__ = True


@dataclass(frozen=True)
class Region(Claim):
    """An answer is whether the truth is held, and the size, which is NaN where there is none."""

    truth: Truth

    @property
    def terms(self) -> Terms:
        return Terms("set", size="set size")

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        return SetReader(self.truth).read(returned, level, size, truth)

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        return {}

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        held, size = answers
        kept = {"held": held} | ({"true label": truth} if truth.ndim == 1 else {})
        return [Scores(held == 0, size, summed={"empty": size == 0}, kept=kept)]

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        if not evidence.too_many:
            return [Cause("conservative", infinite_in_words(evidence.tally, "sets"))]
        if not evidence.tally.kept("held").any():
            sentence = "It never holds the truth. Check that its members are of the truth's kind"
            sentence += f": a true value is {self.truth.given!r}."
            return [Cause("disjoint", sentence, settled=evidence.count >= 100)]
        return [_empty(evidence) or _left_out(evidence) or _small_or_misplaced(evidence)]

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        size = "" if np.isnan(answer[1]) else f" of size {answer[1]:g}"
        outcome = "holds" if answer[0] else "misses"
        return f"returns a set{size} at level {level:g}, which {outcome} the truth, {truth}"


def _empty(evidence: Evidence) -> Cause | None:
    empty = evidence.tally.total("empty") / evidence.tally.usable
    if empty < (evidence.rate - evidence.nominal) / 2 or not 0 < empty < 1:
        return None
    rest = (1 - evidence.rate) / (1 - empty)
    return Cause("empty", f"{empty:.1%} of its sets are empty. The rest cover {rest:.1%}.")


def _left_out(evidence: Evidence) -> Cause | None:
    """Labels that are never held, though chance would have held them, and that explain it."""
    truth, held = evidence.tally.kept("true label").tolist(), evidence.tally.kept("held")
    seen, found = Counter(truth), set(compress(truth, held))
    never = {label: count for label, count in seen.items() if label not in found}
    chance = {label: len(seen) * evidence.rate**count for label, count in never.items()}
    labels = [label for label in never if chance[label] < 1e-4]
    share = sum(never[label] for label in labels) / len(held)
    if not labels or share < (evidence.rate - evidence.nominal) / 2:
        return None
    sentence = (
        f"It never holds {' or '.join(map(_label, labels[:5]))}, the truth in {share:.1%} of "
        f"datasets. It covers {(1 - evidence.rate) / (1 - share):.1%} of the rest."
    )
    return Cause("left out", sentence)


def _label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else repr(value)


def _small_or_misplaced(evidence: Evidence) -> Cause:
    """A set tells only whether it holds the truth, so the two cannot be told apart."""
    sentence = "Its sets are too small, or in the wrong place."
    covered = {at: 1 - tally.missed_mass / tally.mass for at, tally in evidence.by_level.items()}
    enough = [at for at in sorted(covered) if at > evidence.level <= covered[at]]
    if slips.ignores_level(evidence):
        sentence += " Their size is the same at every level, so it ignores the level."
    elif slips.rate_fits(evidence, slips.confused) and (slips.growth(evidence) or 1) < 1:
        sentence += " They shrink as the level rises, so it may confuse the level with α."
    elif enough:
        sentence += f" Those for level {enough[0]:g} would do: they cover {covered[enough[0]]:.1%}."
    return Cause("small or misplaced", sentence)
