"""One setting of a study: each dataset is drawn once, and every method is asked about it."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..api.answers import Block
from ..checks.planning import Request, examined
from ..checks.settings import Settings
from ..checks.supplies import Keeper, Keeping, about, saving, until_fresh
from ..claims.base import screened
from ..claims.steps import judged_step
from ..engine.ask import CarryOn, Method
from ..engine.guards import confirm_same_elsewhere
from ..engine.record import Record
from ..engine.reuse import Reuser
from ..engine.supply import Asker, Supply
from ..engine.workers import Workers
from ..errors import InputError
from ..methods.answers import Answers, joined
from ..methods.calling import Caller, Meter, Misbehaviour
from ..methods.isolation import Heard, reproducible, silenced
from ..methods.registry import Estimator
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets, cut
from ..scenarios.span import Span
from .answering import Measuring, confirm_p_values

__tracebackhide__ = True


class Finished(NamedTuple):
    """What one method gave in one setting."""

    block: Block
    heard: Heard


class AskedAhead(Asker):
    """Serves what workers have answered for all methods at once, and asks only for the rest."""

    def __init__(self, method: Method, workers: Workers | None) -> None:
        super().__init__(method, workers=workers)
        self.ready_from, self.ready = 0, joined([])

    def answers(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        if self.ready_from <= span.start and span.stop <= self.ready_from + self.ready.replications:
            found = self.ready.between(span.start, span.stop)
            confirm_same_elsewhere(self.method, span, {levels[0]: found})
            return [found]
        return super().answers(span, levels, carry_on)


class Source(NamedTuple):
    """Where one method's answers come from."""

    asker: AskedAhead
    supply: Supply
    level: float

    @property
    def stored(self) -> Record:
        return self.supply.record(self.level) if isinstance(self.supply, Reuser) else Record()


@dataclass(frozen=True)
class Setting:
    callers: Sequence[Caller]
    settings: Settings
    replications: int
    keeping: Keeping | None

    @property
    def datasets(self) -> Datasets:
        return self.callers[0].datasets

    def run(
        self, workers: Workers | None = None, show: Callable[[int], object] = lambda done: None
    ) -> list[Finished]:
        """``show`` is told how many answers there are so far, of all methods together."""
        with closing(self.datasets):
            try:
                sources = [self._source(caller, workers) for caller in self.callers]
                reusers = [each.supply for each in sources if isinstance(each.supply, Reuser)]
                with saving(reusers):
                    found = until_fresh(lambda: self._ask_all(sources, workers, show))
            except Misbehaviour as fault:
                raise InputError(f"{fault.message}\n{fault.trace}".strip()) from None
            return list(map(_finished, sources, found))

    def _source(self, caller: Caller, workers: Workers | None) -> Source:
        estimator, scenario = caller.estimator, self.datasets.scenario
        keeper = self.keeping and Keeper(self.keeping, [estimator], scenario)
        request = Request(estimator, scenario, self.settings, Measuring(self.replications))
        meter = Meter()
        with keeper.watching(meter) if keeper else nullcontext(), reproducible(), silenced():
            method, (level,) = examined(request, caller, meter)
        asker = AskedAhead(method, workers)
        if not keeper:
            return Source(asker, asker, level)
        sensitivity = request.criterion(level).sensitivity
        reuser = keeper.reuser(asker, {level: sensitivity})
        # The script that holds a study is edited whenever the study grows.
        reuser.series = replace(reuser.series, with_script=False)
        return Source(asker, reuser, level)

    def _ask_all(
        self, sources: Sequence[Source], workers: Workers | None, show: Callable[[int], object]
    ) -> list[Answers]:
        """Only the latest block of datasets is in memory, so all methods see it before the next."""
        size = self._share(sources, workers)
        found: list[list[Answers]] = [[] for _ in sources]
        for start, stop in cut(0, self.replications, size * (workers.count if workers else 1)):
            if workers:
                _ask_ahead(sources, list(cut(start, stop, size)), workers)
            span = Span(self.datasets, start, stop)
            for position, (source, answers) in enumerate(zip(sources, found, strict=True)):
                before = start * len(sources) + position * len(span) - start

                def carry_on(reached: int, before: int = before) -> bool:
                    show(before + reached)
                    return True

                answers.append(_to_the_end(source.supply, span, source.level, carry_on))
                carry_on(stop)
        return list(map(joined, found))

    def _share(self, sources: Sequence[Source], workers: Workers | None) -> int:
        """How many datasets one process takes at a time: a block, unless that leaves some idle."""
        block = self.datasets.rows_block
        if not workers or any(each.asker.method.caller.depends_on_batch for each in sources):
            return block
        return min(block, -(-self.replications // workers.count))


def callers_in(scenario: Scenario, estimators: Sequence[Estimator], seed: int) -> list[Caller]:
    """They share their datasets. This refuses what it can without calling a method."""
    if scenario.listing or judged_step(scenario, None):
        what = "outcomes of unequal chances" if scenario.listing else "an answer at every step"
        raise InputError(f"simulate cannot tabulate {what}, as in {scenario}. Use evaluate.")
    datasets = Datasets(scenario, seed)
    truth = datasets.truth
    if truth.given is not None and not (truth.is_numeric and truth.value.ndim <= 1):
        raise InputError(
            f"The truth of {scenario} must be a number, or a list, Series or dict of numbers, not "
            f"{truth.given!r}. For sets and labels, use evaluate."
        )
    return [Caller.of(estimator, datasets) for estimator in estimators]


def _to_the_end(supply: Supply, span: Span, level: float, carry_on: CarryOn | None) -> Answers:
    """A supply gives up on a method that keeps breaking, but a study must count how often."""
    found, reached = [], span.start
    while reached < span.stop:
        (answers,) = supply.answers(span.between(reached, span.stop), [level], carry_on)
        found.append(answers)
        reached += answers.replications
    return joined(found)


def _ask_ahead(sources: Sequence[Source], shares: list[tuple[int, int]], workers: Workers) -> None:
    """Have the workers answer on the datasets that lie beyond each method's stored answers."""
    wanted = [(each.asker.method, each.level, len(each.stored)) for each in sources]
    first_new = min(start for _, _, start in wanted)
    tasks = [(wanted, start, stop) for start, stop in shares if stop > first_new]
    results = list(workers.map(_ask_there, tasks)) if tasks else []
    for position, source in enumerate(sources):
        own = [result[position] for result in results]
        source.asker.ready_from = max(shares[0][0], len(source.stored))
        source.asker.ready = joined([answers for answers, _ in own])
        source.asker.heard = sum((heard for _, heard in own), source.asker.heard)


def _ask_there(
    wanted: Sequence[tuple[Method, float, int]], start: int, stop: int
) -> list[tuple[Answers, Heard]]:
    found = []
    for method, level, first_new in wanted:
        asker, span = Asker(method), Span(method.caller.datasets, max(start, first_new), stop)
        found.append((_to_the_end(asker, span, level, None), asker.heard))
    return found


def _finished(source: Source, answers: Answers) -> Finished:
    method = source.asker.method
    answers = screened(method.claim, answers, source.level)
    confirm_p_values(method.name, method.claim, answers)
    with reproducible(), silenced():
        block = Block(about(method), source.level, answers)
    return Finished(block, source.asker.heard)
