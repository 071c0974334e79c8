"""Three pass rules on the same faults: ``python -m benchmarks.rules [SEEDS]``.

Every check is run by the harness itself, on PPI++ in ``Binary`` at level 0.9.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from statistics import mean
from typing import Any

from tabulate import tabulate

import glide_estimators as reference
from pytest_glide import Binary, Cell, Estimator
from pytest_glide.checks.planning import Request
from pytest_glide.checks.questions.coverage import Coverage
from pytest_glide.checks.settings import PROFILES, Settings
from pytest_glide.checks.study import Context, Study

GRID = [Binary(correlation=tenth / 10) for tenth in range(1, 10)]
HUNDRED = PROFILES["published"].changed({"replications": 100})
RULES: dict[str, tuple[Settings, Callable[[Cell], bool]]] = {
    "pytest-glide's default": (PROFILES["ci"].changed({"levels": 0.9}), lambda cell: not cell.ok),
    "published: 1,000 replications, 90% bar": (PROFILES["published"], lambda cell: not cell.ok),
    "hand-written: 100 replications, slack 0.10": (HUNDRED, lambda cell: cell.misses > 20),
}


def check(shrinkage: float, scenario: Binary, settings: Settings, seed: int) -> Cell:
    def shrunk(y_true: Any, y_proxy: Any, counts: Any) -> reference.Estimate:
        result = reference.ppi_plus_plus(y_true, y_proxy, counts=counts, published=True)
        return replace(result, standard_error=(1 - shrinkage) * result.standard_error)

    estimator = Estimator(shrunk, "shrunk", vectorized=True)
    request = Request(estimator, scenario, replace(settings, seed=seed), Coverage())
    return Study(request).run(Context()).cells[0]


def main() -> None:
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1000)
    rows = []
    for name, (settings, red) in RULES.items():
        row = [name]
        for shrinkage in (0.05, 0.1, 0.2):
            cells = [check(shrinkage, Binary(), settings, seed) for seed in seeds]
            row.append(f"{mean(map(red, cells)):.1%} ({mean(c.replications for c in cells):,.0f})")
        suites = [[check(0, scenario, settings, seed) for scenario in GRID] for seed in seeds]
        alarms = sum(any(map(red, suite)) for suite in suites)
        calls = mean(cell.replications for suite in suites for cell in suite)
        rows.append([*row, f"{alarms:,} of {len(seeds):,} ({calls:,.0f})"])
    faults = [f"catches SE {percent}% too small" for percent in (5, 10, 20)]
    print(tabulate(rows, ["rule", *faults, "correct suite goes red"], tablefmt="github"))
    print("In brackets: the mean number of estimator calls in one cell.")


if __name__ == "__main__":
    main()
