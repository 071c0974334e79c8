"""The fixtures."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import pytest

from ..cells import Cell, explain
from ..claims.base import Claim
from ..errors import number
from ..progress import Progress
from ..questions import Coverage, Efficiency, Question, Rejection
from ..registry import Estimator, EstimatorLike, Expect, resolve
from ..reports.run import Run, provenance
from ..scenarios.base import Scenario
from ..search.running import Search, asks_for_search
from ..settings import Levels, Options
from ..study import Study
from .commands import with_commands
from .marker import refusals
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


class _Check:
    def __init__(self, request: pytest.FixtureRequest) -> None:
        item: pytest.Item = request.node
        self._request, self._item = request, item
        self._function = item.nodeid.removesuffix(item.name) + getattr(item, "originalname", "")
        self._config = item.config.stash[CONFIG]
        self._outbox = item.stash.setdefault(OUTBOX, Outbox())

    def _check(
        self,
        estimator: Estimator,
        scenario: Scenario | Iterable[Scenario] | None,
        options: Options,
        question: Question,
        guide: EstimatorLike | None,
        alpha: Levels | None = None,
        search: Mapping[str, Any] | None = None,
        search_settings: int | None = None,
    ) -> CheckResult:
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
                cell = allowing_for_search(cell, stored.compare(cell, outbox.cells, risk))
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


class CoverageCheck(_Check):
    """The type of the ``coverage_check`` fixture."""

    def __call__(
        self,
        estimator: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        joint: bool = False,
        claim: Claim | None = None,
        search: Mapping[str, Any] | None = None,
        search_settings: int | None = None,
        expect: Expect | None = None,
        guide: EstimatorLike | None = None,
        vectorized: bool | None = None,
        allow_errors: float | None = None,
        **options: Unpack[Options],
    ) -> CheckResult:
        """With no scenario, it runs the test's own, the marker's or the estimator's."""
        with refusals():
            chosen = resolve(
                estimator, expect=expect, vectorized=vectorized, allow_errors=allow_errors
            )
            return self._check(
                chosen,
                scenario,
                options,
                Coverage(joint, claim),
                guide,
                None,
                search,
                search_settings,
            )


class EssAtLeast(_Check):
    """The type of the ``ess_at_least`` fixture."""

    def __call__(
        self,
        estimator: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        labels: float | None = None,
        ratio: float | None = None,
        baseline: EstimatorLike | None = None,
        baseline_scenario: Scenario | None = None,
        step: int | None = None,
        joint: bool = False,
        claim: Claim | None = None,
        guide: EstimatorLike | None = None,
        vectorized: bool | None = None,
        allow_errors: float | None = None,
        **options: Unpack[Options],
    ) -> CheckResult:
        """The least ESS is ``labels``, or ``ratio`` times the label count.

        A stream is compared at ``step``, by default its last.
        """
        with refusals():
            chosen = resolve(estimator, vectorized=vectorized, allow_errors=allow_errors)
            other = None if baseline is None else resolve(baseline)
            question = Efficiency(joint, claim, step, other, baseline_scenario, labels, ratio)
            return self._check(chosen, scenario, options, question, guide)


class SizeCheck(_Check):
    """The type of the ``size_check`` fixture."""

    def __call__(
        self,
        test: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        alpha: Levels | None = None,
        null: Any = None,
        claim: Claim | None = None,
        search: Mapping[str, Any] | None = None,
        search_settings: int | None = None,
        expect: Expect | None = None,
        guide: EstimatorLike | None = None,
        vectorized: bool | None = None,
        allow_errors: float | None = None,
        **options: Unpack[Options],
    ) -> CheckResult:
        """``alpha`` is 0.05 by default, and ``null`` the scenario's truth."""
        with refusals():
            chosen = resolve(test, expect=expect, vectorized=vectorized, allow_errors=allow_errors)
            question = Rejection(None, null, None, claim)
            return self._check(
                chosen, scenario, options, question, guide, alpha, search, search_settings
            )


class PowerAtLeast(_Check):
    """The type of the ``power_at_least`` fixture."""

    def __call__(
        self,
        test: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        power: float,
        alpha: Levels | None = None,
        null: Any = None,
        step: int | None = None,
        guide: EstimatorLike | None = None,
        vectorized: bool | None = None,
        allow_errors: float | None = None,
        **options: Unpack[Options],
    ) -> CheckResult:
        """A monitor must detect the change by ``step``, by default the stream's last."""
        with refusals():
            number("power, a share such as 0.8,", power, 0, 1)
            chosen = resolve(test, vectorized=vectorized, allow_errors=allow_errors)
            return self._check(
                chosen, scenario, options, Rejection(power, null, step), guide, alpha
            )
