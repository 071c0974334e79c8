"""``labels_needed`` and its result."""

from dataclasses import dataclass
from math import inf, isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..api.evaluate import dataset
from ..checks.settings import PROFILES, Options, read_levels
from ..errors import MAX_ROWS, InputError, number, one_of, whole
from ..methods.registry import EstimatorLike, resolve
from ..scenarios.base import Scenario
from ..scenarios.empirical import Empirical
from ..scenarios.sweep import scenarios_in
from .gauge import Candidate, Gauge
from .least import Counts, least_count, narrowest
from .pilot import Pilot, pilot_range
from .pool import Pool
from .wording import RANDOM_LABELS, Wording

if TYPE_CHECKING:
    import pandas as pd

FEWEST = 5
MOST = 100_000
"""The end of the search where the scenario has no pool."""
MOST_OF_POOL = 0.95
"""A prediction-powered method needs some rows to stay unlabelled."""


@dataclass(frozen=True, eq=False, repr=False)
class LabelBudget:
    """What ``labels_needed`` found. It prints as a few sentences.

    Attributes
    ----------
    labels : int or None
        The least count that will do, or None. Where clusters are labelled, it counts those.
    low, high : float or None
        On ``Empirical``, a 90% range for the count that the real population needs, with inf for an
        end that is out of reach. Otherwise both are ``labels``.
    scenario : Scenario or None
        The scenario with that many labels.
    table : pandas.DataFrame
        A row for each count that was tried.
    summary : str
        The answer in words, with what it assumes.

    Examples
    --------
    >>> from glide_estimators import true_only
    >>> from pytest_glide import Judge, labels_needed
    >>> budget = labels_needed(true_only, Judge(), half_width=0.01, between=(50, 100))
    >>> budget.labels is None
    True
    >>> budget
    true_only does not reach ±0.01 at the 95% level with 50 to 100 labels ...
    """

    labels: int | None
    low: float | None
    high: float | None
    scenario: Scenario | None
    table: "pd.DataFrame"
    summary: str

    def __repr__(self) -> str:
        return self.summary


def labels_needed(
    estimator: EstimatorLike,
    scenario: Scenario,
    *,
    half_width: float,
    level: float = 0.95,
    between: tuple[int, int] | None = None,
    vectorized: bool | None = None,
    allow_errors: float | None = None,
    guide: EstimatorLike | None = None,
    joint: bool = False,
    **options: Unpack[Options],
) -> LabelBudget:
    """Find the least label count from which a method is both valid and narrow enough.

    Labels are taken from the scenario's rows, whose total stays fixed. Validity is checked at the
    answer and at a ladder of counts up to four times as large. A plan on ``Empirical`` or
    ``Judge`` takes the labels to have been drawn at random.

    Parameters
    ----------
    estimator : callable or str
        A method that gives an interval, or its registered name.
    scenario : Scenario
        One with a label count to vary. A ``Custom`` needs a parameter named ``n_labeled``.
    half_width : float
        The greatest mean half-width, on the scale of the labels.
    level : float
        The confidence level. It stands in the place of ``levels``.
    between : (int, int), optional
        The fewest and the most labels to try. By default from 5 labels to 95% of the rows, or to
        100,000 if the scenario has no fixed total.
    vectorized, allow_errors, guide, joint : optional
        As for ``evaluate``.
    **options
        For each check of validity, as for ``evaluate``: ``seed``, ``replications``,
        ``max_replications``, ``time_budget``, ``budget``, ``tolerance``, ``false_failure``,
        ``detect``, ``false_pass`` and ``calibrated``. Here ``replications`` is the least to run,
        and a check that ends with no verdict is an error.

    Returns
    -------
    LabelBudget
        The count, or the reason why none will do.

    Examples
    --------
    >>> from glide_estimators import ppi_plus_plus
    >>> from pytest_glide import Judge
    >>> judge = Judge(pass_rate=0.8, sensitivity=0.95, specificity=0.7, n_unlabeled=5000)
    >>> budget = labels_needed(ppi_plus_plus, judge, half_width=0.05, between=(100, 200))
    >>> 120 < budget.labels < 160
    True
    """
    target = number("half_width", half_width, 0, inf)
    if "levels" in options or not isinstance(level, Real):
        raise InputError("labels_needed plans for one level. Give it as in level=0.95.")
    for name in options:
        one_of("option", name, ["half_width", "level", "between", *Options.__annotations__])
    seed = PROFILES["ci"].changed(options).seed
    if scenarios_in(scenario) != [scenario]:
        raise InputError("labels_needed takes one scenario. Call it once for each.")
    method = resolve(estimator, vectorized=vectorized, allow_errors=allow_errors)
    pool = Pool(scenario)
    _refuse_percentage(target, scenario)
    span, whole_pool = _span(pool, between)
    candidate = Candidate(
        method, read_levels(level)[0], {"guide": guide, "joint": joint, **options}
    )
    gauge = Gauge(candidate, pool, target)

    found, wording = least_count(gauge, span), Wording(gauge, span, whole_pool)
    count = found.labels
    if count is not None:
        said = [wording.answer(found)]
    else:
        _refuse_if_never_run(gauge, span)
        said = [wording.no_answer(found.rest)]
    low: float | None = count
    high: float | None = count
    if isinstance(scenario, Empirical) and (count or found.rest == span):
        low, high = pilot_range(gauge, span, count or narrowest(gauge, span), seed)
        low, high = min(low, count or inf), max(high, count or inf)
        said += [wording.pilot(Pilot(scenario.columns).units, low, high)] * isfinite(low)
    if scenario.rests_on_labels:
        said += [RANDOM_LABELS]
    at_answer = None if count is None else pool.labeled(count)
    return LabelBudget(count, low, high, at_answer, _table(gauge), "\n".join(said))


def _refuse_percentage(half_width: float, scenario: Scenario) -> None:
    if half_width >= 1 and np.isin(dataset(scenario, 0).get("y_labeled", np.nan), [0, 1]).all():
        raise InputError(
            f"half_width={half_width:g} is wider than labels of 0 and 1 allow. It is on their "
            f"scale, not in percent: did you mean {half_width / 100:g}?"
        )


def _span(pool: Pool, between: Any) -> tuple[Counts, bool]:
    """The counts to search, and whether it is the pool that ends them."""
    size = pool.size
    most = MAX_ROWS if size is None else min(int(MOST_OF_POOL * size), size - 2)
    if between is None:
        return Counts(min(FEWEST, most), MOST if size is None else most), size is not None
    if not (isinstance(between, tuple | list) and len(between) == 2):
        raise InputError(f"between must be the fewest and the most labels, not {between!r}.")
    first = whole("The first count of between", between[0], 2, most)
    last = whole("The last count of between", between[1], first, MAX_ROWS)
    return Counts(first, min(last, most)), size is not None and last >= most


def _refuse_if_never_run(gauge: Gauge, span: Counts) -> None:
    if not gauge.widths:
        raise InputError(
            f"{gauge.pool.scenario} allows no label count that was tried from {span.first:,} to "
            f"{span.last:,}. Give a range that it allows as between=."
        )
    if all(reading.broke for reading in gauge.widths.values()):
        raise InputError(gauge.widths[max(gauge.widths)].finding)


def _table(gauge: Gauge) -> "pd.DataFrame":
    import pandas as pd

    rows = [{"labels": count} | reading._asdict() for count, reading in gauge.readings().items()]
    return pd.DataFrame(rows).drop(columns="broke")
