"""A criterion: one thing that is required of a cell."""

from collections.abc import Iterable, Mapping, Sequence
from math import nan
from typing import Any, NamedTuple, Protocol

from ..cells import Cell, Verdict
from ..claims.base import Terms
from ..claims.scores import Scored
from ..claims.sums import Sums
from ..claims.tally import Tally
from ..scenarios.base import Array


class Ruling(NamedTuple):
    """What the evidence so far settles. A coordinate that does neither stays open.

    Parameters
    ----------
    passes, fails : array of bool
        One for each coordinate, or one for all. If both hold, it fails.

    Examples
    --------
    >>> import numpy as np
    >>> wealth = np.array([0.5, 2e6])
    >>> Ruling(passes=False, fails=wealth > 1e6).fails
    array([False,  True])
    """

    passes: Array | bool
    fails: Array | bool


class Shift(NamedTuple):
    """How one measure of a cell has moved since a stored run.

    Parameters
    ----------
    measure : str
        Its name in the summary.
    sign : int
        +1 if it is better, −1 if it is worse, and 0 if it is within its error or its margin.
    sentence : str
        What moved, such as "width rose by 4.0%".
    detectable : float
        The least worsening that would have counted.

    Examples
    --------
    >>> Shift("width", -1, "width rose by 4.0%", 0.01).sign
    -1
    """

    measure: str
    sign: int
    sentence: str
    detectable: float


class Finding(NamedTuple):
    """A failure in words."""

    sentence: str
    label: str = ""
    """For the ``diagnosis`` column, where the criterion knows the cause itself."""
    cause: str = ""
    replication: int | None = None
    """A dataset to replay."""
    trace: str = ""


def so_far(what: str, risk: float) -> str:
    """What an open cell says of its bound."""
    return f"So far, {what} is ruled out, with {1 - risk:.0%} confidence."


class Criterion(Protocol):
    """A rule on scores, which owns its sums, its ruling, its figures and its comparison.

    Subclass it, and give a check ``criterion=``: anything that makes one from the ``Rule`` and
    the level, such as the class. It then takes the place of the check's own. A subclass needs
    ``summarise``, ``rule`` and ``figures``. The rest have defaults.

    Examples
    --------
    >>> from pytest_glide import Gaussian, Ruling, Sums, evaluate
    >>> from glide_estimators import true_only
    >>> class NeverPoints(Criterion):
    ...     def __init__(self, rule, level): ...
    ...     def summarise(self, scored):
    ...         own = scored[0]
    ...         return Sums({"n": own.usable_mass, "points": own.total(own.scores.size == 0)})
    ...     def rule(self, sums):
    ...         return Ruling(passes=sums["n"] >= 100, fails=sums["points"] > 0)
    ...     def figures(self, sums, terms):
    ...         return {"measure": "share of points", "rate": sums["points"] / sums["n"]}
    >>> evaluate(true_only, Gaussian(), criterion=NeverPoints).verdict[0]
    'pass'
    """

    @property
    def failure(self) -> Verdict:
        """The verdict of a cell that fails it. An "error" can come at any time, and ends a run."""
        return "fail"

    @property
    def is_conditional(self) -> bool:
        """Whether failing it means something only once the cell has passed all the others."""
        return False

    @property
    def false_failure(self) -> float:
        """The most chance that it fails a correct method."""
        return 0.0

    @property
    def longest(self) -> int:
        """A number of replications by which it is sure to be settled, if it has one."""
        return 0

    @property
    def sensitivity(self) -> float:
        """A change to the answers on fewer than this share of datasets hardly matters to it."""
        return 0.01

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        """The sums of one span, from the scores of the tested method and then of its baselines."""

    def rule(self, sums: Sums) -> Ruling:
        """It is asked at every look, so it must keep its promises wherever a run stops."""

    def outlook(self, sums: Sums) -> Array | float:
        """About how many more replications a ruling will take. NaN if that is not known."""
        return nan

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        """Values for fields of ``Cell``: one for each coordinate in an array, or one for all.

        Tables and plots show ``rate``, between ``rate_low`` and ``rate_high`` and against
        ``nominal``, under the name ``measure``.
        """

    def measured(self, cell: Cell, terms: Terms) -> str:
        """Completes "The method ..."."""
        return f"has a {cell.measure} of {cell.rate:.3g} {terms.at(cell.level)}"

    def finding(self, cell: Cell, terms: Terms, tallies: Sequence[Tally]) -> Finding:
        """Words for a cell that failed it. The tested method's tally comes first."""
        return Finding(f"{cell.name} {self.measured(cell, terms)}, and fails ({cell.counted}).")

    def bound(self, cell: Cell, terms: Terms, failed: bool) -> float:
        """For a pass, what was ruled out. For a failure, the kinder end of the interval."""
        return nan

    def ruled_out(self, cell: Cell, terms: Terms) -> tuple[float, str]:
        """For an open cell: a ``bound`` that is valid at any stop, and a sentence on it."""
        return nan, ""

    def compare(self, old: Cell, new: Cell, risk: float) -> Iterable[Shift]:
        """How a cell has moved since a stored run. ``risk`` is the chance of a false shift."""
        return ()
