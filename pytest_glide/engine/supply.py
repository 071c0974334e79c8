"""Where a run gets a method's answers: from this process or from workers, within a budget."""

from collections.abc import Sequence
from typing import Protocol

from ..methods.answers import NO_ANSWERS, Answers, joined_by_level
from ..methods.calling import Meter
from ..methods.isolation import Heard, reproducible, silenced
from ..scenarios.span import Span
from .ask import CarryOn, Method, ask
from .guards import confirm_repeatable, confirm_same_elsewhere, repeats_needed
from .workers import Workers

__tracebackhide__ = True


class Supply(Protocol):
    def answers(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        """The answers at each level. With ``carry_on``, they may stop short of the span's end."""


class Asker(Supply):
    """Calls the method for every answer."""

    def __init__(
        self, method: Method, meter: Meter | None = None, workers: Workers | None = None
    ) -> None:
        self.method, self.meter, self.workers = method, meter or Meter(), workers
        self.heard = Heard()

    def answers(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        method, listing = self.method, self.method.caller.datasets.listing
        calls_each = len(levels) if method.caller.arguments.level else 1
        affordable = self.meter.left / (calls_each + (repeats_needed(method) if listing else 0))
        if affordable < 1:
            return [NO_ANSWERS] * len(levels)
        span = span.between(span.start, span.start + int(min(len(span), affordable)))
        if self.workers:
            found, heard = self.workers.ask(method, span, levels)
            confirm_same_elsewhere(method, span, dict(zip(levels, found, strict=True)))
        else:
            with reproducible(), silenced() as heard:
                found = self._here(span, levels, carry_on)
        self.heard += heard
        self.meter.calls += calls_each * found[0].replications
        if listing:
            with reproducible(), silenced():
                self.meter.calls += confirm_repeatable(method, span.start, levels[0], found[0])
        return found

    def _here(self, span: Span, levels: Sequence[float], carry_on: CarryOn | None) -> list[Answers]:
        own = self.method.caller.datasets
        if span.datasets is own:
            return ask(self.method, span, levels, carry_on)
        # A baseline with a design of its own has spans of another length.
        spans = (Span(own, *ends) for ends in own.spans(span.start, span.stop))
        return joined_by_level([ask(self.method, each, levels) for each in spans])
