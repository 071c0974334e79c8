"""Results as DataFrames and CSV."""

import json
from collections import Counter, defaultdict
from dataclasses import fields, replace
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from ..cells import SIDE_BY_SIDE, USUAL_LEVEL, Cell
from ..checks.settings import PROFILES
from ..errors import InputError
from .run import Run, encodable, in_order, provenance
from .steps import step_records
from .stored import from_document, header
from .sweeps import is_number

LEADING = [
    *("test", "estimator", "scenario", "correlation", "level", "replications"),
    *("coverage", "coverage_low", "coverage_high", "width_mean", "width_low", "width_high"),
    *("ess", "errors", "verdict", "expect", "role", "ok", "diagnosis"),
]
COLUMNS = LEADING + [field.name for field in fields(Cell) if field.name not in LEADING]
TAKEN = frozenset(COLUMNS) - {"correlation", "n_labeled"}
"""The names that a scenario's parameter cannot have as a column."""
# Nested values, and text that depends on the folder that the run started in.
ONLY_IN_JSON = [
    *("parameters", "steps", "intervals", "detectable", "extras", "curve"),
    *("finding", "notes", "trace", "reproduce", "replay"),
    # And what depends on a store.
    *("calls", "reused", "answers_note"),
]


def as_frame(run: Run) -> pd.DataFrame:
    """One row per cell, and a column for each scenario parameter. It remembers its run."""
    cells = _with_parameters_of_one_type(run.cells)
    rows = [_shown(encodable(cell)) for cell in cells]
    columns = {name: [row[name] for row in rows] for name in COLUMNS}
    parameters = [_parameter_columns(cell) for cell in cells]
    for name in dict.fromkeys(name for row in parameters for name in row):
        columns.setdefault(name, [row.get(name, nan) for row in parameters])
    frame = pd.DataFrame({name: _column(values) for name, values in columns.items()})
    # As text, it can be stored in any format, and is compared and copied at no cost.
    frame.attrs["run"] = json.dumps(header(run))
    return frame


def as_run(frame: pd.DataFrame) -> Run:
    if not set(COLUMNS) <= set(frame):
        raise InputError(
            "Give rows of a table from evaluate or load_results, with all its columns."
        )
    rows = frame[COLUMNS].to_dict("split")["data"]
    records = (_plain(dict(zip(COLUMNS, row, strict=True))) for row in rows)
    cells = _renumbered([_cell_of(record) for record in records])
    if "run" in frame.attrs:
        run = from_document(json.loads(frame.attrs["run"]) | {"cells": []})
        return replace(run, cells=in_order(cells))
    # pandas forgets the run when it joins tables of unlike ones. Only evaluate's rows say it all.
    if any(cell.test for cell in cells) or len({cell.seed for cell in cells}) != 1:
        raise InputError(
            "These rows are not of one run. Give load_results all the files at once, or give "
            "every evaluate the same seed."
        )
    levels = tuple(sorted({cell.level for cell in cells}))
    settings = replace(PROFILES["ci"], levels=levels, seed=cells[0].seed)
    return Run(in_order(cells), provenance("ci", settings))


def results_csv(run: Run) -> str:
    """A test that is missing, or that failed with no cell to show for it, gets a row too."""
    columns = [name for name in COLUMNS if name not in ONLY_IN_JSON]
    text = _csv(pd.DataFrame([_shown(cell) for cell in run.cells], columns=columns))
    troubles = [(test, "failed for another reason") for test in run.failed_tests]
    troubles += [(test, "unfinished") for test in run.missing_tests]
    troubles += [("", "unfinished")] if run.stopped and not run.missing_tests else []
    if troubles:
        rows = [
            dict.fromkeys(columns, "") | {"test": test, "ok": False, "diagnosis": what}
            for test, what in troubles
        ]
        text += _csv(pd.DataFrame(rows).assign(verdict="error")).partition("\n")[2]
    return text


def steps_csv(run: Run) -> dict[str, str]:
    """The file by its name, or none if the run has no stream."""
    rows = step_records(run.cells)
    return {"steps.csv": _csv(pd.DataFrame(rows))} if rows else {}


def _shown(cell: Cell) -> dict[str, Any]:
    return vars(cell) if cell.has_level else vars(cell) | {"level": nan, "alpha": nan}


def _cell_of(record: dict[str, Any]) -> Cell:
    cell = Cell(**record | {"parameters": record.get("parameters", {})})
    if cell.has_level:
        return cell
    return cell.replace(level=USUAL_LEVEL, alpha=round(1 - USUAL_LEVEL, 12))


def _with_parameters_of_one_type(cells: list[Cell]) -> list[Cell]:
    """Parquet has no type for a parameter that is now 1 and now "auto", so that one is text."""
    types: dict[str, set[type]] = defaultdict(set)
    for cell in cells:
        for name, value in cell.parameters.items():
            types[name].add(float if is_number(value) else type(value))
    mixed = {name for name in types if len(types[name]) > 1}

    def as_text(parameters: dict[str, Any]) -> dict[str, Any]:
        return {name: str(value) if name in mixed else value for name, value in parameters.items()}

    return [c.replace(parameters=as_text(c.parameters)) for c in cells] if mixed else cells


def _column(values: list[Any]) -> Any:
    """pandas takes far longer to find the type of a list than NumPy does."""
    if set(map(type, values)) in ({float}, {bool}):
        return np.array(values)
    # Parquet has no type for a mapping with no keys.
    return [None if value == {} else value for value in values]


def _plain(value: Any) -> Any:
    """Parquet brings lists back as arrays, and gives every mapping the keys of all the others."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    return [_plain(item) for item in value] if isinstance(value, list | np.ndarray) else value


def _renumbered(cells: list[Cell]) -> list[Cell]:
    """Every table of ``evaluate`` counts its studies from 0, so joined ones would be confused."""
    seen: Counter[object] = Counter()
    numbers: dict[object, int] = {}
    result = []
    for cell in cells:
        if not cell.test:
            alone = cell.role == "tested" and cell.sweep != SIDE_BY_SIDE
            place = cell.scenario, cell.coordinate, cell.level, cell.study, alone or cell.estimator
            seen[place] += 1
            study = numbers.setdefault((cell.study, cell.scenario, seen[place]), len(numbers))
            cell = cell.replace(study=study)
        result.append(cell)
    return result


def _parameter_columns(cell: Cell) -> dict[str, object]:
    """A parameter that is named like a result, such as ``bias``, becomes ``scenario_bias``."""
    return {f"scenario_{name}" if name in TAKEN else name: v for name, v in cell.parameters.items()}


def _csv(frame: pd.DataFrame) -> str:
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        # A leading apostrophe stops a spreadsheet from running the text as a formula.
        frame[name] = frame[name].str.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True)
    return frame.to_csv(index=False, float_format="%.10g", lineterminator="\n")
