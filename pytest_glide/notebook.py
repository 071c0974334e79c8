"""The harness without pytest."""

import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .engine.datasets import Datasets
from .engine.isolation import reproducible
from .errors import MAX_REPLICATIONS, whole
from .progress import Progress
from .registry import EstimatorLike, resolve
from .reports.run import Run, provenance
from .scenarios.base import Scenario
from .scenarios.sweep import scenarios_in
from .settings import PROFILES, Levels
from .study import Study

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    estimator: EstimatorLike,
    scenarios: Scenario | Iterable[Scenario],
    *,
    levels: Levels | None = None,
    replications: int | None = None,
    seed: int = 0,
    vectorized: bool | None = None,
) -> "pd.DataFrame":
    """Measure an estimator beside True only and Proxy only, and assert nothing.

    It runs exactly ``replications`` datasets, or by default until each verdict is settled.
    ``vectorized`` is False unless it is given or the estimator was registered with it.
    """
    from .reports.tables import as_frame

    chosen = resolve(estimator, vectorized=vectorized)
    settings = PROFILES["ci"].changed(
        {
            "levels": levels,
            "replications": replications,
            "max_replications": replications,
            "seed": seed,
        }
    )
    studies = [Study(chosen, scenario, settings) for scenario in scenarios_in(scenarios)]
    with closing(Progress(sys.stderr if sys.stderr.isatty() else None)) as progress:
        results = [study.run(progress) for study in studies]
    cells = [replace(cell, study=index) for index, some in enumerate(results) for cell in some]
    return as_frame(Run(cells, provenance("ci", settings)))


def dataset(scenario: Scenario, index: int, *, seed: int = 0) -> dict[str, Any]:
    """The values that an estimator is offered in one replication."""
    datasets = Datasets(scenarios_in(scenario)[0], whole("seed", seed, 0, 2**128))
    index = whole("index", index, 0, MAX_REPLICATIONS)
    with reproducible():
        batch = next(datasets.rows(index, index + 1))
    return {name: batch.column(name)[0] for name in batch.names} | dict(datasets.constants)
