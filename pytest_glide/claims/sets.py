"""A prediction set or a confidence region: anything that can say whether it holds the truth."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set, Sized
from dataclasses import dataclass
from itertools import compress
from math import nan
from numbers import Real
from typing import Any

import numpy as np

from ..errors import InputError
from ..scenarios.base import Array
from ..scenarios.truth import Truth
from . import slips
from .base import Answer, Answers, Cause, Claim, Evidence, Terms, Trial, Unreadable
from .numbers import as_array, kind
from .slack import infinite_in_words
from .tally import Scores

__tracebackhide__ = True

SIZES = ("size", "volume", "area", "measure")


@dataclass(frozen=True)
class Region(Claim):
    """An answer is whether the truth is held, and the size, which is NaN where there is none."""

    truth: Truth

    @property
    def terms(self) -> Terms:
        return Terms("set", size="set size")

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        if size is None:
            return self._one(returned, truth)
        if not isinstance(returned, list | tuple | np.ndarray) or len(returned) != size:
            raise Unreadable(f"returns {kind(returned)} in place of a list of {size} sets")
        return tuple(np.transpose([self._one(*pair) for pair in zip(returned, truth, strict=True)]))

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

    def _one(self, region: Any, truth: Any) -> tuple[float, float]:
        if isinstance(region, Set | range):
            member = tuple(truth.tolist()) if isinstance(truth, np.ndarray) else truth
            return float(member in region), float(len(region))
        if not _is_region(region):
            raise Unreadable(
                f"returns {kind(region)} in place of a set", "" if region is None else "set({call})"
            )
        held = as_array(region.contains(self.truth.as_given(truth)))
        if held.dtype != bool or held.size != 1:
            raise Unreadable(
                f"returns a region whose contains(truth) gives {held!r} in place of True or False"
            )
        return float(held.item()), _size(region)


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


def returns_sets(trial: Trial) -> bool:
    _, first = next(trial.results(), (0, None))
    if trial.size is not None and isinstance(first, list | tuple | np.ndarray) and len(first):
        first = first[0]
    return isinstance(first, Set | range) or _is_region(first)


def refuse_labels_as_bounds(trial: Trial, truth: Truth) -> None:
    """Two classes in an array of floats look like bounds. A tuple is always taken for bounds."""
    if not (truth.is_drawn and float(truth.value).is_integer()) or trial.size is not None:
        return
    for count, (_, found) in enumerate(trial.results(), 1):
        values = (
            np.asarray(found) if isinstance(found, list) or hasattr(found, "__array__") else None
        )
        if (
            values is None
            or values.dtype.kind != "f"
            or values.shape != (2,)
            or not (values == values.round()).all()
        ):
            return
        if count == 10:
            raise InputError(
                "Its answers are arrays of whole numbers, and so is the truth: they could be "
                "labels or bounds. Return a set for labels, or a tuple for (lower, upper)."
            )


def _is_region(value: Any) -> bool:
    """An interval may have ``contains`` too, and its bounds tell more."""
    has_bounds = any(hasattr(value, name) for name in ("interval", "confidence_interval"))
    return callable(getattr(value, "contains", None)) and not has_bounds


def _size(region: Any) -> float:
    for name in SIZES:
        size = getattr(region, name, None)
        if isinstance(size := size() if callable(size) else size, Real):
            return float(size)
    return float(len(region)) if isinstance(region, Sized) else nan
