"""Running a simulation study."""

import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..api.answers import as_answer_table
from ..api.ranking import named_apart
from ..cells import USUAL_LEVEL
from ..checks.progress import QUIET_SECONDS, REFRESH_SECONDS, Bar
from ..checks.settings import Settings
from ..checks.supplies import Keeping
from ..engine.workers import started
from ..errors import MAX_REPLICATIONS, InputError, whole
from ..methods.isolation import Heard
from ..methods.registry import EstimatorLike
from ..scenarios.base import Scenario
from ..scenarios.sweep import scenarios_in
from .running import Finished, Setting, callers_in

__tracebackhide__ = True

LOG_SECONDS = 2.0
"""How often progress is written to a notebook or a log, in place of a terminal."""


def simulate(
    methods: EstimatorLike | Sequence[EstimatorLike] | Mapping[str, EstimatorLike],
    scenarios: Scenario | Iterable[Scenario],
    *,
    replications: int = 1000,
    level: float | None = None,
    seed: int = 0,
    store: str | os.PathLike[str] | None = None,
    workers: int = 1,
) -> pd.DataFrame:
    """Run every method on the same datasets of each scenario, and return all their answers.

    The datasets are those that a check of the scenario gets under the same seed.

    Parameters
    ----------
    methods : callable, or a list or dict of them
        Each takes the scenario's values by name, as in a check. It returns an estimate, an
        interval, a fit, a test's result, or a dict with any of ``estimate``, ``se``, ``lower``,
        ``upper`` and ``pvalue``. A bare number is an estimate, or a p-value if the scenario has no
        truth. The keys of a dict of methods are their names.
    scenarios : Scenario or list of Scenario
        The settings, such as ``grid`` makes.
    replications : int, default 1000
        The number of datasets in each setting.
    level : float, optional
        The level of the intervals, 0.95 by default. It must be given if a method returns bounds
        and has no argument for the level.
    seed : int, default 0
        With the scenario, it decides the datasets.
    store : path, optional
        A folder in which answers are kept as they come, so that the study resumes and grows.
    workers : int, default 1
        The number of processes, through joblib. -1 is one for each core.

    Returns
    -------
    DataFrame
        The columns of ``load_answers``, with a row for each setting, method, replication and
        coordinate. A replication that broke has its ``error``.

    Warns
    -----
    RuntimeWarning
        Once for each method that gave warnings of its own, or never gave an answer.

    Examples
    --------
    >>> import numpy as np
    >>> from pytest_glide import Custom, grid
    >>> def draw(rng, n):
    ...     return {"a": rng.normal(size=n)}
    >>> methods = {"mean": lambda a: a.mean(), "median": lambda a: np.median(a)}
    >>> answers = simulate(methods, grid(Custom(draw, truth=0, n=9), n=[9, 99]), replications=50)
    >>> answers.groupby(["method", "n"]).estimate.count().tolist()
    [50, 50, 50, 50]
    """
    estimators = named_apart(methods if isinstance(methods, list | tuple | Mapping) else [methods])
    count = whole("replications", replications, 1, MAX_REPLICATIONS)
    settings = Settings((USUAL_LEVEL,)).changed({"levels": level, "seed": seed})
    if len(settings.levels) > 1:
        raise InputError("simulate takes one level. Run it for each, and join them with pd.concat.")
    callers = [callers_in(each, estimators, settings.seed) for each in scenarios_in(scenarios)]
    keeping = None if store is None else Keeping.of(Path(store))
    finished = list(
        _run_all([Setting(each, settings, count, keeping) for each in callers], workers)
    )
    for message in _remarks(finished):
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return as_answer_table(each.block for each in finished)


def _run_all(settings: Sequence[Setting], count: int) -> Iterator[Finished]:
    """Many settings are spread whole among the workers. Of a few, the datasets are spread."""
    each = settings[0].replications * len(settings[0].callers)
    interval = REFRESH_SECONDS if sys.stderr.isatty() else LOG_SECONDS
    bar = Bar(
        total=each * len(settings),
        desc="simulate",
        unit=" fits",
        delay=QUIET_SECONDS,
        mininterval=interval,
        miniters=1,
    )
    with bar, started(count) as workers:
        if workers and len(settings) >= workers.count:
            for finished in workers.map(Setting.run, ((setting,) for setting in settings)):
                bar.update(each)
                yield from finished
            return
        for position, setting in enumerate(settings):

            def show(done: int, before: int = position * each) -> None:
                bar.update(before + done - bar.n)

            yield from setting.run(workers, show)


def _remarks(finished: Sequence[Finished]) -> Iterator[str]:
    """A fit that only warns that it did not converge would otherwise go unnoticed."""
    by_method: dict[str, list[Finished]] = defaultdict(list)
    for each in finished:
        by_method[each.block.about["method"]].append(each)
    for name, own in by_method.items():
        heard = sum((each.heard for each in own), Heard())
        if not any(len(each.block.answers.rows) for each in own):
            fault = own[0].block.answers.faults[0]
            yield f"{name} never gave an answer: it {fault.what}.\n{fault.trace}".strip()
        elif times := heard.times["warned"]:
            yield (
                f"{name} warned {times:,} times, first: {heard.first['warned']!r}. A fit counts as "
                "failed only if it raises or gives NaN."
            )
