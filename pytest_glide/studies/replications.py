"""Reading a table with a row for each replication, under whatever names its columns have."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf, nan
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..cells import USUAL_LEVEL
from ..errors import InputError, unknown
from ..scenarios.base import Array

__tracebackhide__ = True

ANSWERS = ("estimate", "se", "lower", "upper", "pvalue")
REPLICATION_NAMES = ("replication", "rep", "replicate", "dataset", "sim", "iteration")
OURS = frozenset(["method", "scenario", "seed", "replication", "error"])
"""The columns by which a table from ``simulate`` or ``load_answers`` is known."""
RANGES = {
    "se": (0, inf, "a standard error is 0 or more"),
    "pvalue": (0, 1 + 1e-9, "a p-value lies between 0 and 1"),
    "df": (1e-9, inf, "degrees of freedom are above 0"),
    "level": (1e-9, 1 - 1e-12, "a level lies between 0 and 1, as 0.95 does"),
    "truth": (-1e308, 1e308, "a truth is finite"),
}


@dataclass(frozen=True)
class Replications:
    """Rows of numbers, each in a cell: one method in one setting of the factors, at one level."""

    cells: pd.DataFrame
    """A row for each cell, with its method, its factors and its level."""
    cell: Array
    """For each row, the position of its cell."""
    replication: Array | None
    """Within a setting, rows with the same number are about the same dataset."""
    numbers: Mapping[str, Array]
    """The answers, ``truth``, ``df`` and ``level``. What the table lacks is NaN."""
    is_broken: Array


def read_replications(answers: Any, given: Mapping[str, Any], by: Any) -> Replications:
    """``given`` holds a column's name, a number or None for each keyword of ``performance``."""
    table = _as_frame(answers)
    is_ours = OURS.issubset(table.columns)
    if is_ours and table["seed"].nunique() > 1:
        # Another seed gives further datasets of the same setting.
        table = table.assign(replication=positions([table["seed"], table["replication"]]))
    factors = _listed(by) if by is not None else _own_factors(table) if is_ours else []
    sources = _sources(table, given, factors)
    numbers = {
        role: _numbers(table, role, sources.get(role)) for role in (*ANSWERS, *RANGES.keys())
    }
    numbers["level"] = _filled_in(numbers["level"])
    _require_answers(table, sources)
    is_swapped = numbers["lower"] > numbers["upper"]
    if is_swapped.any() and not is_ours:
        raise InputError(
            f"{sources['lower']!r} lies above {sources['upper']!r} in {is_swapped.sum():,} rows, "
            f"first in {_row(table, is_swapped.argmax())}. Swap the bounds, or write NaN for a fit "
            "that failed."
        )

    keys = {name: _column(table, name, "by") for name in factors if name != sources.get("level")}
    if "method" in sources:
        keys = {"method": _methods(table, sources["method"], keys), **keys}
    _refuse_taken(keys, "level")
    keys["level"] = pd.Series(numbers["level"])
    # Methods come last in the order, so that those of one setting stand together.
    in_order = [keys[name] for name in sorted(keys, key=lambda name: name == "method")]
    cell = positions(in_order, sorts_text=not is_ours)
    first_rows = np.unique(cell, return_index=True)[1]
    cells = pd.DataFrame({name: key.array[first_rows] for name, key in keys.items()})

    unused = [name for name in table.columns if name not in (*sources.values(), *factors)]
    replication = None
    name = sources.get("replication")
    if name is not None or (name := _numbering_column(table, unused, cell, numbers)) is not None:
        unused = [other for other in unused if other != name]
        replication = _replication_numbers(table, name, cell, unused)
    if by is None and not is_ours:
        _refuse_unnamed_factor(table, unused)
    method = positions([cells.method])[cell] if "method" in sources else np.zeros_like(cell)
    is_broken = _broken(numbers, method)
    if is_ours:
        is_broken |= is_swapped | (table["error"].notna() & (table["error"] != "")).to_numpy(bool)
    for role in ("truth", "df"):
        _require_throughout(table, role, sources.get(role), numbers[role], cell, is_broken)
    return Replications(cells, cell, replication, numbers, is_broken)


def positions(keys: Sequence["pd.Series[Any]"], sorts_text: bool = False) -> Array:
    """For each row, the place of its combination among all, as in nested loops. NaN is a value.

    Numbers and categories are sorted. Text is, or else keeps the order in which it first appears.
    """
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        has_order = key.dtype.kind != "O" or isinstance(key.dtype, pd.CategoricalDtype)
        codes, values = pd.factorize(key, sort=has_order or sorts_text)
        combined = pd.factorize(combined * (len(values) + 1) + codes + 1, sort=True)[0]
    return combined


def _as_frame(answers: Any) -> pd.DataFrame:
    if not isinstance(answers, pd.DataFrame):
        raise InputError(
            f"performance takes a pandas DataFrame, not a {type(answers).__module__}."
            f"{type(answers).__name__}. Make one first, as with pd.read_csv or pd.DataFrame."
        )
    if answers.empty:
        raise InputError("The table is empty. It needs a row for each replication of each method.")
    in_index = [name for name in answers.index.names if name is not None and name not in answers]
    return answers.reset_index(in_index) if in_index else answers


