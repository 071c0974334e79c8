"""The one place where the fixtures and ``evaluate`` turn their keywords into studies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from ..checks.planning import Request
from ..checks.questions.base import Question
from ..checks.settings import Levels, Options, Settings
from ..checks.splits import allowing_for_split
from ..checks.study import Study
from ..criteria.base import Criterion
from ..criteria.rule import Rule
from ..errors import InputError, one_of
from ..methods.registry import Estimator, EstimatorLike, Expect, resolve
from ..scenarios.base import Scenario
from ..search.running import Search

__tracebackhide__ = True


class Keywords(Options, total=False):
    """What every check takes. The docstring of ``evaluate`` describes each."""

    guide: EstimatorLike | None
    criterion: Callable[[Rule, float], Criterion] | None
    search: Mapping[str, Any] | None
    search_settings: int | None
    expect: Expect | None
    vectorized: bool | None
    allow_errors: float | None


def method_options(keywords: Keywords) -> dict[str, Any]:
    """Those that replace what a method was registered with."""
    for name in keywords:
        one_of("option", name, Keywords.__annotations__)
    return {name: keywords.get(name) for name in ("expect", "vectorized", "allow_errors")}


def settings_of(
    question: Question, profile: Settings, keywords: Keywords, levels: Levels | None = None
) -> Settings:
    options = {name: value for name, value in keywords.items() if name in Options.__annotations__}
    return question.settings(profile, levels, cast(Options, options))


def studies_of(
    estimators: Sequence[Estimator],
    scenarios: Sequence[Scenario],
    question: Question,
    settings: Settings,
    keywords: Keywords,
    *,
    asserts: bool,
) -> list[Study | Search]:
    """One for each scenario and method, in that order. No method is called yet.

    A check that ``asserts`` allows for data that are split. ``evaluate`` takes them as they are.
    """
    guide, search, count = map(keywords.get, ("guide", "search", "search_settings"))
    if search is None and count is not None:
        raise InputError("search_settings= has no meaning without search=. Leave it out.")
    if keywords.get("expect") == "invalid" and asserts and not question.has_controls:
        raise InputError(f"A check of {question.check} has no controls. Leave out expect=.")
    guiding = None if guide is None else resolve(cast(EstimatorLike, guide))

    def study(request: Request) -> Study:
        if asserts:
            request = replace(
                request, settings=allowing_for_split(request.settings, request.scenario)
            )
        return Study(request)

    requests = [
        Request(estimator, scenario, settings, question, guiding, keywords.get("criterion"))
        for scenario in scenarios
        for estimator in estimators
    ]
    if search is None:
        return [study(request) for request in requests]
    return [Search(request, search, keywords.get("search_settings"), study) for request in requests]
