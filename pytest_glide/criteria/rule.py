"""The two promises that every criterion keeps."""

from dataclasses import dataclass
from math import inf

from ..errors import MAX_REPLICATIONS, number, whole


@dataclass(frozen=True)
class Rule:
    """The pass rule: two promises about a cell whose nominal miscoverage is α.

    If it misses at most (1 + tolerance)·α, it fails with probability at most ``false_failure``.
    If it misses (1 + detect)·α or more, it passes with probability at most ``false_pass``.
    A check builds its rule from its keywords, and hands it to a ``Criterion``.

    Parameters
    ----------
    tolerance : float
        The excess of misses that is still correct, as a share of α.
    false_failure : float
        The greatest chance of failing a correct method.
    detect : float or None
        The excess that must be caught, as a share of α. With None there is one look at the data,
        and whatever is not rejected passes.
    false_pass : float
        The greatest chance of passing a method with that excess.
    calibrated : bool
        Whether missing too seldom fails as well, under the mirrored promises.
    replications : int, optional
        The least number to run. By default it depends on what a call costs.

    Examples
    --------
    >>> rule, alpha = Rule(), 0.1
    >>> round(1 - (1 + rule.tolerance) * alpha, 2), round(1 - (1 + rule.detect) * alpha, 2)
    (0.89, 0.87)
    """

    tolerance: float = 0.1
    false_failure: float = 1e-6
    detect: float | None = 0.3
    false_pass: float = 0.01
    calibrated: bool = False
    """Whether missing too seldom fails as well, under the mirrored promises."""
    replications: int | None = None
    """The least number to run. None leaves it to what a call costs."""

    def __post_init__(self) -> None:
        number("tolerance", self.tolerance, 0, 1, closed=True)
        number("false_failure", self.false_failure, 0, 0.5)
        number("false_pass", self.false_pass, 0, 0.5)
        if self.detect is not None:
            most = 1 if self.calibrated else inf
            number("detect, which must exceed tolerance,", self.detect, self.tolerance, most)
        if self.replications is not None:
            least = whole("replications", self.replications, 2, MAX_REPLICATIONS)
            object.__setattr__(self, "replications", least)
