"""The harness without pytest."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ..cells import Cell, Check
from ..checks.planning import AMPLE
from ..checks.progress import Progress
from ..checks.questions.base import Question
from ..checks.questions.choice import Choice
from ..checks.settings import PROFILES, Levels, Settings
from ..checks.study import Context, Outcome, Place, Study
from ..checks.supplies import Keeping
from ..claims.base import Claim
from ..engine.workers import started
from ..errors import MAX_REPLICATIONS, whole
from ..methods.isolation import reproducible
from ..methods.registry import EstimatorLike
from ..reports.run import Run, provenance
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.sweep import scenarios_in
from ..search.running import Search
from .ranking import named_apart, side_by_side
from .studies import Keywords, method_options, settings_of, studies_of

if TYPE_CHECKING:
    import pandas as pd


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended ``evaluate``. The results that were finished are in ``table``."""

    def __init__(self, table: "pd.DataFrame") -> None:
        super().__init__(
            f"{table.study.nunique():,} scenarios had finished. Their results are in this "
            "exception's .table, which at a prompt is sys.last_value.table."
        )
        self.table = table


def evaluate(
    estimator: EstimatorLike | Sequence[EstimatorLike] | Mapping[str, EstimatorLike],
    scenarios: Scenario | Iterable[Scenario],
    *,
    check: Check | None = None,
    joint: bool = False,
    average: bool = False,
    claim: Claim | None = None,
    labels: float | None = None,
    ratio: float | None = None,
    baseline: EstimatorLike | None = None,
    baseline_scenario: Scenario | None = None,
    step: int | None = None,
    alpha: Levels | None = None,
    power: float | None = None,
    null: Any = None,
    limit: float | None = None,
    bounds: tuple[float, float] | None = None,
    workers: int = 1,
    store: str | os.PathLike[str] | None = None,
    **keywords: Unpack[Keywords],
) -> "pd.DataFrame":
    """Run a check and assert nothing. ``check`` names it, or else its keywords say which.

    ``power`` makes it one of power, ``alpha`` alone one of size, ``labels`` or ``ratio`` one of the
    ESS, and ``limit`` one of a mean. With none of these it is one of coverage, unless ``check`` is
    "bias" or "calibration".

    It runs exactly ``replications`` datasets, or by default until each verdict is settled.
    Several estimators, in a list or a dict, are run on the same datasets and ranked.
    """
    several = isinstance(estimator, list | tuple | Mapping)
    methods = named_apart(estimator if several else [estimator], **method_options(keywords))
    question = Choice(
        joint=joint or None,
        average=average or None,
        claim=claim,
        labels=labels,
        ratio=ratio,
        baseline=baseline,
        baseline_scenario=baseline_scenario,
        step=step,
        alpha=alpha,
        power=power,
        null=null,
        limit=limit,
        bounds=bounds,
    ).question(check)
    # Each search ends at a setting of its own, so there is nothing to rank.
    is_ranked = several and keywords.get("search") is None
    settings = _settings(question, keywords, is_ranked)
    studies = studies_of(
        methods, scenarios_in(scenarios), question, settings, keywords, asserts=False
    )

    keeping = None if store is None else Keeping.of(Path(store))
    rivals, cells, waiting = len(methods) if is_ranked else 1, list[Cell](), list[Outcome]()
    try:
        for outcome in _run_all(studies, rivals, workers, keeping):
            waiting.append(outcome)
            if len(waiting) == rivals:
                cells += side_by_side(waiting) if is_ranked else outcome.cells
                waiting.clear()
    except KeyboardInterrupt:
        if cells:
            raise Interrupted(_table(cells, settings)) from None
        raise
    return _table(cells, settings)


def _settings(question: Question, keywords: Keywords, is_ranked: bool) -> Settings:
    count, profile = keywords.get("replications"), PROFILES["ci"]
    if count is not None and keywords.get("max_replications") is None:
        profile = replace(profile.changed({"max_replications": count}), is_fixed=True)
    settings = settings_of(question, profile, keywords)
    # A verdict may come too soon to tell two widths apart.
    return settings.changed({"replications": AMPLE}) if is_ranked and count is None else settings


def _run_all(
    studies: Sequence[Study | Search], rivals: int, count: int, keeping: Keeping | None
) -> Iterator[Outcome]:
    """Many studies are spread whole among the workers. Of a few, each one's calls are spread."""
    places = [Place(study=index // rivals) for index in range(len(studies))]
    terminal = sys.stderr if sys.stderr.isatty() else None
    with closing(Progress(terminal)) as progress, started(count) as workers:
        if workers and len(studies) >= workers.count:
            contexts = (Context(place=place, keeping=keeping) for place in places)
            yield from workers.map(_run, zip(studies, contexts, strict=True))
        else:
            for study, place in zip(studies, places, strict=True):
                yield study.run(Context(progress, workers, place, keeping=keeping))


def _run(study: Study | Search, context: Context) -> Outcome:
    return study.run(context)


def _table(cells: list[Cell], settings: Settings) -> "pd.DataFrame":
    from ..reports.tables import as_frame

    return as_frame(Run(cells, provenance("ci", settings)))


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
