"""Serving stored answers where they still hold, and asking the method only for the rest.

The promise of reuse: if a change that the fingerprint can see alters the answers on a share s of
datasets, each answer that is asked again shows it with chance s. So the first ln(100)/s are always
the present code's own, and the rest are used only if all of those agree.

A reuser *follows* one stored version at a time. At each level, that version's answers are:

- *confirmed*, from the first on, as far as the present code has given them itself;
- *vouched for*, all of them, once enough are confirmed and some of the bad ones agree too;
- *trusted* if they are either. Only these are served with no call.

The store remembers this for each fingerprint, so a rerun of the same code only *probes* a few.
As soon as one answer differs, the reuser leaves that version and keeps only what it confirmed.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import ceil, inf, log, log1p
from time import monotonic
from typing import Any

import numpy as np

from ..methods.answers import NO_ANSWERS, Answers
from ..methods.calling import HOPELESS_AFTER
from ..methods.reading.numbers import missing
from ..scenarios.span import Span
from .ask import CarryOn, PartlyAnswered
from .fingerprint import Observer
from .record import Record
from .steps import score
from .store import Agreement, Store, Version
from .supply import Asker, Supply

__tracebackhide__ = True

RISK = 0.01
"""The chance that a change of the size that matters goes unseen."""
PROBES, PROBED_FAULTS = 10, 2
"""What is asked again under the same code."""
BAD_ONES, BAD_ONES_AMONG = 15, 5000
"""Under other code, so many misses and breaks are asked again too, in case they were mended."""
SAVE_EVERY = 2.0
"""Seconds. Answers come in chunks of about one more, and a kill loses no more than both."""
ANY_LEVEL = 0.0
"""The slot for answers that do not depend on the level. Other answers have their level's."""


class StartAgain(Exception):
    """Stored answers that a run has already counted turn out to be stale."""


class _BudgetSpent(Exception):
    """Stored answers could not be tried, so they cannot be served."""


def answers_to_confirm(sensitivity: float) -> float:
    """How many must agree to rule out a change on that share of datasets."""
    return ceil(log(RISK) / log1p(-min(sensitivity, 0.5))) if sensitivity > 0 else inf


@dataclass(frozen=True)
class Series:
    """Which answers a supply is for, and who wants them."""

    key: str
    about: dict[str, Any]
    user: str
    observer: Observer
    position: int
    """The method's place among those of the observer."""
    with_script: bool = True
    """Whether the main script counts whole. If not, as in a notebook, what the method reaches."""