def _listed(by: Any) -> list[Hashable]:
    is_several = isinstance(by, Iterable) and not isinstance(by, str)
    return list(dict.fromkeys(by)) if is_several else [by]


def _own_factors(table: pd.DataFrame) -> list[Hashable]:
    """The scenarios' parameters, with their descriptions too if those alone tell two apart."""
    scenario = pd.factorize(table["scenario"])[0]
    first_rows = np.unique(scenario, return_index=True)[1]
    factors: list[Hashable] = []
    for name in table.columns.drop([*OURS, *ANSWERS, *RANGES.keys() - {"df"}], errors="ignore"):
        codes = pd.factorize(table[name])[0]
        if name != "coordinate" and (codes == codes[first_rows][scenario]).all():
            factors.append(name)
    settings = table.iloc[first_rows]
    if settings.duplicated(factors).any() if factors else len(settings) > 1:
        factors.insert(0, "scenario")
    has_coordinates = "coordinate" in table and (table["coordinate"].fillna("") != "").any()
    return [*factors, "coordinate"] if has_coordinates else factors


def _sources(
    table: pd.DataFrame, given: Mapping[str, Any], factors: Sequence[Hashable]
) -> dict[str, Any]:
    """A keyword that was left out stands for the column of its own name, if there is one."""
    sources = {role: source for role, source in given.items() if source is not None}
    free = [name for name in table.columns if name not in sources.values()]
    # A column named df is as likely to be a factor of the study, so it must be asked for.
    for role in given.keys() - sources.keys() - {"df", "replication"}:
        if role in free and (role in ("truth", "level", "method") or role not in factors):
            sources[role] = role
    by_name = {str(name).lower(): name for name in free if name not in factors}
    if known := [by_name[name] for name in REPLICATION_NAMES if name in by_name]:
        sources.setdefault("replication", known[0])
    return sources


def _column(table: pd.DataFrame, name: Any, keyword: str) -> "pd.Series[Any]":
    if not isinstance(name, Hashable) or name not in table.columns:
        raise InputError(unknown(f"column, for {keyword}=,", name, map(str, table.columns)))
    if isinstance(column := table[name], pd.DataFrame):
        raise InputError(f"The table has {column.shape[1]} columns named {name!r}. Keep one.")
    return column


def _numbers(table: pd.DataFrame, role: str, source: Any) -> Array:
    if source is None:
        return np.full(len(table), nan)
    if isinstance(source, Real) and role not in ANSWERS:
        values, is_column = np.full(len(table), float(str(source))), False
    else:
        values, is_column = _floats(_column(table, source, role), role), True
    low, high, rule = RANGES.get(role, (-inf, inf, ""))
    if len(outside := np.flatnonzero((values < low) | (values > high))):
        where = f"Column {source!r} holds {values[outside[0]]:g} in {_row(table, outside[0])}"
        remedy = " Write NaN for a fit that failed." if is_column and role in ANSWERS else ""
        raise InputError(f"{where if is_column else f'{role} is {source}'}, but {rule}.{remedy}")
    return values


def _floats(column: "pd.Series[Any]", role: str) -> Array:
    if column.dtype.kind not in "fiu":
        column = column.astype(object)
        kind = pd.api.types.infer_dtype(column.dropna())
        if kind not in ("floating", "integer", "mixed-integer-float", "decimal", "empty"):
            raise InputError(_not_numbers(column, role))
    return np.asarray(column.to_numpy(float, na_value=nan))


def _not_numbers(column: "pd.Series[Any]", role: str) -> str:
    """Shows the value that kept the column from being read as numbers, if one did."""
    present = column.dropna()
    culprits = present[pd.to_numeric(present, errors="coerce").isna()]
    example = (culprits if len(culprits) else present).iloc[:1]
    value, label = example.iloc[0], example.index.tolist()[0]
    found = f"Column {column.name!r}, for {role}=, holds"
    if not isinstance(value, str):
        return f"{found} {value!r} in row {label}, which is not a number."
    remedy = "Convert it with pd.to_numeric."
    if len(culprits):
        remedy = "Tell pd.read_csv how the file is written, with na_values= or decimal=."
    return f"{found} text in place of numbers, such as {value!r} in row {label}. {remedy}"


def _filled_in(levels: Array) -> Array:
    """An estimate or a p-value has no level, and goes with the intervals beside it."""
    stated = pd.unique(levels[~np.isnan(levels)])
    return np.nan_to_num(levels, nan=stated[0] if len(stated) == 1 else USUAL_LEVEL)


def _require_answers(table: pd.DataFrame, sources: Mapping[str, Any]) -> None:
    if ("lower" in sources) != ("upper" in sources):
        lacking = "upper" if "lower" in sources else "lower"
        raise InputError(f"An interval needs both bounds. Name the other column with {lacking}=.")
    if sources.keys().isdisjoint(["estimate", "lower", "pvalue"]):
        raise InputError(
            "The table has no column named estimate, lower, upper or pvalue. Say which holds what, "
            f"as in estimate=... and se=.... Its columns are: {', '.join(map(str, table.columns))}."
        )
    if "df" in sources and "se" not in sources:
        raise InputError("df= needs standard errors. Name their column with se=.")


