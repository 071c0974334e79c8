"""What the engine needs to know of a kind of claim."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ..cells import Figures
from ..scenarios.base import Array
from .tally import KEPT, Scores, Tally

Answer: TypeAlias = tuple[Any, ...]
"""The numbers that were read from what a method returned."""
Answers: TypeAlias = Sequence[Array]
"""The parts of many answers, each with the datasets on its first axis."""


class Unreadable(Exception):
    """The message completes the sentence "The estimator ...".

    ``wrapper`` is an expression in ``{call}`` that would make a readable answer of it.
    """

    def __init__(self, message: str, wrapper: str = "") -> None:
        super().__init__(message)
        self.wrapper = wrapper


class Terms(NamedTuple):
    """The words in which a claim is reported."""

    name: str
    measure: str = "coverage"
    does: str = "covers {rate} of the time"
    counts_misses: bool = False
    """Whether its rate is that of the misses, as a test's size is, rather than of the hits."""
    size: str = ""
    """What its sizes are called, if it has any."""
    setting: str = "the {level:.4g}% level"


CLEAR, HINT = 4.0, 2.0
"""Standard errors by which a sign must stand out to be named, and to be looked into."""


class Cause(NamedTuple):
    label: str
    sentence: str
    settled: bool = True
    """False asks for further replications. It is reported as it stands if there can be none."""


UNCLEAR = Cause("", "", settled=False)
UNEXPLAINED = Cause("unexplained", "No cause stands out.", settled=False)


@dataclass(frozen=True)
class Evidence:
    """What is known of one cell when its verdict is to be explained."""

    tally: Tally
    figures: Figures
    level: float
    by_level: Mapping[float, Tally]
    too_many: bool
    """Whether it misses too often. Otherwise it misses less than it may."""
    nominal: float
    """The rate of misses that is claimed."""
    rate: float
    """The rate of misses among the replications that did not break."""
    guided: bool = False
    verdict: str = "fail"
    allowed: float = 0.0
    rate_se: float = 0.0

    @property
    def count(self) -> float:
        """The number of kept values, for their error. Listed outcomes have next to none."""
        return 1e9 if self.tally.is_exact else min(self.tally.usable, KEPT)

    def beyond(self, expected: float, rate: float | None = None) -> float:
        """By how many standard errors a rate, or else its own, exceeds the expected one."""
        gap = (self.rate if rate is None else rate) - expected
        return gap / sqrt(max(expected * (1 - expected), 1e-12) / self.count)


class Trial(Protocol):
    """A method's first calls, from which the kind of its claim is recognised."""

    @property
    def levels(self) -> Sequence[float]: ...

    @property
    def size(self) -> int | None:
        """1 if it is vectorized, and so gets batches of one dataset."""

    @property
    def told_level(self) -> bool: ...

    def returned(self, index: int, level: float) -> Any:
        """What it returns on one of the first datasets. None if it raises."""

    def truth(self, index: int) -> Array: ...

    def results(self) -> Iterator[tuple[int, Any]]:
        """The first datasets on which it returns something at the lowest level, and what."""


class Claim(Protocol):
    """A subclass needs ``terms``, ``read`` and ``score``. The rest have defaults."""

    @property
    def terms(self) -> Terms: ...

    @property
    def coordinates(self) -> Sequence[str]:
        """The parts that are judged apart, each in a cell of its own."""
        return ("",)

    @property
    def gives_bounds(self) -> bool:
        """Whether an answer begins with a lower and an upper bound for each coordinate."""
        return False

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        """Copy numbers from what the method returned, or raise ``Unreadable``.

        ``size`` is None for one dataset. For a batch it is the length of the first axis of the
        truth, and of each part of the answer.
        """

    def score(self, answers: Answers, truth: Array, level: float) -> Sequence[Scores]:
        """The scores of usable answers, for each coordinate."""

    def screen(self, answers: Answers, truth: Array, level: float) -> Mapping[int, str]:
        """What is wrong with each unusable answer, by position."""
        broken = np.any([np.isnan(part).reshape(len(part), -1).any(axis=1) for part in answers], 0)
        return dict.fromkeys(np.flatnonzero(broken).tolist(), "returns NaN")

    def follows_level(self, returned: Any) -> bool:
        """Whether ``read`` can take an answer at any level from it, as from a fit or a p-value."""
        return False

    def figures(self, tally: Tally, level: float) -> Figures:
        """Its own figures. Those of the counts, the rate and the sizes are added to them."""
        return Figures()

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        return []

    def signs(self, evidence: Evidence) -> Sequence[Cause]:
        """What stands out already where the rate alone shows nothing for certain."""
        return []

    def doubt(self, tally: Tally) -> str:
        """A reason, seen only over many replications, to think that the answers were misread."""
        return ""

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        """One dataset's answer, to complete "The estimator ..." in a replay."""
        return f"returns {', '.join(map(shown, answer))}"


def shown(value: Any) -> str:
    return np.array2string(
        np.asarray(value), formatter={"float_kind": "{:.6g}".format}, threshold=12
    )