class Reuser(Supply):
    """``to_confirm`` gives, for each level of the plan, how many answers must be confirmed."""

    def __init__(
        self, asker: Asker, store: Store, series: Series, to_confirm: Mapping[float, float]
    ) -> None:
        self.asker, self.store, self.series, self.to_confirm = asker, store, series, to_confirm
        self.versions = store.versions(series.key)
        last = store.last_of(series.user)
        self.previous = next((each for each in self.versions if each.id == last), None)
        """The version that this user had last."""
        self.version: int | None = None
        """The one that is followed. None until answers that agree with none are saved."""
        self.asked: dict[float, int] = {}
        """For each slot, how many answers were asked for, and not only to try the stored ones."""

        self._records: dict[float, Record] = {}
        self._agreement = Agreement({}, set())
        self._has_counted_on_trust = False
        self._loaded: dict[int, dict[float, Record]] = {}
        self._saved: dict[float, int] = {}
        self._saved_at = monotonic()
        self._chunk = self._shortest_chunk = asker.workers.count if asker.workers else 1

        usable = filter(self.shares_datasets, self.versions) if self.is_reusable else ()
        self._candidates = sorted(usable, key=lambda each: each is not self.previous)
        self._must_probe = self._follow_same_code()
        if not self._must_probe:
            self._follow_what_agrees()

    @property
    def is_reusable(self) -> bool:
        caller = self.asker.method.caller
        return caller.repeats and not caller.depends_on_batch

    def shares_datasets(self, version: Version) -> bool:
        return bool(version.about["datasets"] == self.series.about["datasets"])

    def slot(self, level: float) -> float:
        (caller, claim) = self.asker.method
        ignores_level = claim.parts and "lower" not in claim.parts and not caller.arguments.level
        return ANY_LEVEL if ignores_level else level

    def record(self, level: float, version: Version | None = None) -> Record:
        """The answers of a stored version, or else of the one that is followed."""
        if version is None:
            return self._records.setdefault(self.slot(level), Record())
        return self._records_of(version).get(self.slot(level), Record())

    def trusted(self, level: float) -> int:
        """How many of the first answers can be had with no call."""
        confirmed = self._confirmed(level)
        if self.slot(level) in self._agreement.vouched and confirmed >= self._needed(level):
            return len(self.record(level))
        return confirmed

    def answers(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        reached, is_going = span.start, True
        with suppress(_BudgetSpent):
            self._probe()
            while is_going and reached < span.stop and not self._is_hopeless(span, reached, levels):
                for level in self._lacking(levels, reached):
                    self._vouch(level)
                lacking = self._lacking(levels, reached)
                stop = int(min(span.stop, *(self._next_change(at, at in lacking) for at in levels)))
                if lacking:
                    stop, is_going = self._ask(span, reached, stop, lacking, carry_on)
                reached = stop
                self._has_counted_on_trust |= any(self._confirmed(at) < reached for at in levels)
        if reached == span.start:
            return [NO_ANSWERS] * len(levels)
        return [self._served(span.between(span.start, reached), level) for level in levels]

    def save(self) -> None:
        if self._must_probe or not any(self._agreement.confirmed.values()):
            return
        series = self.series
        fingerprint = series.observer.fingerprint(series.position, series.with_script)
        code = (fingerprint, self._agreement) if self.is_reusable else None
        while True:
            self.version = self.store.save(
                self.version, series.key, series.about, series.user, self._unsaved(), code
            )
            if self.version is not None:
                break
            # Another process has changed that version, so these answers become one of their own.
            self._saved = {}
        self._saved = {slot: len(record) for slot, record in self._records.items()}
        self._saved_at = monotonic()

    # Asking for the answers that are not trusted.

    def _ask(
        self, span: Span, start: int, stop: int, lacking: list[float], carry_on: CarryOn | None
    ) -> tuple[int, bool]:
        """Ask for one chunk. Returns how far the answers go, and whether more can be had."""
        caller = self.asker.method.caller
        if not caller.arguments.level:
            # One fit serves every level, and a later check may want more of one that has settled.
            lacking = [*lacking, *(at for at in self.to_confirm if self._confirmed(at) == start)]
        levels = sorted(self._one_for_each_slot(lacking))
        if not caller.in_batches:
            stop = min(stop, start + self._chunk)
        began = monotonic()
        try:
            given = self._called(span.between(start, stop), levels, carry_on)
        except PartlyAnswered as interrupt:
            with suppress(StartAgain):
                self._take(start, dict(zip(levels, interrupt.answers, strict=False)))
            raise
        self._take(start, dict(zip(levels, given, strict=True)))
        in_a_second = int((stop - start) / max(monotonic() - began, 1e-9))
        self._chunk = max(self._shortest_chunk, min(4 * self._chunk, in_a_second))
        if monotonic() - self._saved_at > SAVE_EVERY:
            self.save()
        reached = start + given[0].replications
        if reached < stop:
            return reached, False
        return reached, reached == span.stop or carry_on is None or carry_on(reached)

    def _called(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        with self.series.observer.later_calls():
            return self.asker.answers(span, levels, carry_on)

    def _take(self, start: int, given: Mapping[float, Answers]) -> None:
        differs = any(self.record(at).differences(start, new).any() for at, new in given.items())
        if differs:
            self._leave_version()
        for level, answers in given.items():
            slot = self.slot(level)
            if not self.asker.method.caller.datasets.truth.is_drawn:
                # The scenario has it, and a long vector would be kept for every dataset.
                answers = answers._replace(truth=missing(answers.rows.shape))
            self.record(level).extend(start, answers)
            self.asked[slot] = self.asked.get(slot, 0) + answers.replications
            if self._confirmed(level) == start:
                self._agreement.confirmed[slot] = start + answers.replications
        if differs:
            self._follow_what_agrees()

    # Trying stored answers before they are trusted.

    def _probe(self) -> None:
        """Under the same code, a few are tried. Each rerun tries the next few."""
        if not self._must_probe:
            return
        levels = self._one_for_each_slot([at for at in self.to_confirm if self.trusted(at)])
        if not self.asker.method.caller.arguments.level:
            levels = levels[-1:]
        tries = []
        for level in levels:
            count, stored = max(PROBES // len(levels), 1), self.trusted(level)
            start = min(self._agreement.probed * count % stored, max(stored - count, 0))
            tries.append((level, start, min(start + count, stored)))
        for level in levels[:1]:
            faults = self.record(level).faults(self.trusted(level))[:PROBED_FAULTS]
            tries += [(level, fault.replication, fault.replication + 1) for fault in faults]
        agrees = all(self._agrees(*each) for each in tries)
        self._must_probe = False
        if not agrees:
            self._distrust_fingerprint()

    def _vouch(self, level: float) -> None:
        """Once enough answers are confirmed, the bad ones beyond them are tried."""
        slot = self.slot(level)
        if slot in self._agreement.vouched or self._confirmed(level) < self._needed(level):
            return
        if all(self._agrees(level, row, row + 1) for row in self._bad_rows(level)[:BAD_ONES]):
            self._agreement.vouched.add(slot)
        else:
            self._leave_version()
            self._follow_what_agrees()

    def _bad_rows(self, level: float) -> list[int]:
        """The datasets beyond the confirmed ones on which it broke, and then those it missed."""
        (caller, claim), record = self.asker.method, self.record(level)
        start = self._confirmed(level)
        if start >= len(record):
            return []
        span = Span(caller.datasets, start, min(len(record), start + BAD_ONES_AMONG))
        scored = score(claim, record.on(span), level, span)
        missed = scored.rows[scored.scores.missed.any(axis=0)].tolist()
        return [*(fault.replication for fault in scored.faults), *missed]

    def _agrees(self, level: float, start: int, stop: int) -> bool:
        (given,) = self._called(Span(self.asker.method.caller.datasets, start, stop), [level])
        if self.record(level).differences(start, given).any():
            return False
        if given.replications < stop - start:
            raise _BudgetSpent
        return True

    def _served(self, span: Span, level: float) -> Answers:
        """Where truths are drawn, they show for nothing whether the datasets are still the same."""
        answers, truth = self.record(level).on(span), span.datasets.truth
        if truth.is_drawn and truth.is_numeric and len(answers.rows):
            then, now = self.record(level).between(span.start, span.stop).truth, answers.truth
            if then.shape != now.shape or not np.allclose(then, now, rtol=1e-9, atol=0):
                self._has_counted_on_trust = True
                self._distrust_fingerprint()
        return answers

    # Choosing the version to follow.

    def _follow_same_code(self) -> bool:
        observer, position = self.series.observer, self.series.position
        for version in self._candidates:
            for fingerprint, agreement in version.codes:
                # A version has no answers if another process has just pruned it.
                if observer.recognises(position, fingerprint) and self._records_of(version):
                    self._follow(version)
                    self._agreement = agreement._replace(probed=agreement.probed + 1)
                    return True
        return False

    def _follow_what_agrees(self) -> None:
        """Another version may be this code's, as after a change that was undone."""
        if version := next(filter(self._agrees_so_far, self._candidates), None):
            self._follow(version)
        if self._has_counted_on_trust:
            self._has_counted_on_trust = False
            raise StartAgain

    def _agrees_so_far(self, version: Version) -> bool:
        pairs = [(self.record(at, version), self.record(at)) for at in self.to_confirm]
        has_answers = any(stored for stored, _ in pairs)
        return has_answers and not any(old.differences(0, own.whole()).any() for old, own in pairs)

    def _follow(self, version: Version) -> None:
        stored, own = self._records_of(version), self._records
        self.version = version.id
        self._saved = {slot: len(record) for slot, record in stored.items()}
        self._records = {slot: record.copy() for slot, record in stored.items()}
        for slot, record in own.items():
            self._records.setdefault(slot, Record()).extend(0, record.whole())

    def _leave_version(self) -> None:
        """An answer differs, so only the confirmed ones stay."""
        confirmed = self._agreement.confirmed
        self._candidates = [each for each in self._candidates if each.id != self.version]
        self._records = {
            slot: Record([record.first(confirmed.get(slot, 0))])
            for slot, record in self._records.items()
        }
        self.version, self._saved, self._agreement = None, {}, Agreement(confirmed, set())

    def _distrust_fingerprint(self) -> None:
        """Something has changed that it does not show, so nothing counts as confirmed."""
        if self.version is not None:
            live = self.series.observer.fingerprint(self.series.position).live
            self.store.forget_code(self.version, live)
        self._agreement = Agreement({}, set())
        self._leave_version()
        self._follow_what_agrees()

    # Bookkeeping.

    def _records_of(self, version: Version) -> dict[float, Record]:
        if version.id not in self._loaded:
            stored = self.store.answers(version.id)
            self._loaded[version.id] = {slot: Record(chunks) for slot, chunks in stored.items()}
        return self._loaded[version.id]

    def _unsaved(self) -> dict[float, tuple[int, Answers]]:
        return {
            slot: (start, record.between(start, len(record)))
            for slot, record in self._records.items()
            if (start := self._saved.get(slot, 0)) < len(record)
        }

    def _lacking(self, levels: Sequence[float], index: int) -> list[float]:
        return [level for level in levels if self.trusted(level) <= index]

    def _one_for_each_slot(self, levels: Sequence[float]) -> list[float]:
        return list({self.slot(level): level for level in levels}.values())

    def _next_change(self, level: float, is_lacking: bool) -> float:
        """Where a level's answers next begin or cease to need calls."""
        if not is_lacking:
            return self.trusted(level)
        is_confirming = self._confirmed(level) < self._needed(level) < len(self.record(level))
        return self._needed(level) if is_confirming else inf

    def _is_hopeless(self, span: Span, reached: int, levels: Sequence[float]) -> bool:
        """Where a run without a store would give up."""
        if span.start or reached != HOPELESS_AFTER or span.datasets.listing:
            return False
        return not any(len(self.record(level).first(reached).rows) for level in levels)

    def _confirmed(self, level: float) -> int:
        return self._agreement.confirmed.get(self.slot(level), 0)

    def _needed(self, level: float) -> float:
        return max(n for at, n in self.to_confirm.items() if self.slot(at) == self.slot(level))
