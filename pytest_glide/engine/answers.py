"""An estimator's intervals for consecutive datasets at one level."""

from typing import NamedTuple

import numpy as np

from ..scenarios.base import Array


class Fault(NamedTuple):
    """A replication that gave no usable interval."""

    replication: int
    what: str
    """Completes the sentence "The estimator ..."."""
    trace: str = ""


class Answers(NamedTuple):
    """Datasets lie on the first axis, and a stream's steps on the second.

    The bounds are NaN where there is a fault, and the estimate is NaN where none was given.
    """

    lower: Array
    upper: Array
    estimate: Array
    faults: list[Fault]


def joined(parts: list[Answers]) -> Answers:
    if len(parts) == 1:
        return parts[0]
    lower, upper, estimate, faults = zip(*parts, strict=True)
    flat = [fault for some in faults for fault in some]
    return Answers(np.concatenate(lower), np.concatenate(upper), np.concatenate(estimate), flat)


def screened(answers: Answers, start: int, first_step: int) -> Answers:
    """Add a fault for bounds that are no interval. Steps before the first are not judged."""
    lower, upper = (bound.reshape(len(bound), -1)[:, first_step - 1 :] for bound in answers[:2])
    if (lower < upper).all():
        return answers
    usable = (lower <= upper) & (lower < np.inf) & (upper > -np.inf)
    faults = {fault.replication: fault for fault in answers.faults}
    for row in np.flatnonzero(~usable.all(axis=1)).tolist():
        what = "returns NaN"
        if (lower[row] > upper[row]).any():
            what = "returns its bounds swapped, the lower above the upper"
        elif not (np.isnan(lower[row]) | np.isnan(upper[row])).any():
            what = "returns two bounds at the same infinity"
        faults.setdefault(start + row, Fault(start + row, what))
        answers.lower[row] = answers.upper[row] = np.nan
    return answers._replace(faults=sorted(faults.values()))
