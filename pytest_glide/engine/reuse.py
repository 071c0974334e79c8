"""Serving stored answers where they still hold, and asking the method only for the rest.

The promise of reuse: if a change that the fingerprint can see alters the answers on a share s of
datasets, each answer that is asked again shows it with chance s. So the first ln(100)/s are always
the present code's own, and the rest are used only if all of those agree.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil, inf, log, log1p
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from ..methods.answers import NO_ANSWERS, Answers, joined
from ..methods.calling import HOPELESS_AFTER
from ..methods.isolation import reproducible, silenced
from ..scenarios.base import Array
from ..scenarios.span import Span
from .ask import CarryOn, PartlyAnswered
from .fingerprint import Fingerprint, loaded_files
from .guards import INFINITE, as_table
from .steps import score
from .store import Agreement, Store, Version
from .supply import Asker, Supply

__tracebackhide__ = True

RISK = 0.01
"""The chance that a change of the size that matters goes unseen."""
PROBES, PROBED_FAULTS = 10, 2
"""What is asked again under the same code."""
BAD_ONES = 15
"""Under other code, so many misses and breaks are asked again too, in case they were mended."""
SAVE_EVERY = 2.0
"""Seconds. Answers come in chunks of about one more, and a kill loses no more than both."""
ANY_LEVEL = 0.0
"""Where answers that do not depend on the level are kept."""


class StartAgain(Exception):
    """Stored answers that a run has already counted turn out to be stale."""


def answers_to_confirm(sensitivity: float) -> float:
    """How many must agree to rule out a change on that share of datasets."""
    return ceil(log(RISK) / log1p(-min(sensitivity, 0.5))) if sensitivity > 0 else inf


class Record:
    """One level's answers from the first dataset on."""

    def __init__(self, chunks: Iterable[Answers] = ()) -> None:
        self._chunks: list[Answers] = []
        self._starts = [0]
        for chunk in chunks:
            self.append(chunk)

    def __len__(self) -> int:
        return self._starts[-1]

    def append(self, chunk: Answers) -> None:
        if chunk.replications:
            self._chunks.append(chunk)
            self._starts.append(len(self) + chunk.replications)

    def between(self, start: int, stop: int) -> Answers:
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, stop - 1)
        return joined([chunk.between(start, stop) for chunk in self._chunks[first:last]])

    def on(self, span: Span) -> Answers:
        """With the truths as the scenario now gives them."""
        answers = self.between(span.start, span.stop)
        with reproducible(), silenced():
            truths = span.truths()
        return answers._replace(
            truth=truths[answers.rows - span.start] if answers.faults else truths
        )

    def differences(self, start: int, given: Answers) -> Array:
        """Which of these answers, as far as it has any of its own, differ by more than rounding."""
        stop = min(len(self), start + given.replications)
        if stop <= start:
            return np.zeros(0, bool)
        old, new = (as_table(each.between(start, stop), start) for each in (self, given))
        sample = as_table(self.between(0, min(len(self), 200)), 0)
        if old.shape != new.shape and 1 not in (old.shape[1], new.shape[1]):
            return np.ones(len(old), bool)
        scatter = np.median(abs(sample - np.median(sample, axis=0)), axis=0)
        is_usable = (scatter < INFINITE / 10) & (len(scatter) == old.shape[1])
        scatter = np.where(is_usable, scatter, 0)[: old.shape[1]]
        return np.asarray((abs(old - new) > 1e-6 * scatter + 1e-10 * abs(old)).any(axis=1))


@dataclass(frozen=True)
class Series:
    """Which answers a supply is for, and who wants them."""

    key: str
    about: dict[str, Any]
    user: str
    live: str
    """The fingerprint of the present code, less its files."""
    root: Path
    with_script: bool = True
    """Whether the main script counts whole. If not, as in a notebook, what the method reaches."""


