"""The table of a simulation study."""

from collections.abc import Hashable, Iterable
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from ..claims.estimates import errors_of
from ..claims.sums import Sums
from ..criteria.base import Ruling
from ..criteria.bias import Bias
from ..criteria.bounded_mean import mean_at_most
from ..criteria.rule import Rule
from ..errors import InputError, number, unknown
from ..scenarios.base import Array
from .measures import Measure, Measures
from .replications import Replications, read_replications

__tracebackhide__ = True

LOWEST_JUDGED = 0.25
"""Much below this level, the misses that the pass rule must catch would exceed 100%."""


def performance(
    answers: pd.DataFrame,
    *,
    estimate: Hashable | None = None,
    se: Hashable | None = None,
    lower: Hashable | None = None,
    upper: Hashable | None = None,
    pvalue: Hashable | None = None,
    df: Hashable | None = None,
    truth: Hashable | None = None,
    level: Hashable | None = None,
    method: Hashable | None = None,
    by: Hashable | Iterable[Hashable] | None = None,
    replication: Hashable | None = None,
    null: float | None = None,
    reference: Any = None,
) -> pd.DataFrame:
    """Measure how each method performs in each setting, with Monte Carlo standard errors.

    Parameters
    ----------
    answers : DataFrame
        A row for each replication of each method, from ``simulate`` or from anywhere else. A row
        that lacks something which its method gives elsewhere is a fit that failed.
    estimate, se, lower, upper, pvalue : str, optional
        The columns that hold these. Each is by default the column of its own name, if there is
        one. Without bounds, an interval is made from the estimate and its standard error.
    df : str or float, optional
        Degrees of freedom, which make that a t interval in place of a normal one.
    truth : str or float, optional
        The true value, or the column that holds it. By default the column ``truth``.
    level : str or float, optional
        The level of the intervals, which is also 1 − α for the p-values. By default the column
        ``level``, and else 0.95.
    method : str, optional
        The column that names the method. By default ``method``.
    by : str or list of str, optional
        The factors, from the outermost loop inwards. Those of ``simulate`` are known.
    replication : str, optional
        The column that numbers the datasets. It is needed only if it cannot be recognised.
    null : float, optional
        A method without p-values rejects when its interval leaves out this value.
    reference : optional
        The method over which ``precision_gain`` is measured.

    Returns
    -------
    DataFrame
        A row for each setting, method and measure that the columns allow, with ``method``, the
        factors, ``level``, ``measure``, ``value``, ``mc_se``, ``replications`` and ``verdict``.
        ``broken`` is the share of fits that failed, and the other measures are of the rest.

    Raises
    ------
    InputError
        If a column is missing, holds text or impossible numbers, or replications are duplicated.

    Examples
    --------
    >>> fits = pd.DataFrame({"b": [0.4, 0.7, None, 0.7], "se": [0.1, 0.1, None, 0.2]})
    >>> table = performance(fits, estimate="b", truth=0.5)
    >>> table.loc[:1, ["measure", "value", "mc_se", "replications"]].round(3)
      measure  value  mc_se  replications
    0  broken   0.25  0.217             4
    1    bias   0.10  0.100             3
    """
    columns = {"estimate": estimate, "se": se, "lower": lower, "upper": upper, "pvalue": pvalue}
    columns |= {"df": df, "truth": truth, "level": level}
    rows = read_replications(answers, columns | {"method": method, "replication": replication}, by)
    if null is not None and number("null", null, -inf, inf) != 0 and pvalue is None:
        _refuse_two_tests(rows, null)
    of = Measures(rows)
    with np.errstate(all="ignore"):
        measures = {
            "broken": of.broken,
            "bias": of.bias,
            "relative_bias": of.relative_bias,
            "empirical_se": of.empirical_se,
            "model_se": of.model_se,
            "model_se_error": of.model_se_error,
            "mse": of.mse,
        }
        if reference is not None:
            measures["precision_gain"] = of.precision_gain(_is_reference(rows, reference))
        measures |= {
            "coverage": of.coverage,
            "bias_eliminated_coverage": of.bias_eliminated_coverage,
            "width": of.width,
            "rejection": of.rejection(null),
        }
        verdicts = {"bias": _bias_verdicts(of), "coverage": _coverage_verdicts(of)}
    return _tidy(rows.cells, measures, verdicts)


def _refuse_two_tests(rows: Replications, null: float) -> None:
    """A fit's p-value is usually against 0, whatever the study is about."""
    has = {role: ~np.isnan(values) for role, values in rows.numbers.items()}
    if (has["pvalue"] & (has["lower"] | has["se"])).any():
        raise InputError(
            f"A method has both intervals and p-values, and those may not test null={null:g}. If "
            'they do, say pvalue="pvalue". To use the intervals, drop that column.'
        )


def _is_reference(rows: Replications, reference: Any) -> Array:
    methods = rows.cells["method"].tolist() if "method" in rows.cells else []
    is_reference = np.array([method == reference for method in methods])
    if not is_reference.any():
        known = dict.fromkeys(map(str, methods))
        raise InputError(unknown("method, for reference=,", reference, known))
    if rows.replication is None:
        raise InputError(
            "reference= compares methods on the same datasets, and it is not clear which those "
            "are. Name the column that numbers them, with replication=."
        )
    return is_reference


def _bias_verdicts(of: Measures) -> Array:
    errors = errors_of(of.column("estimate"), of.column("truth"))
    squares = errors * errors
    powers = errors, squares, squares * errors, squares * squares
    totals = {f"power {k}": of.total(power) for k, power in enumerate(powers, 1)}
    return _in_words(Bias(Rule()).rule(Sums({"count": of.bias.replications, **totals})))


def _coverage_verdicts(of: Measures) -> Array:
    """As in a check, a fit that failed counts as a miss."""
    levels, count = of.rows.cells["level"].to_numpy(), of.broken.replications
    misses = count - np.round(np.nan_to_num(of.coverage.value) * of.coverage.replications)
    verdicts = np.full(len(levels), "", object)
    for level in np.unique(levels[levels >= LOWEST_JUDGED]).tolist():
        criterion, chosen = mean_at_most(Rule(), 1 - level, 1 - level), levels == level
        ruling = criterion.rule(criterion.of_counts(misses[chosen], count[chosen]))
        verdicts[chosen] = _in_words(ruling)
    return verdicts


def _in_words(ruling: Ruling) -> Array:
    return np.where(ruling.fails, "fail", np.where(ruling.passes, "pass", "inconclusive"))


def _tidy(
    cells: pd.DataFrame, measures: dict[str, Measure], verdicts: dict[str, Array]
) -> pd.DataFrame:
    value, mc_se, count = (np.column_stack(part) for part in zip(*measures.values(), strict=True))
    verdict = np.column_stack([verdicts.get(name, [""] * len(cells)) for name in measures])
    cell, measure = np.nonzero(count)
    table = cells.iloc[cell].reset_index(drop=True)
    return table.assign(
        measure=np.array(list(measures))[measure],
        value=value[cell, measure],
        mc_se=mc_se[cell, measure],
        replications=count[cell, measure].astype(int),
        verdict=verdict[cell, measure],
    )
