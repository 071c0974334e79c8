"""Results as DataFrames and CSV."""

from dataclasses import fields, replace

import pandas as pd

from ..cells import Cell
from ..errors import InputError
from .run import Run

LEADING = [
    *("test", "estimator", "scenario", "correlation", "level", "replications"),
    *("coverage", "coverage_low", "coverage_high", "width_mean", "width_low", "width_high"),
    *("ess", "errors", "verdict", "expect", "role", "ok", "diagnosis"),
]
COLUMNS = LEADING + [field.name for field in fields(Cell) if field.name not in LEADING]
# Nested values, and text that depends on the folder that the run started in.
ONLY_IN_JSON = [
    *("parameters", "steps", "intervals", "detectable"),
    *("finding", "notes", "trace", "reproduce", "replay"),
]
STEP_KEYS = ["test", "estimator", "role", "scenario", "correlation", "level"]


def as_frame(run: Run) -> pd.DataFrame:
    """One row per cell, and a column for each scenario parameter. It remembers its run."""
    frame = pd.DataFrame([_parameter_columns(cell) | vars(cell) for cell in run.cells])
    frame = frame.reindex(columns=[*COLUMNS, *(name for name in frame if name not in COLUMNS)])
    frame.attrs["run"] = replace(run, cells=[])
    return frame


def as_run(frame: pd.DataFrame) -> Run:
    if "run" not in frame.attrs or not set(COLUMNS) <= set(frame):
        raise InputError(
            "Give rows of a table from evaluate or load_results, with all its columns."
        )
    run: Run = frame.attrs["run"]
    rows = frame[COLUMNS].to_dict("split")["data"]
    return replace(run, cells=[Cell(**dict(zip(COLUMNS, row, strict=True))) for row in rows])


def results_csv(run: Run) -> str:
    columns = [name for name in COLUMNS if name not in ONLY_IN_JSON]
    return _csv(pd.DataFrame([vars(cell) for cell in run.cells], columns=columns))


def steps_csv(run: Run) -> str:
    """Empty if the run has no stream."""
    rows = [
        {name: getattr(cell, name) for name in STEP_KEYS} | step
        for cell in run.cells
        for step in cell.steps
    ]
    return _csv(pd.DataFrame(rows)) if rows else ""


def _parameter_columns(cell: Cell) -> dict[str, object]:
    """A parameter that is named like a result, such as ``bias``, becomes ``scenario_bias``."""
    taken = vars(cell).keys() - {"correlation", "n_labeled"}
    return {f"scenario_{name}" if name in taken else name: v for name, v in cell.parameters.items()}


def _csv(frame: pd.DataFrame) -> str:
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        # A leading apostrophe stops a spreadsheet from running the text as a formula.
        frame[name] = frame[name].str.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True)
    return frame.to_csv(index=False, float_format="%.10g", lineterminator="\n")
