"""What the coverage benchmarks share."""

from collections.abc import Iterable, Sequence
from runpy import run_path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from tabulate import tabulate

from pytest_glide import Scenario, evaluate

# By its path, since an installed package may have taken the name tests.
hard = SimpleNamespace(**run_path("tests/validation/hard.py"))


def tested(
    method: Any, scenarios: Scenario | list[Scenario], replications: int, **options: Any
) -> pd.DataFrame:
    """The method's cells, with its misses as a multiple of α. A seed fixes the datasets."""
    options = {"levels": [0.9, 0.95]} | options
    table = evaluate(method, scenarios, replications=replications, **options)
    cells = table[table.role == "tested"].reset_index(drop=True)
    return cells.assign(missed=(1 - cells.coverage) / (1 - cells.level))


def show(rows: Iterable[Sequence[str]], headers: Sequence[str]) -> None:
    print(tabulate(list(rows), headers, tablefmt="github", disable_numparse=True), "", sep="\n")
