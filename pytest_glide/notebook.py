"""The harness without pytest."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from .claims.base import Claim
from .engine.datasets import Datasets
from .engine.isolation import reproducible
from .errors import MAX_REPLICATIONS, InputError, whole
from .questions import Coverage, Efficiency, Question, Rejection
from .registry import EstimatorLike, Expect, resolve
from .reports.run import Run, provenance
from .scenarios.base import Scenario
from .scenarios.sweep import scenarios_in
from .settings import PROFILES, Levels, Options
from .study import Study, run_all

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    estimator: EstimatorLike,
    scenarios: Scenario | Iterable[Scenario],
    *,
    joint: bool = False,
    claim: Claim | None = None,
    labels: float | None = None,
    ratio: float | None = None,
    baseline: EstimatorLike | None = None,
    step: int | None = None,
    alpha: Levels | None = None,
    power: float | None = None,
    null: Any = None,
    guide: EstimatorLike | None = None,
    workers: int = 1,
    expect: Expect | None = None,
    vectorized: bool | None = None,
    allow_errors: float | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """Run a check and assert nothing. Its keywords say which: by default, that of coverage.

    ``power`` makes it one of power, ``alpha`` alone one of size, and ``labels`` or ``ratio`` one of
    the ESS. It runs exactly ``replications`` datasets, or by default until each verdict is settled.
    """
    from .reports.tables import as_frame

    chosen = resolve(estimator, expect=expect, vectorized=vectorized, allow_errors=allow_errors)
    other = None if baseline is None else resolve(baseline)
    question: Question = Coverage(joint, claim, step, other)
    if alpha is not None or power is not None:
        _refuse_beside(
            "alpha or power", joint=joint or None, labels=labels, ratio=ratio, baseline=other
        )
        question = Rejection(power, null, step, claim)
    else:
        _refuse_beside("a check of coverage", null=null)
        if labels is not None or ratio is not None:
            question = Efficiency(joint, claim, step, other, labels, ratio)
    exactly = PROFILES["ci"].changed({"max_replications": options.get("replications")})
    settings = question.settings(exactly, None, alpha, options)
    guiding = None if guide is None else resolve(guide)
    studies = [
        Study(chosen, point, settings, question, guiding) for point in scenarios_in(scenarios)
    ]
    results = run_all(studies, workers)
    cells = [replace(cell, study=index) for index, some in enumerate(results) for cell in some]
    return as_frame(Run(cells, provenance("ci", settings)))


def _refuse_beside(check: str, **keywords: object) -> None:
    for name, value in keywords.items():
        if value is not None:
            raise InputError(f"{name}= has no meaning beside {check}. Leave it out.")


def dataset(scenario: Scenario, index: int, *, seed: int = 0) -> dict[str, Any]:
    """The values that an estimator is offered in one replication."""
    datasets = Datasets(scenarios_in(scenario)[0], whole("seed", seed, 0, 2**128))
    index = whole("index", index, 0, MAX_REPLICATIONS)
    with reproducible():
        batch = next(datasets.rows(index, index + 1))
    return {name: batch.column(name)[0] for name in batch.names} | dict(datasets.constants)