@dataclass
class Reuser(Supply):
    """It follows one stored version for as long as that agrees, and adds to it."""

    asker: Asker
    store: Store
    series: Series
    to_confirm: Mapping[float, float]
    """For each level of the plan, how many answers must agree under other code."""
    versions: list[Version] = field(init=False)
    previous: Version | None = field(init=False)
    """What this user had last."""
    version: int | None = field(default=None, init=False)
    asked: dict[float, int] = field(default_factory=dict, init=False)
    """How many answers were asked for in this run, and not only to try the stored ones."""

    def __post_init__(self) -> None:
        self.versions = self.store.versions(self.series.key)
        last = self.store.last_of(self.series.user)
        self.previous = next((each for each in self.versions if each.id == last), None)
        self._loaded: dict[int, dict[float, Record]] = {}
        self._records: dict[float, Record] = {}
        self._saved: dict[float, int] = {}
        self._known = Agreement({}, set())
        self._has_served_unconfirmed = False
        self._chunk = self._shortest_chunk = self.asker.workers.count if self.asker.workers else 1
        self._saved_at = monotonic()
        candidates = [
            each for each in self.versions if self.is_reusable and self.shares_datasets(each)
        ]
        self._candidates = sorted(candidates, key=lambda each: each is not self.previous)
        self._to_probe = self._follow_same_code()
        if not self._to_probe:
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
        if version.id not in self._loaded:
            stored = self.store.answers(version.id)
            self._loaded[version.id] = {slot: Record(chunks) for slot, chunks in stored.items()}
        return self._loaded[version.id].get(self.slot(level), Record())

    def trusted(self, level: float) -> int:
        """How many of the first answers can be had with no call."""
        confirmed = self._confirmed(level)
        is_vouched = self.slot(level) in self._known.vouched and confirmed >= self._needed(level)
        return len(self.record(level)) if is_vouched else confirmed

    def answers(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        reached = span.start
        is_going = self._probed()
        while is_going and reached < span.stop and not self._is_hopeless(span, reached, levels):
            lacking = [level for level in levels if self.trusted(level) <= reached]
            if not all(self._vouched_for(level) for level in lacking):
                break
            lacking = [level for level in lacking if self.trusted(level) <= reached]
            ends = (self._next_change(level, level in lacking) for level in levels)
            stop = int(min(span.stop, *ends))
            if lacking:
                stop, is_going = self._ask(span, reached, stop, lacking, carry_on)
            reached = stop
        if reached == span.start:
            return [NO_ANSWERS] * len(levels)
        self._has_served_unconfirmed |= any(self._confirmed(level) < reached for level in levels)
        return [self._served(span.between(span.start, reached), level) for level in levels]

    def save(self) -> None:
        if self._to_probe or not any(self._known.confirmed.values()):
            return
        files = loaded_files(self.series.root, self.series.with_script)
        fingerprint = Fingerprint(self.series.live, files)
        code = (fingerprint, self._known) if self.is_reusable else None
        while True:
            more = {
                slot: (start, record.between(start, len(record)))
                for slot, record in self._records.items()
                if (start := self._saved.get(slot, 0)) < len(record)
            }
            series = self.series
            self.version = self.store.save(
                self.version, series.key, series.about, series.user, more, code
            )
            if self.version is not None:
                break
            self._saved = {}
        self._saved = {slot: len(record) for slot, record in self._records.items()}
        self._saved_at = monotonic()

    def _ask(
        self, span: Span, start: int, stop: int, lacking: list[float], carry_on: CarryOn | None
    ) -> tuple[int, bool]:
        """Returns how far the answers go, and whether more can be had."""
        caller = self.asker.method.caller
        if not caller.arguments.level:
            # One fit serves every level, and a later check may want more of one that has settled.
            lacking = [level for level in self.to_confirm if self._confirmed(level) == start]
        lacking = list({self.slot(level): level for level in lacking}.values()) or lacking
        if not caller.in_batches:
            stop = min(stop, start + self._chunk)
        began = monotonic()
        try:
            given = self.asker.answers(span.between(start, stop), lacking, carry_on)
        except PartlyAnswered as interrupt:
            with suppress(StartAgain):
                self._take(start, dict(zip(lacking, interrupt.answers, strict=False)))
            raise
        self._take(start, dict(zip(lacking, given, strict=True)))
        in_a_second = int((stop - start) / max(monotonic() - began, 1e-9))
        self._chunk = max(self._shortest_chunk, min(4 * self._chunk, in_a_second))
        if monotonic() - self._saved_at > SAVE_EVERY:
            self.save()
        reached = start + given[0].replications
        return reached, reached == stop and (
            reached == span.stop or not carry_on or carry_on(reached)
        )

    def _take(self, start: int, given: Mapping[float, Answers]) -> None:
        agrees = not any(self.record(at).differences(start, a).any() for at, a in given.items())
        if not agrees:
            self._keep_only_confirmed()
        for level, answers in given.items():
            slot, record, stop = self.slot(level), self.record(level), start + answers.replications
            record.append(answers.between(len(record), stop))
            self.asked[slot] = self.asked.get(slot, 0) + answers.replications
            if self._confirmed(level) == start:
                self._known.confirmed[slot] = stop
        if not agrees:
            self._follow_what_agrees()

    def _keep_only_confirmed(self) -> None:
        """An answer differs, so no old one counts."""
        self._candidates = [each for each in self._candidates if each.id != self.version]
        confirmed = self._known.confirmed
        self._records = {
            s: Record([r.between(0, confirmed.get(s, 0))]) for s, r in self._records.items()
        }
        self.version, self._saved, self._known = None, {}, Agreement(confirmed, set())

    def _follow_what_agrees(self) -> None:
        """Another version may be this code's, as after a change that was undone."""
        for version in self._candidates:
            theirs = [self.record(level, version) for level in self.to_confirm]
            ours = [self.record(level) for level in self.to_confirm]
            if any(theirs) and not any(
                stored.differences(0, own.between(0, len(own))).any()
                for stored, own in zip(theirs, ours, strict=True)
            ):
                self._follow(version)
                break
        if self._has_served_unconfirmed:
            self._has_served_unconfirmed = False
            raise StartAgain

    def _follow_same_code(self) -> bool:
        for version in self._candidates:
            for fingerprint, known in version.codes:
                if fingerprint.still_holds(self.series.live, self.series.root):
                    self._follow(version)
                    self._known = known._replace(probed=known.probed + 1)
                    return True
        return False

    def _follow(self, version: Version) -> None:
        self.record(ANY_LEVEL, version)
        stored, own = self._loaded[version.id], self._records
        self.version, self._saved = version.id, {slot: len(each) for slot, each in stored.items()}
        self._records = {
            slot: Record([each.between(0, len(each))]) for slot, each in stored.items()
        }
        for slot, record in own.items():
            followed = self._records.setdefault(slot, Record())
            followed.append(record.between(len(followed), len(record)))

    def _probed(self) -> bool:
        """Under the same code, a few answers are tried. False if the budget does not allow it."""
        if not self._to_probe:
            return True
        levels = list({self.slot(at): at for at in self.to_confirm if self.trusted(at)}.values())
        levels = levels if self.asker.method.caller.arguments.level else levels[-1:]
        tries = []
        for level in levels:
            count, have = max(PROBES // len(levels), 1), self.trusted(level)
            start = min(self._known.probed * count % have, max(have - count, 0))
            tries.append((level, start, min(start + count, have)))
        for level in levels[:1]:
            faults = self.record(level).between(0, self.trusted(level)).faults[:PROBED_FAULTS]
            tries += [(level, fault.replication, fault.replication + 1) for fault in faults]
        if (agrees := self._agrees(tries)) is None:
            return False
        self._to_probe = False
        if not agrees:
            self._distrust()
        return True

    def _vouched_for(self, level: float) -> bool:
        """Once enough answers agree, try the bad ones too. False if the budget does not allow it."""
        slot, record, confirmed = self.slot(level), self.record(level), self._confirmed(level)
        if slot in self._known.vouched or confirmed < self._needed(level):
            return True
        bad: list[int] = []
        if confirmed < len(record):
            span = Span(
                self.asker.method.caller.datasets, confirmed, min(len(record), confirmed + 5000)
            )
            scored = score(self.asker.method.claim, record.on(span), level, span)
            missed = scored.rows[scored.scores.missed.any(axis=0)].tolist()
            bad = [fault.replication for fault in scored.faults] + missed
        if (agrees := self._agrees([(level, row, row + 1) for row in bad[:BAD_ONES]])) is None:
            return False
        if agrees:
            self._known.vouched.add(slot)
        else:
            self._keep_only_confirmed()
            self._follow_what_agrees()
        return True

    def _agrees(self, tries: Sequence[tuple[float, int, int]]) -> bool | None:
        """Whether the answers at these levels, starts and stops still hold. None if unaffordable."""
        datasets = self.asker.method.caller.datasets
        for level, start, stop in tries:
            (given,) = self.asker.answers(Span(datasets, start, stop), [level])
            if self.record(level).differences(start, given).any():
                return False
            if given.replications < stop - start:
                return None
        return True

    def _distrust(self) -> None:
        """Something has changed that the fingerprint does not show."""
        if self.version is not None:
            self.store.forget_code(self.version, self.series.live)
        self._known = Agreement({}, set())
        self._keep_only_confirmed()
        self._follow_what_agrees()

    def _served(self, span: Span, level: float) -> Answers:
        answers = self.record(level).on(span)
        truth = span.datasets.truth
        if truth.is_drawn and truth.is_numeric and len(answers.rows):
            stored = self.record(level).between(span.start, span.stop).truth
            if stored.shape != answers.truth.shape or not np.allclose(
                stored, answers.truth, 1e-9, 0
            ):
                self._has_served_unconfirmed = True
                self._distrust()
        return answers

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
        return not any(len(self.record(level).between(0, reached).rows) for level in levels)

    def _confirmed(self, level: float) -> int:
        return self._known.confirmed.get(self.slot(level), 0)

    def _needed(self, level: float) -> float:
        return max(n for at, n in self.to_confirm.items() if self.slot(at) == self.slot(level))
