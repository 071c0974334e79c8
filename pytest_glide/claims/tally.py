"""What is remembered of the scores to describe a cell. Criteria keep sums of their own."""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil, floor, inf, nan
from typing import Any

import numpy as np

from ..cells import with_errors
from ..methods.answers import Fault
from ..scenarios.base import Array
from .scores import Scored
from .sums import Moments, Sums, moments, reach, share, to_keep

FAULTS_KEPT = 200


@dataclass(frozen=True)
class Tallies:
    """One method at one level, for all coordinates. Those of consecutive spans merge with ``+``."""

    shared: Sums = field(default_factory=Sums)
    """What every claim has."""
    own: Sums = field(default_factory=Sums)
    """What this claim asked to have summed and kept."""
    first_miss: Array | float = inf
    faults: tuple[Fault, ...] = ()
    """The first of them."""
    fault_counts: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, scored: Scored) -> "Tallies":
        scores, rows, faults = scored.scores, scored.rows, scored.faults
        coordinates = len(scores.missed)
        counts = np.empty((coordinates, 7))
        counts[:, :3] = scored.replications, len(faults), scored.broken_mass
        counts[:, 3], counts[:, 4] = scored.usable_mass + scored.broken_mass, scored.missed_mass
        counts[:, 5:] = counts[:, 3:5]
        missed = scores.missed if scores.mask is None else scores.missed * scores.mask
        if scored.chances is not None:
            counts[:, 5] = scored.replications
            counts[:, 6] = missed.sum(axis=1) + len(faults)
        shared, kept = {"counts": counts}, {**scores.kept}
        if scores.size is not None:
            kept["size"] = scores.size
            shared["sizes"] = moments(scores.size, scored.weights)
            if (shared["sizes"][:, 0] < scored.usable_mass).any():
                shared["infinite"] = scored.total(scores.size == inf)
        if scores.deviation is not None:
            shared["deviations"] = moments(scores.deviation, scored.weights)
        if scored.costs is not None:
            costs = np.broadcast_to(scored.costs[rows - scored.start], missed.shape)
            shared["costs"] = moments(costs, scored.weights)
        first_miss: Array | float = inf
        if len(rows):
            first = (missed if missed.dtype == bool else missed > 0).argmax(axis=1)
            first_miss = np.where(missed[np.arange(coordinates), first], rows[first], inf)
        if scores.mask is not None:
            kept["mask"] = scores.mask
        chosen = to_keep(rows, coordinates, scored.chances)
        sample = {name: values[:, chosen] for name, values in kept.items()}
        sample["row"] = rows[None, chosen]
        totals = {name: scored.total(values) for name, values in scores.summed.items()}
        return cls(
            Sums(shared, is_exact=scored.chances is not None),
            Sums(totals, (sample,) if sample["row"].size else ()),
            first_miss,
            tuple(sorted(faults)[:FAULTS_KEPT]),
            Counter(fault.what.partition(":")[0] for fault in faults),
        )

    def __add__(self, later: "Tallies") -> "Tallies":
        return Tallies(
            self.shared + later.shared,
            self.own + later.own,
            np.minimum(self.first_miss, later.first_miss),
            (self.faults + later.faults)[:FAULTS_KEPT],
            self.fault_counts + later.fault_counts if later.faults else self.fault_counts,
        )

    def only(self, coordinates: Array) -> "Tallies":
        """For the coordinates that are False, as if there had been no replication."""
        first_miss = np.where(coordinates, self.first_miss, inf)
        shared, own = self.shared.only(coordinates), self.own.only(coordinates)
        return Tallies(shared, own, first_miss, self.faults, self.fault_counts)


