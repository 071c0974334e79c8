"""Where a study's answers come from: the methods themselves, or a store first."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path
from typing import Any, TypeVar

from ..engine.ask import Method
from ..engine.fingerprint import Observer
from ..engine.reuse import Reuser, Series, StartAgain, answers_to_confirm
from ..engine.store import Store
from ..engine.supply import Asker
from ..methods.calling import Meter
from ..methods.isolation import reproducible
from ..methods.registry import Estimator
from ..scenarios.base import Scenario
from ..scenarios.describing import describe
from ..scenarios.digests import dataset_digest

T = TypeVar("T")


@dataclass(frozen=True)
class Keeping:
    """A store, and the folder from which the project's files are named."""

    store: Store
    root: Path

    @classmethod
    def of(cls, folder: Path, root: Path | None = None) -> "Keeping":
        return cls(Store(folder.expanduser().absolute()).opened(), root or Path.cwd())


class Keeper:
    """Keeps the answers of some methods in one scenario. It must watch their first calls."""

    def __init__(
        self, keeping: Keeping, estimators: Sequence[Estimator], scenario: Scenario
    ) -> None:
        self._keeping, self._functions = keeping, [each.function for each in estimators]
        subjects = [(function, scenario) for function in self._functions]
        self._observer = Observer(subjects, keeping.root)

    @contextmanager
    def watching(self, meter: Meter | None = None) -> Iterator[None]:
        """With the ``meter`` of those calls, it looks again once the first has been made.

        By then, lazy imports and caches are filled, whichever tests this process ran before.
        """
        if meter:
            meter.before_second_call = self._observer.look
        with reproducible(), self._observer.first_calls():
            yield

    def keeps(self, method: Method) -> bool:
        return any(method.caller.estimator.function is each for each in self._functions)

    def reuser(self, asker: Asker, sensitivities: Mapping[float, float], user: str = "") -> Reuser:
        """``user`` names a test's study. Without one, each seed keeps versions of its own.

        ``sensitivities`` give, for each level, the share of changed answers that must be seen.
        """
        caller, claim = asker.method
        datasets, function = caller.datasets, caller.estimator.function
        constants = {name: datasets.constants[name] for name in caller.arguments.constants}
        parts = claim.parts or type(claim).__qualname__
        what = [caller.estimator.name, datasets.scenario.identity, parts, dataset_digest(constants)]
        key = json.dumps([*what, datasets.seed])
        position = next(k for k, each in enumerate(self._functions) if each is function)
        who = json.dumps([user, *what]) if user else key
        series = Series(key, about(asker.method), who, self._observer, position)
        to_confirm = {
            level: answers_to_confirm(0 if datasets.listing else share)
            for level, share in sensitivities.items()
        }
        # Watching the global generators may cost a call, which a budget cannot spare.
        asker.method = Method(replace(caller, seeds_globals=True), claim)
        return Reuser(asker, self._keeping.store, series, to_confirm)


@contextmanager
def saving(reusers: Sequence[Reuser]) -> Iterator[None]:
    """What was asked is kept however the run ends."""
    with ExitStack() as stack:
        for reuser in reusers:
            stack.callback(reuser.save)
        yield


def until_fresh(work: Callable[[], T]) -> T:
    """Work that counted stale answers is done again, on those that were asked meanwhile."""
    while True:
        try:
            return work()
        except StartAgain:
            continue


def about(method: Method) -> dict[str, Any]:
    """What a table of answers says of them."""
    datasets = method.caller.datasets
    truth = datasets.truth
    is_known = truth.given is not None and truth.is_numeric
    return {
        "method": method.name,
        "scenario": str(datasets.scenario),
        "parameters": parameters_of(datasets.scenario),
        "seed": datasets.seed,
        "datasets": datasets.digest,
        "parts": list(method.claim.parts),
        "coordinates": list(truth.names) if is_known and truth.value.ndim == 1 else [],
        "truth": truth.value.astype(float).ravel().tolist()
        if is_known and not truth.is_drawn
        else None,
    }


def parameters_of(scenario: Scenario) -> dict[str, Any]:
    """As JSON can hold them."""

    def fits(value: Any) -> bool:
        return isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))

    given = {name: value for name, value in scenario.parameters.items() if value is not None}
    return {name: value if fits(value) else describe(value) for name, value in given.items()}
