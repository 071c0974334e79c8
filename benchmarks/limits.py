"""Where a search finds that the reference estimators fail: ``python -m benchmarks.limits``."""

from typing import Any

import glide_estimators as ge
from pytest_glide import (
    Active,
    Clustered,
    Gaussian,
    Judge,
    MultiProxy,
    Scenario,
    Stratified,
    evaluate,
)

RATES = {"true_mean": (0.05, 0.95), "proxy_mean": (0.05, 0.95), "correlation": (0, 0.9)}
LABELS = {"n_labeled": (20, 500)}
JUDGE = {"pass_rate": (0.02, 0.98), "sensitivity": (0.6, 0.99), "specificity": (0.6, 0.99)}
POOL = {"n_unlabeled": (100, 10_000)}
STRATA = {"correlation": (0, 0.8), "allocation": ["proportional", "neyman"]}
CLUSTERS = {"n_labeled_clusters": (10, 200), "icc": (0, 0.9)}
BOXES: list[tuple[Scenario, dict[str, Any], list[Any]]] = [
    (Judge(), JUDGE | LABELS | POOL, [ge.true_only, ge.ppi, ge.ppi_plus_plus, ge.ptd]),
    (Gaussian(n_unlabeled=500), {"correlation": (0, 0.95)} | LABELS, [ge.ppi_plus_plus]),
    (Stratified(), STRATA | LABELS, [ge.stratified_ppi_plus_plus, ge.stratified_ptd]),
    (Active(), RATES | LABELS, [ge.asi, ge.weighted_ptd]),
    (
        MultiProxy(),
        {"true_mean": (0.05, 0.95), "correlation": (0, 0.8)} | LABELS,
        [ge.multi_ppi_plus_plus, ge.multi_ptd],
    ),
    (
        Clustered(n_clusters=250),
        RATES | CLUSTERS,
        [ge.clustered_true_only, ge.clustered_ppi_plus_plus],
    ),
]


def main() -> None:
    for scenario, box, methods in BOXES:
        for method in methods:
            table = evaluate(method, scenario, search=box, vectorized=True)
            cell = table.query("role == 'tested'").sort_values("ok", kind="stable").iloc[0]
            print(cell.finding, cell.cause, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
