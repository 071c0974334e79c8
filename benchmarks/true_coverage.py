"""Each fixed-time estimator at its published setting, by default and as its paper has it.

    python -m benchmarks.true_coverage [NAME ...]

It takes about five minutes. The rule's promise holds while misses stay within 1.1α.
"""

import sys

import conftest  # noqa: F401  (registers the reference estimators)
from pytest_glide import Scenario

from .comparing import hard, show, tested

LEVELS = [0.9, 0.95]


def row(name: str, scenario: Scenario) -> list[str]:
    on_counts = scenario.tabulation is not None and "ptd" not in name
    replications = 200_000 if on_counts else 5000
    grid = [scenario.vary(correlation=r) for r in (0, 0.5, scenario.default_correlations[-1])]
    ours, paper = (
        tested(m, grid, replications, levels=LEVELS) for m in (name, hard.published(name))
    )
    spans = [ours[ours.level == level].coverage for level in LEVELS]
    wider = ours.width_mean / paper.width_mean
    return [
        f"`{name}`",
        f"{replications:,}",
        *(f"{span.min():.3f} to {span.max():.3f}" for span in spans),
        *(f"{cells.missed.max():.2f}α" for cells in (ours, paper)),
        f"{wider.min():.3f} to {wider.max():.3f}",
    ]


def main() -> None:
    headers = ["estimator", "replications", "level 0.90", "level 0.95", "most misses"]
    rows = (
        row(name, hard.PUBLISHED_SETTINGS[name]) for name in sys.argv[1:] or hard.PUBLISHED_SETTINGS
    )
    show(rows, [*headers, "as published", "width over published"])


if __name__ == "__main__":
    main()
