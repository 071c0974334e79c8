"""Running one check inside a test."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pytest

from ..api.studies import Keywords, method_options, settings_of, studies_of
from ..cells import Cell, explain
from ..checks.comparison import Comparison
from ..checks.progress import Progress
from ..checks.questions.base import Question
from ..checks.study import Context, Place, Study
from ..checks.supplies import Keeping
from ..engine.workers import started
from ..errors import InputError
from ..methods.registry import EstimatorLike, resolve
from ..reports.run import Run, provenance
from ..scenarios.base import Scenario
from ..search.running import Search
from .commands import with_commands
from .options import CONFIG
from .resolution import Resolution
from .searching import starting_points
from .selection import RESOLUTION
from .sender import OUTBOX, Outbox

if TYPE_CHECKING:
    import pandas as pd

__tracebackhide__ = True

MOST_EXPLAINED = 3
JUNIT_FIGURES = ("verdict", "replications", "rate", "coverage", "width_mean", "ess")


@dataclass(frozen=True)
class CheckResult:
    """What a fixture returns when its check has passed.

    Attributes
    ----------
    cells : list of Cell
        The method's own: one for each scenario, level and coordinate.
    comparisons : list of Cell
        Those of True only, Proxy only and any other baseline.
    table : pandas.DataFrame
        Both, with a row for each cell, as from ``evaluate``.

    Examples
    --------
    >>> from glide_estimators import true_only
    >>> from pytest_glide import Gaussian
    >>> def test_is_narrow(coverage_check):
    ...     result = coverage_check(true_only, Gaussian(n_labeled=50), levels=0.8)
    ...     assert result.cells[0].width_mean < 0.4
    """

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
        keywords: Keywords,
    ) -> CheckResult:
        estimator = resolve(method, **method_options(keywords))
        resolution = self._item.stash.setdefault(RESOLUTION, Resolution(self._request))
        levels = resolution.marker.keywords.get("levels")
        settings = settings_of(question, self._config.settings, keywords, levels)
        points = resolution.scenarios(estimator, scenario)
        if (search := keywords.get("search")) is not None:
            points = starting_points(self._request, points, scenario, search)
        studies = studies_of([estimator], points, question, settings, keywords, asserts=True)
        self._outbox.open_checks += 1
        with self._context() as context:
            results = [self._run(study, context) for study in studies]
        self._outbox.open_checks -= 1

        if failed := [cells for cells in results if not all(cell.ok for cell in cells)]:
            messages = [explain(cells) for cells in failed[:MOST_EXPLAINED]]
            if more := [cells[0].scenario for cells in failed[MOST_EXPLAINED:]]:
                messages.append(f"It fails in {len(more)} more scenarios, which the report lists.")
            raise pytest.fail.Exception("\n\n".join(messages), pytrace=False)
        measured = [cell for cells in results for cell in cells]
        return CheckResult(Run(measured, provenance(self._config.profile, settings)))

    @contextmanager
    def _context(self) -> Iterator[Context]:
        config, root = self._config, self._item.config.rootpath
        keeping = None if config.store is None else Keeping.of(config.store, root)
        # Another process cannot always import a test module, or may hold an older one.
        plugins = self._item.config.pluginmanager.get_plugins()
        conftests = [p for p in plugins if getattr(p, "__name__", "").endswith("conftest")]
        modules = [getattr(self._item, "module", None), *conftests]
        with (
            closing(Progress(config.terminal)) as progress,
            started(config.workers, modules) as workers,
        ):
            yield Context(progress, workers, keeping=keeping)

    def _run(self, study: Study | Search, context: Context) -> list[Cell]:
        config, outbox = self._config, self._outbox
        position, outbox.studies = outbox.studies, outbox.studies + 1
        if config.replay and config.replay[0] == position:
            pytest.skip(study.replay(config.replay[1]))
        comparison = (
            Comparison(stored.match, config.allow_known) if (stored := config.stored_run) else None
        )
        place = Place(self._item.nodeid, self._function, position)
        try:
            outcome = study.run(replace(context, place=place, comparison=comparison))
        except (pytest.skip.Exception, pytest.xfail.Exception) as skipped:
            raise InputError(
                f"The scenario's draw tried to skip the check: {skipped.msg}. Skip before the "
                "check, or have the draw give a dataset every time."
            ) from None
        cells = []
        for cell in outcome.cells:
            cells.append(cell if cell.ok and not cell.known else with_commands(cell, self._item))
            if cell.role == "tested":
                prefix = ".".join(
                    filter(
                        None,
                        [
                            "glide",
                            str(position),
                            f"{cell.level:g}" * cell.has_level,
                            cell.coordinate,
                        ],
                    )
                )
                self._item.user_properties += [
                    (f"{prefix}.{name}", str(getattr(cell, name))) for name in JUNIT_FIGURES
                ]
        outbox.cells += cells
        return cells