def _methods(table: pd.DataFrame, name: Any, factors: dict[Hashable, Any]) -> "pd.Series[Any]":
    factors.pop(name, None)
    _refuse_taken(factors, "method")
    column = _column(table, name, "method")
    if len(unnamed := np.flatnonzero(column.isna())):
        raise InputError(
            f"Column {name!r} names no method in {_row(table, unnamed[0])}. Drop empty rows with "
            'dropna(how="all"). If a method is called None or NA, tell pd.read_csv to keep that.'
        )
    return column


def _refuse_taken(factors: Iterable[Hashable], *taken: str) -> None:
    for name in factors:
        if name in (*taken, "measure", "value", "mc_se", "replications", "verdict"):
            raise InputError(
                f"The result has a column {name!r} of its own. Rename the factor of that name."
            )


def _numbering_column(
    table: pd.DataFrame, unused: Sequence[Hashable], cell: Array, numbers: Mapping[str, Array]
) -> Hashable | None:
    """The one column, if there is just one, that is seen to number the replications.

    Its values recur from cell to cell, and within a cell only where a whole answer is repeated.
    """
    found = []
    for name in unused:
        codes, labels = pd.factorize(_column(table, name, "replication"))
        pairs = cell * len(labels) + codes
        repeats = pd.Index(pairs).duplicated()
        if codes.min() < 0 or repeats.mean() > 0.5:
            continue
        if cell.any() and np.median(np.bincount(codes[~repeats])) < 2:
            continue
        answers = pd.DataFrame({"pair": pairs} | {role: numbers[role] for role in ANSWERS})
        if not repeats.any() or answers.duplicated().sum() == repeats.sum():
            found.append(name)
    return found[0] if len(found) == 1 else None


def _replication_numbers(
    table: pd.DataFrame, name: Any, cell: Array, unused: Sequence[Hashable]
) -> Array:
    column = _column(table, name, "replication")
    numbers, labels = pd.factorize(column)
    if len(unnumbered := np.flatnonzero(numbers < 0)):
        raise InputError(
            f"Column {name!r} gives no replication in {_row(table, unnumbered[0])}. Fill it in, "
            "or drop the row."
        )
    pairs = cell * len(labels) + numbers
    if len(repeats := np.flatnonzero(pd.Index(pairs).duplicated())):
        twins = table[pairs == pairs[repeats[0]]]
        differing = [other for other in unused if twins[other].astype(str).nunique() > 1]
        remedy = "If results were joined twice, use drop_duplicates(). If jobs each counted from "
        remedy += "the start, give their replications different numbers."
        if differing:
            remedy = f"They differ in {', '.join(map(repr, differing))}. Name the column of "
            remedy += "methods with method=, and every factor with by=."
        raise InputError(
            f"Replications are duplicated: {name} {column.iloc[repeats[0]]} stands in "
            f"{len(twins)} rows of one method and setting, and {len(repeats):,} rows in all repeat "
            f"an earlier one. {remedy}"
        )
    return numbers


def _refuse_unnamed_factor(table: pd.DataFrame, unused: Sequence[Hashable]) -> None:
    """Settings that were pooled by oversight would give figures that look right."""
    for name in unused:
        counts = table[name].value_counts(sort=False)
        counts = counts[counts > 0]
        # A design gives its settings similar shares, unlike a status or a count of iterations.
        if len(counts) > 1 and counts.min() >= max(10, counts.max() / 10):
            raise InputError(
                f"Column {name!r} divides the rows into {len(counts)} groups, as a method or a "
                f"factor would. Say method={name!r} or by=[{name!r}], or pool them with by=[]."
            )


def _broken(numbers: Mapping[str, Array], method: Array) -> Array:
    """A row that lacks something which its method gives elsewhere, or that has no answer."""
    is_broken, is_empty = np.zeros(len(method), bool), np.ones(len(method), bool)
    for role in ANSWERS:
        values = numbers[role]
        is_given = ~np.isnan(values)
        gives = np.bincount(method, is_given)[method] > 0
        # A one-sided interval is an answer, but an infinite estimate or error is not.
        is_usable = {"lower": values < inf, "upper": values > -inf}.get(role, np.isfinite(values))
        is_broken |= gives & ~is_usable
        is_empty &= ~is_given
    return is_broken | is_empty


def _require_throughout(
    table: pd.DataFrame, role: str, name: Any, values: Array, cell: Array, is_broken: Array
) -> None:
    is_known = ~np.isnan(values)
    gaps = (np.bincount(cell, is_known)[cell] > 0) & ~is_known & ~is_broken
    if gaps.any():
        raise InputError(
            f"Column {name!r}, for {role}=, is empty in {_row(table, gaps.argmax())}, which has "
            "an answer. Fill it in."
        )


def _row(table: pd.DataFrame, position: Any) -> str:
    return f"row {table.index[position : position + 1].tolist()[0]}"
