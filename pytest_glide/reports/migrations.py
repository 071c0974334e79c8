"""Bringing what an earlier release stored up to the present format."""

import re
from dataclasses import fields
from typing import Any

from ..cells import Cell


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Each step brings a document from one format to the next."""
    if document["format"] == 1:
        cells = [_cell_of_format_1(cell) for cell in document["cells"]]
        document = document | {"format": 2, "failed_tests": [], "stopped": "", "cells": cells}
    return document


def in_format_1(scenario: str) -> str:
    """How format 1 described a scenario: without its truth, or what its functions were made of."""
    untrue = re.sub(r"(, |(?<=\())truth=.*", ")", scenario)
    # The arguments that a partial has bound follow the name of its function.
    return re.sub(r"#[0-9a-f]{8}|(?<=\w)\([^()]*\)(?=[,)\]])", "", untrue)


def _cell_of_format_1(cell: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew only intervals for one number, and sequences of them."""
    unmeasured = (
        "width_reach",
        "ess_reach",
        "unbroken_rate",
        "delay_",
        "never_alarms",
        "early_alarms",
        "cost",
        "width_gap",
        "rank",
    )
    return {
        **{f.name: None for f in fields(Cell) if f.name.startswith(unmeasured)},
        **{f"rate{part}": cell[f"coverage{part}"] for part in ("", "_se", "_low", "_high")},
        "extras": {},
        "curve": [],
        "sweep": cell["test"].partition("[")[0],
        "claim": "sequence" if cell["family"].startswith("Stream of ") else "interval",
        "measure": "coverage",
        "width_name": "width",
        "coordinate": "",
        "alpha": round(1 - cell["level"], 12),
        "nominal": cell["level"],
        "basis": "sampled",
    } | cell
