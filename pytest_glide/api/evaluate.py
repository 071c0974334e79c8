"""The harness without pytest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

from ..checks.planning import AMPLE
from ..checks.settings import PROFILES, Levels, Options
from ..checks.study import Study, run_all
from ..claims.base import Claim
from ..errors import MAX_REPLICATIONS, InputError, whole
from ..methods.isolation import reproducible
from ..methods.registry import EstimatorLike, Expect, resolve
from ..questions.base import Question
from ..questions.coverage import Coverage, Efficiency
from ..questions.rejection import Rejection
from ..reports.run import Run, provenance
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.sweep import scenarios_in
from ..search.running import Search, asks_for_search
from .ranking import named_apart, side_by_side

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    estimator: EstimatorLike | Sequence[EstimatorLike] | Mapping[str, EstimatorLike],
    scenarios: Scenario | Iterable[Scenario],
    *,
    joint: bool = False,
    claim: Claim | None = None,
    labels: float | None = None,
    ratio: float | None = None,
    baseline: EstimatorLike | None = None,
    baseline_scenario: Scenario | None = None,
    step: int | None = None,
    alpha: Levels | None = None,
    power: float | None = None,
    null: Any = None,
    guide: EstimatorLike | None = None,
    search: Mapping[str, Any] | None = None,
    search_settings: int | None = None,
    workers: int = 1,
    expect: Expect | None = None,
    vectorized: bool | None = None,
    allow_errors: float | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """Run a check and assert nothing. Its keywords say which: by default, that of coverage.

    ``power`` makes it one of power, ``alpha`` alone one of size, and ``labels`` or ``ratio`` one of
    the ESS. It runs exactly ``replications`` datasets, or by default until each verdict is settled.
    Several estimators, in a list or a dict, are run on the same datasets and ranked.
    """
    from ..reports.tables import as_frame

    several = isinstance(estimator, list | tuple | Mapping)
    overrides = {"expect": expect, "vectorized": vectorized, "allow_errors": allow_errors}
    chosen = named_apart(estimator if several else [estimator], **overrides)
    other = None if baseline is None else resolve(baseline)
    question: Question = Coverage(joint, claim, step, other, baseline_scenario)
    if alpha is not None or power is not None:
        for_widths = {"labels": labels, "ratio": ratio, "baseline": other, "joint": joint or None}
        _refuse_beside("alpha or power", baseline_scenario=baseline_scenario, **for_widths)
        question = Rejection(power, null, step, claim)
    else:
        _refuse_beside("a check of coverage", null=null)
        if labels is not None or ratio is not None:
            question = Efficiency(joint, claim, step, other, baseline_scenario, labels, ratio)
    exactly = PROFILES["ci"].changed({"max_replications": options.get("replications")})
    settings = question.settings(exactly, None, alpha, options)
    guiding = None if guide is None else resolve(guide)
    if asks_for_search(search, search_settings):
        # Each search ends at a setting of its own, so there is nothing to rank.
        how = settings, question, guiding, search, search_settings
        searches = [Search(each, at, *how) for at in scenarios_in(scenarios) for each in chosen]
        ended = enumerate(run_all(searches, workers))
        rows = [replace(cell, study=index) for index, each in ended for cell in each.cells]
        return as_frame(Run(rows, provenance("ci", settings)))
    if several and settings.rule.replications is None:
        # A verdict may come too soon to tell two widths apart.
        settings = settings.changed({"replications": AMPLE})
    points = scenarios_in(scenarios)
    studies = [Study(each, at, settings, question, guiding) for at in points for each in chosen]
    results, cells = iter(run_all(studies, workers)), []
    for index in range(len(points)):
        rivals = list(islice(results, len(chosen)))
        found = side_by_side(rivals) if several else rivals[0].cells
        cells += [replace(cell, study=index) for cell in found]
    return as_frame(Run(cells, provenance("ci", settings)))


def _refuse_beside(check: str, **keywords: object) -> None:
    for name, value in keywords.items():
        if value is not None:
            raise InputError(f"{name}= has no meaning beside {check}. Leave it out.")


def dataset(scenario: Scenario, index: int, *, seed: int = 0) -> dict[str, Any]:
    """The values that an estimator is offered in one replication, and its truth if it is drawn."""
    datasets = Datasets(scenarios_in(scenario)[0], whole("seed", seed, 0, 2**128))
    index = whole("index", index, 0, MAX_REPLICATIONS)
    with reproducible():
        batch = next(datasets.rows(index, index + 1))
    drawn_truth = {"truth": batch.columns["truth"][0]} if "truth" in batch.columns else {}
    return (
        {name: batch.column(name)[0] for name in batch.names}
        | dict(datasets.constants)
        | drawn_truth
    )
