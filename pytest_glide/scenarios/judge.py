"""A pass-or-fail judge, in the terms in which its users measure it."""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from ..errors import InputError, number
from . import designs
from .designed import Designed, Sampler, total_rows
from .populations import Population


@dataclass(frozen=True)
class Judge(Designed):
    """A judge grades every row, and a uniformly chosen subset also has its true label.

    It takes the labels to be drawn at random. If some rows, such as disputed ones, are labelled
    more often, a method that is valid here may be far from valid on your data.

    Parameters
    ----------
    pass_rate : float
        The share of rows that truly pass, and so the truth.
    sensitivity : float
        The share of truly passing rows that the judge passes.
    specificity : float
        The share of truly failing rows that the judge fails.
    n_labeled, n_unlabeled : int
        The rows of a dataset that have a label, and those that have only the judge's grade.

    Examples
    --------
    >>> lenient = Judge(pass_rate=0.8, sensitivity=0.95, specificity=0.5)
    >>> lenient.truth, round(lenient.proxy_mean, 2)
    (0.8, 0.86)
    """

    pass_rate: float = 0.8
    sensitivity: float = 0.95
    specificity: float = 0.7
    n_labeled: int = 100
    n_unlabeled: int = 1000

    @property
    def truth(self) -> float:
        return self.pass_rate

    @property
    def rests_on_labels(self) -> bool:
        return True

    @property
    def proxy_mean(self) -> float:
        """The share of rows that the judge passes."""
        return self.pass_rate * self.sensitivity + (1 - self.pass_rate) * (1 - self.specificity)

    @property
    def correlation(self) -> float:
        """The Pearson correlation of the judge's grade and the true label."""
        p, q = self.pass_rate, self.proxy_mean
        return (self.sensitivity + self.specificity - 1) * sqrt(p * (1 - p) / (q * (1 - q)))

    def build(self) -> Sampler:
        rows = total_rows(self.n_labeled, self.n_unlabeled)
        p = _share("pass_rate", self.pass_rate)
        sensitivity = _share("sensitivity", self.sensitivity)
        specificity = _share("specificity", self.specificity)
        if p in (0, 1):
            raise InputError(
                f"With pass_rate={p:g} every label is the same, so even an interval of no width "
                f"would cover. Give a rate that you could not rule out, such as {abs(p - 0.01):g}."
            )
        if {sensitivity, specificity} == {0, 1}:
            raise InputError(
                f"With sensitivity={sensitivity:g} and specificity={specificity:g} the judge "
                f"{'passes' if sensitivity else 'fails'} every row. For one that only guesses, "
                "make them add up to 1, as 0.9 and 0.1 do."
            )
        y, grade = np.indices((2, 2), float).reshape(2, -1)
        given_y = np.array([specificity, 1 - specificity, 1 - sensitivity, sensitivity])
        population = Population(y, grade, np.where(y, p, 1 - p) * given_y)
        return designs.uniform(population, self.n_labeled, rows, None)


def _share(name: str, value: float) -> float:
    if 1 < number(name, value, -inf, inf) <= 100:
        raise InputError(
            f"{name}={value:g} is above 1. It is a share, not a percentage: "
            f"did you mean {value / 100:g}?"
        )
    return number(name, value, 0, 1, closed=True)
