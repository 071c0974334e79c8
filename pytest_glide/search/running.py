"""A search from its request to its cells. It stands wherever a ``Study`` does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..cells import Cell
from ..checks.planning import Request
from ..checks.study import Context, Outcome, Study, compared
from ..engine.repetition import gives_same_data
from ..errors import MAX_GRID, InputError, whole
from ..methods.isolation import reproducible, silenced
from ..scenarios.base import Scenario
from .box import Box, Survey
from .hunting import POPULATION, first_replications, suspects
from .shrinking import simplest
from .trials import OutOfTime, Subject, Trial, Trials
from .wording import Record

__tracebackhide__ = True

SETTINGS = 256
"""A part of the box that takes up 5% on either scale then holds about six or more."""


class Search:
    """Making one refuses what bad input it can, and calls no method.

    ``study`` makes the study of a request for one scenario of the box, or refuses that scenario.
    """

    def __init__(
        self, request: Request, fields: Any, count: int | None, study: Callable[[Request], Study]
    ) -> None:
        if not request.question.has_controls:
            raise InputError("search= does not go with an ESS or a power. Sweep the fields.")

        def vet(point: Scenario) -> None:
            at_point = replace(request, scenario=point)
            if point.share_drawn:
                study(at_point)
            # A rate of 0 leaves nothing to chance. In the scenario as given, that is a fault.
            if not always_stuck and _is_stuck(at_point):
                raise InputError(f"{point} gives the same data every time.")

        count = whole("search_settings", SETTINGS if count is None else count, POPULATION, MAX_GRID)
        box, always_stuck = Box.of(request.scenario, fields), _is_stuck(request)
        self.settings, self._subject = request.settings, Subject(box, request, study)
        self._start = Survey(box, vet).start(count)
        first = study(replace(request, scenario=box.at(self._start)))
        self._replications = first_replications(first.request.caller)
        self._survey = Survey(box, vet)
        self._spread = self._survey.spread(request.settings.seed, count)

    def run(self, context: Context) -> Outcome:
        trials = Trials(self._subject, replace(context, comparison=None))
        cells = self._cells(trials, self._fresh_survey())
        cells = [c.replace(calls=trials.calls) if c.role == "tested" else c for c in cells]
        outcome = Outcome(cells, trials.checked[self._start].criteria)
        return compared(outcome, context, self.settings.rule.false_failure)

    def replay(self, index: int) -> str:
        """The replication is one of the scenario that the search ends with, so it runs again."""
        trials, survey = Trials(self._subject, Context()), self._fresh_survey()
        with suppress(OutOfTime):
            if found := self._failure(trials, survey):
                trial = simplest(found, trials, survey)
                settings = replace(self.settings, seed=trial.cells[0].seed)
                return self._subject.study_at(trial.setting, settings=settings).replay(index)
        return "The search finds no failure now, so there is nothing to replay."

    def _cells(self, trials: Trials, survey: Survey) -> list[Cell]:
        found, finished = None, False
        with suppress(OutOfTime):
            found, finished = self._failure(trials, survey), True
        tried = list(trials.probed | trials.checked)
        record = Record(survey.box, tried, len(survey.refusals), self.settings.rule.false_failure)
        if found:
            return record.failed(found, simplest(found, trials, survey), self.settings.seed)
        start, checked = trials.checked[self._start], trials.checked.values()
        if trials.is_out_of_calls and not finished:
            return record.out_of_budget(start, self.settings.budget or 0)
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


def _is_stuck(request: Request) -> bool:
    datasets = request.datasets
    # Arguments that cannot be filled are no fault of the setting, and a study will refuse them.
    with suppress(InputError), reproducible(), silenced():
        return not datasets.listing and gives_same_data(request.caller)
    return False
