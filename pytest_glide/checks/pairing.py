"""Setting a study's answers beside earlier ones for the same datasets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import isclose, isfinite, isnan
from typing import NamedTuple

import numpy as np

from ..cells import Cell
from ..claims.scores import Scored
from ..claims.sums import Moments, moments, reach
from ..claims.tally import Tallies, Tally
from ..criteria.base import Shift
from ..criteria.bias import bias_shift
from ..criteria.bounded_mean import MARGIN, BoundedMean
from ..criteria.paired import PairedMean
from ..criteria.shifts import WIDTH_MARGIN, moved, shift_of, tail_factor, z_at_any_time
from ..engine import loop
from ..engine.ask import CarryOn
from ..engine.plan import Plan
from ..engine.record import Record
from ..engine.reuse import Reuser
from ..engine.steps import score
from ..engine.store import Version
from ..engine.supply import Supply
from ..methods.answers import Answers
from ..methods.isolation import reproducible, silenced
from ..scenarios.base import Array
from ..scenarios.span import Span
from .conclusions import own_criterion


class Paired(NamedTuple):
    """What replaces a comparison of two separate runs. None leaves a measure to that."""

    is_unchanged: bool
    rate: Shift | None = None
    size: Shift | None = None


@dataclass(frozen=True)
class _Earlier(Supply):
    record: Record

    def answers(
        self, span: Span, levels: Sequence[float], carry_on: CarryOn | None = None
    ) -> list[Answers]:
        return [self.record.on(span)]


@dataclass
class Pairing:
    plan: Plan
    reuser: Reuser
    carry_on: Callable[[int, int], bool]
    _compared: dict[float, Version | None] = field(default_factory=dict)
    """For each level, the version that gave the stored run's cells."""
    _states: dict[float, loop.State] = field(default_factory=dict)
    _scores: dict[tuple[float, int, int], tuple[Scored, Scored, Array]] = field(
        default_factory=dict
    )

    def paired(self, old: Cell, new: Cell, risk: float) -> Paired | None:
        """None if the store does not hold the answers of the stored run."""
        level, k = new.level, self.plan.claim.coordinates.index(new.coordinate)
        if level not in self._compared:
            self._compared[level] = self._version_behind(old, k)
        if (version := self._compared[level]) is None:
            return None
        if not self._has_changed(level, version):
            return Paired(is_unchanged=True)
        shift = self._rate_shift if new.has_level else self._mean_shift
        rate = shift(new, k, version, risk)
        return Paired(False, rate, self._size_shift(new, k, version, risk))

    def leaves_undecided(self, cell: Cell) -> bool:
        """Whether answers changed, and the cell's verdict or the bets on that change are open."""
        version = self._earlier(cell.level)
        if not (self.reuser.is_reusable and version and self.reuser.shares_datasets(version)):
            return False
        if not self._has_changed(cell.level, version):
            return False
        if cell.verdict == "inconclusive":
            return True
        state, k = self._states.get(cell.level), self.plan.claim.coordinates.index(cell.coordinate)
        if state is None:
            return False
        return not state.summaries or bool(state.rulings[cell.level].is_open[k])

    def note(self, cell: Cell) -> str:
        """What has become of its answers since the stored run, or else since its last run."""
        reuser, k = self.reuser, self.plan.claim.coordinates.index(cell.coordinate)
        if not reuser.is_reusable:
            if reuser.asker.method.caller.repeats:
                return "Its random numbers depend on its batch, so no stored answer is reused."
            return "It cannot repeat itself, so no stored answer is reused. Have it draw from rng."
        if (version := self._earlier(cell.level)) is None:
            return ""
        if not reuser.shares_datasets(version):
            return "Its datasets have changed, so no stored answer is reused."
        if not self._has_changed(cell.level, version):
            return ""
        new, old, differs = self._side_by_side(cell.level, version)
        lead = f"Its answers changed on {differs.sum():,} of {len(differs):,} datasets"
        how = ", ".join(self._changes(cell, k, new, old))
        return f"{lead}: {how}." if how else f"{lead}."

    def _earlier(self, level: float) -> Version | None:
        return self._compared.get(level) or self.reuser.previous

    def _has_changed(self, level: float, version: Version) -> bool:
        """The reuser leaves a version as soon as one answer differs from it."""
        is_followed = version.id == self.reuser.version
        return not is_followed and bool(self._side_by_side(level, version)[2].any())

    def _changes(self, cell: Cell, k: int, new: Scored, old: Scored) -> Iterator[str]:
        after, before = _pairs(new, old, "size", k)
        if before.sum() > 0:
            yield f"{cell.width_name} {after.sum() / before.sum() - 1:+.1%}"
        after, before = _pairs(new, old, "deviation", k)
        if len(before):
            is_same = np.allclose(after, before, rtol=0, atol=1e-9 * abs(before).max())
            name = "mean" if cell.check == "mean" else "estimate"
            yield f"{name} the same" if is_same else f"{name} {np.mean(after - before):+.3g}"
        is_rate = isinstance(own_criterion(self.plan.criteria[cell.level]), BoundedMean)
        if is_rate and cell.basis != "exact":
            yield f"misses from {old.missed_mass[k]:.5g} to {new.missed_mass[k]:.5g}"

    def _version_behind(self, old: Cell, k: int) -> Version | None:
        """A stored run does not name its answers, so they are known by its figures."""
        if old.seed != self.reuser.series.about["seed"]:
            return None
        for version in filter(self.reuser.shares_datasets, self.reuser.versions):
            record = self.reuser.record(old.level, version)
            if len(record) < old.replications:
                continue
            tally = Tally(Tallies.of(self._scored(record, old.level, old.replications)), k)
            means = [(tally.sizes, old.width_mean), (tally.deviations, old.bias)]
            if (tally.misses, tally.errors) == (old.misses, old.errors) and all(
                isclose(sums.mean()[0], mean, rel_tol=1e-6, abs_tol=1e-12)
                for sums, mean in means
                if isfinite(mean)
            ):
                self.reuser.store.keep_for_comparison(self.reuser.series.user, version.id)
                return version
        return None

    def _rate_shift(self, cell: Cell, k: int, version: Version, risk: float) -> Shift | None:
        """It goes on asking until the bets settle, or the earlier answers or the budget run out."""
        level, own = cell.level, own_criterion(self.plan.criteria[cell.level])
        has_mask = self._side_by_side(level, version)[0].scores.mask is not None
        if not isinstance(own, BoundedMean) or self.plan.datasets.listing or has_mask:
            return None
        criterion, earlier = PairedMean(own.unit, risk), self.reuser.record(level, version)
        if level not in self._states:
            tested, most = self.plan.methods[0], min(len(earlier), self.plan.most)
            least = min(max(cell.replications, 2), most)
            plan = replace(self.plan, methods=(tested, tested), criteria={level: (criterion,)})
            plan = replace(plan, least=least, most=most, guides=None, is_sequential=True)
            supplies = [self.reuser, _Earlier(earlier)]
            has_workers = bool(self.reuser.asker.workers)
            self._states[level] = loop.run(plan, supplies, self.carry_on, has_workers=has_workers)
        if not (state := self._states[level]).summaries:
            return None
        (sums,), terms = state.summaries[level].sums, self.plan.claim.terms
        count = int(sums["count"][k])
        before, after = (terms.rate(sums[name][k] / count) for name in ("old", "new"))
        sign = int(state.rulings[level].failed[0, k] * np.sign(sums["old"][k] - sums["new"][k]))
        way = f"{'rose' if after > before else 'fell'} from {before:.1%} to {after:.1%}"
        sentence = f"{cell.measure} {way} on the same {count:,} datasets"
        return Shift(cell.measure, sign, sentence, criterion.detectable(count))

    def _mean_shift(self, cell: Cell, k: int, version: Version, risk: float) -> Shift | None:
        new, old, _ = self._side_by_side(cell.level, version)
        if new.faults or old.faults or new.weights is not None or len(new.rows) < 2:
            return None
        after, before = _pairs(new, old, "deviation", k)
        error, means = _error_of_mean(after - before, risk), (before.mean(), after.mean())
        if cell.check == "mean":
            limit = cell.nominal
            rise, least = float(means[1] - means[0]) / limit, max(MARGIN, error / limit)
            return shift_of(cell.measure, means[0] + limit, means[1] + limit, rise, least)
        # A bias that moves has grown or shrunk, depending on which side of 0 the two lie.
        if cell.check == "bias" and abs(sum(means)) > _error_of_mean(after + before, risk):
            return bias_shift(*means, float(before.std()), error)
        return None

    def _size_shift(self, cell: Cell, k: int, version: Version, risk: float) -> Shift | None:
        new, old, _ = self._side_by_side(cell.level, version)
        after, before = _pairs(new, old, "size", k)
        is_complete = len(after) == len(np.intersect1d(new.rows, old.rows)) > 1
        if not is_complete or new.weights is not None or isnan(cell.width_mean):
            return None
        error = _error_of_mean(after - before, risk)
        return moved(
            cell.width_name, float(before.mean()), float(after.mean()), error, -WIDTH_MARGIN
        )

    def _side_by_side(self, level: float, version: Version) -> tuple[Scored, Scored, Array]:
        """New and old scores on the datasets that both have, and where the answers differ."""
        new, old = self.reuser.record(level), self.reuser.record(level, version)
        count = min(self.reuser.trusted(level), len(old))
        if (key := (level, version.id, count)) not in self._scores:
            differs = old.differences(0, new.between(0, count))
            self._scores[key] = (
                self._scored(new, level, count),
                self._scored(old, level, count),
                differs,
            )
        return self._scores[key]

    def _scored(self, record: Record, level: float, count: int) -> Scored:
        span = Span(self.plan.datasets, 0, max(count, 1))
        with reproducible(), silenced():
            answers = record.on(span) if count else record.between(0, 0)
            return score(self.plan.claim, answers, level, span)


def _error_of_mean(differences: Array, risk: float) -> float:
    _, se = Moments(*moments(differences[None])[0].tolist()).mean()
    z = z_at_any_time(risk)
    return z * se * tail_factor(z, reach(differences), len(differences))


def _pairs(new: Scored, old: Scored, name: str, k: int) -> tuple[Array, Array]:
    """A score of both, on the datasets where both have a finite one."""
    ours, theirs = getattr(new.scores, name), getattr(old.scores, name)
    if ours is None or theirs is None:
        return np.zeros(0), np.zeros(0)
    _, here, there = np.intersect1d(new.rows, old.rows, return_indices=True)
    finite = np.isfinite(ours[k, here]) & np.isfinite(theirs[k, there])
    return ours[k, here][finite], theirs[k, there][finite]
