"""Running one check inside a test."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pytest

from ..cells import Cell, explain
from ..checks.comparison import compare
from ..checks.progress import Progress
from ..checks.settings import Levels, Options
from ..checks.study import Study
from ..errors import one_of
from ..methods.registry import EstimatorLike, Expect, resolve
from ..questions.base import Question
from ..reports.run import Run, provenance
from ..scenarios.base import Scenario
from ..search.running import Search, asks_for_search
from .commands import with_commands
from .options import CONFIG
from .resolution import Resolution
from .searching import allowing_for_search, starting_points
from .selection import RESOLUTION
from .sender import OUTBOX, Outbox
from .splits import allowing_for_split

if TYPE_CHECKING:
    import pandas as pd

__tracebackhide__ = True

MOST_EXPLAINED = 3
JUNIT_FIGURES = ("verdict", "replications", "rate", "coverage", "width_mean", "ess")


@dataclass(frozen=True)
class CheckResult:
    _run: Run

    @property
    def cells(self) -> list[Cell]:
        """The estimator's own cells: one for each scenario and level."""
        return self._run.tested

    @property
    def comparisons(self) -> list[Cell]:
        """The cells of True only, Proxy only and any other baseline."""
        return [cell for cell in self._run.cells if cell.role != "tested"]

    @property
    def table(self) -> "pd.DataFrame":
        from ..reports.tables import as_frame

        return as_frame(self._run)


class Keywords(Options, total=False):
    """What every fixture takes."""

    guide: EstimatorLike | None
    vectorized: bool | None
    allow_errors: float | None


class Check:
    def __init__(self, request: pytest.FixtureRequest) -> None:
        item: pytest.Item = request.node
        self._request, self._item = request, item
        self._function = item.nodeid.removesuffix(item.name) + getattr(item, "originalname", "")
        self._config = item.config.stash[CONFIG]
        self._outbox = item.stash.setdefault(OUTBOX, Outbox())

    def _check(
        self,
        method: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None,
        question: Question,
        options: Keywords,
        expect: Expect | None = None,
        alpha: Levels | None = None,
        search: Mapping[str, Any] | None = None,
        search_settings: int | None = None,
    ) -> CheckResult:
        for name in options:
            one_of("option", name, Keywords.__annotations__)
        guide, vectorized = options.pop("guide", None), options.pop("vectorized", None)
        allow_errors = options.pop("allow_errors", None)
        estimator = resolve(method, expect=expect, vectorized=vectorized, allow_errors=allow_errors)
        guiding = None if guide is None else resolve(guide)
        resolution = self._item.stash.setdefault(RESOLUTION, Resolution(self._request))
        levels = resolution.marker.keywords.get("levels")
        settings = question.settings(self._config.settings, levels, alpha, options)
        points, studies = resolution.scenarios(estimator, scenario), list[Study | Search]()
        if asks_for_search(search, search_settings):
            how = settings, question, guiding, search, search_settings, allowing_for_split
            for point in starting_points(self._request, points, scenario, search):
                studies.append(Search(estimator, point, *how))
        else:
            for point in points:
                adjusted = allowing_for_split(settings, point)
                studies.append(Study(estimator, point, adjusted, question, guiding))
        self._outbox.open_checks += 1
        with closing(Progress(self._config.terminal)) as progress:
            results = [self._run(study, progress) for study in studies]
        self._outbox.open_checks -= 1

        if failed := [cells for cells in results if not all(cell.ok for cell in cells)]:
            messages = [explain(cells) for cells in failed[:MOST_EXPLAINED]]
            if more := [cells[0].scenario for cells in failed[MOST_EXPLAINED:]]:
                messages.append(f"It fails in {len(more)} more scenarios, which the report lists.")
            raise pytest.fail.Exception("\n\n".join(messages), pytrace=False)
        measured = [cell for cells in results for cell in cells]
        return CheckResult(Run(measured, provenance(self._config.profile, settings)))

    def _run(self, study: Study | Search, progress: Progress) -> list[Cell]:
        config, outbox = self._config, self._outbox
        position, outbox.studies = outbox.studies, outbox.studies + 1
        if config.replay and config.replay[0] == position:
            pytest.skip(study.replay(config.replay[1]))
        cells = []
        for cell in study.run(progress):
            cell = replace(cell, test=self._item.nodeid, sweep=self._function, study=position)
            if stored := config.stored_run:
                risk = study.settings.rule.false_failure
                cell = allowing_for_search(cell, compare(stored.match(cell), cell, risk))
            cells.append(cell if cell.ok else with_commands(cell, self._item))
            if cell.role == "tested":
                prefix = ".".join(
                    filter(None, ["glide", str(position), f"{cell.level:g}", cell.coordinate])
                )
                self._item.user_properties += [
                    (f"{prefix}.{name}", str(getattr(cell, name))) for name in JUNIT_FIGURES
                ]
        outbox.cells += cells
        return cells
