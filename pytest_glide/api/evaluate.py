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
    """Ctrl-C ended ``evaluate`` after some of its scenarios had finished.

    Attributes
    ----------
    table : pandas.DataFrame
        Their results, as ``evaluate`` would have returned them.

    Examples
    --------
    >>> from glide_estimators import ppi
    >>> from pytest_glide import Binary, Interrupted, evaluate
    >>> try:
    ...     table = evaluate(ppi, [Binary(n_labeled=50), Binary()], replications=100)
    ... except Interrupted as interrupted:
    ...     table = interrupted.table
    """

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
    """Run a check, assert nothing, and return its results as a table.

    The keywords choose the check. ``power`` makes it one of power, ``alpha`` alone one of size,
    ``labels`` or ``ratio`` one of the effective sample size (ESS), and ``limit`` one of a mean.
    With none of these it is one of coverage, unless ``check`` names another.

    The fixtures take the keywords under Other Parameters too. The defaults that are given there
    are those of the ``ci`` profile, and None stands for the default.

    Parameters
    ----------
    estimator : callable or str, or a list or dict of them
        The method, or its registered name. Its arguments are filled by name, from the dataset and
        the level. Several are run on the same datasets, and ranked by width.
    scenarios : Scenario or iterable of Scenario
        Where the datasets come from.
    check : {"coverage", "ess", "size", "power", "bias", "mean", "calibration"}, optional
        By default the one that the other keywords imply.
    joint : bool
        Judge whether all coordinates of a vector are covered at once, in place of one by one.
    average : bool
        Judge the share of a vector's coordinates that are covered.
    claim : Claim, optional
        A kind of claim of your own. By default the kind is recognised from the answers.
    labels, ratio : float, optional
        The least ESS, in labels or as a multiple of the scenario's label count.
    baseline : callable or str, optional
        The method against which the ESS is measured, in place of True only.
    baseline_scenario : Scenario, optional
        Another design, in which the baseline is run.
    step : int, optional
        The step of a stream at which the ESS or the power is judged; by default the last.
    alpha : float or list of float, optional
        A test's significance level, in place of ``levels``; 0.05 by default.
    power : float, optional
        The least share of datasets in which a test must reject.
    null : object, optional
        The value under the null hypothesis; by default the scenario's truth.
    limit : float, optional
        The most that the mean of a loss may be.
    bounds : (float, float), optional
        The least and the greatest value that the loss can take.
    workers : int
        The processes among which the calls are spread, or -1 for one on each core. The results
        do not depend on it.
    store : path-like, optional
        A folder in which to keep every answer, and from which to reuse those that still hold.

    Returns
    -------
    pandas.DataFrame
        A row for each method, scenario, level and coordinate. The ``role`` is ``"tested"``, or
        ``"comparison"`` for a baseline. Start with the columns ``verdict``, ``finding``,
        ``cause``, ``rate`` and ``width_mean``.

    Other Parameters
    ----------------
    levels : float or list of float, optional
        The confidence levels; 0.9 and 0.95 by default.
    seed : int, optional
        With the scenario, it decides the datasets. By default it is 0, or in a fixture the value
        of ``--glide-seed``.
    replications : int, optional
        The number of datasets; by default as many as the verdicts need. In a fixture, or beside
        ``max_replications``, it is the least number, and more follow while a verdict is open.
    max_replications : int, optional
        The most datasets for each scenario. A cell that is still open then is inconclusive, which
        fails a test.
    time_budget : float, optional
        The most seconds for each scenario, with the same effect.
    budget : int, optional
        The most calls of the method for each scenario. A cell that is still open then is
        inconclusive, but lets its test pass.
    tolerance : float, optional
        The excess of misses that is still correct, as a share of the nominal rate; 0.1 by default.
        At level 0.9 that allows a coverage of 89%. Lowering it alone brings ``detect`` down to
        0.1 + 2 · ``tolerance``.
    false_failure : float, optional
        The greatest chance that a cell within the tolerance fails; 1e-6 by default.
    detect : float, optional
        The excess of misses that must be caught, on the same scale; 0.3 by default. At level 0.9
        that is a coverage of 87%.
    false_pass : float, optional
        The greatest chance that a cell with that excess passes; 0.01 by default.
    calibrated : bool, optional
        Whether missing too seldom fails as well. By default it does not.
    vectorized : bool, optional
        Whether the method takes many datasets at once, on a leading axis; by default as registered.
    allow_errors : float, optional
        The share of replications that may break, and count as misses; by default as registered.
    expect : {"valid", "invalid"}, optional
        ``"invalid"`` makes the method a control, whose test passes only if it is rejected; by
        default as registered.
    guide : callable or str, optional
        A cheap method that resembles this one. It serves as a control variate, and so saves calls.
    criterion : callable, optional
        Makes a ``Criterion`` from the ``Rule`` and the level, to replace the check's own.
    search : dict, optional
        Ranges of the scenario's fields, such as ``{"n_labeled": (20, 500)}``, in which to look
        for the simplest setting that fails.
    search_settings : int, optional
        How many settings a search spreads through those ranges; 256 by default.

    Examples
    --------
    >>> from pytest_glide import Custom
    >>> def draw(rng, n):
    ...     return {"x": rng.normal(size=n)}
    >>> def two_errors(x):
    ...     margin = 2 * x.std(ddof=1) / len(x) ** 0.5
    ...     return x.mean() - margin, x.mean() + margin
    >>> samples = [Custom(draw, truth=0, n=n) for n in (3, 100)]
    >>> evaluate(two_errors, samples, levels=0.95)[["n", "verdict"]]
         n verdict
    0    3    fail
    1  100    pass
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
    """Draw the dataset that a method gets in one replication.

    Parameters
    ----------
    scenario : Scenario
        What to draw from.
    index : int
        The replication, counted from 0. A failed cell names one in ``first_bad``.
    seed : int
        The seed of the check.

    Returns
    -------
    dict
        Each value that is on offer, under its argument's name, and ``"truth"`` if that is drawn.

    Examples
    --------
    >>> from pytest_glide import Binary
    >>> list(dataset(Binary(), 0))
    ['y_true', 'y_proxy', 'y_labeled', 'proxy_labeled', 'proxy_unlabeled']
    """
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
