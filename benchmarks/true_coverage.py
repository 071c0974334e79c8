"""Each fixed-time estimator's true coverage: ``python -m benchmarks.true_coverage [NAME ...]``.

It takes about ten minutes. The rule's promise holds while misses stay within 1.1α.
"""

import sys
from runpy import run_path

from tabulate import tabulate

import conftest  # noqa: F401  (registers the reference estimators)
from pytest_glide import Binary, Scenario, Stream, evaluate
from pytest_glide.registry import registered
from pytest_glide.settings import PROFILES


def row(name: str, scenario: Scenario, setting: str) -> list[str]:
    on_counts = scenario.tabulation is not None and "ptd" not in name
    replications = 2_000_000 if on_counts else 100_000
    grid = [scenario.vary(correlation=r) for r in (0, 0.5, scenario.default_correlations[-1])]
    table = evaluate(name, grid, levels=PROFILES["nightly"].levels, replications=replications)
    tested = table[table.role == "tested"]
    worst = ((1 - tested.coverage) / (1 - tested.level)).max()
    spans = [tested[tested.level == level].coverage for level in (0.9, 0.95)]
    ranges = [f"{span.min():.4f} to {span.max():.4f}" for span in spans]
    return [f"`{name}`", setting, f"{replications:,}", *ranges, f"{worst:.2f}α"]


def limit_row(name: str, scenario: Scenario) -> list[str]:
    table = evaluate(name, scenario, levels=0.9, replications=50_000)
    return [f"`{name}`", f"`{scenario}`", f"{table.coverage[0]:.3f}"]


def main() -> None:
    rows = []
    for name in sys.argv[1:] or registered:
        estimator = registered[name]
        validated = estimator.scenario or Binary()
        if isinstance(validated, Stream) or estimator.expect == "invalid":
            continue
        published = type(validated)()
        if validated != published and "quantile" not in name:
            rows.append(row(name, published, "published"))
        rows.append(row(name, validated, "published" if validated == published else "suite"))
    headers = ["estimator", "setting", "replications", "level 0.90", "level 0.95", "most misses"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))
    limits = [limit_row(*limit) for limit in run_path("tests/validation/test_limits.py")["LIMITS"]]
    headers = ["estimator", "scenario", "coverage"]
    print("", tabulate(limits, headers, tablefmt="github", disable_numparse=True), sep="\n")


if __name__ == "__main__":
    main()
