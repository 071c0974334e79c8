"""A kind of claim: how its answers are read, and what counts as a miss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..cells import Figures, Verdict
from ..methods.answers import Answers, Fault
from ..methods.reading.base import Answer, Reader
from ..scenarios.base import Array
from .scores import Scores
from .tally import Tally


class Terms(NamedTuple):
    """The words in which a claim is reported.

    Parameters
    ----------
    name : str
        What the method gives, such as "interval".
    measure : str
        What its rate is called.
    does : str
        Completes "The method ...", with ``{rate}`` for the rate.
    counts_misses : bool
        Whether its rate is that of the misses, as a test's size is, rather than of the hits.
    size : str
        What its sizes are called, if it has any.
    setting : str
        Completes "at ...", with ``{level}`` in percent or ``{alpha}``. Empty if it has no level.

    Examples
    --------
    >>> Terms("tolerance interval", does="holds its share {rate} of the time", size="width").measure
    'coverage'
    """

    name: str
    measure: str = "coverage"
    does: str = "covers {rate} of the time"
    counts_misses: bool = False
    size: str = ""
    setting: str = "the {level:.4g}% level"

    def at(self, level: float) -> str:
        return self.setting and "at " + self.setting.format(level=100 * level, alpha=1 - level)

    def rate(self, of_misses: Any) -> Any:
        """A rate of misses as the claim's own rate, or the other way round."""
        return of_misses if self.counts_misses else 1 - of_misses


class Cause(NamedTuple):
    """Why a cell failed, or is conservative.

    Parameters
    ----------
    label : str
        A word or two, for the ``diagnosis`` column.
    sentence : str
        What was measured, for the message and the ``cause`` column.

    Examples
    --------
    >>> Cause("short", "It holds 86.2% on average.").label
    'short'
    """

    label: str
    sentence: str


@dataclass(frozen=True)
class Evidence:
    """What is known of one cell when its verdict is to be explained."""

    tally: Tally
    figures: Figures
    level: float
    by_level: Mapping[float, Tally]
    verdict: Verdict
    """On the rate alone."""
    too_many: bool
    """Whether it misses more often than it claims."""
    nominal: float
    """The rate of misses that is claimed."""
    allowed: float
    rate: float
    """The rate of misses among the replications that did not break."""
    rate_se: float
    guided: bool = False

    @property
    def count(self) -> float:
        """The number of kept values, for their error. Listed outcomes have next to none."""
        return 1e9 if self.tally.is_exact else len(self.tally.kept("row"))

    def beyond(self, expected: float, rate: float | None = None) -> float:
        """By how many standard errors a rate, or else its own, exceeds the expected one."""
        gap = (self.rate if rate is None else rate) - expected
        return gap / sqrt(max(expected * (1 - expected), 1e-12) / max(self.count, 1))


class Claim(Protocol):
    """A kind of claim about an error rate. Subclass it, and pass an instance as ``claim=``.

    A subclass needs ``terms``, ``read`` and ``score``. The rest have defaults.

    Examples
    --------
    >>> from pytest_glide import Custom, Scores, Terms, evaluate
    >>> class UpperBound(Claim):
    ...     terms = Terms("upper bound")
    ...     def read(self, returned, level, size, truth):
    ...         return (returned,)
    ...     def score(self, answers, truth, level):
    ...         return Scores(missed=answers[0] < truth)
    >>> normal = Custom(lambda rng: {"x": rng.normal()}, truth=0)
    >>> evaluate(lambda x: x + 1.2816, normal, claim=UpperBound(), levels=0.9).verdict[0]
    'pass'
    """

    @property
    def terms(self) -> Terms: ...

    @property
    def coordinates(self) -> Sequence[str]:
        """The parts that are judged apart, each in a cell of its own."""
        return ("",)

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of an answer's parts. Claims that read the same ones share stored answers."""
        return ()

    @property
    def gives_bounds(self) -> bool:
        """Whether an answer begins with a lower and an upper bound for each coordinate."""
        return False

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        """Copy numbers from what the method returned into a tuple, or raise ``Unreadable``.

        ``size`` is None for one dataset. For a batch it is the length of the first axis of the
        truth, and of each part of the answer.
        """

    def score(
        self, answers: Sequence[Array], truth: Array, level: float
    ) -> Scores | Sequence[Scores]:
        """The scores of usable answers: for all coordinates at once, or in a list for each."""

    def screen(self, answers: Sequence[Array], truth: Array, level: float) -> Mapping[int, str]:
        """What is wrong with each unusable answer, by position."""
        broken = np.any([np.isnan(part).reshape(len(part), -1).any(axis=1) for part in answers], 0)
        return dict.fromkeys(np.flatnonzero(broken).tolist(), "returns NaN")

    def follows_level(self, returned: Any) -> bool:
        """Whether ``read`` can take an answer at any level from it, as from a fit or a p-value."""
        return False

    def figures(self, tally: Tally, level: float) -> Figures:
        """Its own figures. Those of the counts, the rate and the sizes are added to them."""
        return Figures()

    def first_intervals(self, tally: Tally) -> list[list[float]]:
        """What a zip plot draws: rows of lower, upper and estimate, each less the truth."""
        return []

    def explain(self, evidence: Evidence) -> Sequence[Cause]:
        """Why a cell of a claim of your own fails, or misses less than it may."""
        return []

    def doubt(self, tally: Tally) -> str:
        """A reason, seen only over many replications, to think that the answers were misread."""
        return ""

    def describe(self, answer: Answer, truth: Any, level: float) -> str:
        """One dataset's answer, to complete "The method ..." in a replay."""
        return f"returns {', '.join(map(shown, answer))}"


@dataclass(frozen=True)
class BuiltIn(Claim):
    """Ours leave the reading to a reader, so that an answer does not depend on the question."""

    reader: Reader

    @property
    def parts(self) -> tuple[str, ...]:
        return self.reader.parts

    def read(self, returned: Any, level: float, size: int | None, truth: Any) -> Answer:
        return self.reader.read(returned, level, size, truth)

    def follows_level(self, returned: Any) -> bool:
        return self.reader.follows_level(returned)


def screened(claim: Claim, answers: Answers, level: float) -> Answers:
    """Move the answers that were readable but are unusable, such as NaN, to the faults."""
    rows, parts, truth, faults = answers
    if not (len(rows) and (unusable := claim.screen(parts, truth, level))):
        return answers
    are_numbers = all(part.ndim == 1 and part.dtype.kind in "fiu" for part in (*parts, truth))
    columns = (*parts, truth) if are_numbers else ()
    found = [
        Fault(int(rows[at]), what, numbers=tuple(float(column[at]) for column in columns))
        for at, what in unusable.items()
    ]
    usable = np.delete(np.arange(len(rows)), list(unusable))
    return Answers(rows[usable], [part[usable] for part in parts], truth[usable], faults + found)


def shown(value: Any) -> str:
    return np.array2string(
        np.asarray(value), formatter={"float_kind": "{:.6g}".format}, threshold=12
    )
