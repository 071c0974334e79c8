"""Each fixed-time estimator at its published setting, by default and as its paper has it.

    python -m benchmarks.true_coverage [NAME ...]

It takes about ten minutes. The rule's promise holds while misses stay within 1.1α.
"""

import sys

import conftest  # noqa: F401  (registers the reference estimators)
from pytest_glide import Scenario

from .comparing import hard, show, tested

LEVELS = [percent / 100 for percent in range(55, 100, 5)]
CLOSEST = ("weighted_ptd", "clustered_ptd")
"""These have the least room between too many misses and too much width."""


def row(name: str, scenario: Scenario) -> list[str]:
    on_counts = scenario.tabulation is not None and "ptd" not in name
    replications = 1_000_000 if on_counts else 50_000 if name in CLOSEST else 20_000
    grid = [scenario.vary(correlation=r) for r in (0, 0.5, scenario.default_correlations[-1])]
    ours, paper = (
        tested(m, grid, replications, levels=LEVELS) for m in (name, hard.published(name))
    )
    spans = [ours[ours.level == level].coverage for level in (0.9, 0.95)]
    wider = ours.width_mean / paper.width_mean
    return [
        f"`{name}`",
        f"{replications:,}",
        *(f"{span.min():.4f} to {span.max():.4f}" for span in spans),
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
