"""What a claim makes of each replication, and the summary of those scores over a span."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from ..measures.guided import Guided
from ..scenarios.base import Array, Listing
from .sums import Pairs, reach, share

KEPT = 50_000
"""Percentiles need whole samples, and use this many replications at most."""

MASS = 1e15
"""Listed outcomes are weighed as a sample of this size would hold them, which has no error."""


class Fault(NamedTuple):
    """A replication that gave no usable answer."""

    replication: int
    what: str
    """Completes the sentence "The estimator ..."."""
    trace: str = ""


@dataclass(frozen=True)
class Scores:
    """Each array has one entry for each dataset, on its first axis."""

    missed: Array
    """Where the claim came out wrong: a miss, a false rejection, a change that went unseen."""
    size: Array | None = None
    """A width, or whatever stands in for it."""
    deviation: Array | None = None
    """The point estimate less the truth."""
    summed: Mapping[str, Array] = field(default_factory=dict)
    """Further events and values, of which the tally holds the totals."""
    kept: Mapping[str, Array] = field(default_factory=dict)
    """Further numbers, of which the tally holds the first ``KEPT``."""


@dataclass(frozen=True)
class Tally:
    """One method's scores in one cell. Those of consecutive spans add up with ``+``."""

    replications: int = 0
    misses: int = 0
    """Broken replications count as misses too."""
    mass: float = 0
    """The weight of them all, which is their number unless they are listed outcomes."""
    missed_mass: float = 0
    broken_mass: float = 0
    first_miss: int | None = None
    faults: Counter[str] = field(default_factory=Counter)
    first_fault: Fault | None = None
    infinite: float = 0
    sizes: Pairs = field(default_factory=Pairs)
    """The finite sizes and their squares."""
    deviations: Pairs = field(default_factory=Pairs)
    paired_sizes: Pairs = field(default_factory=Pairs)
    """The baseline's size and this method's, on the same datasets."""
    paired_squares: Pairs = field(default_factory=Pairs)
    totals: Mapping[str, Any] = field(default_factory=dict)
    samples: tuple[Mapping[str, Array], ...] = ()
    guided: Guided | None = None
    is_exact: bool = False

    def __add__(self, later: "Tally") -> "Tally":
        if not self.replications:
            return later
        return Tally(
            self.replications + later.replications,
            self.misses + later.misses,
            self.mass + later.mass,
            self.missed_mass + later.missed_mass,
            self.broken_mass + later.broken_mass,
            later.first_miss if self.first_miss is None else self.first_miss,
            self.faults + later.faults if later.faults else self.faults,
            self.first_fault or later.first_fault,
            self.infinite + later.infinite,
            self.sizes + later.sizes,
            self.deviations + later.deviations,
            self.paired_sizes + later.paired_sizes,
            self.paired_squares + later.paired_squares,
            {name: self.total(name) + later.total(name) for name in {*self.totals, *later.totals}},
            self.samples + later.samples,
            self.guided + later.guided
            if self.guided and later.guided
            else self.guided or later.guided,
            self.is_exact,
        )

    @property
    def errors(self) -> int:
        return self.faults.total()

    @property
    def breakage(self) -> str:
        return "raising" if any(kind.startswith("raises") for kind in self.faults) else "unusable"

    @property
    def usable(self) -> float:
        return self.mass - self.broken_mass if self.errors < self.replications else 0

    def total(self, name: str) -> Any:
        return self.totals.get(name, 0)

    def share(self, name: str) -> tuple[float, float]:
        """The rate of a summed event among all replications, and its standard error."""
        return share(self.total(name), self.mass)

    def kept(self, name: str) -> Array:
        parts = [sample[name] for sample in self.samples if name in sample]
        return np.concatenate(parts) if parts else np.empty(0)

    def ess_ratio(self) -> tuple[float, float]:
        """(mean size of the baseline / mean size)², and its standard error."""
        if self.infinite:
            return 0.0, 0.0
        ratio, se = self.paired_sizes.ratio()
        return ratio * ratio, 2 * ratio * se if se else se

    @np.errstate(invalid="ignore")
    def ess_reach(self) -> float:
        ratio = self.paired_sizes.ratio()[0]
        return reach(self.kept("baseline size") - ratio * self.kept("size"))


class Scored(NamedTuple):
    """The scores of a span's usable replications, and the faults of the rest."""

    rows: Array
    """The indices of the usable ones, in order."""
    scores: Scores
    faults: Sequence[Fault]


@np.errstate(invalid="ignore", over="ignore")
def tallied(
    scored: Scored, baseline: Scored | None = None, listing: Listing | None = None
) -> Tally:
    rows, scores, faults = scored
    weights = None if listing is None else MASS * listing.chances[rows]
    broken_rows = [fault.replication for fault in faults]
    broken = len(faults) if listing is None else MASS * float(listing.chances[broken_rows].sum())
    misses = int(np.count_nonzero(scores.missed))
    kept, figures = {**scores.kept, "row": rows}, dict[str, Any]()
    if (size := scores.size) is not None:
        kept["size"] = size
        figures["sizes"] = Pairs.of(size, size * size, weights)
        if weights is not None or figures["sizes"].count < len(size):
            figures["infinite"] = _total(size == inf, weights)
        if baseline:
            kept["baseline size"] = _at(rows, baseline.rows, baseline.scores.size)
            figures["paired_sizes"] = Pairs.of(kept["baseline size"], size, weights)
    if scores.deviation is not None:
        squares = scores.deviation**2
        figures["deviations"] = Pairs.of(scores.deviation, squares, weights)
        if baseline:
            theirs = _at(rows, baseline.rows, baseline.scores.deviation)
            figures["paired_squares"] = Pairs.of(theirs**2, squares, weights)
    chosen = slice(np.searchsorted(rows, KEPT)) if listing is None else _resample(rows, listing)
    sample = {name: values[chosen] for name, values in kept.items()}
    return Tally(
        replications=len(rows) + len(faults),
        misses=misses + len(faults),
        mass=broken + (len(rows) if weights is None else float(weights.sum())),
        missed_mass=broken + (misses if weights is None else _total(scores.missed, weights)),
        broken_mass=broken,
        first_miss=int(rows[scores.missed.argmax()]) if misses else None,
        faults=Counter(fault.what.partition(":")[0] for fault in faults),
        first_fault=min(faults, default=None),
        totals={name: _total(values, weights) for name, values in scores.summed.items()},
        samples=(sample,) if len(sample["row"]) else (),
        is_exact=listing is not None,
        **figures,
    )


def _total(values: Array, weights: Array | None) -> Any:
    if weights is not None:
        return float(weights @ values) if values.ndim == 1 else weights @ values
    is_event = values.ndim == 1 and values.dtype == bool
    return int(np.count_nonzero(values)) if is_event else values.sum(axis=0)


def _resample(rows: Array, listing: Listing) -> Array:
    """Positions among the rows, each as often as a sample of ``KEPT`` would hold its outcome."""
    times = np.diff(np.round(KEPT * np.cumsum(listing.chances)), prepend=0).astype(int)[rows]
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(rows)), times))


def _at(rows: Array, known: Array, values: Array | None) -> Array:
    """The values of the ``known`` rows at other rows, with NaN where there is none."""
    if values is not None and np.array_equal(rows, known):
        return values
    found = np.full(len(rows), nan)
    if values is not None:
        found[np.isin(rows, known)] = values[np.isin(known, rows)]
    return found
