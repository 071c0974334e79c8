"""A search from its request to its cells. It stands wherever a ``Study`` does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..api.ranking import Measured
from ..cells import Cell
from ..checks.progress import Progress
from ..checks.settings import Settings
from ..checks.study import Study
from ..engine.independence import confirm_fresh_draws
from ..engine.workers import Workers
from ..errors import MAX_GRID, InputError, whole
from ..methods.calling import Caller, Misbehaviour
from ..methods.isolation import reproducible
from ..methods.registry import Estimator
from ..questions.base import Question
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from .box import Box, Survey
from .hunting import POPULATION, first_replications, suspects
from .shrinking import simplest
from .trials import OutOfTime, Subject, Trial, Trials
from .wording import Record

__tracebackhide__ = True

SETTINGS = 256
"""A part of the box that takes up 5% on either scale then holds about six or more."""


def asks_for_search(fields: Any, count: int | None) -> bool:
    if fields is None and count is not None:
        raise InputError("search_settings= has no meaning without search=. Leave it out.")
    return fields is not None


class Search:
    """Making one refuses what bad input it can, and calls no estimator.

    ``adjusted`` gives the settings for one scenario of the box, or refuses that scenario.
    """

    def __init__(
        self,
        estimator: Estimator,
        scenario: Scenario,
        settings: Settings,
        question: Question,
        guide: Estimator | None,
        fields: Any,
        count: int | None,
        adjusted: Callable[[Settings, Scenario], Settings] = lambda settings, _: settings,
    ) -> None:
        if question.check not in ("coverage", "size"):
            raise InputError("search= goes with a check of coverage or of size. Sweep the fields.")

        def study(estimator: Estimator, point: Scenario, settings: Settings) -> Study:
            return Study(estimator, point, adjusted(settings, point), question, guide)

        def is_stuck(point: Scenario) -> bool:
            source = Datasets(question.adapted(point), settings.seed, question.offered(point))
            return _is_stuck(estimator, source)

        def vet(point: Scenario) -> None:
            adjusted(settings, point)
            # A rate of 0 leaves nothing to chance. In the scenario as given, that is a fault.
            if not always_stuck and is_stuck(point):
                raise InputError(f"{point} gives the same data every time.")

        count = whole("search_settings", SETTINGS if count is None else count, POPULATION, MAX_GRID)
        box = Box.of(scenario, fields)
        always_stuck = is_stuck(scenario)
        self.settings, self._subject = settings, Subject(box, estimator, settings, study)
        self._start = Survey(box, vet).start(count)
        first = study(estimator, box.at(self._start), settings)
        self._replications = first_replications(first.request.caller)
        self._survey = Survey(box, vet)
        self._spread = self._survey.spread(settings.seed, count)

    def run(self, progress: Progress, workers: Workers | None = None) -> list[Cell]:
        trials, survey, found = Trials(self._subject, progress, workers), self._fresh_survey(), None
        finished = False
        with suppress(OutOfTime):
            found, finished = self._failure(trials, survey), True
        tried = list(trials.probed | trials.checked)
        record = Record(survey.box, tried, len(survey.refusals), self.settings.rule.false_failure)
        if found:
            return record.failed(found, simplest(found, trials, survey), self.settings.seed)
        start, checked = trials.checked[self._start], trials.checked.values()
        if not finished:
            budget = self.settings.time_budget
            return record.unsettled(start, f"time_budget={budget:g} ended the search")
        if undecided := [trial for trial in checked if trial.verdict == "inconclusive"]:
            return record.unsettled(
                undecided[0],
                f"max_replications={self.settings.max_replications} ended the check of "
                f"{survey.box.code(undecided[0].setting)}",
            )
        return record.passed(start, max(checked, key=lambda trial: trial.score))

    def measure(self, progress: Progress, workers: Workers | None = None) -> Measured:
        return Measured(self.run(progress, workers), {})

    def replay(self, index: int) -> str:
        """The replication is one of the scenario that the search ends with, so it runs again."""
        trials, survey = Trials(self._subject, Progress(None), None), self._fresh_survey()
        with suppress(OutOfTime):
            if found := self._failure(trials, survey):
                trial, subject = simplest(found, trials, survey), self._subject
                settings = replace(self.settings, seed=trial.cells[0].seed)
                point = subject.box.at(trial.setting)
                return subject.study(subject.estimator, point, settings).replay(index)
        return "The search finds no failure now, so there is nothing to replay."

    def _failure(self, trials: Trials, survey: Survey) -> Trial | None:
        if (start := trials.check(self._start)).verdict in ("fail", "error"):
            return start
        trials.require_time()
        if start.verdict == "inconclusive":
            return None
        for probe in suspects(trials, survey, self._spread, self._replications):
            trial = trials.check(probe.setting)
            if probe.broke and not trial.broke:
                return probe
            if trial.verdict in ("fail", "error"):
                return trial
            trials.require_time()
        return None

    def _fresh_survey(self) -> Survey:
        known = self._survey
        return replace(known, possible=set(known.possible), refusals=dict(known.refusals))


def _is_stuck(estimator: Estimator, source: Datasets) -> bool:
    # Arguments that cannot be filled are no fault of the setting, and a study will refuse them.
    with suppress(InputError), reproducible():
        try:
            if source.listing is None:
                confirm_fresh_draws(Caller.of(estimator, source))
        except Misbehaviour:
            return True
    return False