class Tally:
    """The tallies of one cell: one method at one level and one coordinate.

    Attributes
    ----------
    replications, errors : int
        How many there were, and how many of them broke.
    judged, misses : int
        How many the claim was judged on, and how many of those missed or broke.
    mass, broken_mass, missed_mass : float
        The same three, with listed outcomes weighed by their chances.
    usable : float
        The mass that did not break.
    """

    def __init__(self, tallies: Tallies, coordinate: int) -> None:
        self._tallies, self._coordinate = tallies, coordinate
        counts = self._shared("counts") or [0.0] * 7
        self.replications, self.errors = int(counts[0]), int(counts[1])
        self.broken_mass, self.mass, self.missed_mass = counts[2:5]
        self.judged, self.misses = int(counts[5]), round(counts[6])
        self.usable: float = self.mass - self.broken_mass if self.errors < self.judged else 0
        self.infinite: float = self._shared("infinite") or 0
        self.sizes = Moments(*self._shared("sizes"))
        self.deviations = Moments(*self._shared("deviations"))
        self.is_exact = tallies.shared.is_exact
        self.faults = tallies.faults[: self.errors]
        self.fault_counts = tallies.fault_counts
        self._mine: slice | Array | None = None

    @property
    def first_miss(self) -> int | None:
        first = self._tallies.first_miss
        first = first[self._coordinate] if isinstance(first, np.ndarray) else first
        return None if first == inf else int(first)

    @property
    def breakage(self) -> str:
        return "raising" if any(fault.raised for fault in self.faults) else "unusable"

    def total(self, name: str) -> Any:
        """The sum of something in ``Scores.summed``."""
        totals = self._tallies.own.totals
        if name not in totals:
            return 0
        total = totals[name][self._coordinate]
        return total if total.ndim else float(total)

    def share(self, name: str) -> tuple[float, float]:
        """The rate of a summed event among all replications, and its standard error."""
        return share(self.total(name), self.mass)

    def kept(self, name: str) -> Array:
        """The first values of something in ``Scores.kept``, or of "size" or "row"."""
        own = self._tallies.own
        if not own.kept(name).size:
            return np.empty(0)
        if self._mine is None:
            # Other coordinates may have run for longer.
            self._mine = slice(None if self.is_exact else self.replications - self.errors)
            if own.kept("mask").size:
                self._mine = np.flatnonzero(own.kept("mask")[self._coordinate, self._mine])
        return own.kept(name)[0 if name == "row" else self._coordinate, self._mine]

    def figures(self, level: float) -> dict[str, Any]:
        """The counts, sizes and costs, which every kind of claim reports alike."""
        figures: dict[str, Any] = {
            "replications": self.replications,
            "judged": self.judged,
            "errors": self.errors,
            "misses": self.misses,
        }
        if costs := self._shared("costs"):
            figures |= with_errors(cost=Moments(*costs).mean())
        if self.sizes.n or self.infinite:
            figures["width_low"], figures["width_high"] = percentile_band(self.kept("size"), level)
            figures |= with_errors(
                width_mean=(inf, nan) if self.infinite else self.sizes.mean(),
                infinite_width=share(self.infinite, self.mass),
            )
        return figures

    @property
    def width_reach(self) -> float:
        """How heavy the tail of the sizes is, which a comparison of their means must allow for."""
        return reach(self.kept("size")) if self.sizes.n else nan

    def _shared(self, name: str) -> Any:
        totals = self._tallies.shared.totals
        return totals[name][self._coordinate].tolist() if name in totals else ()


def percentile_band(widths: Array, level: float) -> tuple[float, float]:
    """From percentile ⌊100·α/2⌋ to ⌈100·(1 − α/2)⌉, interpolated as NumPy does."""
    widths = np.sort(widths)
    widths = widths[: np.searchsorted(widths, nan)]
    if not len(widths):
        return nan, nan
    # Unrounded, 100·(1 − 0.9)/2 falls just short of 5.
    tail = floor(round(50 * (1 - level), 9))

    def percentile(percent: int) -> float:
        position = percent * (len(widths) - 1) / 100
        low, high = float(widths[floor(position)]), float(widths[ceil(position)])
        return low if low == high else low + (position % 1) * (high - low)

    return percentile(tail), percentile(100 - tail)
