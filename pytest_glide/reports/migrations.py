"""Bringing what an earlier release stored up to the present format."""

from dataclasses import MISSING, fields
from typing import Any

from ..cells import Cell


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Each step brings a document from one format to the next."""
    if document["format"] == 1:
        cells = [_cell_of_format_1(cell) for cell in document["cells"]]
        document = document | {"format": 2, "failed_tests": [], "stopped": "", "cells": cells}
    if document["format"] == 2:
        cells = [_defaults() | _cell_of_format_2(cell) for cell in document["cells"]]
        document = document | {"format": 3, "other_datasets": [], "cells": cells}
    return document


def _defaults() -> dict[str, Any]:
    """What a cell holds in the fields that its release did not have."""
    values = {f.name: f.default for f in fields(Cell) if f.default is not MISSING}
    made = {f.name: f.default_factory() for f in fields(Cell) if f.default_factory is not MISSING}
    return values | made


def _cell_of_format_1(cell: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew only intervals for one number, and sequences of them, a label at a time."""
    is_stream = cell["family"].startswith("Stream of ")
    return cell | {
        **{f"rate{part}": cell[f"coverage{part}"] for part in ("", "_se", "_low", "_high")},
        "sweep": cell["test"].partition("[")[0],
        "claim": "sequence" if is_stream else "interval",
        "parameters": cell["parameters"] | ({"batch": 1} if is_stream else {}),
        "alpha": round(1 - cell["level"], 12),
        "nominal": cell["level"],
    }


def _cell_of_format_2(cell: dict[str, Any]) -> dict[str, Any]:
    """Format 2 judged every replication, and wrote the box of a search after its scenario."""
    scenario, joint, box = cell["scenario"].rpartition("), searching ")
    search = {"scenario": f"{scenario})", "searched": box} if joint else {}
    # Read here, so that a cell without its counts is damaged and does not take their defaults.
    counts = {name: cell[name] for name in ("replications", "errors", "misses")}
    return cell | search | {"judged": counts["replications"]}
